package validation

import (
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

const (
	mostJobRules     = 20 // of a policy, and patterns of a rule
	mostExitCodes    = 255
	longestIndexList = 64 * 1024
)

// podFailurePolicy takes the path of the rules.
func podFailurePolicy(spec *batchv1.JobSpec, path *field.Path) field.ErrorList {
	if spec.PodFailurePolicy == nil {
		return nil
	}
	errs := atMostItems(len(spec.PodFailurePolicy.Rules), mostJobRules, path)
	for i, rule := range spec.PodFailurePolicy.Rules {
		at := path.Index(i)
		errs = append(errs, requiredJobChoice(rule.Action, at.Child("action"), batchv1.PodFailurePolicyActionCount,
			batchv1.PodFailurePolicyActionFailIndex, batchv1.PodFailurePolicyActionFailJob, batchv1.PodFailurePolicyActionIgnore)...)
		if rule.Action == batchv1.PodFailurePolicyActionFailIndex && spec.BackoffLimitPerIndex == nil {
			errs = append(errs, field.Invalid(at.Child("action"), rule.Action, "requires the backoffLimitPerIndex to be set"))
		}
		errs = slices.Concat(errs, onExitCodes(rule.OnExitCodes, &spec.Template.Spec, at.Child("onExitCodes")),
			onPodConditions(rule.OnPodConditions, at.Child("onPodConditions")))
		switch codes, conditions := rule.OnExitCodes != nil, len(rule.OnPodConditions) > 0; {
		case codes && conditions:
			errs = append(errs, field.Invalid(at, field.OmitValueType{}, "specifying both OnExitCodes and OnPodConditions is not supported"))
		case !codes && !conditions:
			errs = append(errs, field.Invalid(at, field.OmitValueType{}, "specifying one of OnExitCodes and OnPodConditions is required"))
		}
	}
	return errs
}

func requiredJobChoice[T ~string](value T, path *field.Path, supported ...T) field.ErrorList {
	if value == "" {
		return field.ErrorList{field.Required(path, fmt.Sprintf("valid values: %q", supported))}
	}
	return supportedValue(value, path, supported...)
}

func onExitCodes(codes *batchv1.PodFailurePolicyOnExitCodesRequirement, pod *corev1.PodSpec, path *field.Path) field.ErrorList {
	if codes == nil {
		return nil
	}
	errs := requiredJobChoice(codes.Operator, path.Child("operator"), batchv1.PodFailurePolicyOnExitCodesOpIn, batchv1.PodFailurePolicyOnExitCodesOpNotIn)
	named := func(c corev1.Container) bool { return c.Name == *codes.ContainerName }
	if codes.ContainerName != nil && !slices.ContainsFunc(pod.Containers, named) && !slices.ContainsFunc(pod.InitContainers, named) {
		errs = append(errs, field.Invalid(path.Child("containerName"), *codes.ContainerName, "must be one of the container or initContainer names in the pod template"))
	}
	path = path.Child("values")
	if len(codes.Values) == 0 {
		errs = append(errs, field.Invalid(path, codes.Values, "at least one value is required"))
	}
	errs = append(errs, atMostItems(len(codes.Values), mostExitCodes, path)...)
	seen := sets.New[int32]()
	for i, code := range codes.Values {
		if code == 0 && codes.Operator == batchv1.PodFailurePolicyOnExitCodesOpIn {
			errs = append(errs, field.Invalid(path.Index(i), code, "must not be 0 for the In operator"))
		}
		if seen.Has(code) {
			errs = append(errs, field.Duplicate(path.Index(i), code))
		}
		seen.Insert(code)
	}
	if !slices.IsSorted(codes.Values) {
		errs = append(errs, field.Invalid(path, codes.Values, "must be ordered"))
	}
	return errs
}

func onPodConditions(patterns []batchv1.PodFailurePolicyOnPodConditionsPattern, path *field.Path) field.ErrorList {
	errs := atMostItems(len(patterns), mostJobRules, path)
	for i, pattern := range patterns {
		errs = append(errs, qualifiedKey(string(pattern.Type), path.Index(i).Child("type"))...)
		errs = append(errs, supportedValue(pattern.Status, path.Index(i).Child("status"), corev1.ConditionFalse, corev1.ConditionTrue, corev1.ConditionUnknown)...)
	}
	return errs
}

// jobSuccessPolicy takes the path of the rules.
func jobSuccessPolicy(spec *batchv1.JobSpec, path *field.Path) field.ErrorList {
	if spec.SuccessPolicy == nil || spec.Completions == nil {
		return nil
	}
	errs := atMostItems(len(spec.SuccessPolicy.Rules), mostJobRules, path)
	if len(spec.SuccessPolicy.Rules) == 0 {
		errs = append(errs, field.Required(path, "at least one rules must be specified when the successPolicy is specified"))
	}
	for i, rule := range spec.SuccessPolicy.Rules {
		errs = append(errs, jobSuccessRule(rule, *spec.Completions, path.Index(i))...)
	}
	return errs
}

func jobSuccessRule(rule batchv1.SuccessPolicyRule, completions int32, path *field.Path) field.ErrorList {
	if rule.SucceededCount == nil && rule.SucceededIndexes == nil {
		return field.ErrorList{field.Required(path, "at least one of succeededCount or succeededIndexes must be specified")}
	}
	indexes, errs := jobIndexes(ptr.Deref(rule.SucceededIndexes, ""), completions, path, "succeededIndexes")
	if len(ptr.Deref(rule.SucceededIndexes, "")) > longestIndexList {
		errs = append(errs, field.TooLong(path.Child("succeededIndexes"), "", longestIndexList))
	}
	atMost := func(limit int, what string) {
		if n := rule.SucceededCount; n != nil && int(*n) > limit {
			errs = append(errs, field.Invalid(path.Child("succeededCount"), *n, fmt.Sprintf("must be less than or equal to %d (the number of %s)", limit, what)))
		}
	}
	atMost(int(completions), "specified completions")
	if rule.SucceededIndexes != nil {
		atMost(indexes.size(), "indexes in the specified succeededIndexes field")
	}
	return append(errs, notNegativeIfSet(rule.SucceededCount, path, "succeededCount")...)
}
