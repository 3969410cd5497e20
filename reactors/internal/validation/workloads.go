package validation

import (
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func replicaSet(spec *appsv1.ReplicaSetSpec) field.ErrorList {
	return slices.Concat(count(*spec.Replicas, "replicas"), count(spec.MinReadySeconds, "minReadySeconds"),
		workload("deployment", spec.Selector, &spec.Template)) // the real server says "deployment" too
}

func deployment(spec *appsv1.DeploymentSpec) field.ErrorList {
	errs := slices.Concat(count(*spec.Replicas, "replicas"), workload("deployment", spec.Selector, &spec.Template),
		count(spec.MinReadySeconds, "minReadySeconds"), count(*spec.RevisionHistoryLimit, "revisionHistoryLimit"))
	if *spec.ProgressDeadlineSeconds <= spec.MinReadySeconds {
		errs = append(errs, field.Invalid(specPath.Child("progressDeadlineSeconds"), *spec.ProgressDeadlineSeconds, "must be greater than minReadySeconds"))
	}
	path, rolling := specPath.Child("strategy"), spec.Strategy.RollingUpdate
	switch spec.Strategy.Type {
	case appsv1.RollingUpdateDeploymentStrategyType:
		return append(errs, rollingUpdate(rolling.MaxUnavailable, rolling.MaxSurge, path.Child("rollingUpdate"))...)
	case appsv1.RecreateDeploymentStrategyType:
		if rolling != nil {
			errs = append(errs, field.Forbidden(path.Child("rollingUpdate"), "may not be specified when strategy `type` is 'Recreate'"))
		}
		return errs
	default:
		// The real message shows the server's internal type, which has no JSON tags.
		shown := struct {
			Type          appsv1.DeploymentStrategyType
			RollingUpdate *appsv1.RollingUpdateDeployment
		}(spec.Strategy)
		return append(errs, field.NotSupported(path, shown, []string{"Recreate", "RollingUpdate"}))
	}
}

func daemonSet(spec *appsv1.DaemonSetSpec) field.ErrorList {
	errs := slices.Concat(workload("daemonset", spec.Selector, &spec.Template), count(spec.MinReadySeconds, "minReadySeconds"))
	path, rolling := specPath.Child("updateStrategy"), spec.UpdateStrategy.RollingUpdate
	switch spec.UpdateStrategy.Type {
	case appsv1.RollingUpdateDaemonSetStrategyType:
		return append(errs, rollingUpdate(rolling.MaxUnavailable, rolling.MaxSurge, path.Child("rollingUpdate"))...)
	case appsv1.OnDeleteDaemonSetStrategyType:
		return errs
	default:
		return append(errs, field.NotSupported(path, spec.UpdateStrategy.Type, []string{"RollingUpdate", "OnDelete"}))
	}
}

func budget(spec *policyv1.PodDisruptionBudgetSpec) (errs field.ErrorList) {
	if spec.MinAvailable != nil && spec.MaxUnavailable != nil {
		errs = append(errs, field.Invalid(specPath, field.OmitValueType{}, "minAvailable and maxUnavailable cannot be both set"))
	}
	errs = slices.Concat(errs, share(spec.MinAvailable, specPath.Child("minAvailable")), share(spec.MaxUnavailable, specPath.Child("maxUnavailable")),
		metavalidation.ValidateLabelSelector(spec.Selector, metavalidation.LabelSelectorValidationOptions{}, specPath.Child("selector")))
	policies := []policyv1.UnhealthyPodEvictionPolicyType{policyv1.AlwaysAllow, policyv1.IfHealthyBudget}
	if policy := spec.UnhealthyPodEvictionPolicy; policy != nil && !slices.Contains(policies, *policy) {
		errs = append(errs, field.NotSupported(specPath.Child("unhealthyPodEvictionPolicy"), *policy, policies))
	}
	return errs
}

func workload(kind string, selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) (errs field.ErrorList) {
	selectorPath, path := specPath.Child("selector"), specPath.Child("template")
	if selector == nil {
		errs = append(errs, field.Required(selectorPath, ""))
	} else if len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
		errs = append(errs, field.Invalid(selectorPath, selector, "empty selector is invalid for "+kind))
	}
	if parsed, err := metav1.LabelSelectorAsSelector(selector); err != nil {
		errs = append(errs, field.Invalid(selectorPath, selector, err.Error()))
	} else if !parsed.Matches(labels.Set(template.Labels)) {
		errs = append(errs, field.Invalid(path.Child("metadata", "labels"), template.Labels, "`selector` does not match template `labels`"))
	}
	errs = append(errs, podTemplate(template, path)...)
	if template.Spec.RestartPolicy != corev1.RestartPolicyAlways {
		errs = append(errs, field.NotSupported(path.Child("spec", "restartPolicy"), template.Spec.RestartPolicy, restartPolicies[:1]))
	}
	return errs
}

func rollingUpdate(unavailable, surge *intstr.IntOrString, path *field.Path) field.ErrorList {
	errs := slices.Concat(share(unavailable, path.Child("maxUnavailable")), amount(surge, path.Child("maxSurge")))
	if number(unavailable) == 0 && number(surge) == 0 {
		errs = append(errs, field.Invalid(path.Child("maxUnavailable"), unavailable, "may not be 0 when `maxSurge` is 0"))
	}
	return errs
}

func count(n int32, name string) field.ErrorList {
	return apivalidation.ValidateNonnegativeField(int64(n), specPath.Child(name))
}

// amount checks a number or a percentage.
func amount(value *intstr.IntOrString, path *field.Path) (errs field.ErrorList) {
	if value.Type == intstr.Int {
		return apivalidation.ValidateNonnegativeField(int64(value.IntVal), path)
	}
	for _, problem := range utilvalidation.IsValidPercent(value.StrVal) {
		errs = append(errs, field.Invalid(path, value, problem))
	}
	return errs
}

// share checks an optional amount that cannot exceed the whole.
func share(value *intstr.IntOrString, path *field.Path) field.ErrorList {
	switch {
	case value == nil:
		return nil
	case value.Type == intstr.String && number(value) > 100:
		return field.ErrorList{field.Invalid(path, value, "must not be greater than 100%")}
	}
	return amount(value, path)
}

func number(value *intstr.IntOrString) int {
	n, _ := strconv.Atoi(strings.TrimSuffix(value.String(), "%"))
	return n
}
