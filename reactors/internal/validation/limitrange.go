package validation

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var limitRangeRules = &rules[*corev1.LimitRange]{
	create: func(limits *corev1.LimitRange) (errs field.ErrorList) {
		types := sets.New[corev1.LimitType]()
		for i, item := range limits.Spec.Limits {
			path := specPath.Child("limits").Index(i)
			errs = append(errs, limitType(item.Type, path.Child("type"))...)
			if seenBefore(types, item.Type) {
				errs = append(errs, field.Duplicate(path.Child("type"), item.Type))
			}
			errs = append(errs, limitItem(item, path)...)
		}
		return errs
	},
}

func limitType(kind corev1.LimitType, path *field.Path) field.ErrorList {
	errs := wellFormed(string(kind), path, validation.IsQualifiedName)
	standard := kind == corev1.LimitTypePod || kind == corev1.LimitTypeContainer || kind == corev1.LimitTypePersistentVolumeClaim
	if len(errs) == 0 && !standard && !strings.Contains(string(kind), "/") {
		return field.ErrorList{field.Invalid(path, kind, "must be a standard limit type or fully qualified")}
	}
	return errs
}

func limitItem(item corev1.LimitRangeItem, path *field.Path) (errs field.ErrorList) {
	names := sets.New[corev1.ResourceName]()
	check := func(key string, list *corev1.ResourceList, isDefault bool) {
		if isDefault && item.Type == corev1.LimitTypePod && len(*list) > 0 {
			errs, *list = append(errs, field.Forbidden(path.Child(key), "may not be specified when `type` is 'Pod'")), nil
		}
		for _, name := range slices.Sorted(maps.Keys(*list)) {
			errs = append(errs, limitedResourceName(name, item.Type, path.Child(key).Key(string(name)))...)
			names.Insert(name)
		}
	}
	check("max", &item.Max, false)
	check("min", &item.Min, false)
	check("default", &item.Default, true)
	check("defaultRequest", &item.DefaultRequest, true)
	if item.Type == corev1.LimitTypePersistentVolumeClaim && !sets.KeySet(item.Min).Union(sets.KeySet(item.Max)).Has(corev1.ResourceStorage) {
		errs = append(errs, field.Required(path.Child("limits"), "either minimum or maximum storage value is required, but neither was provided"))
	}
	check("maxLimitRequestRatio", &item.MaxLimitRequestRatio, false)
	for _, name := range sets.List(names) {
		errs = slices.Concat(errs, limitOrder(&item, name, path), limitRatio(&item, name, path))
	}
	return errs
}

func limitedResourceName(name corev1.ResourceName, kind corev1.LimitType, path *field.Path) field.ErrorList {
	if kind != corev1.LimitTypePod && kind != corev1.LimitTypeContainer {
		return knownResourceName(name, path)
	}
	var c podCheck
	c.resourceName(podPath{path}, name, false)
	return c.errs
}

// limitOrder checks that the minimum, default request, default limit and maximum of a resource rise in that order.
func limitOrder(item *corev1.LimitRangeItem, name corev1.ResourceName, path *field.Path) (errs field.ErrorList) {
	for _, rule := range [...]struct {
		low, high, quoted corev1.ResourceList
		key, format       string
	}{
		{item.Min, item.Max, item.Min, "min", "min value %s is greater than max value %s"},
		{item.Min, item.DefaultRequest, item.DefaultRequest, "defaultRequest", "min value %s is greater than default request value %s"},
		{item.DefaultRequest, item.Max, item.DefaultRequest, "defaultRequest", "default request value %s is greater than max value %s"},
		{item.DefaultRequest, item.Default, item.DefaultRequest, "defaultRequest", "default request value %s is greater than default limit value %s"},
		{item.Min, item.Default, item.Min, "default", "min value %s is greater than default value %s"},
		{item.Default, item.Max, item.Max, "default", "default value %s is greater than max value %s"},
	} {
		low, hasLow := rule.low[name]
		if high, hasHigh := rule.high[name]; hasLow && hasHigh && low.Cmp(high) > 0 {
			quoted := rule.quoted[name]
			errs = append(errs, field.Invalid(path.Child(rule.key).Key(string(name)), quoted.String(), fmt.Sprintf(rule.format, &low, &high)))
		}
	}
	request, hasRequest := item.DefaultRequest[name]
	limit, hasLimit := item.Default[name]
	overcommits := !isForeignResource(name) && !isHugePages(name)
	if hasRequest && hasLimit && !overcommits && request.Cmp(limit) != 0 {
		errs = append(errs, field.Invalid(path.Child("defaultRequest").Key(string(name)), request.String(),
			fmt.Sprintf("default value %s must equal to defaultRequest value %s in %s", &limit, &request, name)))
	}
	return errs
}

func limitRatio(item *corev1.LimitRangeItem, name corev1.ResourceName, parent *field.Path) (errs field.ErrorList) {
	ratio, ok := item.MaxLimitRequestRatio[name]
	if !ok {
		return nil
	}
	path := parent.Child("maxLimitRequestRatio").Key(string(name))
	if ratio.CmpInt64(1) < 0 {
		errs = append(errs, field.Invalid(path, ratio.String(), fmt.Sprintf("ratio %s is less than 1", &ratio)))
	}
	// Whole thousandths keep a ratio that is just within reach from rounding out of it.
	millis := func(q resource.Quantity) float64 { return math.Round(q.AsApproximateFloat64() * 1000) }
	low, hasLow := item.Min[name]
	if high, hasHigh := item.Max[name]; hasLow && hasHigh && millis(ratio)/1000 > millis(high)/millis(low) {
		errs = append(errs, field.Invalid(path, ratio.String(), fmt.Sprintf("ratio %s is greater than max/min = %f", &ratio, millis(high)/millis(low))))
	}
	return errs
}
