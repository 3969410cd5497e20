package validation

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

var storageClassRules = &rules[*storagev1.StorageClass]{
	create: storageClass,
	update: func(class, old *storagev1.StorageClass) field.ErrorList {
		errs := storageClass(class)
		keep := func(name string, same bool) {
			if !same {
				errs = append(errs, field.Forbidden(field.NewPath(name), "updates to "+name+" are forbidden."))
			}
		}
		keep("parameters", maps.Equal(class.Parameters, old.Parameters))
		keep("provisioner", class.Provisioner == old.Provisioner)
		keep("reclaimPolicy", ptr.Equal(class.ReclaimPolicy, old.ReclaimPolicy))
		return append(errs, apivalidation.ValidateImmutableField(class.VolumeBindingMode, old.VolumeBindingMode, field.NewPath("volumeBindingMode"))...)
	},
	warnings: func(class, _ *storagev1.StorageClass) (warnings []string) {
		for i, term := range class.AllowedTopologies {
			for j, requirement := range term.MatchLabelExpressions {
				if advice := podNodeLabelAdvice(requirement.Key); advice != "" {
					warnings = append(warnings, topologyTermPath(i).Index(j).Child("key").String()+": "+advice)
				}
			}
		}
		return warnings
	},
}

func storageClass(class *storagev1.StorageClass) (errs field.ErrorList) {
	if path := field.NewPath("provisioner"); class.Provisioner == "" {
		errs = append(errs, field.Required(path, ""))
	} else {
		errs = wellFormed(strings.ToLower(class.Provisioner), path, validation.IsQualifiedName)
	}
	if _, ok := class.Parameters[""]; ok {
		errs = append(errs, field.Invalid(field.NewPath("parameters"), "", "field can not be empty."))
	}
	if policy := *class.ReclaimPolicy; policy != "" {
		errs = append(errs, supportedValue(policy, field.NewPath("reclaimPolicy"), corev1.PersistentVolumeReclaimDelete, corev1.PersistentVolumeReclaimRetain)...)
	}
	errs = append(errs, supportedValue(*class.VolumeBindingMode, field.NewPath("volumeBindingMode"), storagev1.VolumeBindingImmediate, storagev1.VolumeBindingWaitForFirstConsumer)...)

	terms := []topologyTerm{{}} // the real server takes an empty term for a repeat
	for i, given := range class.AllowedTopologies {
		term, termErrs := parseTopologyTerm(given, topologyTermPath(i))
		errs = append(errs, termErrs...)
		if slices.ContainsFunc(terms, func(other topologyTerm) bool { return maps.EqualFunc(term, other, sets.Set[string].Equal) }) {
			errs = append(errs, field.Duplicate(topologyTermPath(i), ""))
		}
		terms = append(terms, term)
	}
	return errs
}

// A topologyTerm has the allowed values of each label.
type topologyTerm map[string]sets.Set[string]

func topologyTermPath(i int) *field.Path {
	return field.NewPath("allowedTopologies").Index(i).Child("matchLabelExpressions")
}

func parseTopologyTerm(given corev1.TopologySelectorTerm, list *field.Path) (term topologyTerm, errs field.ErrorList) {
	term = topologyTerm{}
	for i, requirement := range given.MatchLabelExpressions {
		path, values := list.Index(i), sets.New[string]()
		if len(requirement.Values) == 0 {
			errs = append(errs, field.Required(path.Child("values"), ""))
		}
		for j, value := range requirement.Values {
			if seenBefore(values, value) {
				errs = append(errs, field.Duplicate(path.Child("values").Index(j), value))
			}
		}
		errs = append(errs, wellFormed(requirement.Key, path.Child("key"), validation.IsQualifiedName)...)
		if term[requirement.Key] != nil {
			errs = append(errs, field.Duplicate(path.Child("key"), requirement.Key))
		}
		term[requirement.Key] = values
	}
	return term, errs
}
