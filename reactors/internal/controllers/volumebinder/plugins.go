package volumebinder

import (
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
)

// inTree starts the names of the volume plugins that are, or were, part of Kubernetes.
const inTree = "kubernetes.io/"

// successors are the CSI drivers that have taken over from in-tree plugins.
var successors = map[string]string{
	inTree + "aws-ebs": "ebs.csi.aws.com", inTree + "gce-pd": "pd.csi.storage.gke.io", inTree + "cinder": "cinder.csi.openstack.org",
	inTree + "azure-disk": "disk.csi.azure.com", inTree + "azure-file": "file.csi.azure.com",
	inTree + "vsphere-volume": "csi.vsphere.vmware.com", inTree + "portworx-volume": "pxd.portworx.com",
}

// external returns the provisioner outside the control plane that answers to a name, if one can.
func external(name string) (string, bool) {
	if successor, ok := successors[name]; ok {
		return successor, true
	}
	return name, !strings.HasPrefix(name, inTree)
}

// askProvisioner marks the claim for its class's provisioner.
func (c *controller) askProvisioner(claim *corev1.PersistentVolumeClaim) error {
	class := c.ClassOf(claim)
	if class == nil {
		c.client.Warning(claim, "ProvisioningFailed", fmt.Sprintf("storageclass.storage.k8s.io %q not found", volume.GetPersistentVolumeClaimClass(claim)))
		return nil
	}
	name, ok := external(class.Provisioner)
	if !ok {
		c.client.Warning(claim, "ProvisioningFailed", "no volume plugin matched name: "+name)
		return nil
	}
	if claim.Annotations[volume.AnnStorageProvisioner] != name {
		claim = claim.DeepCopy()
		metav1.SetMetaDataAnnotation(&claim.ObjectMeta, volume.AnnStorageProvisioner, name)
		metav1.SetMetaDataAnnotation(&claim.ObjectMeta, volume.AnnBetaStorageProvisioner, name)
		if err := c.client.Update(claim); err != nil {
			return err
		}
	}
	c.client.Normal(claim, "ExternalProvisioning", "Waiting for a volume to be created either by the external provisioner '"+name+
		"' or manually by the system administrator. If volume creation is delayed, please verify that the provisioner is running and correctly registered.")
	return nil
}

var deletablePath = regexp.MustCompile("/tmp/.+")

// reclaim applies the policy of a released volume.
func (c *controller) reclaim(pv *corev1.PersistentVolume) error {
	switch pv.Spec.PersistentVolumeReclaimPolicy {
	case corev1.PersistentVolumeReclaimRecycle:
		if pv.Spec.HostPath == nil && pv.Spec.NFS == nil {
			c.fail(pv, "VolumeFailedRecycle", "No recycler plugin found for the volume!")
			return nil
		}
		if err := c.unbind(pv); err != nil {
			return err
		}
		c.engine.WarnAbout(pv, "spec.persistentVolumeReclaimPolicy", "the recycler's pod is not simulated: the volume is emptied at once")
		c.client.Normal(pv, "VolumeRecycled", "Volume recycled")
	case corev1.PersistentVolumeReclaimDelete:
		return c.delete(pv)
	}
	return nil
}

func (c *controller) delete(pv *corev1.PersistentVolume) error {
	maker, provisioned := pv.Annotations[volume.AnnDynamicallyProvisioned]
	switch _, outside := external(maker); {
	case provisioned && outside, pv.Spec.CSI != nil, pv.DeletionTimestamp != nil:
	case pv.Spec.HostPath == nil:
		c.fail(pv, "VolumeFailedDelete", fmt.Sprintf("error getting deleter volume plugin for volume %q: no deletable volume plugin matched", pv.Name))
	case !deletablePath.MatchString(pv.Spec.HostPath.Path):
		c.fail(pv, "VolumeFailedDelete", "host_path deleter only supports /tmp/.+ but received provided "+pv.Spec.HostPath.Path)
	default:
		return c.client.Delete(pv, metav1.DeleteOptions{})
	}
	return nil
}

func (c *controller) fail(pv *corev1.PersistentVolume, reason, message string) {
	if pv.Status.Phase != corev1.VolumeFailed {
		c.client.Warning(c.setVolumePhase(pv, corev1.VolumeFailed, message), reason, message)
	}
}
