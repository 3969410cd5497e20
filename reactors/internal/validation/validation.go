// Package validation checks what the simulator relies on in the kinds that it
// acts on, with the real server's messages. It is a part of the real validation.
package validation

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

var specPath = field.NewPath("spec")

// Content checks everything in a defaulted object but its metadata and status.
func Content(obj kinds.Object) field.ErrorList {
	switch obj := obj.(type) {
	case *corev1.Pod:
		return podSpec(&obj.Spec, specPath)
	case *appsv1.ReplicaSet:
		return replicaSet(&obj.Spec)
	case *appsv1.Deployment:
		return deployment(&obj.Spec)
	case *appsv1.DaemonSet:
		return daemonSet(&obj.Spec)
	case *policyv1.PodDisruptionBudget:
		return budget(&obj.Spec)
	}
	return nil
}

// Change checks that an update leaves immutable fields alone.
func Change(obj, old kinds.Object) field.ErrorList {
	selector := specPath.Child("selector")
	switch obj := obj.(type) {
	case *corev1.Pod:
		return podChange(&obj.Spec, &old.(*corev1.Pod).Spec)
	case *appsv1.ReplicaSet:
		return apivalidation.ValidateImmutableField(obj.Spec.Selector, old.(*appsv1.ReplicaSet).Spec.Selector, selector)
	case *appsv1.Deployment:
		return apivalidation.ValidateImmutableField(obj.Spec.Selector, old.(*appsv1.Deployment).Spec.Selector, selector)
	case *appsv1.DaemonSet:
		return apivalidation.ValidateImmutableField(obj.Spec.Selector, old.(*appsv1.DaemonSet).Spec.Selector, selector)
	}
	return nil
}
