package defaults

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/podstate"
)

const fileMode int32 = 0o644

func volume(v *corev1.VolumeSource) {
	if *v == (corev1.VolumeSource{}) {
		v.EmptyDir = &corev1.EmptyDirVolumeSource{}
	}
	if v.HostPath != nil {
		pointTo(&v.HostPath.Type, corev1.HostPathUnset)
	}
	if v.Secret != nil {
		pointTo(&v.Secret.DefaultMode, fileMode)
	}
	if v.ConfigMap != nil {
		pointTo(&v.ConfigMap.DefaultMode, fileMode)
	}
	if v.DownwardAPI != nil {
		pointTo(&v.DownwardAPI.DefaultMode, fileMode)
		downwardFiles(v.DownwardAPI.Items)
	}
	if v.Projected != nil {
		projectedVolume(v.Projected)
	}
	if v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil {
		claimSpec(&v.Ephemeral.VolumeClaimTemplate.Spec)
	}
	pluginVolume(v)
}

func projectedVolume(v *corev1.ProjectedVolumeSource) {
	pointTo(&v.DefaultMode, fileMode)
	for i := range v.Sources {
		source := &v.Sources[i]
		dropDisabled(&source.ClusterTrustBundle)
		dropDisabled(&source.PodCertificate)
		if source.DownwardAPI != nil {
			downwardFiles(source.DownwardAPI.Items)
		}
		if source.ServiceAccountToken != nil {
			pointTo(&source.ServiceAccountToken.ExpirationSeconds, 3600)
		}
	}
}

func downwardFiles(files []corev1.DownwardAPIVolumeFile) {
	for _, file := range files {
		fieldRef(file.FieldRef)
	}
}

// pluginVolume sets the defaults of the in-tree storage plugins.
func pluginVolume(v *corev1.VolumeSource) {
	if v.ISCSI != nil {
		set(&v.ISCSI.ISCSIInterface, "default")
	}
	if v.RBD != nil {
		set(&v.RBD.RBDPool, "rbd")
		set(&v.RBD.RadosUser, "admin")
		set(&v.RBD.Keyring, "/etc/ceph/keyring")
	}
	if v.AzureDisk != nil {
		pointTo(&v.AzureDisk.CachingMode, corev1.AzureDataDiskCachingReadWrite)
		pointTo(&v.AzureDisk.FSType, "ext4")
		pointTo(&v.AzureDisk.Kind, corev1.AzureSharedBlobDisk)
		pointTo(&v.AzureDisk.ReadOnly, false)
	}
	if v.ScaleIO != nil {
		set(&v.ScaleIO.FSType, "xfs")
		set(&v.ScaleIO.StorageMode, "ThinProvisioned")
	}
}

// dropImageVolumes removes image volumes, which are off in 1.34, and their mounts.
func dropImageVolumes(spec *corev1.PodSpec) {
	for i := len(spec.Volumes) - 1; i >= 0; i-- {
		if spec.Volumes[i].Image == nil {
			continue
		}
		name := spec.Volumes[i].Name
		spec.Volumes = slices.Delete(spec.Volumes, i, i+1)
		for c := range podstate.Containers(spec) {
			c.VolumeMounts = slices.DeleteFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == name })
		}
	}
}
