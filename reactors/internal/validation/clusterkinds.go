package validation

import (
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

func clusterKinds(obj kinds.Object) checker {
	switch obj.(type) {
	case *corev1.Node:
		return nodeRules
	case *corev1.Namespace:
		return namespaceRules
	case *corev1.Secret:
		return secretRules
	case *corev1.ConfigMap:
		return configMapRules
	case *schedulingv1.PriorityClass:
		return priorityClassRules
	case *coordinationv1.Lease:
		return leaseRules
	case *rbacv1.RoleBinding:
		return roleBindingRules
	case *rbacv1.ClusterRoleBinding:
		return clusterRoleBindingRules
	}
	return nil
}

var namespaceRules = &rules[*corev1.Namespace]{
	create: func(ns *corev1.Namespace) (errs field.ErrorList) {
		for _, finalizer := range ns.Spec.Finalizers {
			errs = append(errs, namespaceFinalizer(finalizer, specPath.Child("finalizers"))...)
		}
		return errs
	},
	status: func(ns, _ *corev1.Namespace) field.ErrorList {
		phase, detail := corev1.NamespaceActive, "may only be 'Active' if `deletionTimestamp` is empty"
		if ns.DeletionTimestamp != nil {
			phase, detail = corev1.NamespaceTerminating, "may only be 'Terminating' if `deletionTimestamp` is not empty"
		}
		if ns.Status.Phase == phase {
			return nil
		}
		return field.ErrorList{field.Invalid(field.NewPath("status", "Phase"), ns.Status.Phase, detail)}
	},
}

var leaseRules = &rules[*coordinationv1.Lease]{
	create: func(lease *coordinationv1.Lease) (errs field.ErrorList) {
		if seconds := ptr.Deref(lease.Spec.LeaseDurationSeconds, 1); seconds < 1 {
			errs = append(errs, field.Invalid(specPath.Child("leaseDurationSeconds"), seconds, "must be greater than 0"))
		}
		return append(errs, notNegativeIfSet(lease.Spec.LeaseTransitions, specPath, "leaseTransitions")...)
	},
}
