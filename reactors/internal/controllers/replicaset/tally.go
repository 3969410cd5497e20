package replicaset

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

// A tally counts a ReplicaSet's active pods as they change, so that a sync need not read them.
type tally struct {
	owner, family   types.UID
	selector        *labels.Selector
	templateLabels  map[string]string
	minReadySeconds int32
	model           *corev1.Pod // a pod of the present template as it was created, or nil

	active, labelled, ready int32
	maturing                map[types.UID]time.Time // Ready pods, and when each becomes available
	undated                 int32                   // Ready pods that do not say since when, and so never become available
}

func newTally(rs *appsv1.ReplicaSet, selector *labels.Selector, pods []*corev1.Pod) *tally {
	t := &tally{
		owner: rs.UID, family: familyOf(rs), selector: selector, templateLabels: rs.Spec.Template.Labels, minReadySeconds: rs.Spec.MinReadySeconds,
		maturing: map[types.UID]time.Time{},
	}
	for _, pod := range pods {
		t.count(pod, +1)
	}
	return t
}

// fits reports whether the tally still counts what rs needs counted.
func (t *tally) fits(rs *appsv1.ReplicaSet, selector *labels.Selector) bool {
	return t.owner == rs.UID && t.family == familyOf(rs) && t.selector == selector && t.minReadySeconds == rs.Spec.MinReadySeconds &&
		store.SameLabels(t.templateLabels, rs.Spec.Template.Labels)
}

// countsAlike reports whether two versions of a pod add the same to any tally.
func countsAlike(a, b *corev1.Pod) bool {
	ready := podstate.Ready(a)
	return podstate.Active(a) == podstate.Active(b) && ready == podstate.Ready(b) &&
		(!ready || workload.AvailableAt(a, 1).Equal(workload.AvailableAt(b, 1))) &&
		store.ControllerUID(a) == store.ControllerUID(b) && store.SameLabels(a.Labels, b.Labels)
}

// count adds or takes away a pod. It returns false for a pod that must be released.
func (t *tally) count(pod *corev1.Pod, sign int32) bool {
	if !podstate.Active(pod) || store.ControllerUID(pod) != t.owner {
		return true
	}
	if !(*t.selector).Matches(labels.Set(pod.Labels)) {
		return false
	}
	t.active += sign
	if labels.ValidatedSetSelector(t.templateLabels).Matches(labels.Set(pod.Labels)) {
		t.labelled += sign
	}
	if !podstate.Ready(pod) {
		return true
	}
	switch t.ready += sign; {
	case t.minReadySeconds == 0:
	case podstate.Condition(pod, corev1.PodReady).LastTransitionTime.IsZero():
		t.undated += sign
	case sign > 0:
		t.maturing[pod.UID] = workload.AvailableAt(pod, t.minReadySeconds)
	default:
		delete(t.maturing, pod.UID)
	}
	return true
}

// status returns the counts, and when the next pod becomes available, if one will.
func (t *tally) status(now time.Time) (status appsv1.ReplicaSetStatus, next time.Time) {
	for uid, at := range t.maturing {
		if !at.After(now) {
			delete(t.maturing, uid)
		} else if next.IsZero() || at.Before(next) {
			next = at
		}
	}
	return appsv1.ReplicaSetStatus{
		Replicas: t.active, FullyLabeledReplicas: t.labelled, ReadyReplicas: t.ready, AvailableReplicas: t.ready - t.undated - int32(len(t.maturing)),
	}, next
}
