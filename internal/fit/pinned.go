package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PinnedNodes returns the only nodes that a pod's required affinity could match,
// if every one of its terms names nodes, as the terms of a DaemonSet's pods do.
// There are none if each term contradicts itself.
func PinnedNodes(spec *corev1.PodSpec) (names []string, pinned bool) {
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil || spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return nil, false
	}
	for _, term := range spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		var common []string
		pinned = false
		for _, r := range term.MatchFields {
			if r.Key == metav1.ObjectNameField && r.Operator == corev1.NodeSelectorOpIn {
				common = slices.DeleteFunc(slices.Clone(r.Values), func(name string) bool { return pinned && !slices.Contains(common, name) })
				pinned = true
			}
		}
		if !pinned {
			return nil, false
		}
		names = append(names, common...)
	}
	slices.Sort(names)
	return slices.Compact(names), pinned
}
