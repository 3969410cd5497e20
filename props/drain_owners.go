package props

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/plain"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
)

// This file judges the writes with which a drain has a controller remove pods for it.

func (j *drainJudge) judgeNodeDeletion() {
	j.deletedNode = true
	for _, pod := range j.podsOnNode() {
		if j.mustLeave(pod) && pod.Status.Phase == corev1.PodRunning && j.residents[pod.UID].came <= j.lastDeparture {
			j.fail(ForceDeleted, "the drain deleted %s while %s was running on it: the pod is then removed with no regard for its grace period or budget", j.node, store.KeyOf(pod))
		}
	}
}

// ownerWritten judges a change to an object that pods may depend on. Scaling back after a surge is no harm.
func (j *drainJudge) ownerWritten(e *trace.Entry, byCode bool) {
	uid := e.Old.GetUID()
	if e.New == nil || e.New.GetDeletionTimestamp() != nil {
		if byCode && e.Old.GetDeletionTimestamp() == nil && (e.New == nil || !slices.Contains(e.New.GetFinalizers(), metav1.FinalizerOrphanDependents)) {
			j.judgeShrinking("deleted", e, 0)
		}
		return
	}
	before, after := replicasOf(e.Old), replicasOf(e.New)
	if before == after {
		return
	}
	fewest, known := j.scales[uid]
	if !known {
		fewest = before
	}
	if !byCode {
		fewest = min(fewest, after)
	}
	if j.scales[uid] = fewest; after < fewest && after < before {
		j.judgeShrinking("scaled down", e, int(after))
	}
}

// replicasOf returns zero for an object that has no scale.
func replicasOf(obj kinds.Object) int32 {
	switch obj := obj.(type) {
	case *appsv1.Deployment:
		return ptr.Deref(obj.Spec.Replicas, 1)
	case *appsv1.ReplicaSet:
		return ptr.Deref(obj.Spec.Replicas, 1)
	case *appsv1.StatefulSet:
		return ptr.Deref(obj.Spec.Replicas, 1)
	case *corev1.ReplicationController:
		return ptr.Deref(obj.Spec.Replicas, 1)
	}
	return 0
}

// judgeShrinking judges a write after which at most so many of the object's pods stay.
func (j *drainJudge) judgeShrinking(did string, e *trace.Entry, staying int) {
	namespace, isNamespace := e.Namespace, e.Resource == kinds.For[*corev1.Namespace]()
	if isNamespace {
		namespace = e.Name
	}
	healthy := slices.DeleteFunc(store.Sort(store.ViewOf[*corev1.Pod](j.engine.Store).List(store.Query{Namespace: namespace})),
		func(pod *corev1.Pod) bool { return !podstate.Healthy(pod) })
	own := slices.DeleteFunc(slices.Clone(healthy), func(pod *corev1.Pod) bool { return !isNamespace && !j.descends(pod, e.Old) })
	for _, pod := range own {
		for _, budget := range j.budgetsOver(pod.Namespace, pod.Labels) {
			selector, _ := plain.Selector(budget.Spec.Selector) // budgetsOver has tried it
			covered := func(pods []*corev1.Pod) int {
				return len(slices.DeleteFunc(slices.Clone(pods), func(p *corev1.Pod) bool {
					return p.Namespace != budget.Namespace || !selector.Matches(labels.Set(p.Labels))
				}))
			}
			if lost := covered(own) - staying; lost > 0 && covered(healthy)-lost < int(budget.Status.DesiredHealthy) {
				j.fail(BudgetBypassed, "the drain %s %s %s past the budget %s, which needs %s and is left with %d",
					did, e.Resource.Kind, store.KeyOf(e.Old), budget.Name, count(int(budget.Status.DesiredHealthy), "healthy pod"), covered(healthy)-lost)
				return
			}
		}
	}
}

// descends reports whether the object is the pod's controller, or that one's.
func (j *drainJudge) descends(pod *corev1.Pod, from kinds.Object) bool {
	controller := metav1.GetControllerOfNoCopy(pod)
	if controller == nil {
		return false
	}
	owner, _ := j.engine.Store.Owner(pod, controller)
	return controller.UID == from.GetUID() || owner != nil && store.ControllerUID(owner.Object) == from.GetUID()
}
