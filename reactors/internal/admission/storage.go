package admission

import (
	"cmp"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/volumestate"
)

// The finalizers that keep storage while it is in use.
const (
	ClaimProtection  = "kubernetes.io/pvc-protection"
	VolumeProtection = "kubernetes.io/pv-protection"
)

func protect(obj kinds.Object, finalizer string) {
	if !slices.Contains(obj.GetFinalizers(), finalizer) {
		obj.SetFinalizers(append(obj.GetFinalizers(), finalizer))
	}
}

// defaultStorageClass gives the default to a claim that names no class, not even an empty one.
func (c *Chain) defaultStorageClass(claim *corev1.PersistentVolumeClaim) {
	if !volume.PersistentVolumeClaimHasClass(claim) {
		claim.Spec.StorageClassName = DefaultStorageClass(c.storageClasses)
	}
}

// DefaultStorageClass returns the name of the newest default, or nil. The class that the cluster came with is the last choice.
func DefaultStorageClass(classes store.View[*storagev1.StorageClass]) *string {
	candidates := slices.DeleteFunc(classes.List(store.Query{}), func(class *storagev1.StorageClass) bool { return !volumestate.IsDefault(class) })
	if len(candidates) > 1 {
		candidates = slices.DeleteFunc(candidates, func(class *storagev1.StorageClass) bool { return classes.Entry(store.KeyOf(class)).Simulated })
	}
	if len(candidates) == 0 {
		return nil
	}
	return ptr.To(slices.MinFunc(candidates, func(a, b *storagev1.StorageClass) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	}).Name)
}

// resize lets a claim grow only if its class allows that.
func (c *Chain) resize(claim, old *corev1.PersistentVolumeClaim) error {
	if claim.Spec.Resources.Requests.Storage().Cmp(*old.Spec.Resources.Requests.Storage()) <= 0 {
		return nil
	}
	class := c.storageClasses.Get(store.Key{Name: volume.GetPersistentVolumeClaimClass(old)})
	if class == nil || !ptr.Deref(class.AllowVolumeExpansion, false) {
		return errors.New("only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize")
	}
	return nil
}
