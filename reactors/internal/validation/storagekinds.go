package validation

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

func storageKinds(obj kinds.Object) checker {
	switch obj.(type) {
	case *corev1.PersistentVolumeClaim:
		return claimRules
	case *corev1.PersistentVolume:
		return persistentVolumeRules
	case *storagev1.StorageClass:
		return storageClassRules
	case *corev1.LimitRange:
		return limitRangeRules
	case *corev1.ResourceQuota:
		return quotaRules
	}
	return nil
}

const betaClassWarning = "metadata.annotations[" + corev1.BetaStorageClassAnnotation + `]: deprecated since v1.8; use "storageClassName" attribute instead`

func storageAccessModes(modes []corev1.PersistentVolumeAccessMode, path *field.Path) (errs field.ErrorList) {
	shared := []corev1.PersistentVolumeAccessMode{corev1.ReadOnlyMany, corev1.ReadWriteMany, corev1.ReadWriteOnce}
	for _, mode := range modes {
		errs = append(errs, supportedValue(mode, path, append(shared, corev1.ReadWriteOncePod)...)...)
	}
	if slices.Contains(modes, corev1.ReadWriteOncePod) && slices.ContainsFunc(shared, func(m corev1.PersistentVolumeAccessMode) bool { return slices.Contains(modes, m) }) {
		errs = append(errs, field.Forbidden(path, "may not use ReadWriteOncePod with other access modes"))
	}
	return errs
}

func storageVolumeMode(mode *corev1.PersistentVolumeMode, spec *field.Path) field.ErrorList {
	if mode == nil {
		return nil
	}
	return supportedValue(*mode, spec.Child("volumeMode"), corev1.PersistentVolumeBlock, corev1.PersistentVolumeFilesystem)
}

func positiveStorage(amount resource.Quantity, path *field.Path) field.ErrorList {
	if amount.Sign() > 0 {
		return nil
	}
	return field.ErrorList{field.Invalid(path, amount.String(), "must be greater than zero")}
}

func nonNegativeStorage(amount resource.Quantity, path *field.Path) field.ErrorList {
	if amount.Value() >= 0 {
		return nil
	}
	return field.ErrorList{field.Invalid(path, amount.Value(), "must be a valid resource quantity")}
}
