package validation

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (c *podCheck) volumes(list podPath) {
	all := c.spec.Volumes
	for i := range all {
		v, at, before := &all[i], list.index(i), len(c.errs)
		c.soleSource(at, v)
		if c.require(v.Name != "", at.child("name")) {
			c.dnsLabel(at.child("name"), v.Name)
		}
		for j := range i {
			if all[j].Name == v.Name && !slices.Contains(c.badVolumes, j) {
				c.add(field.Duplicate(at.child("name").Path, v.Name))
			}
		}
		if len(c.errs) > before {
			c.badVolumes = append(c.badVolumes, i)
		}
		if claim := v.PersistentVolumeClaim; claim != nil && c.podName != "" && c.isEphemeralClaim(claim.ClaimName) {
			c.invalid(at.child("persistentVolumeClaim").child("claimName"), claim.ClaimName, "must not reference a PVC that gets created for an ephemeral volume")
		}
	}
}

func (c *podCheck) isEphemeralClaim(name string) bool {
	return slices.ContainsFunc(c.spec.Volumes, func(v corev1.Volume) bool { return v.Ephemeral != nil && name == c.podName+"-"+v.Name })
}

// soleSource checks a volume's first source, in the real server's order and spelling, and forbids any other.
func (c *podCheck) soleSource(at podPath, v *corev1.Volume) {
	source, others := firstPodField([]podField{
		{"emptyDir", v.EmptyDir != nil}, {"hostPath", v.HostPath != nil}, {"gitRepo", v.GitRepo != nil},
		{"gcePersistentDisk", v.GCEPersistentDisk != nil}, {"awsElasticBlockStore", v.AWSElasticBlockStore != nil},
		{"secret", v.Secret != nil}, {"nfs", v.NFS != nil}, {"iscsi", v.ISCSI != nil}, {"glusterfs", v.Glusterfs != nil},
		{"flocker", v.Flocker != nil}, {"persistentVolumeClaim", v.PersistentVolumeClaim != nil}, {"rbd", v.RBD != nil},
		{"cinder", v.Cinder != nil}, {"cephFS", v.CephFS != nil}, {"quobyte", v.Quobyte != nil}, {"downwarAPI", v.DownwardAPI != nil},
		{"fc", v.FC != nil}, {"flexVolume", v.FlexVolume != nil}, {"configMap", v.ConfigMap != nil}, {"azureFile", v.AzureFile != nil},
		{"vsphereVolume", v.VsphereVolume != nil}, {"photonPersistentDisk", v.PhotonPersistentDisk != nil},
		{"portworxVolume", v.PortworxVolume != nil}, {"azureDisk", v.AzureDisk != nil}, {"storageos", v.StorageOS != nil},
		{"projected", v.Projected != nil}, {"scaleIO", v.ScaleIO != nil}, {"csi", v.CSI != nil}, {"ephemeral", v.Ephemeral != nil},
	}...)
	c.volumeSource(at, source, v)
	c.forbidAll(at, "may not specify more than 1 volume type", others...)
}

func (c *podCheck) volumeSource(volume podPath, source string, v *corev1.Volume) {
	switch at := volume.child(source); source {
	case "emptyDir":
		c.forbid(v.EmptyDir.SizeLimit != nil && v.EmptyDir.SizeLimit.Sign() < 0, at.child("sizeLimit"), "SizeLimit field must be a valid resource quantity")
	case "hostPath":
		if c.require(v.HostPath.Path != "", at.child("path")) {
			c.noBackstep(at.child("path"), v.HostPath.Path)
			podEnum(c, at.child("type"), v.HostPath.Type, corev1.HostPathUnset, corev1.HostPathBlockDev, corev1.HostPathCharDev, corev1.HostPathDirectory,
				corev1.HostPathDirectoryOrCreate, corev1.HostPathFile, corev1.HostPathFileOrCreate, corev1.HostPathSocket)
		}
	case "secret":
		c.require(v.Secret.SecretName != "", at.child("secretName"))
		c.fileMode(at.child("defaultMode"), v.Secret.DefaultMode)
		c.keyFiles(at, v.Secret.Items)
	case "configMap":
		c.require(v.ConfigMap.Name != "", at.child("name"))
		c.fileMode(at.child("defaultMode"), v.ConfigMap.DefaultMode)
		c.keyFiles(at, v.ConfigMap.Items)
	case "downwarAPI":
		c.fileMode(volume.child("downwardAPI").child("defaultMode"), v.DownwardAPI.DefaultMode)
		c.downwardFiles(volume.child("downwardAPI"), v.DownwardAPI.Items)
	case "projected":
		c.projected(at, v.Projected)
	case "persistentVolumeClaim":
		c.require(v.PersistentVolumeClaim.ClaimName != "", at.child("claimName"))
	case "nfs":
		c.require(v.NFS.Server != "", at.child("server"))
		c.require(v.NFS.Path != "", at.child("path"))
		if !strings.HasPrefix(v.NFS.Path, "/") {
			c.invalid(at.child("path"), v.NFS.Path, "must be an absolute path")
		}
	case "csi":
		c.csiVolume(at, v.CSI)
	case "ephemeral":
		c.claimTemplate(at.child("volumeClaimTemplate"), v.Ephemeral.VolumeClaimTemplate)
		if name := c.podName + "-" + v.Name; c.podName != "" && v.Name != "" {
			for _, problem := range inCharacters(utilvalidation.IsDNS1123Subdomain(name)) {
				c.invalid(volume.child("name"), v.Name, `PVC name "`+name+`": `+problem)
			}
		}
	default:
		c.pluginVolume(volume, source, &v.VolumeSource)
	}
}

func (c *podCheck) csiVolume(at podPath, csi *corev1.CSIVolumeSource) {
	const longest = 63
	driver := at.child("driver")
	c.require(csi.Driver != "", driver)
	if len(csi.Driver) > longest {
		c.add(field.TooLong(driver.Path, "", longest))
	}
	c.invalid(driver, csi.Driver, inCharacters(utilvalidation.IsDNS1123Subdomain(strings.ToLower(csi.Driver)))...)
	if ref := csi.NodePublishSecretRef; ref != nil && c.require(ref.Name != "", at.child("nodePublishSecretRef").child("name")) {
		c.subdomain(at.child("name"), ref.Name)
	}
}

func (c *podCheck) claimTemplate(at podPath, template *corev1.PersistentVolumeClaimTemplate) {
	if !c.require(template != nil, at) {
		return
	}
	meta := &template.ObjectMeta
	c.metadata(at.child("metadata"), meta)
	c.forbidAll(at.child("metadata"), "cannot be set", []podField{
		{"name", meta.Name != ""}, {"generateName", meta.GenerateName != ""}, {"namespace", meta.Namespace != ""},
		{"uid", meta.UID != ""}, {"resourceVersion", meta.ResourceVersion != ""}, {"generation", meta.Generation != 0},
		{"creationTimestamp", !meta.CreationTimestamp.IsZero()}, {"deletionTimestamp", meta.DeletionTimestamp != nil},
		{"deletionGracePeriodSeconds", meta.DeletionGracePeriodSeconds != nil}, {"ownerReferences", len(meta.OwnerReferences) > 0},
		{"finalizers", len(meta.Finalizers) > 0}, {"managedFields", len(meta.ManagedFields) > 0},
	}...)
	c.add(claimSpec(&template.Spec, at.child("spec").Path)...)
}
