package defaults

import (
	"slices"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

func clusterKinds(obj kinds.Object) filler {
	switch obj.(type) {
	case *corev1.Node:
		return nodeRules
	case *corev1.Namespace:
		return namespaceRules
	case *corev1.Secret:
		return secretRules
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

var nodeRules = &rules[*corev1.Node]{
	defaults: func(node *corev1.Node) {
		if node.Status.Allocatable == nil {
			node.Status.Allocatable = node.Status.Capacity.DeepCopy()
		}
		roundToMillis(node.Status.Capacity, node.Status.Allocatable)
		podCIDRs(&node.Spec)
		node.Spec.ConfigSource = nil //nolint:staticcheck // the real server drops it
	},
	create: func(node *corev1.Node, _ metav1.Time) { node.Status.Config = nil },
	status: func(node, _ *corev1.Node, _ metav1.Time) { node.Status.Config = nil },
}

// podCIDRs makes the two fields agree. The older, single one wins.
func podCIDRs(spec *corev1.NodeSpec) {
	if spec.PodCIDR != "" && (len(spec.PodCIDRs) == 0 || spec.PodCIDRs[0] != spec.PodCIDR) {
		spec.PodCIDRs = []string{spec.PodCIDR}
	}
	if len(spec.PodCIDRs) > 0 {
		spec.PodCIDR = spec.PodCIDRs[0]
	}
}

var namespaceRules = &rules[*corev1.Namespace]{
	defaults: func(ns *corev1.Namespace) {
		labelWithName(ns)
		set(&ns.Status.Phase, corev1.NamespaceActive)
	},
	create: func(ns *corev1.Namespace, _ metav1.Time) {
		labelWithName(ns) // its name may only just have been generated
		ns.Status.Phase = corev1.NamespaceActive
		if !slices.Contains(ns.Spec.Finalizers, corev1.FinalizerKubernetes) {
			ns.Spec.Finalizers = append(ns.Spec.Finalizers, corev1.FinalizerKubernetes)
		}
	},
	update: func(ns, old *corev1.Namespace) { ns.Spec.Finalizers = old.Spec.Finalizers },
}

func labelWithName(ns *corev1.Namespace) {
	if ns.Name != "" {
		metav1.SetMetaDataLabel(&ns.ObjectMeta, corev1.LabelMetadataName, ns.Name)
	}
}

var secretRules = &rules[*corev1.Secret]{
	defaults: func(secret *corev1.Secret) {
		set(&secret.Type, corev1.SecretTypeOpaque)
		mergeStringData(secret)
	},
	update: func(secret, _ *corev1.Secret) { mergeStringData(secret) }, // for a fixture, which gets no defaults
}

func mergeStringData(secret *corev1.Secret) {
	for key, text := range secret.StringData {
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		secret.Data[key] = []byte(text)
	}
	secret.StringData = nil
}

var priorityClassRules = &rules[*schedulingv1.PriorityClass]{
	defaults: func(class *schedulingv1.PriorityClass) { pointTo(&class.PreemptionPolicy, corev1.PreemptLowerPriority) },
}

var leaseRules = &rules[*coordinationv1.Lease]{
	defaults: func(lease *coordinationv1.Lease) { lease.Spec.Strategy, lease.Spec.PreferredHolder = nil, nil }, // their feature gate is off
}

var roleBindingRules = &rules[*rbacv1.RoleBinding]{
	defaults: func(binding *rbacv1.RoleBinding) { bindingGroups(&binding.RoleRef, binding.Subjects) },
}

var clusterRoleBindingRules = &rules[*rbacv1.ClusterRoleBinding]{
	defaults: func(binding *rbacv1.ClusterRoleBinding) { bindingGroups(&binding.RoleRef, binding.Subjects) },
}

func bindingGroups(role *rbacv1.RoleRef, subjects []rbacv1.Subject) {
	set(&role.APIGroup, rbacv1.GroupName)
	for i := range subjects {
		if subject := &subjects[i]; subject.Kind == rbacv1.UserKind || subject.Kind == rbacv1.GroupKind {
			set(&subject.APIGroup, rbacv1.GroupName)
		}
	}
}
