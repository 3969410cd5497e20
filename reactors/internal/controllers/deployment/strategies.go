package deployment

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fakecluster/fakecluster/internal/podstate"
)

// bounds returns how many pods a rollout may add above, and take below, the replica count.
func (r *rollout) bounds() (surge, unavailable int32) {
	rolling, replicas := r.d.Spec.Strategy.RollingUpdate, int(*r.d.Spec.Replicas)
	if rolling == nil {
		return 0, 0
	}
	up, _ := intstr.GetScaledValueFromIntOrPercent(rolling.MaxSurge, replicas, true) // validated
	down, _ := intstr.GetScaledValueFromIntOrPercent(rolling.MaxUnavailable, replicas, false)
	if up == 0 && down == 0 {
		down = 1 // percentages that round to nothing must not stall the rollout
	}
	return int32(min(up, 1<<31-1-replicas)), int32(min(down, replicas))
}

func wanted(sets []*appsv1.ReplicaSet) (total int32) {
	for _, rs := range sets {
		total += *rs.Spec.Replicas
	}
	return total
}

// available discounts the pods that a ReplicaSet is about to delete.
func available(rs *appsv1.ReplicaSet) int32 {
	return min(rs.Status.AvailableReplicas, *rs.Spec.Replicas)
}

// nextSize returns what the current ReplicaSet may grow, or must shrink, to.
func (r *rollout) nextSize(size int32) int32 {
	replicas := *r.d.Spec.Replicas
	if r.d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		return replicas
	}
	surge, _ := r.bounds()
	return size + min(max(0, replicas+surge-wanted(r.all())), replicas-size)
}

// roll takes one step of a rolling update: up if there is room, otherwise down.
func (r *rollout) roll() {
	replicas := *r.d.Spec.Replicas
	_, unavailable := r.bounds()
	if r.current == nil {
		if r.createCurrent(r.nextSize(0)); r.current == nil {
			return
		}
	}
	if size := *r.current.Spec.Replicas; size != r.nextSize(size) {
		r.scale(r.current, r.nextSize(size))
		return
	}

	// Old pods that are not available go first, but only as many as would leave
	// the minimum standing if every other old pod came good.
	floor := replicas - unavailable
	spare := wanted(r.old) + available(r.current) - floor
	healthy := available(r.current)
	for _, rs := range r.old {
		healthy += available(rs)
		if cut := min(spare, *rs.Spec.Replicas-available(rs)); cut > 0 {
			r.scale(rs, *rs.Spec.Replicas-cut)
			spare -= cut
		}
	}
	for _, rs := range r.old {
		if cut := min(healthy-floor, *rs.Spec.Replicas); cut > 0 {
			r.scale(rs, *rs.Spec.Replicas-cut)
			healthy -= cut
		}
	}
}

// recreate stops every old pod before it starts a new one.
func (r *rollout) recreate() {
	waiting := false
	for _, rs := range r.old {
		waiting = waiting || *rs.Spec.Replicas > 0 || rs.Status.Replicas > 0 ||
			slices.ContainsFunc(r.Pods.ControlledBy(rs), func(pod *corev1.Pod) bool { return !podstate.Finished(pod) })
		if *rs.Spec.Replicas > 0 {
			r.scale(rs, 0)
		}
	}
	switch {
	case waiting:
	case r.current == nil:
		r.createCurrent(*r.d.Spec.Replicas)
	default:
		r.scale(r.current, *r.d.Spec.Replicas)
	}
}
