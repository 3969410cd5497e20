// Package podstate reads and writes the parts of a pod's status that several
// components share.
package podstate

import (
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Condition returns the pod's condition of that type, or nil.
func Condition(pod *corev1.Pod, conditionType corev1.PodConditionType) *corev1.PodCondition {
	for i := range pod.Status.Conditions {
		if pod.Status.Conditions[i].Type == conditionType {
			return &pod.Status.Conditions[i]
		}
	}
	return nil
}

// Ready reports whether the Ready condition is true, as it may be of a terminating pod.
func Ready(pod *corev1.Pod) bool {
	c := Condition(pod, corev1.PodReady)
	return c != nil && c.Status == corev1.ConditionTrue
}

// Finished reports whether the pod has succeeded or failed.
func Finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// Active reports whether the pod counts as a replica: neither finished nor terminating.
func Active(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && !Finished(pod) }

// Healthy reports whether the pod counts toward a disruption budget: Ready and not terminating.
func Healthy(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && Ready(pod) }

// WithCondition returns a shallow copy of pod that has c. The transition time is
// now, unless the condition already had that status. changed is false, and the
// result is pod itself, if pod already had c.
func WithCondition(pod *corev1.Pod, c corev1.PodCondition, now metav1.Time) (result *corev1.Pod, changed bool) {
	c.LastTransitionTime = now
	old := Condition(pod, c.Type)
	if old != nil && old.Status == c.Status {
		if c.LastTransitionTime = old.LastTransitionTime; c == *old {
			return pod, false
		}
	}
	next := *pod
	if old == nil {
		next.Status.Conditions = append(slices.Clip(pod.Status.Conditions), c)
	} else {
		next.Status.Conditions = slices.Clone(pod.Status.Conditions)
		*Condition(&next, c.Type) = c
	}
	return &next, true
}

// Sidecar reports whether an init container goes on running beside the others.
func Sidecar(init *corev1.Container) bool {
	return init.RestartPolicy != nil && *init.RestartPolicy == corev1.ContainerRestartPolicyAlways
}

// HasSidecar reports whether the pod has a sidecar of that name.
func HasSidecar(pod *corev1.Pod, name string) bool {
	return slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool { return c.Name == name && Sidecar(&c) })
}

// Containers yields the init containers, then the others.
func Containers(spec *corev1.PodSpec) iter.Seq[*corev1.Container] {
	return func(yield func(*corev1.Container) bool) {
		for _, list := range [...][]corev1.Container{spec.InitContainers, spec.Containers} {
			for i := range list {
				if !yield(&list[i]) {
					return
				}
			}
		}
	}
}
