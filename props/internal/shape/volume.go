package shape

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fakecluster/fakecluster/props/internal/draw"
)

// LocalVolume returns an emptyDir or a hostPath, which need no other object.
func LocalVolume(d draw.Die) corev1.Volume {
	return corev1.Volume{Name: "scratch", VolumeSource: draw.Pick(d,
		corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}},
		corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}},
		corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}},
		corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/var/data"}},
		corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/var/data"}},
	)}
}

func claimSpec(mode corev1.PersistentVolumeAccessMode) corev1.PersistentVolumeClaimSpec {
	return corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{mode},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
	}
}

// AnyVolume returns a volume of any sort, and the objects that it needs, which get the metadata.
func AnyVolume(meta metav1.ObjectMeta, which, how draw.Die) (corev1.Volume, []runtime.Object) {
	volume := corev1.Volume{Name: "data"}
	switch which.Below(8) {
	case 0, 1:
		volume.VolumeSource = LocalVolume(how).VolumeSource
		return volume, nil
	case 2:
		volume.ConfigMap = &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: meta.Name}}
		return volume, []runtime.Object{&corev1.ConfigMap{ObjectMeta: meta, Data: map[string]string{"key": "1"}}}
	case 3:
		volume.Secret = &corev1.SecretVolumeSource{SecretName: meta.Name}
		return volume, []runtime.Object{&corev1.Secret{ObjectMeta: meta, Data: map[string][]byte{"key": []byte("1")}}}
	case 4:
		volume.Ephemeral = &corev1.EphemeralVolumeSource{VolumeClaimTemplate: &corev1.PersistentVolumeClaimTemplate{Spec: claimSpec(corev1.ReadWriteOnce)}}
		return volume, nil
	}
	volume.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: meta.Name}
	mode := draw.Pick(how, corev1.ReadWriteOnce, corev1.ReadWriteOnce, corev1.ReadWriteMany, corev1.ReadWriteOncePod)
	return volume, []runtime.Object{&corev1.PersistentVolumeClaim{ObjectMeta: meta, Spec: claimSpec(mode)}}
}

// Mount has the first container mount a volume, unless the pod has one of its name.
func (w *Workload) Mount(volume corev1.Volume) {
	spec := &w.Template.Spec
	if !slices.ContainsFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Name == volume.Name }) {
		spec.Volumes = append(spec.Volumes, volume)
		w.mount(volume.Name)
	}
}

func (w *Workload) mount(name string) {
	main := &w.Template.Spec.Containers[0]
	main.VolumeMounts = append(main.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: "/" + name})
}

// AddClaim gives each pod of a StatefulSet a ReadWriteOnce claim of the default class.
func (w *Workload) AddClaim() {
	w.Claims = []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: claimSpec(corev1.ReadWriteOnce)}}
	w.mount("data")
}
