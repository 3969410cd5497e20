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
	desired, _ := r.sizeAnnotations()
	return slices.ContainsFunc(r.active(), func(rs *appsv1.ReplicaSet) bool {
		sizedFor, ok := rs.Annotations[desiredAnnotation]
		return ok && sizedFor != desired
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
	default:
		r.scaleInProportion(active)
	}
}

func (r *rollout) scaleInProportion(active []*appsv1.ReplicaSet) {
	total, before := int32(0), wanted(active)
	if surge, _ := r.bounds(); *r.d.Spec.Replicas > 0 {
		total = *r.d.Spec.Replicas + surge
	}
	remaining := total - before
	if remaining > 0 {
		slices.Reverse(active) // among equals, the newest grows and the oldest shrinks
	}
	slices.SortStableFunc(active, func(a, b *appsv1.ReplicaSet) int { return cmp.Compare(*b.Spec.Replicas, *a.Spec.Replicas) })
	sizes := make([]int32, len(active))
	for i, rs := range active {
		whole, _ := strconv.ParseInt(rs.Annotations[maxAnnotation], 10, 32)
		share := float64(*rs.Spec.Replicas) / float64(cmp.Or(whole, int64(before)))
		change := int32(math.Round(share*float64(total))) - *rs.Spec.Replicas
		change = min(max(change, min(remaining, 0)), max(remaining, 0))
		sizes[i], remaining = *rs.Spec.Replicas+change, remaining-change
	}
	sizes[0] = max(0, sizes[0]+remaining)
	for i, rs := range active {
		r.scale(rs, sizes[i])
	}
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

func (r *rollout) scale(rs *appsv1.ReplicaSet, replicas int32) {
	if desired, _ := r.sizeAnnotations(); *rs.Spec.Replicas == replicas && (replicas == 0 || rs.Annotations[desiredAnnotation] == desired) {
		return
	}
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
