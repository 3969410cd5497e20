package drain

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

// A volumeID has the names of a PersistentVolume, as far as they could be looked up.
type volumeID struct {
	name     string
	attached corev1.UniqueVolumeName // in a node's status
}

// volumesToDetach returns the node's attached volumes, less those of the pods that stay.
// It does not go by the evicted pods, of which a second run would know nothing.
func (d *drain) volumesToDetach(ctx context.Context, node *corev1.Node) (names []string, err error) {
	d.mayHaveVolumes = d.mayHaveVolumes || len(node.Status.VolumesAttached) > 0
	if d.ignoreVolumes || !d.mayHaveVolumes || node.Name == "" {
		return nil, nil
	}
	staying, err := d.stayingVolumes(ctx)
	if err != nil {
		return nil, err
	}
	for _, volume := range node.Status.VolumesAttached {
		if !slices.ContainsFunc(staying, func(id volumeID) bool {
			return id.attached == volume.Name || id.attached == "" && slices.Contains(node.Status.VolumesInUse, volume.Name)
		}) {
			names = append(names, string(volume.Name))
		}
	}
	if len(names) == 0 {
		names, err = d.detaching(ctx, staying)
	}
	slices.Sort(names)
	return names, err
}

// detaching goes by VolumeAttachments, if it may list them, since a volume leaves the
// node's status before its detachment begins.
func (d *drain) detaching(ctx context.Context, staying []volumeID) (names []string, err error) {
	list, err := call(ctx, d, func(ctx context.Context) (*storagev1.VolumeAttachmentList, error) {
		return d.client.StorageV1().VolumeAttachments().List(ctx, metav1.ListOptions{})
	})
	if err != nil {
		return nil, passing(ctx, err)
	}
	for i := range list.Items {
		attachment := &list.Items[i]
		volume := attachment.Spec.Source.PersistentVolumeName
		mayStay := slices.ContainsFunc(staying, func(id volumeID) bool { return id.name == "" || id.name == ptr.Deref(volume, "") })
		if attachment.Spec.NodeName == d.summary.Node && (attachment.DeletionTimestamp != nil || !mayStay) {
			names = append(names, ptr.Deref(volume, attachment.Name))
		}
	}
	return names, nil
}

func (d *drain) stayingVolumes(ctx context.Context) (staying []volumeID, err error) {
	for _, p := range d.present {
		for _, volume := range p.pod.Spec.Volumes {
			if finished(p.pod) || !attachable(volume) {
				continue
			}
			id, err := d.identify(ctx, p.pod, volume)
			if passing(ctx, err) != nil {
				return nil, err
			}
			staying = append(staying, id)
		}
	}
	return staying, nil
}

func attachable(v corev1.Volume) bool {
	return v.EmptyDir == nil && v.HostPath == nil && v.Secret == nil && v.ConfigMap == nil && v.Projected == nil &&
		v.DownwardAPI == nil && v.CSI == nil && v.NFS == nil && v.Image == nil
}

func (d *drain) identify(ctx context.Context, pod *corev1.Pod, volume corev1.Volume) (volumeID, error) {
	key := types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name + "-" + volume.Name}
	if volume.PersistentVolumeClaim != nil {
		key.Name = volume.PersistentVolumeClaim.ClaimName
	} else if volume.Ephemeral == nil {
		return volumeID{}, nil
	}
	return d.claims.get(ctx, d, key, anyAge, func(ctx context.Context) (volumeID, error) {
		claim, err := d.client.CoreV1().PersistentVolumeClaims(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
		if err != nil || claim.Spec.VolumeName == "" {
			return volumeID{}, err
		}
		id := volumeID{name: claim.Spec.VolumeName}
		pv, err := d.client.CoreV1().PersistentVolumes().Get(ctx, id.name, metav1.GetOptions{})
		if err == nil && pv.Spec.CSI != nil {
			id.attached = corev1.UniqueVolumeName("kubernetes.io/csi/" + pv.Spec.CSI.Driver + "^" + pv.Spec.CSI.VolumeHandle)
		}
		return id, err
	})
}
