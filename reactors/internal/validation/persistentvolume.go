package validation

import (
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var persistentVolumeRules = &rules[*corev1.PersistentVolume]{
	create: persistentVolume,
	update: func(pv, old *corev1.PersistentVolume) field.ErrorList {
		return append(persistentVolume(pv), persistentVolumeChange(&pv.Spec, &old.Spec)...)
	},
	warnings: func(pv, _ *corev1.PersistentVolume) []string { return persistentVolumeWarnings(pv) },
}

var volumeTermsPath = specPath.Child("nodeAffinity", "required", "nodeSelectorTerms")

func persistentVolume(pv *corev1.PersistentVolume) field.ErrorList {
	spec, at, c := &pv.Spec, podPath{specPath}, &podCheck{}
	c.require(len(spec.AccessModes) > 0, at.child("accessModes"))
	c.add(storageAccessModes(spec.AccessModes, specPath.Child("accessModes"))...)
	c.require(len(spec.Capacity) > 0, at.child("capacity"))
	if _, ok := spec.Capacity[corev1.ResourceStorage]; !ok || len(spec.Capacity) > 1 {
		c.add(field.NotSupported(specPath.Child("capacity"), spec.Capacity, []string{"storage"}))
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Capacity)) {
		at := specPath.Child("capacity").Key(string(name))
		c.add(append(nonNegativeStorage(spec.Capacity[name], at), positiveStorage(spec.Capacity[name], at)...)...)
	}
	policy := at.child("persistentVolumeReclaimPolicy")
	podEnum(c, policy, &spec.PersistentVolumeReclaimPolicy, corev1.PersistentVolumeReclaimDelete, corev1.PersistentVolumeReclaimRecycle, corev1.PersistentVolumeReclaimRetain)
	c.volumeNodeAffinity(spec.NodeAffinity)
	c.persistentSource(at, spec)
	c.forbid(spec.HostPath != nil && path.Clean(spec.HostPath.Path) == "/" && spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRecycle,
		policy, "may not be 'recycle' for a hostPath mount of '/'")
	c.add(optionalSubdomain(specPath.Child("storageClassName"), &spec.StorageClassName)...)
	c.add(storageVolumeMode(spec.VolumeMode, specPath)...)
	if name := spec.VolumeAttributesClassName; name != nil {
		if *name == "" {
			c.add(field.Required(specPath.Child("volumeAttributesClassName"), "an empty string is disallowed"))
		}
		c.add(optionalSubdomain(specPath.Child("volumeAttributesClassName"), name)...)
		if spec.CSI == nil {
			c.add(field.Required(specPath.Child("csi"), "has to be specified when using volumeAttributesClassName"))
		}
	}
	if _, ok := pv.Annotations[corev1.MountOptionAnnotation]; ok && (spec.HostPath != nil || spec.Local != nil || spec.CSI != nil || spec.FC != nil || spec.FlexVolume != nil) {
		c.add(field.Forbidden(field.NewPath("metadata", "annotations", corev1.MountOptionAnnotation), "may not specify mount options for this volume type"))
	}
	return c.errs
}

func (c *podCheck) volumeNodeAffinity(affinity *corev1.VolumeNodeAffinity) {
	switch {
	case affinity == nil:
	case affinity.Required == nil:
		c.add(field.Required(specPath.Child("nodeAffinity", "required"), "must specify required node constraints"))
	case len(affinity.Required.NodeSelectorTerms) == 0:
		c.add(field.Required(volumeTermsPath, "must have at least one node selector term"))
	}
	for i, term := range volumeNodeTerms(affinity) {
		c.nodeTerm(podPath{volumeTermsPath.Index(i)}, term, true)
	}
}

func volumeNodeTerms(affinity *corev1.VolumeNodeAffinity) []corev1.NodeSelectorTerm {
	if affinity == nil || affinity.Required == nil {
		return nil
	}
	return affinity.Required.NodeSelectorTerms
}

func (c *podCheck) persistentSource(at podPath, spec *corev1.PersistentVolumeSpec) {
	inline := asInlineSource(&spec.PersistentVolumeSource)
	switch {
	case inline != corev1.VolumeSource{}:
		c.soleSource(at, &corev1.Volume{VolumeSource: inline})
		c.forbid(spec.Local != nil, at.child("local"), "may not specify more than 1 volume type")
	case spec.Local != nil:
		c.require(spec.Local.Path != "", at.child("local").child("path"))
		c.noBackstep(at.child("local").child("path"), spec.Local.Path)
		if spec.NodeAffinity == nil {
			c.add(field.Required(specPath.Child("nodeAffinity"), "Local volume requires node affinity"))
		}
	default:
		c.add(field.Required(specPath, "must specify a volume type"))
	}
	if csi, at := spec.CSI, at.child("csi"); csi != nil {
		c.require(csi.VolumeHandle != "", at.child("volumeHandle"))
		c.secretReference(at.child("controllerPublishSecretRef"), csi.ControllerPublishSecretRef)
		c.secretReference(at.child("controllerExpandSecretRef"), csi.ControllerExpandSecretRef)
		c.secretReference(at.child("nodePublishSecretRef"), csi.NodePublishSecretRef)
		c.secretReference(at.child("nodeExpandSecretRef"), csi.NodeExpandSecretRef)
	}
}

func (c *podCheck) secretReference(at podPath, ref *corev1.SecretReference) {
	if ref != nil && c.require(ref.Name != "", at.child("name")) {
		c.subdomain(at.child("name"), ref.Name)
	}
	if ref != nil && c.require(ref.Namespace != "", at.child("namespace")) {
		c.dnsLabel(at.child("namespace"), ref.Namespace)
	}
}

// asInlineSource returns the fields of s that have the same rules in a pod's volume.
func asInlineSource(s *corev1.PersistentVolumeSource) corev1.VolumeSource {
	v := corev1.VolumeSource{
		HostPath: s.HostPath, NFS: s.NFS, GCEPersistentDisk: s.GCEPersistentDisk, AWSElasticBlockStore: s.AWSElasticBlockStore, FC: s.FC, Flocker: s.Flocker,
		Quobyte: s.Quobyte, VsphereVolume: s.VsphereVolume, PhotonPersistentDisk: s.PhotonPersistentDisk, PortworxVolume: s.PortworxVolume, AzureDisk: s.AzureDisk,
	}
	if s.CSI != nil {
		v.CSI = &corev1.CSIVolumeSource{Driver: s.CSI.Driver}
	}
	if s.ISCSI != nil {
		v.ISCSI = &corev1.ISCSIVolumeSource{TargetPortal: s.ISCSI.TargetPortal, IQN: s.ISCSI.IQN, Lun: s.ISCSI.Lun}
	}
	if s.Glusterfs != nil {
		v.Glusterfs = &corev1.GlusterfsVolumeSource{EndpointsName: s.Glusterfs.EndpointsName, Path: s.Glusterfs.Path}
	}
	if s.RBD != nil {
		v.RBD = &corev1.RBDVolumeSource{CephMonitors: s.RBD.CephMonitors, RBDImage: s.RBD.RBDImage}
	}
	if s.CephFS != nil {
		v.CephFS = &corev1.CephFSVolumeSource{Monitors: s.CephFS.Monitors}
	}
	if s.Cinder != nil {
		v.Cinder = &corev1.CinderVolumeSource{VolumeID: s.Cinder.VolumeID}
	}
	if s.FlexVolume != nil {
		v.FlexVolume = &corev1.FlexVolumeSource{Driver: s.FlexVolume.Driver}
	}
	if s.AzureFile != nil {
		v.AzureFile = &corev1.AzureFileVolumeSource{SecretName: s.AzureFile.SecretName, ShareName: s.AzureFile.ShareName}
	}
	if s.ScaleIO != nil {
		v.ScaleIO = &corev1.ScaleIOVolumeSource{Gateway: s.ScaleIO.Gateway, System: s.ScaleIO.System, VolumeName: s.ScaleIO.VolumeName}
	}
	if s.StorageOS != nil {
		v.StorageOS = &corev1.StorageOSVolumeSource{VolumeName: s.StorageOS.VolumeName}
	}
	return v
}

func persistentVolumeChange(spec, old *corev1.PersistentVolumeSpec) (errs field.ErrorList) {
	source := spec.PersistentVolumeSource.DeepCopy()
	if source.CSI != nil && old.CSI != nil && old.CSI.ControllerExpandSecretRef == nil {
		source.CSI.ControllerExpandSecretRef = nil // it may be added
	}
	if !equality.Semantic.DeepEqual(source, &old.PersistentVolumeSource) {
		errs = append(errs, field.Forbidden(specPath.Child("persistentvolumesource"), "spec.persistentvolumesource is immutable after creation"))
	}
	errs = append(errs, apivalidation.ValidateImmutableField(spec.VolumeMode, old.VolumeMode, field.NewPath("volumeMode"))...)
	if old.NodeAffinity != nil {
		errs = append(errs, immutableStruct(spec.NodeAffinity, withStableLabelsOf(old.NodeAffinity, spec.NodeAffinity), field.NewPath("nodeAffinity"),
			"field is immutable, except for updating from beta label to GA")...)
	}
	if old.VolumeAttributesClassName != nil && spec.VolumeAttributesClassName == nil {
		errs = append(errs, field.Forbidden(specPath.Child("volumeAttributesClassName"), "update from non-nil value to nil is forbidden"))
	}
	return errs
}

// withStableLabelsOf returns old with each beta label that next has, in the same place, replaced by its successor.
func withStableLabelsOf(old, next *corev1.VolumeNodeAffinity) *corev1.VolumeNodeAffinity {
	old = old.DeepCopy()
	oldTerms, nextTerms := volumeNodeTerms(old), volumeNodeTerms(next)
	for i := range min(len(oldTerms), len(nextTerms)) {
		before, after := oldTerms[i].MatchExpressions, nextTerms[i].MatchExpressions
		for j := range min(len(before), len(after)) {
			if key := before[j].Key; strings.Contains(key, "beta.") && strings.Contains(podNodeLabelAdvice(key), `"`+after[j].Key+`"`) {
				before[j].Key = after[j].Key
			}
		}
	}
	return old
}

func persistentVolumeWarnings(pv *corev1.PersistentVolume) (warnings []string) {
	if _, ok := pv.Annotations[corev1.BetaStorageClassAnnotation]; ok {
		warnings = append(warnings, betaClassWarning)
	}
	if _, ok := pv.Annotations[corev1.MountOptionAnnotation]; ok {
		warnings = append(warnings, "metadata.annotations["+corev1.MountOptionAnnotation+`]: deprecated since v1.31; use "mountOptions" attribute instead`)
	}
	if pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRecycle {
		warnings = append(warnings, "spec.persistentVolumeReclaimPolicy: The Recycle reclaim policy is deprecated. Instead, the recommended approach is to use dynamic provisioning.")
	}
	w := &podWarnings{texts: warnings}
	for i, term := range volumeNodeTerms(pv.Spec.NodeAffinity) {
		for j, requirement := range term.MatchExpressions {
			w.nodeLabel(volumeTermsPath.Index(i).Child("matchExpressions").Index(j).Child("key"), requirement.Key)
		}
	}
	inline := asInlineSource(&pv.Spec.PersistentVolumeSource)
	if source, fate := retiredPodVolume(&inline); source != "" && inline.Flocker == nil && inline.Quobyte == nil {
		w.at(specPath.Child(source), "%s", fate)
	}
	return w.texts
}
