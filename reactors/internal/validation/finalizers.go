package validation

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// bare is true of a finalizer that has no domain, and is not one of Kubernetes' own.
func bare(finalizer string) bool {
	return !strings.Contains(finalizer, "/") && finalizer != string(corev1.FinalizerKubernetes) &&
		finalizer != metav1.FinalizerOrphanDependents && finalizer != metav1.FinalizerDeleteDependents
}

func finalizerDomain(finalizer string, path *field.Path) field.ErrorList {
	if !bare(finalizer) {
		return nil
	}
	return field.ErrorList{field.Invalid(path, finalizer, "name is neither a standard finalizer name nor is it fully qualified")}
}

// Finalizers checks that those in an object's metadata have domains, as most built-in kinds ask.
func Finalizers(finalizers []string) (errs field.ErrorList) {
	for i, finalizer := range finalizers {
		errs = append(errs, finalizerDomain(finalizer, field.NewPath("metadata", "finalizers").Index(i))...)
	}
	return errs
}

func namespaceFinalizer(finalizer corev1.FinalizerName, path *field.Path) field.ErrorList {
	return append(qualifiedKey(string(finalizer), path), finalizerDomain(string(finalizer), path)...)
}

// Finalize checks an update of a namespace through that subresource.
func Finalize(ns *corev1.Namespace) (errs field.ErrorList) {
	for i, finalizer := range ns.Spec.Finalizers {
		errs = append(errs, namespaceFinalizer(finalizer, specPath.Child("finalizers").Index(i))...)
	}
	return errs
}
