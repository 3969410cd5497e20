package podstate

import (
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/utils/ptr"
)

// Guarded reports whether an eviction of the pod is put to its budgets at all.
func Guarded(pod *corev1.Pod) bool { return Active(pod) && pod.Status.Phase != corev1.PodPending }

// FreeToEvict reports whether the eviction of a guarded pod costs its budget nothing.
func FreeToEvict(pod *corev1.Pod, budget *policyv1.PodDisruptionBudget) bool {
	status := &budget.Status
	return !Ready(pod) && (ptr.Deref(budget.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow ||
		status.CurrentHealthy >= status.DesiredHealthy && status.DesiredHealthy > 0)
}
