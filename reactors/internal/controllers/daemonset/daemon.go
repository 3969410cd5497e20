package daemonset

import (
	"cmp"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/fakecluster/fakecluster/internal/fit"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/revision"
)

// A daemon is what the controller knows of one version of a DaemonSet, node by
// node, so that a sync visits only the nodes where something changed.
type daemon struct {
	stale    bool // the next sync replaces it
	key      store.Key
	set      *appsv1.DaemonSet // but for its status
	selector labels.Selector
	history  *revision.History
	original string                  // the hash of fixture pods that have none
	template *corev1.PodTemplateSpec // with the labels and tolerations that every pod gets
	affinity nodeaffinity.RequiredNodeAffinity

	places  map[string]*place
	touched []*place
	waiting [stages][]*place // for a rollout; they may include places that have moved on
	byHash  map[string]int   // counts pods
	total   counts
}

// A place is one node, for one DaemonSet.
type place struct {
	node    string
	pods    []member // the one to keep comes first; without those that have finished and are terminating
	counts  counts
	touched bool
	stage   stage
	listed  [stages]bool // in waiting
	backoff backoff
}

// A member is one version of a pod.
type member struct {
	*corev1.Pod
	hash             string
	generation       int // of the template
	updated, fixture bool
}

type counts struct {
	desired, scheduled, misscheduled, ready, available, updated int32 // for the status
	down, surging, serving                                      int32 // for a rollout
}

func (c *counts) add(other counts, sign int32) {
	c.desired += sign * other.desired
	c.scheduled += sign * other.scheduled
	c.misscheduled += sign * other.misscheduled
	c.ready += sign * other.ready
	c.available += sign * other.available
	c.updated += sign * other.updated
	c.down += sign * other.down
	c.surging += sign * other.surging
	c.serving += sign * other.serving
}

func (c *counts) status() appsv1.DaemonSetStatus {
	return appsv1.DaemonSetStatus{
		DesiredNumberScheduled: c.desired, CurrentNumberScheduled: c.scheduled, NumberMisscheduled: c.misscheduled, NumberReady: c.ready,
		NumberAvailable: c.available, NumberUnavailable: c.desired - c.available, UpdatedNumberScheduled: c.updated,
	}
}

func hashOf(r *appsv1.ControllerRevision) string { return cmp.Or(r.Labels[hashLabel], r.Name) }

func newDaemon(ds *appsv1.DaemonSet, selector labels.Selector, history *revision.History) *daemon {
	d := &daemon{
		key: store.KeyOf(ds), set: ds, selector: selector, history: history, template: podTemplate(ds, hashOf(history.Newest())),
		places: map[string]*place{}, byHash: map[string]int{},
	}
	if original := history.Original(); original != nil {
		d.original = hashOf(original)
	}
	d.affinity = nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: d.template.Spec})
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

func (d *daemon) addPod(pod *corev1.Pod, fixture bool) {
	if pod.DeletionTimestamp != nil && podstate.Finished(pod) {
		return
	}
	m, generation := member{Pod: pod, hash: pod.Labels[hashLabel], fixture: fixture}, pod.Labels[generationLabel]
	if fixture && m.hash == "" && generation == "" {
		m.hash = d.original
	}
	m.updated = m.hash == d.template.Labels[hashLabel] || generation != "" && generation == d.template.Labels[generationLabel]
	m.generation, _ = strconv.Atoi(generation) // none is the oldest
	d.byHash[m.hash]++
	p := d.touch(targetNode(pod))
	p.pods = append(slices.Clip(p.pods), m)
	slices.SortFunc(p.pods, func(a, b member) int {
		return cmp.Or(cmp.Compare(oneIf(a.Spec.NodeName == ""), oneIf(b.Spec.NodeName == "")), a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
			cmp.Compare(a.generation, b.generation), // timestamps are in whole seconds
			cmp.Compare(a.Name, b.Name))
	})
}

func (d *daemon) removePod(pod *corev1.Pod) {
	p := d.touch(targetNode(pod))
	if i := slices.IndexFunc(p.pods, func(m member) bool { return m.Name == pod.Name }); i >= 0 {
		if d.byHash[p.pods[i].hash]--; d.byHash[p.pods[i].hash] == 0 {
			delete(d.byHash, p.pods[i].hash)
		}
		p.pods = slices.Concat(p.pods[:i], p.pods[i+1:]) // a sync may be ranging over the old slice
	}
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
