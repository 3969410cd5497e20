package defaults

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

func clusterKinds(obj kinds.Object) filler {
	switch obj.(type) {
	case *corev1.Node:
		return nodeRules
	case *corev1.Namespace:
		return namespaceRules
	}
	return nil
}

var nodeRules = &rules[*corev1.Node]{
	defaults: func(node *corev1.Node) {
		if node.Status.Allocatable == nil {
			node.Status.Allocatable = node.Status.Capacity.DeepCopy()
		}
	},
}

var namespaceRules = &rules[*corev1.Namespace]{
	defaults: labelWithName,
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
