package volumestate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/store"
)

// Managed reports whether a node, which may be nil, leaves attaching to the controller.
func Managed(node *corev1.Node) bool {
	return node != nil && metav1.HasAnnotation(node.ObjectMeta, "volumes.kubernetes.io/controller-managed-attach-detach")
}

// ToAttach returns the volumes of a pod's bound claims that a node must have attached to mount them.
func (s Storage) ToAttach(pod *corev1.Pod) (volumes []*corev1.PersistentVolume) {
	for key, v := range ClaimsOf(pod) {
		if claim := s.Claims.Get(key); claim != nil && (v.Ephemeral == nil || metav1.IsControlledBy(claim, pod)) {
			if pv := s.Attachable(claim); pv != nil {
				volumes = append(volumes, pv)
			}
		}
	}
	return volumes
}

// Attachable returns the volume that a claim is bound to if it needs attaching, and otherwise nil.
func (s Storage) Attachable(claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolume {
	pv := s.VolumeOf(claim)
	if claim.Status.Phase != corev1.ClaimBound || pv == nil || pv.Spec.CSI == nil {
		return nil
	}
	if driver := s.Drivers.Get(store.Key{Name: pv.Spec.CSI.Driver}); driver != nil && !ptr.Deref(driver.Spec.AttachRequired, true) {
		return nil
	}
	return pv
}

// UniqueName returns the name of a CSI volume in a node's status.
func UniqueName(pv *corev1.PersistentVolume) corev1.UniqueVolumeName {
	return corev1.UniqueVolumeName("kubernetes.io/csi/" + pv.Spec.CSI.Driver + "^" + pv.Spec.CSI.VolumeHandle)
}

// Attached reports whether the node's status lists the volume as attached.
func Attached(node *corev1.Node, name corev1.UniqueVolumeName) bool {
	return slices.ContainsFunc(node.Status.VolumesAttached, func(v corev1.AttachedVolume) bool { return v.Name == name })
}
