package volumestate

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/store"
)

// A Stock finds the volumes that a claim could have, without looking at those of other claims.
type Stock struct {
	volumes  store.View[*corev1.PersistentVolume]
	free     Index[string]    // by class
	reserved Index[store.Key] // by claim
}

// NewStock follows volumes, of which there must be none yet.
func NewStock(volumes store.View[*corev1.PersistentVolume]) *Stock {
	s := &Stock{volumes: volumes}
	volumes.OnChange(func(old, pv *corev1.PersistentVolume, _ *store.Entry) {
		s.file(old, false)
		s.file(pv, true)
	})
	return s
}

func (s *Stock) file(pv *corev1.PersistentVolume, filed bool) {
	if claim, ok := ReservedFor(pv); ok {
		s.reserved.Set(claim, store.KeyOf(pv), filed)
	} else if Free(pv) {
		s.free.Set(volume.GetPersistentVolumeClass(pv), store.KeyOf(pv), filed)
	}
}

// Free reports whether any claim may have the volume, which may be nil.
func Free(pv *corev1.PersistentVolume) bool {
	return pv != nil && pv.Spec.ClaimRef == nil && pv.Status.Phase == corev1.VolumeAvailable
}

// Naming returns the volumes that name a claim, or an earlier one of its name.
func (s *Stock) Naming(claim store.Key) []store.Key { return s.reserved.Get(claim) }

// Reserved returns the volumes that are set aside for the claim and would do, whatever their class and labels.
func (s *Stock) Reserved(claim *corev1.PersistentVolumeClaim) (found []*corev1.PersistentVolume) {
	for _, key := range s.Naming(store.KeyOf(claim)) {
		if pv := s.volumes.Get(key); volume.IsVolumeBoundToClaim(pv, claim) && mismatch(pv, claim, true) == "" {
			found = append(found, pv)
		}
	}
	return found
}

// Matching returns the free volumes that would do for the claim, smallest first and then by name.
func (s *Stock) Matching(claim *corev1.PersistentVolumeClaim) (found []*corev1.PersistentVolume) {
	selector, err := metav1.LabelSelectorAsSelector(cmp.Or(claim.Spec.Selector, &metav1.LabelSelector{}))
	if err != nil {
		return nil
	}
	for _, key := range s.free.Get(volume.GetPersistentVolumeClaimClass(claim)) {
		if pv := s.volumes.Get(key); Mismatch(pv, claim) == "" && selector.Matches(labels.Set(pv.Labels)) {
			found = append(found, pv)
		}
	}
	slices.SortStableFunc(found, func(a, b *corev1.PersistentVolume) int {
		return a.Spec.Capacity.Storage().Cmp(*b.Spec.Capacity.Storage())
	})
	return found
}

// Mismatch says, in the binder's words, why a volume will not do for a claim. It is empty if it will.
func Mismatch(pv *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) string {
	return mismatch(pv, claim, false)
}

func mismatch(pv *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim, anyClass bool) string {
	switch {
	case pv.DeletionTimestamp != nil:
		return fmt.Sprintf("the volume is marked for deletion %q", pv.Name)
	case pv.Spec.Capacity.Storage().Cmp(*claim.Spec.Resources.Requests.Storage()) < 0:
		return "requested PV is too small"
	case !anyClass && volume.GetPersistentVolumeClass(pv) != volume.GetPersistentVolumeClaimClass(claim):
		return "storageClassName does not match"
	case ptr.Deref(pv.Spec.VolumeAttributesClassName, "") != ptr.Deref(claim.Spec.VolumeAttributesClassName, ""):
		return "volumeAttributesClassName does not match"
	case volume.CheckVolumeModeMismatches(&claim.Spec, &pv.Spec):
		return "incompatible volumeMode"
	case !volume.CheckAccessModes(claim, pv):
		return "incompatible accessMode"
	}
	return ""
}
