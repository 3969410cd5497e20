package nodestate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// NoExecuteTaints returns the taints that evict the node's pods. A nil node has none.
func NoExecuteTaints(node *corev1.Node) (taints []corev1.Taint) {
	if node == nil {
		return nil
	}
	for _, taint := range node.Spec.Taints {
		if taint.Effect == corev1.TaintEffectNoExecute {
			taints = append(taints, taint)
		}
	}
	return taints
}

// SameTaint reports whether two taints differ at most in when they were added.
func SameTaint(a, b corev1.Taint) bool { return a.MatchTaint(&b) && a.Value == b.Value }

// OutOfService reports whether the node has the taint by which somebody vouches that it is shut down.
func OutOfService(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeOutOfService })
}
