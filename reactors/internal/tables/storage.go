package tables

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/volumestate"
)

var storageLayouts = []layout{
	define(volume, name, text("Capacity", "Access Modes", "Reclaim Policy", "Status", "Claim", "StorageClass", "VolumeAttributesClass", "Reason", "Age"), wide("VolumeMode")),
	define(claim, name, text("Status", "Volume", "Capacity", "Access Modes", "StorageClass", "VolumeAttributesClass", "Age"), wide("VolumeMode")),
	define(storageClass, name, text("Provisioner", "ReclaimPolicy", "VolumeBindingMode", "AllowVolumeExpansion", "Age")),
	define(attachment, name, columns{{Name: "Attacher", Type: "string", Format: "name"}}, text("PV", "Node"), boolean("Attached"), text("Age")),
	define(attributesClass, name, text("DriverName", "Age")),
	define(csiDriver, name, boolean("AttachRequired", "PodInfoOnMount", "StorageCapacity"), text("TokenRequests"), boolean("RequiresRepublish"), text("Modes", "Age")),
	define(csiNode, name, integer("Drivers"), text("Age")),
}

func volume(v *corev1.PersistentVolume, now clock) []any {
	holder := ""
	if ref := v.Spec.ClaimRef; ref != nil {
		holder = ref.Namespace + "/" + ref.Name
	}
	return []any{
		v.Name, amount(v.Spec.Capacity[corev1.ResourceStorage]), accessModes(v.Spec.AccessModes), string(v.Spec.PersistentVolumeReclaimPolicy),
		unlessTerminating(v, string(v.Status.Phase)), holder, className(v, v.Spec.StorageClassName), orElse(v.Spec.VolumeAttributesClassName, unset),
		v.Status.Reason, now.age(v), orElse(v.Spec.VolumeMode, unset),
	}
}

func claim(c *corev1.PersistentVolumeClaim, now clock) []any {
	capacity, modes := "", ""
	if c.Spec.VolumeName != "" {
		capacity, modes = amount(c.Status.Capacity[corev1.ResourceStorage]), accessModes(c.Status.AccessModes)
	}
	return []any{
		c.Name, unlessTerminating(c, string(c.Status.Phase)), c.Spec.VolumeName, capacity, modes, className(c, orZero(c.Spec.StorageClassName)),
		orElse(c.Spec.VolumeAttributesClassName, unset), now.age(c), orElse(c.Spec.VolumeMode, unset),
	}
}

func unlessTerminating(object metav1.Object, phase string) string {
	if object.GetDeletionTimestamp() != nil {
		return "Terminating"
	}
	return phase
}

// className prefers the beta annotation to the field.
func className(object metav1.Object, field string) string {
	if class, ok := object.GetAnnotations()[corev1.BetaStorageClassAnnotation]; ok {
		return class
	}
	return field
}

func accessModes(modes []corev1.PersistentVolumeAccessMode) string {
	short := []string{"RWO", "ROX", "RWX", "RWOP"}
	var words []string
	for i, mode := range []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce, corev1.ReadOnlyMany, corev1.ReadWriteMany, corev1.ReadWriteOncePod} {
		if slices.Contains(modes, mode) {
			words = append(words, short[i])
		}
	}
	return commas(words)
}

// markedDefault returns the name of a class, and says so if one of the annotations makes it the default.
func markedDefault(class *storagev1.StorageClass) string {
	if volumestate.IsDefault(class) {
		return class.Name + " (default)"
	}
	return class.Name
}

func storageClass(c *storagev1.StorageClass, now clock) []any {
	return []any{
		markedDefault(c), c.Provisioner, orElse(c.ReclaimPolicy, "Delete"), orElse(c.VolumeBindingMode, "Immediate"), orZero(c.AllowVolumeExpansion), now.age(c),
	}
}

func attachment(a *storagev1.VolumeAttachment, now clock) []any {
	return []any{a.Name, a.Spec.Attacher, orZero(a.Spec.Source.PersistentVolumeName), a.Spec.NodeName, a.Status.Attached, now.age(a)}
}

func attributesClass(c *storagev1.VolumeAttributesClass, now clock) []any {
	return []any{c.Name, c.DriverName, now.age(c)}
}

func csiDriver(d *storagev1.CSIDriver, now clock) []any {
	audiences := unset
	if len(d.Spec.TokenRequests) > 0 {
		audiences = commas(each(d.Spec.TokenRequests, func(r storagev1.TokenRequest) string { return r.Audience }))
	}
	modes := each(d.Spec.VolumeLifecycleModes, func(m storagev1.VolumeLifecycleMode) string { return string(m) })
	return []any{
		d.Name, ptr.Deref(d.Spec.AttachRequired, true), orZero(d.Spec.PodInfoOnMount), orZero(d.Spec.StorageCapacity),
		audiences, orZero(d.Spec.RequiresRepublish), cmp.Or(commas(modes), string(storagev1.VolumeLifecyclePersistent)), now.age(d),
	}
}

func csiNode(n *storagev1.CSINode, now clock) []any {
	return []any{n.Name, int64(len(n.Spec.Drivers)), now.age(n)}
}
