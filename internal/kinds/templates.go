package kinds

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
)

// PodTemplate returns the template of a built-in workload, or nil. A CronJob has none: it makes Jobs.
func PodTemplate(obj Object) *corev1.PodTemplateSpec {
	switch obj := obj.(type) {
	case *appsv1.Deployment:
		return &obj.Spec.Template
	case *appsv1.ReplicaSet:
		return &obj.Spec.Template
	case *appsv1.StatefulSet:
		return &obj.Spec.Template
	case *appsv1.DaemonSet:
		return &obj.Spec.Template
	case *batchv1.Job:
		return &obj.Spec.Template
	case *corev1.ReplicationController:
		return obj.Spec.Template
	}
	return nil
}

// PodLabels returns the labels that a built-in workload gives its pods.
func PodLabels(obj Object) map[string]string {
	if template := PodTemplate(obj); template != nil {
		return template.Labels
	}
	return nil
}
