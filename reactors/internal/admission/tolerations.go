package admission

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// defaultTolerations lets a pod stay five minutes on a node that is lost.
func defaultTolerations(pod *corev1.Pod) {
	keys := [...]string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable}
	for i, key := range keys {
		covered := slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool {
			return (t.Key == key || t.Key == "") && (t.Effect == corev1.TaintEffectNoExecute || t.Effect == "")
		})
		if !covered {
			pod.Spec.Tolerations = append(slices.Grow(pod.Spec.Tolerations, len(keys)-i), corev1.Toleration{
				Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: ptr.To[int64](300),
			})
		}
	}
}
