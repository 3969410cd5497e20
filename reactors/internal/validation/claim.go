package validation

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

var claimRules = &rules[*corev1.PersistentVolumeClaim]{
	create: func(claim *corev1.PersistentVolumeClaim) field.ErrorList { return claimSpec(&claim.Spec, specPath) },
	update: func(claim, old *corev1.PersistentVolumeClaim) field.ErrorList {
		return append(claimSpec(&claim.Spec, specPath), claimChange(claim, old)...)
	},
	status: func(claim, _ *corev1.PersistentVolumeClaim) field.ErrorList { return claimStatus(&claim.Status) },
	warnings: func(claim, _ *corev1.PersistentVolumeClaim) []string {
		warnings := fractionalClaimWarnings(&claim.Spec)
		if _, ok := claim.Annotations[corev1.BetaStorageClassAnnotation]; ok {
			return slices.Insert(warnings, 0, betaClassWarning)
		}
		return warnings
	},
}

// claimSpec checks the spec of a claim, or of a template for one.
func claimSpec(spec *corev1.PersistentVolumeClaimSpec, path *field.Path) (errs field.ErrorList) {
	if len(spec.AccessModes) == 0 {
		errs = append(errs, field.Required(path.Child("accessModes"), "at least 1 access mode is required"))
	}
	errs = append(errs, metavalidation.ValidateLabelSelector(spec.Selector, metavalidation.LabelSelectorValidationOptions{}, path.Child("selector"))...)
	errs = append(errs, storageAccessModes(spec.AccessModes, path.Child("accessModes"))...)
	sizePath := path.Child("resources").Key(string(corev1.ResourceStorage))
	if size, ok := spec.Resources.Requests[corev1.ResourceStorage]; ok {
		errs = append(errs, positiveStorage(size, sizePath)...)
	} else {
		errs = append(errs, field.Required(sizePath, ""))
	}
	return slices.Concat(errs,
		optionalSubdomain(path.Child("storageClassName"), spec.StorageClassName), storageVolumeMode(spec.VolumeMode, path), claimSources(spec, path),
		optionalSubdomain(path.Child("volumeAttributesClassName"), spec.VolumeAttributesClassName),
	)
}

func optionalSubdomain(path *field.Path, name *string) field.ErrorList {
	if ptr.Deref(name, "") == "" {
		return nil
	}
	return wellFormed(*name, path, validation.IsDNS1123Subdomain)
}

func claimSources(spec *corev1.PersistentVolumeClaimSpec, path *field.Path) (errs field.ErrorList) {
	source := spec.DataSource
	if source != nil {
		errs = claimSource(source, path.Child("dataSource"))
	}
	if spec.DataSourceRef == nil {
		return errs
	}
	ref := &corev1.TypedLocalObjectReference{APIGroup: spec.DataSourceRef.APIGroup, Kind: spec.DataSourceRef.Kind, Name: spec.DataSourceRef.Name}
	errs = append(errs, claimSource(ref, path.Child("dataSourceRef"))...)
	if namespace := ptr.Deref(spec.DataSourceRef.Namespace, ""); namespace != "" { // only a template keeps one
		errs = append(errs, wellFormed(namespace, path.Child("dataSourceRef", "namespace"), validation.IsDNS1123Label)...)
		if source != nil {
			errs = append(errs, field.Invalid(path, struct{}{}, "may not be specified when dataSourceRef.namespace is specified"))
		}
	} else if source != nil && !equality.Semantic.DeepEqual(source, ref) {
		errs = append(errs, field.Invalid(path, struct{}{}, "must match dataSourceRef"))
	}
	return errs
}

func claimSource(source *corev1.TypedLocalObjectReference, path *field.Path) (errs field.ErrorList) {
	if source.Name == "" {
		errs = append(errs, field.Required(path.Child("name"), ""))
	}
	if source.Kind == "" {
		errs = append(errs, field.Required(path.Child("kind"), ""))
	}
	if ptr.Deref(source.APIGroup, "") == "" && source.Kind != "PersistentVolumeClaim" {
		errs = append(errs, field.Invalid(path, source.Kind, "must be 'PersistentVolumeClaim' when referencing the default apiGroup"))
	}
	return append(errs, optionalSubdomain(path.Child("apiGroup"), source.APIGroup)...)
}

func claimChange(claim, old *corev1.PersistentVolumeClaim) (errs field.ErrorList) {
	// A claim that has no class may be given one, which must be that of its annotation, if any.
	annotation, annotated := claim.Annotations[corev1.BetaStorageClassAnnotation]
	oldAnnotation, wasAnnotated := old.Annotations[corev1.BetaStorageClassAnnotation]
	class := claim.Spec.StorageClassName
	getsClass := old.Spec.StorageClassName == nil && class != nil && (!wasAnnotated || *class == oldAnnotation)
	if annotated || !getsClass {
		errs = apivalidation.ValidateImmutableField(annotation, oldAnnotation, field.NewPath("metadata", "annotations", corev1.BetaStorageClassAnnotation))
	}

	rest := claim.Spec.DeepCopy() // with every allowed change undone
	if getsClass {
		rest.StorageClassName = nil
	}
	if old.Spec.VolumeName == "" {
		rest.VolumeName = ""
	}
	size, oldSize := claim.Spec.Resources.Requests.Storage(), old.Spec.Resources.Requests.Storage()
	if claim.Status.Phase == corev1.ClaimBound {
		if rest.VolumeAttributesClassName = old.Spec.VolumeAttributesClassName; rest.Resources.Requests != nil {
			rest.Resources.Requests[corev1.ResourceStorage] = *oldSize
		}
	}
	if !equality.Semantic.DeepEqual(rest, &old.Spec) {
		errs = append(errs, field.Forbidden(specPath, "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims"))
	}
	if size.Cmp(*oldSize) < 0 && size.Cmp(*old.Status.Capacity.Storage()) <= 0 {
		errs = append(errs, field.Forbidden(specPath.Child("resources", "requests", "storage"), "field can not be less than status.capacity"))
	}
	errs = append(errs, apivalidation.ValidateImmutableField(claim.Spec.VolumeMode, old.Spec.VolumeMode, field.NewPath("volumeMode"))...)

	attributes := claim.Spec.VolumeAttributesClassName
	if old.Status.CurrentVolumeAttributesClassName != nil && ptr.Deref(attributes, "") == "" && !ptr.Equal(attributes, old.Spec.VolumeAttributesClassName) {
		value := "nil"
		if attributes != nil {
			value = "empty string"
		}
		errs = append(errs, field.Forbidden(specPath.Child("volumeAttributesClassName"), "update to "+value+" is forbidden when status.currentVolumeAttributesClassName is not nil"))
	}
	return errs
}

var claimResizeStatuses = []corev1.ClaimResourceStatus{
	corev1.PersistentVolumeClaimControllerResizeInProgress, corev1.PersistentVolumeClaimControllerResizeInfeasible,
	corev1.PersistentVolumeClaimNodeResizeInProgress, corev1.PersistentVolumeClaimNodeResizeInfeasible, corev1.PersistentVolumeClaimNodeResizePending,
}

func claimStatus(status *corev1.PersistentVolumeClaimStatus) (errs field.ErrorList) {
	for _, name := range slices.Sorted(maps.Keys(status.Capacity)) {
		errs = append(errs, nonNegativeStorage(status.Capacity[name], field.NewPath("status", "capacity").Key(string(name)))...)
	}
	for _, name := range slices.Sorted(maps.Keys(status.AllocatedResourceStatuses)) {
		path := field.NewPath("status", "allocatedResourceStatuses")
		errs = append(errs, claimResourceName(name, path)...)
		if !slices.Contains(claimResizeStatuses, status.AllocatedResourceStatuses[name]) {
			errs = append(errs, field.NotSupported(path, name, claimResizeStatuses))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(status.AllocatedResources)) {
		path := field.NewPath("status", "allocatedResources")
		errs = slices.Concat(errs, claimResourceName(name, path), nonNegativeStorage(status.AllocatedResources[name], path.Key(string(name))))
	}
	return errs
}

func claimResourceName(name corev1.ResourceName, path *field.Path) field.ErrorList {
	errs := wellFormed(string(name), path, validation.IsQualifiedName)
	if len(errs) == 0 && !isForeignResource(name) {
		return supportedValue(name, path, corev1.ResourceStorage)
	}
	return errs
}

func fractionalClaimWarnings(spec *corev1.PersistentVolumeClaimSpec) (warnings []string) {
	check := func(name string, list corev1.ResourceList) {
		if size := list.Storage(); isFractionalQuantity(*size) {
			warnings = append(warnings, fmt.Sprintf("%s: fractional byte value %q is invalid, must be an integer", specPath.Child("resources", name).Key("storage"), size))
		}
	}
	check("requests", spec.Resources.Requests)
	check("limits", spec.Resources.Limits)
	return warnings
}
