package sim

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// StatefulSet returns a StatefulSet with pods like those of [Deployment]. They are
// name-0, name-1 and so on, in the subdomain name, and start in that order.
func StatefulSet(name string, replicas int, opts ...ObjectOption) *appsv1.StatefulSet {
	b := newBlueprint("StatefulSet", name, opts)
	set := &appsv1.StatefulSet{ObjectMeta: b.meta, Spec: appsv1.StatefulSetSpec{
		Replicas: b.count(replicas), ServiceName: b.meta.Name, Selector: b.selector(), Template: b.template(),
	}}
	for _, opt := range opts {
		if t, ok := opt.(claimTemplate); ok {
			size, _ := parseQuantity("ClaimTemplate", corev1.ResourceStorage, t.size) // its build has checked it
			set.Spec.VolumeClaimTemplates = append(set.Spec.VolumeClaimTemplates, corev1.PersistentVolumeClaim{
				ObjectMeta: metav1.ObjectMeta{Name: t.name},
				Spec: corev1.PersistentVolumeClaimSpec{
					AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
					Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: size}},
				},
			})
		}
	}
	return set
}

// ClaimTemplate gives each pod of a [StatefulSet] a ReadWriteOnce claim of its own, of
// the default class, mounted at /name: ClaimTemplate("data", "1Gi").
func ClaimTemplate(name, size string) ObjectOption { return claimTemplate{name, size} }

type claimTemplate struct{ name, size string }

func (t claimTemplate) build(b *blueprint) error {
	if _, err := parseQuantity("ClaimTemplate", corev1.ResourceStorage, t.size); err != nil {
		return err
	}
	main := &b.spec.Containers[0]
	main.VolumeMounts = append(main.VolumeMounts, corev1.VolumeMount{Name: t.name, MountPath: "/" + t.name})
	return b.only("ClaimTemplate", "StatefulSet")
}
