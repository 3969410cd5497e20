package validation

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var roleRefPath = field.NewPath("roleRef")

var roleBindingRules = &rules[*rbacv1.RoleBinding]{
	create: roleBinding,
	update: func(binding, old *rbacv1.RoleBinding) field.ErrorList {
		return append(roleBinding(binding), roleRefChange(binding.RoleRef, old.RoleRef)...)
	},
}

var clusterRoleBindingRules = &rules[*rbacv1.ClusterRoleBinding]{
	create: clusterRoleBinding,
	update: func(binding, old *rbacv1.ClusterRoleBinding) field.ErrorList {
		return append(clusterRoleBinding(binding), roleRefChange(binding.RoleRef, old.RoleRef)...)
	},
}

func roleBinding(binding *rbacv1.RoleBinding) field.ErrorList {
	return append(roleRef(binding.RoleRef, "Role", "ClusterRole"), bindingSubjects(binding.Subjects, true)...)
}

func clusterRoleBinding(binding *rbacv1.ClusterRoleBinding) field.ErrorList {
	return append(roleRef(binding.RoleRef, "ClusterRole"), bindingSubjects(binding.Subjects, false)...)
}

func roleRef(ref rbacv1.RoleRef, roleKinds ...string) field.ErrorList {
	return slices.Concat(supportedValue(ref.APIGroup, roleRefPath.Child("apiGroup"), rbacv1.GroupName),
		supportedValue(ref.Kind, roleRefPath.Child("kind"), roleKinds...), requiredPathSegment(ref.Name, roleRefPath.Child("name"), ""))
}

func roleRefChange(ref, old rbacv1.RoleRef) field.ErrorList {
	return immutableStruct(ref, old, roleRefPath, "cannot change roleRef")
}

func bindingSubjects(subjects []rbacv1.Subject, namespaced bool) (errs field.ErrorList) {
	for i, subject := range subjects {
		path := field.NewPath("subjects").Index(i)
		if subject.Name == "" {
			errs = append(errs, field.Required(path.Child("name"), ""))
		}
		switch subject.Kind {
		case rbacv1.UserKind, rbacv1.GroupKind:
			errs = append(errs, supportedValue(subject.APIGroup, path.Child("apiGroup"), rbacv1.GroupName)...)
		case rbacv1.ServiceAccountKind:
			if subject.Name != "" {
				errs = append(errs, wellFormed(subject.Name, path.Child("name"), utilvalidation.IsDNS1123Subdomain)...)
			}
			errs = append(errs, supportedValue(subject.APIGroup, path.Child("apiGroup"), corev1.GroupName)...)
			if subject.Namespace == "" && !namespaced {
				errs = append(errs, field.Required(path.Child("namespace"), ""))
			}
		default:
			errs = append(errs, field.NotSupported(path.Child("kind"), subject.Kind, []string{rbacv1.ServiceAccountKind, rbacv1.UserKind, rbacv1.GroupKind}))
		}
	}
	return errs
}
