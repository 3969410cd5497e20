package props

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/props/internal/model"
)

// This file says where real drain tools differ, and so what a drain is free to do. It shares
// nothing with runners/drain, which it judges.

const clusterAPILabel = "cluster.x-k8s.io/drain"

// isExempt reports whether a pod belongs to its node, so that a drain may leave it there.
func isExempt(pod *corev1.Pod) bool {
	_, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	controller := metav1.GetControllerOfNoCopy(pod)
	return mirror || controller != nil && controller.Kind == "DaemonSet" || pod.Labels[clusterAPILabel] == "skip"
}

// toleratesClosing reports whether a pod's replacement could come back to the node.
func (j *drainJudge) toleratesClosing(pod *corev1.Pod) bool {
	taints := append([]corev1.Taint{{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}}, j.taints...)
	return slices.ContainsFunc(taints, func(taint corev1.Taint) bool { return model.Tolerates(pod.Spec.Tolerations, taint) })
}

// noteRefusable reports whether the node has had a pod that a policy may refuse or wait for.
func (j *drainJudge) noteRefusable() bool {
	if j.refusable = j.refusable || slices.ContainsFunc(j.podsOnNode(), j.isRefusable); j.refusable {
		j.cover(refusablePod)
	}
	return j.refusable
}

func (j *drainJudge) isRefusable(pod *corev1.Pod) bool {
	controller := metav1.GetControllerOfNoCopy(pod)
	if _, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]; mirror || podstate.Finished(pod) {
		return false
	}
	if controller != nil {
		if owner, _ := j.engine.Store.Owner(pod, controller); owner == nil {
			return true
		}
	}
	if isExempt(pod) {
		return false
	}
	safeToEvict := pod.Annotations["cluster-autoscaler.kubernetes.io/safe-to-evict"]
	return controller == nil || pod.Namespace == metav1.NamespaceSystem || len(j.budgetsOver(pod.Namespace, pod.Labels)) > 1 ||
		slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.EmptyDir != nil || v.HostPath != nil }) ||
		safeToEvict != "" && safeToEvict != "true" || pod.Annotations["karpenter.sh/do-not-disrupt"] != "" || pod.Labels[clusterAPILabel] != ""
}
