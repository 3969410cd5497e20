package defaults

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

func storageKinds(obj kinds.Object) filler {
	switch obj.(type) {
	case *corev1.PersistentVolumeClaim:
		return claimRules
	case *corev1.PersistentVolume:
		return persistentVolumeRules
	case *storagev1.StorageClass:
		return storageClassRules
	case *corev1.LimitRange:
		return limitRangeRules
	case *corev1.ResourceQuota:
		return quotaRules
	}
	return nil
}

var claimRules = &rules[*corev1.PersistentVolumeClaim]{
	defaults: func(claim *corev1.PersistentVolumeClaim) {
		claimSpec(&claim.Spec)
		set(&claim.Status.Phase, corev1.ClaimPending)
		roundToMillis(claim.Status.Capacity, claim.Status.AllocatedResources)
	},
	create: func(claim *corev1.PersistentVolumeClaim, _ metav1.Time) {
		claim.Status.Phase = corev1.ClaimPending
		alignDataSources(&claim.Spec)
	},
	update: func(claim, old *corev1.PersistentVolumeClaim) {
		if !equality.Semantic.DeepEqual(claim.Spec.DataSource, old.Spec.DataSource) || !equality.Semantic.DeepEqual(claim.Spec.DataSourceRef, old.Spec.DataSourceRef) {
			alignDataSources(&claim.Spec)
		}
	},
}

// claimSpec sets the defaults of a claim, or of a template for one.
func claimSpec(spec *corev1.PersistentVolumeClaimSpec) {
	pointTo(&spec.VolumeMode, corev1.PersistentVolumeFilesystem)
	roundToMillis(spec.Resources.Limits, spec.Resources.Requests)
}

// alignDataSources copies either field for a claim's source to the other. It drops a
// source in another namespace, and from the older field all but a claim or a snapshot.
func alignDataSources(spec *corev1.PersistentVolumeClaimSpec) {
	if ref := spec.DataSourceRef; ref != nil && ptr.Deref(ref.Namespace, "") != "" {
		spec.DataSourceRef = nil
	}
	switch source, ref := spec.DataSource, spec.DataSourceRef; {
	case source == nil && ref != nil:
		spec.DataSource = &corev1.TypedLocalObjectReference{APIGroup: ref.APIGroup, Kind: ref.Kind, Name: ref.Name}
	case source == nil || ref != nil:
	case ptr.Deref(source.APIGroup, "") == "" && source.Kind == "PersistentVolumeClaim",
		ptr.Deref(source.APIGroup, "") == "snapshot.storage.k8s.io" && source.Kind == "VolumeSnapshot":
		spec.DataSourceRef = &corev1.TypedObjectReference{APIGroup: source.APIGroup, Kind: source.Kind, Name: source.Name}
	default:
		spec.DataSource = nil
	}
}

var persistentVolumeRules = &rules[*corev1.PersistentVolume]{
	defaults: func(pv *corev1.PersistentVolume) {
		set(&pv.Spec.PersistentVolumeReclaimPolicy, corev1.PersistentVolumeReclaimRetain)
		pointTo(&pv.Spec.VolumeMode, corev1.PersistentVolumeFilesystem)
		set(&pv.Status.Phase, corev1.VolumePending)
		roundToMillis(pv.Spec.Capacity)
		persistentVolumeSource(&pv.Spec.PersistentVolumeSource)
	},
	create: func(pv *corev1.PersistentVolume, now metav1.Time) {
		pv.Status.Phase, pv.Status.LastPhaseTransitionTime = corev1.VolumePending, &now
	},
	status: func(pv, old *corev1.PersistentVolume, now metav1.Time) {
		switch given, before := pv.Status.LastPhaseTransitionTime, old.Status.LastPhaseTransitionTime; {
		case given != nil && !given.Equal(before):
		case pv.Status.Phase == old.Status.Phase:
			pv.Status.LastPhaseTransitionTime = before
		default:
			pv.Status.LastPhaseTransitionTime = &now
		}
	},
}

func persistentVolumeSource(source *corev1.PersistentVolumeSource) {
	volume(&corev1.VolumeSource{HostPath: source.HostPath, AzureDisk: source.AzureDisk}) // a pod has the same types
	if v := source.ISCSI; v != nil {
		set(&v.ISCSIInterface, "default")
	}
	if v := source.RBD; v != nil {
		set(&v.RBDPool, "rbd")
		set(&v.RadosUser, "admin")
		set(&v.Keyring, "/etc/ceph/keyring")
	}
	if v := source.ScaleIO; v != nil {
		set(&v.FSType, "xfs")
		set(&v.StorageMode, "ThinProvisioned")
	}
}

var storageClassRules = &rules[*storagev1.StorageClass]{
	defaults: func(class *storagev1.StorageClass) {
		pointTo(&class.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete)
		pointTo(&class.VolumeBindingMode, storagev1.VolumeBindingImmediate)
	},
}

var limitRangeRules = &rules[*corev1.LimitRange]{
	defaults: func(limits *corev1.LimitRange) {
		for i := range limits.Spec.Limits {
			item := &limits.Spec.Limits[i]
			roundToMillis(item.Min, item.Max, item.Default, item.DefaultRequest, item.MaxLimitRequestRatio)
			if item.Type == corev1.LimitTypeContainer {
				FillResources(&item.Default, item.Max)
				FillResources(&item.DefaultRequest, item.Default)
				FillResources(&item.DefaultRequest, item.Min)
			}
		}
	},
}

var quotaRules = &rules[*corev1.ResourceQuota]{
	defaults: func(quota *corev1.ResourceQuota) {
		roundToMillis(quota.Spec.Hard, quota.Status.Hard, quota.Status.Used)
	},
}

// FillResources gives list the amounts in from that it lacks, and returns their names in no order.
func FillResources(list *corev1.ResourceList, from corev1.ResourceList) (added []string) {
	for name, amount := range from {
		if _, ok := (*list)[name]; ok {
			continue
		}
		if *list == nil {
			*list = corev1.ResourceList{}
		}
		(*list)[name], added = amount.DeepCopy(), append(added, string(name))
	}
	return added
}

func roundToMillis(lists ...corev1.ResourceList) {
	for _, list := range lists {
		roundPodQuantities(list)
	}
}
