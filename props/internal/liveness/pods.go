package liveness

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/props/internal/model"
)

// knownReasons matches those of the scheduler's reasons that the model can check. It
// cannot check attach limits, the choice of a volume for a claim, or a user's filter.
var knownReasons = regexp.MustCompile(`^\d+ (Insufficient |Too many pods|node\(s\) (were unschedulable|had untolerated taint|had no available volume zone|` +
	`didn't (match (Pod's node|pod |PersistentVolume's)|satisfy (existing pods|plugin)|have free ports)|unavailable due to PersistentVolumeClaim))`)

func checkable(message string) bool {
	_, reasons, _ := strings.Cut(message, "nodes are available: ")
	reasons, _, _ = strings.Cut(reasons, ". ")
	return reasons == "" || !slices.ContainsFunc(strings.Split(reasons, ", "), func(reason string) bool { return !knownReasons.MatchString(reason) })
}

// simulated reports whether the scheduler and kubelets look after a pod.
func (s *survey) simulated(pod *corev1.Pod) bool {
	return s.Logs != nil && !store.ViewOf[*corev1.Pod](s.Store).Entry(store.KeyOf(pod)).Held
}

func (s *survey) waitingPods() {
	var waiting []*corev1.Pod
	promised := map[string]bool{} // nodes that keep room for a pod
	for _, pod := range model.All[*corev1.Pod](s.Store) {
		if pod.Spec.NodeName != "" || !model.Active(pod) {
			continue
		}
		if node := pod.Status.NominatedNodeName; node != "" {
			promised[node] = true
		}
		if c := model.Condition(pod, corev1.PodScheduled); s.simulated(pod) && len(pod.Spec.SchedulingGates) == 0 &&
			cmp.Or(pod.Spec.SchedulerName, corev1.DefaultSchedulerName) == corev1.DefaultSchedulerName && c.Reason != corev1.PodReasonSchedulerError && checkable(c.Message) {
			waiting = append(waiting, pod)
		}
	}
	if len(waiting) == 0 {
		return
	}
	placements, nodes := model.Snapshot(s.Engine), store.Sort(model.All[*corev1.Node](s.Store))
	tried := map[string]bool{} // one pod stands for those of its controller that were told the same
	for _, pod := range store.Sort(waiting) {
		like := string(cmp.Or(store.ControllerUID(pod), pod.UID)) + model.DaemonNode(pod) + model.Condition(pod, corev1.PodScheduled).Message
		if tried[like] {
			continue
		}
		tried[like] = true
		if i := slices.IndexFunc(nodes, func(node *corev1.Node) bool {
			choice := placements.Consider(pod, node.Name)
			return !promised[node.Name] && choice.Shortage() == "" && choice.VolumesAreKnown() && choice.Objection() == ""
		}); i >= 0 {
			s.complain(pod, "waits, although it fits on %s", nodes[i].Name)
		}
	}
}

func (s *survey) terminatingPods() {
	_, busy := s.Loop.Next()
	pods := slices.DeleteFunc(model.All[*corev1.Pod](s.Store), func(pod *corev1.Pod) bool {
		_, kubeletDown := s.Heartbeats.Silent(pod.Spec.NodeName)
		return pod.DeletionTimestamp == nil || busy && pod.DeletionTimestamp.After(s.Loop.Now()) || len(pod.Finalizers) > 0 || kubeletDown || !s.simulated(pod) ||
			s.refused[refusal{"kubelet", pod.Namespace}] || s.refused[refusal{"pod-garbage-collector", pod.Namespace}]
	})
	for _, pod := range store.Sort(pods) {
		s.complain(pod, "is still terminating, with no finalizer and no stopped kubelet to hold it")
	}
}

func (s *survey) dependents() {
	for _, resource := range s.Kinds.Edition().All() {
		if resource.Kind == "Event" || resource.Kind == "Lease" || s.Store.LenOf(resource) == 0 {
			continue
		}
		table := s.Store.Table(resource)
		for _, obj := range store.Sort(slices.DeleteFunc(table.Select(store.Query{}), s.hasOwnerOrNeedsNone)) {
			if !table.Entry(store.KeyOf(obj)).Fixture && !s.refused[refusal{"garbage-collector", obj.GetNamespace()}] {
				owner := obj.GetOwnerReferences()[0]
				s.complain(obj, "outlives its owner, %s %s", owner.Kind, owner.Name)
			}
		}
	}
}

func (s *survey) hasOwnerOrNeedsNone(obj kinds.Object) bool {
	refs := obj.GetOwnerReferences()
	return len(refs) == 0 || obj.GetDeletionTimestamp() != nil || slices.ContainsFunc(refs, func(ref metav1.OwnerReference) bool {
		owner, known := s.Store.Owner(obj, &ref)
		return owner != nil || !known
	})
}
