// Package volumestate answers the questions about claims and volumes that the
// scheduler, the kubelets and the storage controllers share.
package volumestate

import (
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/ephemeral"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/store"
)

// Storage is a cluster's storage objects.
type Storage struct {
	Claims  store.View[*corev1.PersistentVolumeClaim]
	Volumes store.View[*corev1.PersistentVolume]
	Classes store.View[*storagev1.StorageClass]
	Drivers store.View[*storagev1.CSIDriver]
}

// Of returns the storage objects of s.
func Of(s *store.Store) Storage {
	return Storage{
		store.ViewOf[*corev1.PersistentVolumeClaim](s), store.ViewOf[*corev1.PersistentVolume](s),
		store.ViewOf[*storagev1.StorageClass](s), store.ViewOf[*storagev1.CSIDriver](s),
	}
}

// claimOf returns the claim behind one of a pod's volumes, if it has one.
func claimOf(pod *corev1.Pod, v *corev1.Volume) (key store.Key, ok bool) {
	switch {
	case v.PersistentVolumeClaim != nil:
		return store.Key{Namespace: pod.Namespace, Name: v.PersistentVolumeClaim.ClaimName}, true
	case v.Ephemeral != nil:
		return store.Key{Namespace: pod.Namespace, Name: ephemeral.VolumeClaimName(pod, v)}, true
	}
	return key, false
}

// ClaimsOf yields the claims of a pod, which may be nil, each with the volume that names it.
func ClaimsOf(pod *corev1.Pod) iter.Seq2[store.Key, *corev1.Volume] {
	return func(yield func(store.Key, *corev1.Volume) bool) {
		for i := 0; pod != nil && i < len(pod.Spec.Volumes); i++ {
			if key, ok := claimOf(pod, &pod.Spec.Volumes[i]); ok && !yield(key, &pod.Spec.Volumes[i]) {
				return
			}
		}
	}
}

// HasClaims reports whether a pod, which may be nil, has any claim.
func HasClaims(pod *corev1.Pod) bool {
	for i := 0; pod != nil && i < len(pod.Spec.Volumes); i++ {
		if v := &pod.Spec.Volumes[i]; v.PersistentVolumeClaim != nil || v.Ephemeral != nil {
			return true
		}
	}
	return false
}

// ReservedFor returns the claim that a volume, which may be nil, names.
func ReservedFor(pv *corev1.PersistentVolume) (key store.Key, ok bool) {
	if pv == nil || pv.Spec.ClaimRef == nil {
		return key, false
	}
	return store.Key{Namespace: pv.Spec.ClaimRef.Namespace, Name: pv.Spec.ClaimRef.Name}, true
}

// Reference returns what a volume holds to name a claim.
func Reference(claim *corev1.PersistentVolumeClaim) *corev1.ObjectReference {
	return &corev1.ObjectReference{
		APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID, ResourceVersion: claim.ResourceVersion,
	}
}

// Reserve returns a copy of the volume that names the claim, or nil if it does already.
func Reserve(pv *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolume {
	named := volume.IsVolumeBoundToClaim(pv, claim)
	if named && pv.Spec.ClaimRef.UID == claim.UID {
		return nil
	}
	pv = pv.DeepCopy()
	if pv.Spec.ClaimRef = Reference(claim); !named {
		metav1.SetMetaDataAnnotation(&pv.ObjectMeta, volume.AnnBoundByController, "yes")
	}
	return pv
}

// ClassOf returns the claim's class, or nil.
func (s Storage) ClassOf(claim *corev1.PersistentVolumeClaim) *storagev1.StorageClass {
	return s.Classes.Get(store.Key{Name: volume.GetPersistentVolumeClaimClass(claim)})
}

// VolumeOf returns the volume that the claim names, or nil.
func (s Storage) VolumeOf(claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolume {
	return s.Volumes.Get(store.Key{Name: claim.Spec.VolumeName})
}

// WaitsForConsumer reports whether it is the scheduler that chooses the claim's volume.
func (s Storage) WaitsForConsumer(claim *corev1.PersistentVolumeClaim) bool {
	class := s.ClassOf(claim)
	return class != nil && ptr.Deref(class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer
}

// Allows reports whether a class makes volumes for a node with these labels.
func Allows(class *storagev1.StorageClass, labels map[string]string) bool {
	return len(class.AllowedTopologies) == 0 || slices.ContainsFunc(class.AllowedTopologies, func(term corev1.TopologySelectorTerm) bool {
		return len(term.MatchLabelExpressions) > 0 && !slices.ContainsFunc(term.MatchLabelExpressions, func(r corev1.TopologySelectorLabelRequirement) bool {
			value, ok := labels[r.Key]
			return !ok || !slices.Contains(r.Values, value)
		})
	})
}

// Shared reports whether the access modes let several nodes have a volume.
func Shared(modes []corev1.PersistentVolumeAccessMode) bool {
	return slices.Contains(modes, corev1.ReadWriteMany) || slices.Contains(modes, corev1.ReadOnlyMany)
}

// DefaultClassAnnotation marks a default storage class, with the value "true".
const DefaultClassAnnotation = "storageclass.kubernetes.io/is-default-class"

// IsDefault reports whether a class is marked as a default, in the present way or the beta one.
func IsDefault(class *storagev1.StorageClass) bool {
	return class.Annotations[DefaultClassAnnotation] == "true" || class.Annotations["storageclass.beta.kubernetes.io/is-default-class"] == "true"
}
