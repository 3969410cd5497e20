package volumebinder

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/volumestate"
	"github.com/fakecluster/fakecluster/reactors/internal/admission"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

func (c *controller) syncClaim(key store.Key) error {
	if _, ok := workload.Get(c.engine, c.Claims, key); !ok {
		return nil
	}
	claim := c.Claims.Get(key)
	pv := c.VolumeOf(claim)
	switch {
	case pv == nil && claim.Status.Phase == corev1.ClaimBound && c.cameAlone(c.Claims.Entry(key)):
		return nil
	case metav1.HasAnnotation(claim.ObjectMeta, volume.AnnBindCompleted):
		return c.keepBound(claim, pv)
	case claim.Spec.VolumeName == "":
		return c.seek(claim)
	case pv == nil:
	case volume.IsVolumeBoundToClaim(pv, claim):
		return c.bind(claim, pv)
	case pv.Spec.ClaimRef != nil:
		c.client.Warning(claim, "FailedBinding", fmt.Sprintf("volume %q already bound to a different claim.", pv.Name))
	default:
		mismatch := volumestate.Mismatch(pv, claim)
		if mismatch == "" {
			return c.bind(claim, pv)
		}
		c.client.Warning(claim, "VolumeMismatch", fmt.Sprintf("Cannot bind to requested volume %q: %s", pv.Name, mismatch))
	}
	c.setClaimPhase(claim, corev1.ClaimPending)
	return nil
}

// keepBound mends the binding of a claim that has had one, or finds it lost.
func (c *controller) keepBound(claim *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) error {
	reason, message := "ClaimLost", "Bound claim has lost its PersistentVolume. Data on the volume is lost!"
	switch {
	case claim.Spec.VolumeName == "":
		message = "Bound claim has lost reference to PersistentVolume. Data on the volume is lost!"
	case pv == nil:
	case pv.Spec.ClaimRef == nil || pv.Spec.ClaimRef.UID == claim.UID,
		c.Volumes.Entry(store.KeyOf(pv)).Fixture && volume.IsVolumeBoundToClaim(pv, claim): // its author could not know the UID
		return c.bind(claim, pv)
	default:
		reason, message = "ClaimMisbound", "Two claims are bound to the same volume, this one is bound incorrectly"
	}
	if claim.Status.Phase != corev1.ClaimLost {
		c.setClaimPhase(claim, corev1.ClaimLost)
		c.client.Warning(claim, reason, message)
	}
	return nil
}

// seek finds a volume for a claim that names none, or has one made.
func (c *controller) seek(claim *corev1.PersistentVolumeClaim) error {
	delayed, found := c.WaitsForConsumer(claim), c.stock.Reserved(claim)
	if !delayed {
		found = append(found, c.stock.Matching(claim)...)
	}
	if len(found) > 0 { // a volume that can do more is kept for a claim that needs it, whatever the sizes
		return c.bind(claim, slices.MinFunc(found, func(a, b *corev1.PersistentVolume) int { return len(a.Spec.AccessModes) - len(b.Spec.AccessModes) }))
	}
	if !volume.PersistentVolumeClaimHasClass(claim) {
		if class := admission.DefaultStorageClass(c.Classes); class != nil {
			claim = claim.DeepCopy()
			claim.Spec.StorageClassName = class
			if err := c.client.Update(claim); err != nil {
				return err
			}
			if volume.PersistentVolumeClaimHasClass(claim) { // unless a hook took it off again
				return c.seek(claim)
			}
		}
	}
	c.setClaimPhase(claim, corev1.ClaimPending)
	switch claim = c.Claims.Get(store.KeyOf(claim)); {
	case delayed && !volume.IsDelayBindingProvisioning(claim):
		c.tellOfConsumers(claim)
	case volume.GetPersistentVolumeClaimClass(claim) != "":
		return c.askProvisioner(claim)
	default:
		c.client.Normal(claim, "FailedBinding", "no persistent volumes available for this claim and no storage class is set")
	}
	return nil
}

func (c *controller) tellOfConsumers(claim *corev1.PersistentVolumeClaim) {
	var names []string
	for _, pod := range c.unscheduled.Get(store.KeyOf(claim)) {
		names = append(names, pod.Name)
	}
	switch len(names) {
	case 0:
		c.client.Normal(claim, "WaitForFirstConsumer", "waiting for first consumer to be created before binding")
	case 1:
		c.client.Normal(claim, "WaitForPodScheduled", "waiting for pod "+names[0]+" to be scheduled")
	default:
		c.client.Normal(claim, "WaitForPodScheduled", "waiting for pods "+strings.Join(names, ",")+" to be scheduled")
	}
}

// bind makes whichever of the four writes of a binding are missing.
func (c *controller) bind(claim *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) error {
	if reserved := volumestate.Reserve(pv, claim); reserved != nil {
		if err := c.client.Update(reserved); err != nil {
			return err
		}
		pv = reserved
	}
	c.setVolumePhase(pv, corev1.VolumeBound, "")
	if claim.Spec.VolumeName != pv.Name || !metav1.HasAnnotation(claim.ObjectMeta, volume.AnnBindCompleted) {
		if claim = claim.DeepCopy(); claim.Spec.VolumeName != pv.Name {
			metav1.SetMetaDataAnnotation(&claim.ObjectMeta, volume.AnnBoundByController, "yes")
		}
		claim.Spec.VolumeName = pv.Name
		metav1.SetMetaDataAnnotation(&claim.ObjectMeta, volume.AnnBindCompleted, "yes")
		if err := c.client.Update(claim); err != nil {
			return err
		}
	}
	status := claim.Status
	if status.Phase != corev1.ClaimBound { // later, the size is a resizer's to report
		status.Capacity = pv.Spec.Capacity
	}
	if status.Phase == corev1.ClaimPending {
		status.CurrentVolumeAttributesClassName = pv.Spec.VolumeAttributesClassName
	}
	status.Phase, status.AccessModes = corev1.ClaimBound, pv.Spec.AccessModes
	c.setClaimStatus(claim, status)
	return nil
}

// setClaimPhase is for a claim that has no volume.
func (c *controller) setClaimPhase(claim *corev1.PersistentVolumeClaim, phase corev1.PersistentVolumeClaimPhase) {
	status := claim.Status
	status.Phase, status.AccessModes, status.Capacity, status.CurrentVolumeAttributesClassName = phase, nil, nil, nil
	c.setClaimStatus(claim, status)
}

func (c *controller) setClaimStatus(claim *corev1.PersistentVolumeClaim, status corev1.PersistentVolumeClaimStatus) {
	if !kinds.Equal(&status, &claim.Status) {
		next := *claim
		next.Status = status
		c.client.UpdateStatus(&next)
	}
}
