package model

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fakecluster/fakecluster/internal/store"
)

// A Tally counts the pods that a disruption budget selects.
type Tally struct {
	Healthy int
	owners  map[types.UID]brood
}

// A brood is the pods of one controller.
type brood struct {
	one   *corev1.Pod
	count int
}

// TallyOf counts a budget's pods as they are in the store.
func TallyOf(s *store.Store, budget *policyv1.PodDisruptionBudget) *Tally {
	t := &Tally{owners: map[types.UID]brood{}}
	for _, pod := range store.ViewOf[*corev1.Pod](s).List(store.Query{Namespace: budget.Namespace, Labels: Selector(budget.Spec.Selector)}) {
		if pod.Namespace == budget.Namespace {
			t.Count(pod, +1)
		}
	}
	return t
}

// Count adds a pod, or takes it away.
func (t *Tally) Count(pod *corev1.Pod, sign int) {
	if Healthy(pod) {
		t.Healthy += sign
	}
	if uid := store.ControllerUID(pod); uid != "" {
		if t.owners[uid] = (brood{pod, t.owners[uid].count + sign}); t.owners[uid].count == 0 {
			delete(t.owners, uid)
		}
	}
}

// Needed returns how many healthy pods the budget asks for. Where that hangs on the
// scale of an owner that is missing or of a custom kind, it takes the status's word.
func (t *Tally) Needed(s *store.Store, budget *policyv1.PodDisruptionBudget) int {
	spec := &budget.Spec
	if spec.MaxUnavailable == nil && (spec.MinAvailable == nil || spec.MinAvailable.Type == intstr.Int) {
		return Scaled(spec.MinAvailable, 0, true)
	}
	expected, counted := 0, map[types.UID]bool{}
	for _, b := range t.owners {
		uid, replicas := scaleOf(s, b.one)
		if replicas == nil {
			return int(budget.Status.DesiredHealthy)
		}
		if !counted[uid] {
			counted[uid], expected = true, expected+int(*replicas)
		}
	}
	if spec.MaxUnavailable != nil {
		return max(0, expected-Scaled(spec.MaxUnavailable, expected, true))
	}
	return Scaled(spec.MinAvailable, expected, true)
}

func scaleOf(s *store.Store, pod *corev1.Pod) (types.UID, *int32) {
	entry, _ := s.Owner(pod, metav1.GetControllerOfNoCopy(pod))
	if entry == nil {
		return "", nil
	}
	switch owner := entry.Object.(type) {
	case *appsv1.ReplicaSet:
		if d, ok := Controller[*appsv1.Deployment](s, owner); ok {
			return d.UID, d.Spec.Replicas
		}
		return owner.UID, owner.Spec.Replicas
	case *appsv1.StatefulSet:
		return owner.UID, owner.Spec.Replicas
	case *corev1.ReplicationController:
		return owner.UID, owner.Spec.Replicas
	}
	return "", nil
}
