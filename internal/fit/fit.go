// Package fit holds the predicates that the scheduler and the DaemonSet controller share.
package fit

import (
	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/klog/v2"
)

// Untolerated counts the taints of the given effect that no toleration covers.
func Untolerated(taints []corev1.Taint, tolerations []corev1.Toleration, effect corev1.TaintEffect) (count int) {
	for i := range taints {
		if taints[i].Effect == effect && !Tolerates(tolerations, &taints[i]) {
			count++
		}
	}
	return count
}

// Tolerates reports whether any toleration covers the taint.
func Tolerates(tolerations []corev1.Toleration, taint *corev1.Taint) bool {
	const comparisonOperators = false // Lt and Gt came after Kubernetes 1.34
	for i := range tolerations {
		if tolerations[i].ToleratesTaint(klog.Logger{}, taint, comparisonOperators) {
			return true
		}
	}
	return false
}

// Resources is a resource list in the scheduler's units.
type Resources struct {
	MilliCPU, MemoryBytes, EphemeralBytes, Pods int64
	Extended                                    map[corev1.ResourceName]int64 // huge pages too
}

// ResourcesOf converts a resource list.
func ResourcesOf(list corev1.ResourceList) (r Resources) {
	for name, quantity := range list {
		switch name {
		case corev1.ResourceCPU:
			r.MilliCPU = quantity.MilliValue()
		case corev1.ResourceMemory:
			r.MemoryBytes = quantity.Value()
		case corev1.ResourceEphemeralStorage:
			r.EphemeralBytes = quantity.Value()
		case corev1.ResourcePods:
			r.Pods = quantity.Value()
		default:
			if r.Extended == nil {
				r.Extended = map[corev1.ResourceName]int64{}
			}
			r.Extended[name] = quantity.Value()
		}
	}
	return r
}

// Requests returns what a pod takes of a node: its effective requests, and one
// pod. Containers that do not ask for a resource in missing count as asking that.
func Requests(pod *corev1.Pod, missing corev1.ResourceList) (r Resources) {
	if spec := &pod.Spec; len(spec.Containers) == 1 && len(spec.InitContainers) == 0 && spec.Overhead == nil && spec.Resources == nil && missing == nil {
		r = ResourcesOf(spec.Containers[0].Resources.Requests) // the same, without allocating
	} else {
		r = ResourcesOf(resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{NonMissingContainerRequests: missing}))
	}
	r.Pods = 1
	return r
}

// Add adds other, times sign, to r.
func (r *Resources) Add(other *Resources, sign int64) {
	r.MilliCPU += sign * other.MilliCPU
	r.MemoryBytes += sign * other.MemoryBytes
	r.EphemeralBytes += sign * other.EphemeralBytes
	r.Pods += sign * other.Pods
	for name, amount := range other.Extended {
		if r.Extended == nil {
			r.Extended = map[corev1.ResourceName]int64{}
		}
		r.Extended[name] += sign * amount
	}
}
