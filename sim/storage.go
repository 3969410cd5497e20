package sim

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

// Mounts has a pod's container mount a PersistentVolumeClaim at a path.
func Mounts(claim, path string) ObjectOption {
	return buildFunc(func(b *blueprint) error {
		name := fmt.Sprint("claim-", len(b.spec.Volumes))
		source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}
		b.spec.Volumes = append(b.spec.Volumes, corev1.Volume{Name: name, VolumeSource: source})
		b.spec.Containers[0].VolumeMounts = append(b.spec.Containers[0].VolumeMounts, corev1.VolumeMount{Name: name, MountPath: path})
		return b.onlyWithPods("Mounts")
	})
}
