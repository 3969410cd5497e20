package dump

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

// DecidesDefaultClass reports whether a dump shows which storage class is the default, if any: it has the
// classes, or a waiting claim that a default one would have been given to.
func DecidesDefaultClass(objects []kinds.Object) bool {
	return slices.ContainsFunc(objects, func(obj kinds.Object) bool {
		switch obj := obj.(type) {
		case *storagev1.StorageClass:
			return Has(obj)
		case *corev1.PersistentVolumeClaim:
			return Has(obj) && obj.Status.Phase == corev1.ClaimPending && obj.Spec.StorageClassName == nil && obj.Spec.VolumeName == ""
		}
		return false
	})
}
