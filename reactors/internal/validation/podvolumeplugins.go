package validation

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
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
		c.byteSized(volume.child("persistentDisk").child("partition"), v.GCEPersistentDisk.Partition, 1)
	case "awsElasticBlockStore":
		need("volumeID", v.AWSElasticBlockStore.VolumeID)
		c.byteSized(at.child("partition"), v.AWSElasticBlockStore.Partition, 1)
	case "iscsi":
		c.iscsi(at, v.ISCSI)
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
		c.require(v.Cinder.SecretRef == nil || v.Cinder.SecretRef.Name != "", at.child("secretRef").child("name"))
	case "cephFS":
		c.require(len(v.CephFS.Monitors) > 0, volume.child("cephfs").child("monitors"))
	case "quobyte":
		if v.Quobyte.Registry == "" {
			c.add(field.Required(at.child("registry").Path, "must be a host:port pair or multiple pairs separated by commas"))
		}
		need("volume", v.Quobyte.Volume)
	case "fc":
		c.fibreChannel(at, v.FC)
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
	podEnum(c, at.child("cachingMode"), disk.CachingMode, corev1.AzureDataDiskCachingNone, corev1.AzureDataDiskCachingReadOnly, corev1.AzureDataDiskCachingReadWrite)
	podEnum(c, at.child("kind"), disk.Kind, corev1.AzureDedicatedBlobDisk, corev1.AzureManagedDisk, corev1.AzureSharedBlobDisk)
	if ptr.Deref(disk.Kind, "") != corev1.AzureManagedDisk && !strings.HasPrefix(disk.DataDiskURI, "https://") {
		podEnum(c, at.child("diskURI"), &disk.DataDiskURI, "https://{account-name}.blob.core.windows.net/{container-name}/{disk-name}.vhd")
	}
}

// byteSized checks a partition or LUN. Zero passes, whatever the message gives as the least.
func (c *podCheck) byteSized(at podPath, n int32, least int) {
	if n < 0 || n > 255 {
		c.invalidNumber(at, int64(n), utilvalidation.InclusiveRangeError(least, 255))
	}
}

func (c *podCheck) iscsi(at podPath, v *corev1.ISCSIVolumeSource) {
	nodeName := func(at podPath, name string) {
		if !strings.HasPrefix(name, "iqn") && !strings.HasPrefix(name, "eui") && !strings.HasPrefix(name, "naa") {
			c.invalid(at, name, "must be valid format starting with iqn, eui, or naa")
		}
	}
	c.require(v.TargetPortal != "", at.child("targetPortal"))
	if c.require(v.IQN != "", at.child("iqn")) {
		nodeName(at.child("iqn"), v.IQN)
	}
	c.byteSized(at.child("lun"), v.Lun, 0)
	c.require(v.SecretRef != nil || !v.DiscoveryCHAPAuth && !v.SessionCHAPAuth, at.child("secretRef"))
	if v.InitiatorName != nil {
		nodeName(at.child("initiatorname"), *v.InitiatorName)
	}
}

func (c *podCheck) fibreChannel(at podPath, v *corev1.FCVolumeSource) {
	if len(v.TargetWWNs) == 0 {
		if len(v.WWIDs) == 0 {
			c.add(field.Required(at.child("targetWWNs").Path, "must specify either targetWWNs or wwids, but not both"))
		}
		return
	}
	if len(v.WWIDs) > 0 {
		c.add(field.Invalid(at.child("targetWWNs").Path, v.TargetWWNs, "targetWWNs and wwids can not be specified simultaneously"))
	}
	if v.Lun == nil {
		c.add(field.Required(at.child("lun").Path, "lun is required if targetWWNs is specified"))
	} else {
		c.byteSized(at.child("lun"), *v.Lun, 0)
	}
}
