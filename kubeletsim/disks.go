package kubeletsim

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/storage/ephemeral"

	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/kubeletsim/internal/files"
)

// disks holds the files that commands have written, under the UID of the pod, claim, volume or node with which they go.
type disks map[types.UID]map[string]files.Disk

func (d disks) of(owner types.UID, name string) files.Disk {
	if d[owner] == nil {
		d[owner] = map[string]files.Disk{}
	}
	if d[owner][name] == nil {
		d[owner][name] = files.Disk{"/": nil}
	}
	return d[owner][name]
}

// keepDisks starts keeping files. Most clusters never do.
func (k *kubelets) keepDisks() {
	k.disks = disks{}
	k.engine.Store.Subscribe(func(c store.Change) {
		volume, _ := c.New.(*corev1.PersistentVolume)
		recycled := volume != nil && volume.Status.Phase == corev1.VolumeAvailable && volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRecycle
		if c.New == nil || recycled {
			delete(k.disks, c.Object().GetUID())
		}
	})
}

// tree returns the files of one run of a container.
func (k *kubelets) tree(entry *store.Entry, spec *corev1.Container, containerID string) files.Tree {
	if k.disks == nil {
		k.keepDisks()
	}
	pod := entry.Object.(*corev1.Pod)
	tree := files.Tree{{At: "/", Disk: k.disks.of(pod.UID, spec.Name+" "+containerID)}}
	if security := spec.SecurityContext; security != nil && security.ReadOnlyRootFilesystem != nil {
		tree[0].ReadOnly = *security.ReadOnlyRootFilesystem
	}
	for _, m := range spec.VolumeMounts {
		if i := slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == m.Name }); i >= 0 {
			mount := k.mount(pod, &pod.Spec.Volumes[i])
			mount.At, mount.SubPath, mount.ReadOnly = m.MountPath, mount.SubPath+"/"+m.SubPath, mount.ReadOnly || m.ReadOnly
			tree = append(tree, mount)
		}
	}
	return tree
}

func (k *kubelets) mount(pod *corev1.Pod, v *corev1.Volume) files.Mount {
	projected := files.Mount{Disk: files.Disk{"/": nil}, ReadOnly: true}
	switch {
	case v.PersistentVolumeClaim != nil:
		return files.Mount{Disk: k.claimDisk(pod, v.PersistentVolumeClaim.ClaimName), ReadOnly: v.PersistentVolumeClaim.ReadOnly}
	case v.Ephemeral != nil:
		return files.Mount{Disk: k.claimDisk(pod, ephemeral.VolumeClaimName(pod, v))}
	case v.HostPath != nil:
		owner := pod.UID
		if node := k.nodes.Get(store.Key{Name: pod.Spec.NodeName}); node != nil {
			owner = node.UID
		}
		return files.Mount{Disk: k.disks.of(owner, "/"), SubPath: v.HostPath.Path}
	case v.ConfigMap != nil:
		project(projected.Disk, k.configMapData(pod, v.ConfigMap.Name), v.ConfigMap.Items)
	case v.Secret != nil:
		project(projected.Disk, k.secretData(pod, v.Secret.SecretName), v.Secret.Items)
	case v.DownwardAPI != nil:
		projectFields(projected.Disk, pod, v.DownwardAPI.Items)
	case v.Projected != nil:
		for _, source := range v.Projected.Sources {
			switch {
			case source.ConfigMap != nil:
				project(projected.Disk, k.configMapData(pod, source.ConfigMap.Name), source.ConfigMap.Items)
			case source.Secret != nil:
				project(projected.Disk, k.secretData(pod, source.Secret.Name), source.Secret.Items)
			case source.DownwardAPI != nil:
				projectFields(projected.Disk, pod, source.DownwardAPI.Items)
			}
		}
	default:
		return files.Mount{Disk: k.disks.of(pod.UID, v.Name)}
	}
	return projected
}

// claimDisk returns the files of the claim's volume or, for a fixture that has none, of the claim.
func (k *kubelets) claimDisk(pod *corev1.Pod, name string) files.Disk {
	owner := types.UID(pod.Namespace + "/" + name)
	if claim := k.storage.Claims.Get(store.Key{Namespace: pod.Namespace, Name: name}); claim != nil {
		owner = cmp.Or(claim.UID, owner)
		if volume := k.storage.VolumeOf(claim); volume != nil {
			owner = volume.UID
		}
	}
	return k.disks.of(owner, "/")
}

func project(disk files.Disk, data map[string][]byte, items []corev1.KeyToPath) {
	for key, value := range data {
		if len(items) == 0 {
			disk.Put(key, value)
		}
	}
	for _, item := range items {
		if value, ok := data[item.Key]; ok {
			disk.Put(item.Path, value)
		}
	}
}

func projectFields(disk files.Disk, pod *corev1.Pod, items []corev1.DownwardAPIVolumeFile) {
	for _, item := range items {
		if item.FieldRef != nil {
			disk.Put(item.Path, []byte(podField(pod, item.FieldRef.FieldPath)))
		}
	}
}
