package replicaset

import (
	"cmp"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/podstate"
)

// surplus picks the n pods that a scale-down removes: those that have got least
// far, then the cheapest by annotation, then those on crowded nodes, then the newest.
func (c *controller) surplus(rs *appsv1.ReplicaSet, n int) []*corev1.Pod {
	pods := slices.DeleteFunc(c.pods.ControlledBy(rs), func(pod *corev1.Pod) bool { return !podstate.Active(pod) })
	if n >= len(pods) {
		return pods
	}
	perNode := map[string]int64{}
	for _, pod := range pods {
		perNode[pod.Spec.NodeName]++
	}
	type candidate struct {
		pod  *corev1.Pod
		rank [5]int64 // lowest goes first
	}
	candidates := make([]candidate, len(pods))
	for i, pod := range pods {
		var cost, readySince int64
		if text, ok := pod.Annotations[corev1.PodDeletionCost]; ok {
			cost, _ = strconv.ParseInt(text, 10, 32)
		}
		if podstate.Ready(pod) {
			readySince = podstate.Condition(pod, corev1.PodReady).LastTransitionTime.Unix()
		}
		candidates[i] = candidate{pod, [...]int64{progress(pod), cost, -perNode[pod.Spec.NodeName], -readySince, -pod.CreationTimestamp.Unix()}}
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(slices.Compare(a.rank[:], b.rank[:]), cmp.Compare(a.pod.Name, b.pod.Name))
	})
	for i := range n {
		pods[i] = candidates[i].pod
	}
	return pods[:n]
}

func progress(pod *corev1.Pod) int64 {
	switch {
	case pod.Spec.NodeName == "":
		return 0
	case pod.Status.Phase == corev1.PodPending:
		return 1
	case pod.Status.Phase == corev1.PodUnknown:
		return 2
	case !podstate.Ready(pod):
		return 3
	}
	return 4
}
