package provisioner

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/fakecluster/fakecluster/internal/store"
)

// doomed reports whether a volume is one for a provisioner to delete.
func doomed(pv *corev1.PersistentVolume) bool {
	if pv == nil || pv.Status.Phase != corev1.VolumeReleased || pv.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete {
		return false
	}
	maker := pv.Annotations[volume.AnnDynamicallyProvisioned]
	return maker != "" && (!strings.HasPrefix(maker, "kubernetes.io/") || metav1.HasAnnotation(pv.ObjectMeta, volume.AnnMigratedTo))
}

// spared reports whether a volume has the provisioner's finalizer and no more use for it.
func spared(pv *corev1.PersistentVolume) bool {
	return pv != nil && slices.Contains(pv.Finalizers, volume.PVDeletionProtectionFinalizer) &&
		(pv.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete || pv.DeletionTimestamp != nil && pv.Spec.ClaimRef == nil)
}

func (c *controller) fileAttachment(attachment *storagev1.VolumeAttachment, filed bool) {
	if attachment == nil || attachment.Spec.Source.PersistentVolumeName == nil {
		return
	}
	key := store.Key{Name: *attachment.Spec.Source.PersistentVolumeName}
	if c.attachments.Set(key.Name, store.KeyOf(attachment), filed); doomed(c.Volumes.Get(key)) {
		c.volumeQueue.Add(key)
	}
}

// reclaim deletes a released volume once no node has it attached.
func (c *controller) reclaim(key store.Key) error {
	switch pv := c.Volumes.Get(key); {
	case spared(pv):
	case !doomed(pv) || c.attachments.Has(key.Name):
		return nil
	case pv.DeletionTimestamp == nil:
		if err := c.client.Delete(pv, metav1.DeleteOptions{}); err != nil {
			return err
		}
	}
	pv := c.Volumes.Get(key)
	if pv == nil || !slices.Contains(pv.Finalizers, volume.PVDeletionProtectionFinalizer) {
		return nil
	}
	pv = pv.DeepCopy()
	pv.Finalizers = slices.DeleteFunc(pv.Finalizers, func(f string) bool { return f == volume.PVDeletionProtectionFinalizer })
	return c.client.Update(pv)
}
