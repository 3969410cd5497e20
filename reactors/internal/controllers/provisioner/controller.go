// Package provisioner plays the external CSI provisioner of every storage class: it makes a
// volume for each claim that the binder hands over, and deletes it when that is its policy.
package provisioner

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/volumestate"
)

const actor = "volume-provisioner"

type controller struct {
	volumestate.Storage
	engine *engine.Engine
	client engine.Client
	nodes  store.View[*corev1.Node]
	rand   *loop.Rand

	claimQueue, volumeQueue *loop.Queue[store.Key]

	attachments volumestate.Index[string] // by volume
	sites       map[string][]site         // by class, until a class or a node's labels change
}

// Start adds the controller to e. It reacts to a change after about delay.
func Start(e *engine.Engine, delay time.Duration) {
	c := &controller{
		Storage: volumestate.Of(e.Store), engine: e, client: e.Client(actor), nodes: store.ViewOf[*corev1.Node](e.Store), rand: e.Loop.Rand("volume zones"),
	}
	c.claimQueue = loop.NewRetryQueue(e.Loop, actor+" claims", delay, c.provision)
	c.volumeQueue = loop.NewRetryQueue(e.Loop, actor+" volumes", delay, c.reclaim)
	c.Claims.OnChange(c.claimChanged)
	c.Volumes.OnChange(func(_, pv *corev1.PersistentVolume, _ *store.Entry) {
		if doomed(pv) || spared(pv) {
			c.volumeQueue.Add(store.KeyOf(pv))
		}
	})
	c.Classes.Subscribe(func(store.Change) { c.sites = nil })
	c.nodes.OnChange(func(old, node *corev1.Node, _ *store.Entry) {
		if c.sites != nil && (old == nil || node == nil || !store.SameLabels(old.Labels, node.Labels)) {
			c.sites = nil
		}
	})
	store.ViewOf[*storagev1.VolumeAttachment](e.Store).OnChange(func(old, attachment *storagev1.VolumeAttachment, _ *store.Entry) {
		c.fileAttachment(old, false)
		c.fileAttachment(attachment, true)
	})
}

func (c *controller) claimChanged(old, claim *corev1.PersistentVolumeClaim, _ *store.Entry) {
	switch {
	case claim == nil:
	case handedOver(claim):
		c.claimQueue.Add(store.KeyOf(claim))
	case old == nil || old.Status.Phase != corev1.ClaimBound:
	case claim.Spec.Resources.Requests.Storage().Cmp(*old.Spec.Resources.Requests.Storage()) > 0:
		c.engine.WarnAbout(claim, "spec.resources.requests.storage", "expansion is not simulated: the volume keeps its size")
	case !ptr.Equal(claim.Spec.VolumeAttributesClassName, old.Spec.VolumeAttributesClassName):
		c.engine.WarnAbout(claim, "spec.volumeAttributesClassName", "modifying a volume is not simulated: it keeps its attributes")
	}
}

func handedOver(claim *corev1.PersistentVolumeClaim) bool {
	return claim != nil && claim.Spec.VolumeName == "" && claim.DeletionTimestamp == nil && claim.Annotations[volume.AnnStorageProvisioner] != ""
}

func volumeName(claim *corev1.PersistentVolumeClaim) string { return "pvc-" + string(claim.UID) }

func (c *controller) provision(key store.Key) error {
	claim := c.Claims.Get(key)
	if !handedOver(claim) || c.Volumes.Get(store.Key{Name: volumeName(claim)}) != nil {
		return nil
	}
	class, selected := c.ClassOf(claim), claim.Annotations[volume.AnnSelectedNode]
	node := c.nodes.Get(store.Key{Name: selected})
	switch {
	case class == nil:
		return errors.New("the claim's class is gone")
	case selected == "" && c.WaitsForConsumer(claim):
		return nil
	case selected != "" && node == nil: // the scheduler is to choose again
		c.client.Warning(claim, "ProvisioningFailed", fmt.Sprintf("failed to get target node: node %q not found", selected))
		claim = claim.DeepCopy()
		delete(claim.Annotations, volume.AnnSelectedNode)
		return c.client.Update(claim)
	}
	c.client.Normal(claim, "Provisioning", fmt.Sprintf("External provisioner is provisioning volume for claim %q", key))
	failed := func(why string) {
		c.client.Warning(claim, "ProvisioningFailed", fmt.Sprintf("failed to provision volume with StorageClass %q: %s", class.Name, why))
	}
	if claim.Spec.Selector != nil {
		failed("claim Selector is not supported")
		return nil
	}
	if claim.Spec.DataSource != nil {
		c.engine.WarnAbout(claim, "spec.dataSource", "clones and snapshots are not simulated: the volume starts empty")
	}
	pv := newVolume(claim, class)
	pv.Spec.NodeAffinity = c.affinity(claim, class, node)
	if err := c.client.Create(pv); err != nil {
		failed(err.Error())
		return err
	}
	c.client.Normal(claim, "ProvisioningSucceeded", "Successfully provisioned volume "+pv.Name)
	return nil
}

func newVolume(claim *corev1.PersistentVolumeClaim, class *storagev1.StorageClass) *corev1.PersistentVolume {
	name, maker, asked := volumeName(claim), claim.Annotations[volume.AnnStorageProvisioner], claim.Spec.DeepCopy()
	pv := &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{volume.AnnDynamicallyProvisioned: maker}},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: corev1.ResourceList{corev1.ResourceStorage: *asked.Resources.Requests.Storage()}, AccessModes: asked.AccessModes,
			VolumeMode: asked.VolumeMode, VolumeAttributesClassName: asked.VolumeAttributesClassName, ClaimRef: volumestate.Reference(claim),
			StorageClassName: class.Name, MountOptions: slices.Clone(class.MountOptions),
			PersistentVolumeReclaimPolicy: ptr.Deref(class.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete),
			PersistentVolumeSource:        corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: driverName(maker), VolumeHandle: name}},
		},
	}
	if ptr.Deref(asked.VolumeMode, "") != corev1.PersistentVolumeBlock {
		pv.Spec.CSI.FSType = class.Parameters["csi.storage.k8s.io/fstype"]
	}
	if pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete {
		pv.Finalizers = []string{volume.PVDeletionProtectionFinalizer}
	}
	return pv
}

// driverName makes a CSI driver's name of a provisioner's, such as rancher.io/local-path, which may not be one.
func driverName(provisioner string) string {
	const maxLength = 63
	name := strings.NewReplacer("/", ".", "_", "-").Replace(provisioner)
	return strings.TrimRight(name[:min(len(name), maxLength)], ".-")
}
