package model

import (
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// Replicas returns a replica count, which a fixture may leave out.
func Replicas(n *int32) int { return int(ptr.Deref(n, 1)) }

// SizedForAnother reports whether a ReplicaSet that has pods says that it was sized for another
// replica count than the Deployment's. The controller then scales in proportion, and does not roll.
func SizedForAnother(rs *appsv1.ReplicaSet, d *appsv1.Deployment) bool {
	sizedFor, ok := rs.Annotations["deployment.kubernetes.io/desired-replicas"]
	return ok && Replicas(rs.Spec.Replicas) > 0 && sizedFor != strconv.Itoa(Replicas(d.Spec.Replicas))
}

// Ordinals returns a StatefulSet's first ordinal, the first that a rollout updates, and the one after its last.
func Ordinals(set *appsv1.StatefulSet) (first, partition, end int) {
	if set.Spec.Ordinals != nil {
		first = int(set.Spec.Ordinals.Start)
	}
	partition, end = first, first+Replicas(set.Spec.Replicas)
	if strategy := set.Spec.UpdateStrategy; strategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		partition = end
	} else if strategy.RollingUpdate != nil {
		partition += int(ptr.Deref(strategy.RollingUpdate.Partition, 0))
	}
	return first, partition, end
}

// WantsDaemon reports whether there is a node, and it should be given a pod of the DaemonSet.
func WantsDaemon(node *corev1.Node, ds *appsv1.DaemonSet) bool {
	spec := &ds.Spec.Template.Spec
	if node == nil || spec.NodeName != "" && spec.NodeName != node.Name || !selects(spec, node) {
		return false
	}
	if untolerated(spec.Tolerations, node) == nil {
		return true
	}
	tolerations := slices.Clone(spec.Tolerations)
	tolerate := func(effect corev1.TaintEffect, keys ...string) {
		for _, key := range keys {
			tolerations = append(tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect})
		}
	}
	tolerate(corev1.TaintEffectNoExecute, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)
	tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeUnschedulable, corev1.TaintNodeMemoryPressure, corev1.TaintNodeDiskPressure, corev1.TaintNodePIDPressure)
	if spec.HostNetwork {
		tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeNetworkUnavailable)
	}
	return untolerated(tolerations, node) == nil
}

// DaemonNode returns the node that a DaemonSet's pod is on or meant for, or "".
func DaemonNode(pod *corev1.Pod) string {
	if a := pod.Spec.Affinity; pod.Spec.NodeName == "" && a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		for _, term := range a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
			if len(term.MatchFields) == 1 && len(term.MatchFields[0].Values) == 1 {
				return term.MatchFields[0].Values[0]
			}
		}
	}
	return pod.Spec.NodeName
}
