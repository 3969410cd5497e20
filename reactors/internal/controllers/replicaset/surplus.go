package replicaset

import (
	"cmp"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

// A scale-down by less than one pod in this many is a small step.
const smallStep = 16

// A candidate is a pod and its place in the order of removal, lowest first.
type candidate struct {
	pod                                      *corev1.Pod
	progress, cost, room, readySince, newest int64
}

// surplus picks the n pods that a scale-down removes: those that have got least
// far, then the cheapest by annotation, then those on crowded nodes, then the newest.
//
// So that a rollout in small steps does not rank every pod at each, it works out
// once the order in which steps of one would take them, and keeps that in the tally.
func (c *controller) surplus(rs *appsv1.ReplicaSet, t *tally, n int) (pods []*corev1.Pod) {
	if stepwise := n*smallStep < int(t.active); !stepwise {
		t.removals = nil
		for _, candidate := range c.rank(rs, false)[:n] {
			pods = append(pods, candidate.pod)
		}
		return pods
	}
	if t.removals == nil {
		for _, candidate := range c.rank(rs, true) {
			t.removals = append(t.removals, c.Pods.Entry(store.KeyOf(candidate.pod)))
		}
	}
	for ; len(pods) < n; t.removals = t.removals[1:] {
		if pod := t.removals[0].Object.(*corev1.Pod); !t.removals[0].Removed() && podstate.Active(pod) && store.ControllerUID(pod) == rs.UID {
			pods = append(pods, pod)
		}
	}
	return pods
}

func (c *controller) rank(rs *appsv1.ReplicaSet, stepwise bool) []candidate {
	var candidates []candidate
	perNode := map[string]int64{}
	for _, pod := range c.Pods.ControlledBy(rs) {
		if !podstate.Active(pod) {
			continue
		}
		next := candidate{pod: pod, progress: progress(pod), newest: -pod.CreationTimestamp.Unix()}
		if text, ok := pod.Annotations[corev1.PodDeletionCost]; ok {
			next.cost, _ = strconv.ParseInt(text, 10, 32)
		}
		if podstate.Ready(pod) {
			next.readySince = -podstate.Condition(pod, corev1.PodReady).LastTransitionTime.Unix()
		}
		candidates = append(candidates, next)
		perNode[pod.Spec.NodeName]++
	}
	slices.SortFunc(candidates, compare)
	for i := range candidates {
		node := candidates[i].pod.Spec.NodeName
		if candidates[i].room = -perNode[node]; stepwise {
			perNode[node]-- // by the next pod's turn, this one has gone
		}
	}
	slices.SortFunc(candidates, compare)
	return candidates
}

func compare(a, b candidate) int {
	return cmp.Or(cmp.Compare(a.progress, b.progress), cmp.Compare(a.cost, b.cost), cmp.Compare(a.room, b.room),
		cmp.Compare(a.readySince, b.readySince), cmp.Compare(a.newest, b.newest), cmp.Compare(a.pod.Name, b.pod.Name))
}

// ranksAlike reports whether two versions of a pod have the same place in the order of removal.
func ranksAlike(a, b *corev1.Pod) bool {
	return progress(a) == progress(b) && a.Annotations[corev1.PodDeletionCost] == b.Annotations[corev1.PodDeletionCost]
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
