package nodestate

import (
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
