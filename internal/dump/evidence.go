package dump

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

// evidence assumes what a dumped object shows to have existed. A manifest shows nothing, so
// there a missing class or claim has the consequences that it has on a real cluster.
func (g *Gaps) evidence(obj kinds.Object) {
	switch obj := obj.(type) {
	case *corev1.Pod:
		if spec := &obj.Spec; spec.Priority != nil {
			assume(g, &schedulingv1.PriorityClass{ObjectMeta: named("", spec.PriorityClassName), Value: *spec.Priority, PreemptionPolicy: spec.PreemptionPolicy})
		}
		for _, v := range obj.Spec.Volumes {
			if v.PersistentVolumeClaim != nil && obj.Spec.NodeName != "" && !podstate.Finished(obj) {
				g.claim(obj.Namespace, v.PersistentVolumeClaim.ClaimName)
			}
		}
	case *corev1.PersistentVolumeClaim:
		if obj.Status.Phase != corev1.ClaimBound {
			return
		}
		g.volumeOf(obj)
		if provisioner := cmp.Or(obj.Annotations[volume.AnnStorageProvisioner], obj.Annotations[volume.AnnBetaStorageProvisioner]); provisioner != "" {
			assume(g, &storagev1.StorageClass{
				ObjectMeta: named("", volume.GetPersistentVolumeClaimClass(obj)), Provisioner: provisioner,
				ReclaimPolicy: ptr.To(corev1.PersistentVolumeReclaimDelete), VolumeBindingMode: ptr.To(storagev1.VolumeBindingWaitForFirstConsumer),
			})
		}
	}
}

func (g *Gaps) claim(namespace, name string) {
	if _, ok := get[*corev1.PersistentVolumeClaim](g, namespace, name); ok || name == "" {
		return
	}
	size, modes := corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}, []corev1.PersistentVolumeAccessMode{corev1.ReadWriteMany}
	claim := &corev1.PersistentVolumeClaim{
		ObjectMeta: named(namespace, name),
		Spec:       corev1.PersistentVolumeClaimSpec{AccessModes: modes, Resources: corev1.VolumeResourceRequirements{Requests: size}, VolumeName: "assumed." + namespace + "." + name},
		Status:     corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound, AccessModes: modes, Capacity: size},
	}
	if pv := g.volumeReservedFor(namespace, name); pv != nil {
		claim.UID, claim.Spec.VolumeName, claim.Spec.StorageClassName = pv.Spec.ClaimRef.UID, pv.Name, ptr.To(pv.Spec.StorageClassName)
		claim.Spec.AccessModes, claim.Spec.VolumeMode = pv.Spec.AccessModes, pv.Spec.VolumeMode
	}
	claim.Annotations = map[string]string{volume.AnnBindCompleted: "yes"}
	g.add(claim)
	g.volumeOf(claim)
}

func (g *Gaps) volumeReservedFor(namespace, name string) *corev1.PersistentVolume {
	if g.reserved == nil {
		g.reserved = map[store.Key]*corev1.PersistentVolume{}
		for _, obj := range g.objects {
			if pv, ok := obj.(*corev1.PersistentVolume); ok && pv.Spec.ClaimRef != nil && pv.Status.Phase == corev1.VolumeBound {
				g.reserved[store.Key{Namespace: pv.Spec.ClaimRef.Namespace, Name: pv.Spec.ClaimRef.Name}] = pv
			}
		}
	}
	return g.reserved[store.Key{Namespace: namespace, Name: name}]
}

func (g *Gaps) volumeOf(claim *corev1.PersistentVolumeClaim) {
	assume(g, &corev1.PersistentVolume{
		ObjectMeta: named("", claim.Spec.VolumeName),
		Spec: corev1.PersistentVolumeSpec{
			Capacity: claim.Status.Capacity.DeepCopy(), AccessModes: claim.Spec.AccessModes, VolumeMode: claim.Spec.VolumeMode,
			StorageClassName: volume.GetPersistentVolumeClaimClass(claim), PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimRetain,
			ClaimRef:               &corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			PersistentVolumeSource: corev1.PersistentVolumeSource{NFS: &corev1.NFSVolumeSource{Server: "assumed.invalid", Path: "/"}},
		},
		Status: corev1.PersistentVolumeStatus{Phase: corev1.VolumeBound},
	})
}
