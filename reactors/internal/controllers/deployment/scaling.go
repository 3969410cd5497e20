package deployment

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (r *rollout) active() []*appsv1.ReplicaSet {
	return slices.DeleteFunc(r.all(), func(rs *appsv1.ReplicaSet) bool { return *rs.Spec.Replicas == 0 })
}

// rescaled reports whether the replica count has changed since the ReplicaSets were sized.
func (r *rollout) rescaled() bool {
	return slices.ContainsFunc(r.active(), func(rs *appsv1.ReplicaSet) bool {
		sizedFor, err := strconv.ParseUint(rs.Annotations[desiredAnnotation], 10, 31)
		return err == nil && int32(sizedFor) != *r.d.Spec.Replicas
	})
}

// rescale follows the replica count without moving the rollout on: in mid-rollout
// every ReplicaSet keeps its share.
func (r *rollout) rescale() {
	replicas, active, all := *r.d.Spec.Replicas, r.active(), r.all()
	switch {
	case len(all) == 0:
	case len(active) == 0:
		r.scale(all[len(all)-1], replicas)
	case len(active) == 1:
		r.scale(active[0], replicas)
	case r.current != nil && *r.current.Spec.Replicas == replicas && available(r.current) == replicas &&
		r.current.Annotations[desiredAnnotation] == fmt.Sprint(replicas):
		for _, rs := range active {
			if rs != r.current {
				r.scale(rs, 0)
			}
		}
	case r.d.Spec.Strategy.Type != appsv1.RecreateDeploymentStrategyType:
		r.scaleInProportion(active)
	}
}

func (r *rollout) scaleInProportion(active []*appsv1.ReplicaSet) {
	var total int32
	if surge, _ := r.bounds(); *r.d.Spec.Replicas > 0 {
		total = *r.d.Spec.Replicas + surge
	}
	remaining := total - wanted(active)
	growing := remaining > 0
	if growing {
		slices.Reverse(active) // among equals, the newest grows and the oldest shrinks
	}
	slices.SortStableFunc(active, func(a, b *appsv1.ReplicaSet) int { return cmp.Compare(*b.Spec.Replicas, *a.Spec.Replicas) })
	sizes := make([]int32, len(active))
	for i, rs := range active {
		var change int32
		switch fair := r.share(rs, total) - *rs.Spec.Replicas; {
		case remaining == 0:
		case growing:
			change = min(fair, remaining)
		default:
			change = max(fair, remaining)
		}
		sizes[i], remaining = *rs.Spec.Replicas+change, remaining-change
	}
	sizes[0] = max(0, sizes[0]+remaining)
	desired, most := r.sizeAnnotations()
	for i, rs := range active {
		if sizes[i] != *rs.Spec.Replicas || rs.Annotations[desiredAnnotation] != desired || rs.Annotations[maxAnnotation] != most {
			r.resize(rs, sizes[i])
		}
	}
}

// share returns the part of total that rs has had of the total that it was last sized for.
func (r *rollout) share(rs *appsv1.ReplicaSet, total int32) int32 {
	if total == 0 {
		return 0
	}
	annotated, _ := strconv.ParseUint(rs.Annotations[maxAnnotation], 10, 31)
	whole := cmp.Or(int32(annotated), r.d.Status.Replicas)
	if whole <= 0 {
		return *rs.Spec.Replicas
	}
	return int32(min(math.Round(float64(*rs.Spec.Replicas)*float64(total)/float64(whole)), math.MaxInt32))
}

func (r *rollout) sizeAnnotations() (desired, most string) {
	surge, _ := r.bounds()
	return strconv.Itoa(int(*r.d.Spec.Replicas)), strconv.Itoa(int(*r.d.Spec.Replicas + surge))
}

func (r *rollout) setSize(rs *appsv1.ReplicaSet, replicas int32) {
	desired, most := r.sizeAnnotations()
	rs.Spec.Replicas = &replicas
	metav1.SetMetaDataAnnotation(&rs.ObjectMeta, desiredAnnotation, desired)
	metav1.SetMetaDataAnnotation(&rs.ObjectMeta, maxAnnotation, most)
}

// scale leaves a ReplicaSet of the right size alone, even if its annotations are out of date.
func (r *rollout) scale(rs *appsv1.ReplicaSet, replicas int32) {
	if *rs.Spec.Replicas != replicas {
		r.resize(rs, replicas)
	}
}

func (r *rollout) resize(rs *appsv1.ReplicaSet, replicas int32) {
	r.update(rs, func(rs *appsv1.ReplicaSet) { r.setSize(rs, replicas) })
	r.noteScaling(rs, *rs.Spec.Replicas, replicas)
}

func (r *rollout) noteScaling(rs *appsv1.ReplicaSet, from, to int32) {
	direction := "up"
	if to < from {
		direction = "down"
	}
	if to != from && r.err == nil {
		r.Client.Normal(r.d, "ScalingReplicaSet", fmt.Sprintf("Scaled %s replica set %s from %d to %d", direction, rs.Name, from, to))
	}
}
