package validation

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var quotaRules = &rules[*corev1.ResourceQuota]{
	create: quota,
	update: func(next, old *corev1.ResourceQuota) field.ErrorList {
		errs := quota(next)
		if !sets.New(next.Spec.Scopes...).Equal(sets.New(old.Spec.Scopes...)) {
			errs = append(errs, field.Invalid(specPath.Child("scopes"), next.Spec.Scopes, "field is immutable"))
		}
		return errs
	},
	status: func(next, _ *corev1.ResourceQuota) field.ErrorList {
		return append(quotaAmounts(next.Status.Hard, field.NewPath("status", "hard")), quotaAmounts(next.Status.Used, field.NewPath("status", "used"))...)
	},
}

var quotaCompute = []corev1.ResourceName{
	corev1.ResourceCPU, corev1.ResourceRequestsCPU, corev1.ResourceLimitsCPU, corev1.ResourceMemory, corev1.ResourceRequestsMemory, corev1.ResourceLimitsMemory,
}

// isQuotaResource reports whether a quota may limit a resource that has no domain.
func isQuotaResource(name corev1.ResourceName) bool {
	return slices.Contains(podForeignCounts, name) || slices.Contains(podForeignAmounts, name) && name != corev1.ResourceStorage ||
		isResourceName(name) && !strings.Contains(string(name), "/") || strings.HasPrefix(string(name), corev1.ResourceRequestsHugePagesPrefix)
}

func quota(q *corev1.ResourceQuota) field.ErrorList {
	spec := &q.Spec
	errs := quotaAmounts(spec.Hard, specPath.Child("hard"))
	path := specPath.Child("scopes")
	for _, scope := range spec.Scopes {
		if !isQuotaScope(scope) {
			errs = append(errs, field.Invalid(path, spec.Scopes, "unsupported scope"))
		}
		if !quotaScopeCovers(scope, spec.Hard) {
			errs = append(errs, field.Invalid(path, spec.Scopes, "unsupported scope applied to resource"))
		}
	}
	if quotaScopesConflict(spec.Scopes) {
		errs = append(errs, field.Invalid(path, spec.Scopes, "conflicting scopes"))
	}
	if spec.ScopeSelector == nil {
		return errs
	}
	path = specPath.Child("scopeSelector", "matchExpressions")
	var selected []corev1.ResourceQuotaScope
	for _, requirement := range spec.ScopeSelector.MatchExpressions {
		if !quotaScopeCovers(requirement.ScopeName, spec.Hard) {
			errs = append(errs, field.Invalid(path, internalJSON(spec.ScopeSelector), "unsupported scope applied to resource"))
		}
		errs, selected = append(errs, quotaScopeRequirement(requirement, path)...), append(selected, requirement.ScopeName)
	}
	if quotaScopesConflict(selected) {
		errs = append(errs, field.Invalid(path, spec.Scopes, "conflicting scopes"))
	}
	return errs
}

func quotaAmounts(list corev1.ResourceList, parent *field.Path) (errs field.ErrorList) {
	for _, name := range slices.Sorted(maps.Keys(list)) {
		path, amount := parent.Key(string(name)), list[name]
		errs = append(errs, knownResourceName(name, path)...)
		if !strings.Contains(string(name), "/") && !isQuotaResource(name) {
			errs = append(errs, field.Invalid(path, name, "must be a standard resource for quota"))
		}
		if amount.Sign() < 0 {
			errs = append(errs, field.Invalid(path, amount.String(), "must be greater than or equal to 0"))
		}
		if (slices.Contains(podForeignCounts, name) || isExtendedPodResource(name)) && isFractionalQuantity(amount) {
			errs = append(errs, field.Invalid(path, amount.String(), "must be an integer"))
		}
	}
	return errs
}

// knownResourceName checks a name that must have a prefix unless Kubernetes defines it.
func knownResourceName(name corev1.ResourceName, path *field.Path) field.ErrorList {
	errs := wellFormed(string(name), path, validation.IsQualifiedName)
	if len(errs) == 0 && !strings.Contains(string(name), "/") && !isQuotaResource(name) && name != corev1.ResourceStorage {
		return field.ErrorList{field.Invalid(path, name, "must be a standard resource type or fully qualified")}
	}
	return errs
}

// quotaFlagScopes are those that a pod is in or not, without a value.
var quotaFlagScopes = []corev1.ResourceQuotaScope{
	corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating, corev1.ResourceQuotaScopeBestEffort,
	corev1.ResourceQuotaScopeNotBestEffort, corev1.ResourceQuotaScopeCrossNamespacePodAffinity,
}

func isQuotaScope(scope corev1.ResourceQuotaScope) bool {
	return slices.Contains(quotaFlagScopes, scope) || scope == corev1.ResourceQuotaScopePriorityClass || scope == corev1.ResourceQuotaScopeVolumeAttributesClass
}

// quotaScopeCovers reports whether the objects in scope use every built-in resource of hard.
func quotaScopeCovers(scope corev1.ResourceQuotaScope, hard corev1.ResourceList) bool {
	for name := range hard {
		var used bool
		switch scope {
		case corev1.ResourceQuotaScopeVolumeAttributesClass:
			used = name == corev1.ResourcePersistentVolumeClaims || name == corev1.ResourceRequestsStorage
		case corev1.ResourceQuotaScopeBestEffort:
			used = name == corev1.ResourcePods
		default:
			used = name == corev1.ResourcePods || slices.Contains(quotaCompute, name)
		}
		if !used && isQuotaResource(name) && isQuotaScope(scope) {
			return false
		}
	}
	return true
}

func quotaScopesConflict(scopes []corev1.ResourceQuotaScope) bool {
	set := sets.New(scopes...)
	return set.HasAll(corev1.ResourceQuotaScopeBestEffort, corev1.ResourceQuotaScopeNotBestEffort) ||
		set.HasAll(corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating)
}

func quotaScopeRequirement(r corev1.ScopedResourceSelectorRequirement, path *field.Path) (errs field.ErrorList) {
	if !isQuotaScope(r.ScopeName) {
		errs = append(errs, field.Invalid(path.Child("scopeName"), r.ScopeName, "unsupported scope"))
	}
	if slices.Contains(quotaFlagScopes, r.ScopeName) && r.Operator != corev1.ScopeSelectorOpExists {
		errs = append(errs, field.Invalid(path.Child("operator"), r.Operator, "must be 'Exists' when scope is any of ResourceQuotaScopeTerminating, "+
			"ResourceQuotaScopeNotTerminating, ResourceQuotaScopeBestEffort, ResourceQuotaScopeNotBestEffort or ResourceQuotaScopeCrossNamespacePodAffinity"))
	}
	switch r.Operator {
	case corev1.ScopeSelectorOpIn, corev1.ScopeSelectorOpNotIn:
		if len(r.Values) == 0 {
			errs = append(errs, field.Required(path.Child("values"), "must be at least one value when `operator` is 'In' or 'NotIn' for scope selector"))
		}
	case corev1.ScopeSelectorOpExists, corev1.ScopeSelectorOpDoesNotExist:
		if len(r.Values) > 0 {
			errs = append(errs, field.Invalid(path.Child("values"), r.Values, "must be no value when `operator` is 'Exist' or 'DoesNotExist' for scope selector"))
		}
	default:
		errs = append(errs, field.Invalid(path.Child("operator"), r.Operator, "not a valid selector operator"))
	}
	return errs
}
