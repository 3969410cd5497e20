package daemonset

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/fakecluster/fakecluster/internal/fit"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

// A daemon is what the controller knows of one version of a DaemonSet, node by
// node, so that a sync visits only the nodes where something changed.
type daemon struct {
	refusal  error // of a deletion, after which what is due must be worked out afresh
	set      *appsv1.DaemonSet
	selector labels.Selector
	template *corev1.PodTemplateSpec // with the labels and tolerations that every pod gets
	affinity nodeaffinity.RequiredNodeAffinity

	places   map[string]*place
	touched  []*place
	outdated []*place // may include places that no longer are
	total    counts
}

// A place is one node, for one DaemonSet.
type place struct {
	node    string
	pods    []*corev1.Pod
	counts  counts
	touched bool
	listed  bool // in outdated

	failures int
	retryAt  time.Time
}

type counts struct{ desired, scheduled, misscheduled, ready, available, updated int32 }

func (c *counts) add(other counts, sign int32) {
	c.desired += sign * other.desired
	c.scheduled += sign * other.scheduled
	c.misscheduled += sign * other.misscheduled
	c.ready += sign * other.ready
	c.available += sign * other.available
	c.updated += sign * other.updated
}

func (c *counts) status() appsv1.DaemonSetStatus {
	return appsv1.DaemonSetStatus{
		DesiredNumberScheduled: c.desired, CurrentNumberScheduled: c.scheduled, NumberMisscheduled: c.misscheduled, NumberReady: c.ready,
		NumberAvailable: c.available, NumberUnavailable: c.desired - c.available, UpdatedNumberScheduled: c.updated,
	}
}

func newDaemon(ds *appsv1.DaemonSet, selector labels.Selector, pods []*corev1.Pod, nodes []*corev1.Node) *daemon {
	d := &daemon{set: ds, selector: selector, template: podTemplate(ds), places: map[string]*place{}}
	d.affinity = nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: d.template.Spec})
	for _, node := range nodes {
		d.touch(node.Name)
	}
	for _, pod := range pods {
		d.addPod(pod)
	}
	return d
}

func (d *daemon) touch(node string) *place {
	p := d.places[node]
	if p == nil {
		p = &place{node: node}
		d.places[node] = p
	}
	if !p.touched {
		p.touched, d.touched = true, append(d.touched, p)
	}
	return p
}

func (d *daemon) takeTouched() []*place {
	touched := d.touched
	d.touched = nil
	for _, p := range touched {
		p.touched = false
	}
	return touched
}

func (d *daemon) addPod(pod *corev1.Pod) {
	p := d.touch(targetNode(pod))
	p.pods = append(slices.Clip(p.pods), pod)
	slices.SortStableFunc(p.pods, func(a, b *corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
}

func (d *daemon) removePod(pod *corev1.Pod) {
	p := d.touch(targetNode(pod))
	p.pods = slices.DeleteFunc(slices.Clone(p.pods), func(other *corev1.Pod) bool { return other.UID == pod.UID })
}

// eligible reports whether the node should get a pod, and whether it may keep one.
func (d *daemon) eligible(node *corev1.Node) (wanted, tolerated bool) {
	spec := &d.template.Spec
	if node == nil || spec.NodeName != "" && spec.NodeName != node.Name {
		return false, false
	}
	matches, _ := d.affinity.Match(node) // validated
	tolerated = matches && fit.Untolerated(node.Spec.Taints, spec.Tolerations, corev1.TaintEffectNoExecute) == 0
	return tolerated && fit.Untolerated(node.Spec.Taints, spec.Tolerations, corev1.TaintEffectNoSchedule) == 0, tolerated
}

// upToDate goes by the template's generation too, since a dump's hashes are not
// ours. A fixture that has neither label is taken to be up to date.
func (d *daemon) upToDate(pod *corev1.Pod) bool {
	hash, generation := pod.Labels[appsv1.DefaultDaemonSetUniqueLabelKey], pod.Labels[generationLabel]
	return hash == d.template.Labels[appsv1.DefaultDaemonSetUniqueLabelKey] ||
		generation == d.template.Labels[generationLabel] && generation != "" || hash == "" && generation == ""
}

func (d *daemon) newPod(node string) *corev1.Pod {
	pod := workload.NewPod(d.set, d.template)
	pinTo(&pod.Spec, node)
	return pod
}
