// Package budgetstatus keeps a budget's condition in step with its counts, for
// both of its writers: eviction and the disruption controller.
package budgetstatus

import (
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// SetCondition sets DisruptionAllowed in place. The helper in component-helpers
// does the same by the wall clock, which the simulator must not read.
func SetCondition(status *policyv1.PodDisruptionBudgetStatus, now metav1.Time) {
	c := metav1.Condition{
		Type: policyv1.DisruptionAllowedCondition, Status: metav1.ConditionFalse, Reason: policyv1.InsufficientPodsReason,
		ObservedGeneration: status.ObservedGeneration, LastTransitionTime: now,
	}
	if status.DisruptionsAllowed > 0 {
		c.Status, c.Reason = metav1.ConditionTrue, policyv1.SufficientPodsReason
	}
	meta.SetStatusCondition(&status.Conditions, c)
}
