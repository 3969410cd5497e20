package volumebinder

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/volumestate"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

func (c *controller) syncVolume(key store.Key) error {
	if _, ok := workload.Get(c.engine, c.Volumes, key); !ok {
		return nil
	}
	pv := c.Volumes.Get(key)
	claimKey, reserved := volumestate.ReservedFor(pv)
	switch claim := c.Claims.Get(claimKey); {
	case claim == nil && pv.Status.Phase == corev1.VolumeBound && c.cameAlone(c.Volumes.Entry(key)):
	case !reserved || pv.Spec.ClaimRef.UID == "":
		c.setVolumePhase(pv, corev1.VolumeAvailable, "")
	case claim == nil || claim.UID != pv.Spec.ClaimRef.UID:
		return c.release(pv)
	case claim.Spec.VolumeName == pv.Name:
		c.setVolumePhase(pv, corev1.VolumeBound, "")
	case claim.Spec.VolumeName == "":
		if volume.CheckVolumeModeMismatches(&claim.Spec, &pv.Spec) {
			c.client.Warning(pv, "VolumeMismatch", fmt.Sprintf("Cannot bind PersistentVolume to requested PersistentVolumeClaim %q due to incompatible volumeMode.", claim.Name))
			c.client.Warning(claim, "VolumeMismatch", fmt.Sprintf("Cannot bind PersistentVolume %q to requested PersistentVolumeClaim due to incompatible volumeMode.", pv.Name))
		}
	case metav1.HasAnnotation(pv.ObjectMeta, volume.AnnDynamicallyProvisioned) && pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete:
		return c.release(pv) // it was made for a claim that has found another
	default:
		return c.unbind(pv)
	}
	return nil
}

func (c *controller) release(pv *corev1.PersistentVolume) error {
	if pv.Status.Phase != corev1.VolumeFailed {
		pv = c.setVolumePhase(pv, corev1.VolumeReleased, "")
	}
	return c.reclaim(pv)
}

// unbind makes a volume available: to all or, if a user chose its claim, to one of that name.
func (c *controller) unbind(pv *corev1.PersistentVolume) error {
	claim, _ := volumestate.ReservedFor(pv)
	pv = pv.DeepCopy()
	if pv.Spec.ClaimRef.UID = ""; metav1.HasAnnotation(pv.ObjectMeta, volume.AnnBoundByController) {
		pv.Spec.ClaimRef = nil
		delete(pv.Annotations, volume.AnnBoundByController)
	}
	if err := c.client.Update(pv); err != nil {
		return err
	}
	c.setVolumePhase(pv, corev1.VolumeAvailable, "")
	c.claimQueue.Add(claim)
	return nil
}

// setVolumePhase returns the volume as it then is.
func (c *controller) setVolumePhase(pv *corev1.PersistentVolume, phase corev1.PersistentVolumePhase, message string) *corev1.PersistentVolume {
	if pv.Status.Phase == phase {
		return pv
	}
	next := *pv
	next.Status.Phase, next.Status.Message = phase, message
	c.client.UpdateStatus(&next)
	return &next
}
