package drain

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, c := range pod.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return corev1.PodCondition{}
}

func ready(pod *corev1.Pod) bool {
	return condition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

// guardable reports whether the server consults budgets before it evicts the pod.
func guardable(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && !finished(pod) && pod.Status.Phase != corev1.PodPending
}

// builtInOwner returns the kind of the pod's controller if it is one that a drain can
// look up, and not a custom kind of the same name.
func builtInOwner(pod *corev1.Pod) string {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return ""
	}
	var version string
	switch owner.Kind {
	case "ReplicaSet", "StatefulSet", "DaemonSet":
		version = "apps/v1"
	case "Job":
		version = "batch/v1"
	case "ReplicationController":
		version = "v1"
	}
	if version == "" || owner.APIVersion != version && owner.APIVersion != "" {
		return ""
	}
	return owner.Kind
}

func liveDaemon(pod *corev1.Pod) bool { return builtInOwner(pod) == "DaemonSet" && !finished(pod) }

// An origin is what would replace a pod: its controller or, if it has none, whatever made one of its name.
type origin struct{ namespace, kind, name string }

func originOf(pod *corev1.Pod) origin {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		return origin{pod.Namespace, owner.Kind, owner.Name}
	}
	return origin{pod.Namespace, "", pod.Name}
}

// tolerates reports whether the pod tolerates a NoSchedule taint that has no value.
func tolerates(pod *corev1.Pod, key string) bool {
	return slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool {
		return (t.Effect == "" || t.Effect == corev1.TaintEffectNoSchedule) && t.Value == "" &&
			(t.Key == key || t.Key == "" && t.Operator == corev1.TolerationOpExists)
	})
}
