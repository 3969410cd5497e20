package kubeletsim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/fit"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

// A controller may replace rejected pods for ever, so its second rejection and all
// later ones are deadlines, at the pace of a real kubelet.
const (
	realRejectionTime = 50 * time.Millisecond
	maxRejected       = 10_000 // controllers that are remembered
)

// criticalPriority is the least at which a real kubelet makes room for a pod.
const criticalPriority = 2_000_000_000

// A claim is what one pod holds of its node, from its admission until it is terminal or gone.
type claim struct {
	node     string // empty if it holds nothing
	requests fit.Resources
	ports    []fit.HostPort
}

// A usage is the sum of the claims on one node.
type usage struct {
	requests fit.Resources
	ports    []fit.HostPort
}

func claimOf(pod *corev1.Pod) claim {
	return claim{node: pod.Spec.NodeName, requests: fit.Requests(pod, nil), ports: fit.HostPorts(&pod.Spec)}
}

func (k *kubelets) hold(c claim) claim {
	u := k.usage[c.node]
	if u == nil {
		u = &usage{}
		k.usage[c.node] = u
	}
	u.requests.Add(&c.requests, 1)
	u.ports = append(u.ports, c.ports...)
	return c
}

func (k *kubelets) release(c *claim) {
	if u := k.usage[c.node]; u != nil {
		for _, port := range c.ports {
			i := slices.Index(u.ports, port)
			u.ports = slices.Delete(u.ports, i, i+1)
		}
		if u.requests.Add(&c.requests, -1); u.requests.Pods == 0 {
			delete(k.usage, c.node)
		}
	}
	*c = claim{}
}

// countFixture keeps the claim of a fixture, which is on its node without being admitted.
func (k *kubelets) countFixture(entry *store.Entry, pod *corev1.Pod) {
	k.release(ptr.To(k.fixtureClaims[entry]))
	delete(k.fixtureClaims, entry)
	if w := k.workers[entry]; w != nil { // a write through the tracker makes any pod a fixture
		k.release(&w.claim)
	}
	if pod != nil && pod.Spec.NodeName != "" && !podstate.Finished(pod) {
		k.fixtureClaims[entry] = k.hold(claimOf(pod))
	}
}

// arrive judges a pod as it is bound, so that of two rivals the first gets in.
func (k *kubelets) arrive(entry *store.Entry, pod *corev1.Pod) (w *worker) {
	node := k.nodes.Get(store.Key{Name: pod.Spec.NodeName})
	if node != nil && len(node.Status.Allocatable) > 0 && !k.down(node.Name) && k.workers[entry] == nil && podstate.Active(pod) {
		w = k.newWorker(entry, pod)
		w.admit(node)
	}
	return w
}

// admit decides whether the pod may run. One that has been started on this machine before may.
func (w *worker) admit(node *corev1.Node) {
	if w.admitted = true; w.entry.Fixture {
		return
	}
	c := claimOf(w.pod)
	if (w.pod.Status.StartTime == nil || w.strayed) && w.pod.DeletionTimestamp == nil {
		if w.rejection = w.judge(node, &c); w.rejection != nil {
			return
		}
	}
	w.claim, w.strayed = w.hold(c), false
}

func (w *worker) judge(node *corev1.Node, c *claim) *failure {
	pod, used := w.pod, ptr.Deref(w.usage[node.Name], usage{})
	if message := w.refusalUnderPressure(pod); message != "" {
		return &failure{evicted, message}
	}
	os := cmp.Or(node.Status.NodeInfo.OperatingSystem, node.Labels[corev1.LabelOSStable], "linux")
	if label, ok := pod.Labels[corev1.LabelOSStable]; ok && label != os {
		return &failure{"PodOSSelectorNodeLabelDoesNotMatch", "Failed to admit pod as the `kubernetes.io/os` label doesn't match node label"}
	}
	if pod.Spec.OS != nil && string(pod.Spec.OS.Name) != os {
		return &failure{"PodOSNotSupported", "Failed to admit pod as the OS field doesn't match node OS"}
	}
	if f := shortage(node, &c.requests, &used.requests); f != nil {
		if ptr.Deref(pod.Spec.Priority, 0) >= criticalPriority {
			w.engine.WarnAbout(pod, "spec.priority", "a kubelet's eviction of other pods for a critical one is not simulated: the pod is rejected")
		}
		return f
	}
	if len(pod.Spec.NodeSelector) > 0 || pod.Spec.Affinity != nil {
		if matches, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node); !matches {
			return predicateFailure("NodeAffinity", "node(s) didn't match Pod's node affinity/selector")
		}
	}
	for _, port := range c.ports {
		if slices.ContainsFunc(used.ports, port.Conflicts) {
			return predicateFailure("NodePorts", "node(s) didn't have free ports for the requested pod ports")
		}
	}
	if _, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]; !mirror && fit.Untolerated(node.Spec.Taints, pod.Spec.Tolerations, corev1.TaintEffectNoExecute) > 0 {
		return predicateFailure("TaintToleration", "node(s) had taints that the pod didn't tolerate")
	}
	return nil
}

func predicateFailure(name, message string) *failure {
	return &failure{name, "Predicate " + name + " failed: " + message}
}

// shortage names the first resource that runs out. One that the node does not list is not checked.
func shortage(node *corev1.Node, requests, used *fit.Resources) (f *failure) {
	check := func(name corev1.ResourceName, requested, used int64) {
		quantity, listed := node.Status.Allocatable[name]
		if f != nil || !listed || requested == 0 {
			return
		}
		capacity := quantity.Value()
		if name == corev1.ResourceCPU {
			capacity = quantity.MilliValue()
		}
		if requested > capacity-used {
			f = &failure{"OutOf" + string(name), fmt.Sprintf("Node didn't have enough resource: %s, requested: %d, used: %d, capacity: %d", name, requested, used, capacity)}
		}
	}
	check(corev1.ResourcePods, requests.Pods, used.Pods)
	check(corev1.ResourceCPU, requests.MilliCPU, used.MilliCPU)
	check(corev1.ResourceMemory, requests.MemoryBytes, used.MemoryBytes)
	check(corev1.ResourceEphemeralStorage, requests.EphemeralBytes, used.EphemeralBytes)
	if len(requests.Extended) > 0 {
		for _, name := range slices.Sorted(maps.Keys(requests.Extended)) {
			check(name, requests.Extended[name], used.Extended[name])
		}
	}
	return f
}

// reject fails a pod that was not admitted.
func (w *worker) reject() {
	w.warning(nil, w.rejection.reason, w.rejection.message)
	if controller := store.ControllerUID(w.pod); controller != "" {
		if w.rejected == nil || len(w.rejected) == maxRejected {
			w.rejected = map[types.UID]bool{}
		}
		w.rejected[controller] = true
	}
	updated := *w.pod
	updated.Status = corev1.PodStatus{
		ObservedGeneration: updated.Generation, Phase: corev1.PodFailed, Reason: w.rejection.reason, Message: rejectionPrefix + w.rejection.message,
		StartTime: ptr.To(w.acceptedAt), QOSClass: updated.Status.QOSClass, Conditions: othersConditions(nil, w.pod),
	}
	w.write(&updated)
}

const rejectionPrefix = "Pod was rejected: "
