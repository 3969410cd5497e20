package defaults

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/podstate"
)

func podKinds(obj kinds.Object) filler {
	switch obj.(type) {
	case *corev1.Pod:
		return podRules
	case *corev1.PodTemplate:
		return podTemplateRules
	}
	return nil
}

var podRules = &rules[*corev1.Pod]{
	defaults: func(obj *corev1.Pod) {
		pod(&obj.Spec)
		alignPodIPs(&obj.Status)
	},
	create: newPod,
	status: func(pod, old *corev1.Pod, _ metav1.Time) {
		pod.OwnerReferences = old.OwnerReferences
		set(&pod.Status.QOSClass, old.Status.QOSClass)
		keepObservedGenerations(pod, old)
		alignPodIPs(&pod.Status)
	},
}

var podTemplateRules = &rules[*corev1.PodTemplate]{
	defaults: func(obj *corev1.PodTemplate) { podSpec(&obj.Template.Spec) },
}

// keepObservedGenerations restores what a client that does not know of the field would clear.
func keepObservedGenerations(pod, old *corev1.Pod) {
	set(&pod.Status.ObservedGeneration, old.Status.ObservedGeneration)
	for i := range pod.Status.Conditions {
		if pod.Status.Conditions[i].ObservedGeneration != 0 {
			continue
		}
		if last := podstate.Condition(old, pod.Status.Conditions[i].Type); last != nil && last.ObservedGeneration != 0 {
			pod.Status.Conditions = slices.Clone(pod.Status.Conditions)
			pod.Status.Conditions[i].ObservedGeneration = last.ObservedGeneration
		}
	}
}

// alignPodIPs makes podIP the first of podIPs. Where they differ, podIP wins.
func alignPodIPs(status *corev1.PodStatus) {
	switch {
	case status.PodIP != "" && (len(status.PodIPs) == 0 || status.PodIPs[0].IP != status.PodIP):
		status.PodIPs = []corev1.PodIP{{IP: status.PodIP}}
	case len(status.PodIPs) > 0:
		status.PodIP = status.PodIPs[0].IP
	}
}
