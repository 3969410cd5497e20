package job

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/internal/podstate"
)

// A tally follows a Job's pods as they change, so that a sync reads only those that have newly ended.
type tally struct {
	owner  types.UID
	active podSet
	ended  podSet // finished or terminating, and still with the finalizer

	ready, terminating int32
	restarts           int64 // of the pods that are pending or running

	activeAt, terminatingAt map[int]int32 // by index

	// review is set when somebody else has changed the Job, or which pods are its own:
	// then it claims pods anew, and looks for those whose index is wrong.
	review  bool
	backoff backoff
}

type podSet map[types.UID]*corev1.Pod

func (s podSet) sorted() []*corev1.Pod {
	return slices.SortedFunc(maps.Values(s), func(a, b *corev1.Pod) int { return cmp.Compare(a.Name, b.Name) })
}

func (s podSet) count(pod *corev1.Pod, sign int32) {
	if sign > 0 {
		s[pod.UID] = pod
	} else {
		delete(s, pod.UID)
	}
}

func newTally(owner types.UID, pods []*corev1.Pod) *tally {
	t := &tally{owner: owner, active: podSet{}, ended: podSet{}, activeAt: map[int]int32{}, terminatingAt: map[int]int32{}, review: true}
	for _, pod := range pods {
		t.count(pod, +1)
	}
	return t
}

// count adds or takes away a pod.
func (t *tally) count(pod *corev1.Pod, sign int32) {
	if pod.Status.Phase == corev1.PodRunning || pod.Status.Phase == corev1.PodPending {
		t.restarts += int64(sign) * restarts(pod)
	}
	if podstate.Active(pod) {
		t.active.count(pod, sign)
		countIndex(t.activeAt, pod, sign)
		if podstate.Ready(pod) {
			t.ready += sign
		}
		return
	}
	if !podstate.Finished(pod) {
		t.terminating += sign
		countIndex(t.terminatingAt, pod, sign)
	}
	if tracked(pod) {
		t.ended.count(pod, sign)
	}
}

// tracks reports whether the pod is the Job's and has the finalizer.
func (t *tally) tracks(uid types.UID) bool {
	return t.ended[uid] != nil || t.active[uid] != nil && tracked(t.active[uid])
}

func countIndex(counts map[int]int32, pod *corev1.Pod, sign int32) {
	if index := indexOf(pod); index != noIndex {
		if counts[index] += sign; counts[index] == 0 {
			delete(counts, index)
		}
	}
}

func restarts(pod *corev1.Pod) (n int64) {
	for _, statuses := range [...][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses} {
		for i := range statuses {
			n += int64(statuses[i].RestartCount)
		}
	}
	return n
}
