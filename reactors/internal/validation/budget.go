package validation

import (
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

var budgetRules = &rules[*policyv1.PodDisruptionBudget]{
	create: func(budget *policyv1.PodDisruptionBudget) (errs field.ErrorList) {
		spec := &budget.Spec
		if spec.MinAvailable != nil && spec.MaxUnavailable != nil {
			errs = append(errs, field.Invalid(specPath, internalJSON(spec), "minAvailable and maxUnavailable cannot be both set"))
		}
		return slices.Concat(errs, podShare(spec.MinAvailable, specPath.Child("minAvailable")), podShare(spec.MaxUnavailable, specPath.Child("maxUnavailable")),
			workloadSelector(spec.Selector),
			supportedValue(ptr.Deref(spec.UnhealthyPodEvictionPolicy, policyv1.IfHealthyBudget), specPath.Child("unhealthyPodEvictionPolicy"),
				policyv1.AlwaysAllow, policyv1.IfHealthyBudget))
	},
	status: func(budget, _ *policyv1.PodDisruptionBudget) field.ErrorList {
		s := &budget.Status
		return append(metavalidation.ValidateConditions(s.Conditions, workloadStatusPath.Child("conditions")), statusCounts(
			statusCount{"disruptionsAllowed", s.DisruptionsAllowed}, statusCount{"currentHealthy", s.CurrentHealthy},
			statusCount{"desiredHealthy", s.DesiredHealthy}, statusCount{"expectedPods", s.ExpectedPods})...)
	},
}
