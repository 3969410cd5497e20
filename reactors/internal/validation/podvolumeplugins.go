package validation

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// pluginVolume checks that a volume of an in-tree storage plugin has the fields that it needs.
func (c *podCheck) pluginVolume(volume podPath, source string, v *corev1.VolumeSource) {
	at := volume.child(source)
	need := func(name, value string) { c.require(value != "", at.child(name)) }
	switch source {
	case "gitRepo":
		need("repository", v.GitRepo.Repository)
		c.descending(at.child("directory"), v.GitRepo.Directory)
	case "gcePersistentDisk":
		c.require(v.GCEPersistentDisk.PDName != "", volume.child("persistentDisk").child("pdName"))
	case "awsElasticBlockStore":
		need("volumeID", v.AWSElasticBlockStore.VolumeID)
	case "iscsi":
		need("targetPortal", v.ISCSI.TargetPortal)
		need("iqn", v.ISCSI.IQN)
	case "glusterfs":
		need("endpoints", v.Glusterfs.EndpointsName)
		need("path", v.Glusterfs.Path)
	case "flocker":
		if v.Flocker.DatasetName == "" && v.Flocker.DatasetUUID == "" {
			c.add(field.Required(at.Path, "one of datasetName and datasetUUID is required"))
		}
	case "rbd":
		c.require(len(v.RBD.CephMonitors) > 0, at.child("monitors"))
		need("image", v.RBD.RBDImage)
	case "cinder":
		need("volumeID", v.Cinder.VolumeID)
	case "cephFS":
		c.require(len(v.CephFS.Monitors) > 0, volume.child("cephfs").child("monitors"))
	case "quobyte":
		if v.Quobyte.Registry == "" {
			c.add(field.Required(at.child("registry").Path, "must be a host:port pair or multiple pairs separated by commas"))
		}
		need("volume", v.Quobyte.Volume)
	case "fc":
		if len(v.FC.TargetWWNs)+len(v.FC.WWIDs) == 0 {
			c.add(field.Required(at.child("targetWWNs").Path, "must specify either targetWWNs or wwids, but not both"))
		}
	case "flexVolume":
		need("driver", v.FlexVolume.Driver)
	case "azureFile":
		need("secretName", v.AzureFile.SecretName)
		need("shareName", v.AzureFile.ShareName)
	case "vsphereVolume":
		need("volumePath", v.VsphereVolume.VolumePath)
	case "photonPersistentDisk":
		need("pdID", v.PhotonPersistentDisk.PdID)
	case "portworxVolume":
		need("volumeID", v.PortworxVolume.VolumeID)
	case "azureDisk":
		c.azureDisk(at, v.AzureDisk)
	case "storageos":
		need("volumeName", v.StorageOS.VolumeName)
	case "scaleIO":
		need("gateway", v.ScaleIO.Gateway)
		need("system", v.ScaleIO.System)
		need("volumeName", v.ScaleIO.VolumeName)
	}
}

func (c *podCheck) azureDisk(at podPath, disk *corev1.AzureDiskVolumeSource) {
	c.require(disk.DiskName != "", at.child("diskName"))
	c.require(disk.DataDiskURI != "", at.child("diskURI"))
	if ptr.Deref(disk.Kind, "") != corev1.AzureManagedDisk && !strings.HasPrefix(disk.DataDiskURI, "https://") {
		podEnum(c, at.child("diskURI"), &disk.DataDiskURI, "https://{account-name}.blob.core.windows.net/{container-name}/{disk-name}.vhd")
	}
}
