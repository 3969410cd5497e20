package drain

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/runners/internal/polling"
)

// volumesToDetach returns the node's attached volumes, less those of the pods that stay.
// It does not go by the evicted pods, of which a second run would know nothing.
func (d *drain) volumesToDetach(ctx context.Context, node *corev1.Node) (names []string, err error) {
	if d.ignoreVolumes || len(node.Status.VolumesAttached) == 0 {
		return nil, nil
	}
	var staying []corev1.UniqueVolumeName
	for _, p := range d.present {
		for i := 0; i < len(p.pod.Spec.Volumes) && !finished(p.pod); i++ {
			volume := &p.pod.Spec.Volumes[i]
			if neverAttached(volume) {
				continue
			}
			name, err := d.attachedName(ctx, p.pod, volume)
			switch {
			case err != nil && polling.Transient(err):
				return nil, err
			case name == "": // it could be any that is in use
				staying = append(staying, node.Status.VolumesInUse...)
			default:
				staying = append(staying, name)
			}
		}
	}
	for _, volume := range node.Status.VolumesAttached {
		if !slices.Contains(staying, volume.Name) {
			names = append(names, string(volume.Name))
		}
	}
	slices.Sort(names)
	return names, nil
}

func neverAttached(v *corev1.Volume) bool {
	return v.EmptyDir != nil || v.HostPath != nil || v.Secret != nil || v.ConfigMap != nil || v.Projected != nil ||
		v.DownwardAPI != nil || v.CSI != nil || v.NFS != nil || v.Image != nil
}

// attachedName returns what a node's status calls a claim's CSI volume, and "" for any other.
func (d *drain) attachedName(ctx context.Context, pod *corev1.Pod, volume *corev1.Volume) (corev1.UniqueVolumeName, error) {
	key := origin{namespace: pod.Namespace, name: pod.Name + "-" + volume.Name}
	if volume.PersistentVolumeClaim != nil {
		key.name = volume.PersistentVolumeClaim.ClaimName
	} else if volume.Ephemeral == nil {
		return "", nil
	}
	return d.claims.get(ctx, d, key, anyAge, func(ctx context.Context) (corev1.UniqueVolumeName, error) {
		claim, err := d.client.CoreV1().PersistentVolumeClaims(key.namespace).Get(ctx, key.name, metav1.GetOptions{})
		if err != nil || claim.Spec.VolumeName == "" {
			return "", err
		}
		pv, err := d.client.CoreV1().PersistentVolumes().Get(ctx, claim.Spec.VolumeName, metav1.GetOptions{})
		if err != nil || pv.Spec.CSI == nil {
			return "", err
		}
		return corev1.UniqueVolumeName("kubernetes.io/csi/" + pv.Spec.CSI.Driver + "^" + pv.Spec.CSI.VolumeHandle), nil
	})
}
