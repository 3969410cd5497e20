package defaults

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/podstate"
)

func podKinds(obj kinds.Object) filler {
	switch obj.(type) {
	case *corev1.Pod:
		return podRules
	}
	return nil
}

var podRules = &rules[*corev1.Pod]{
	defaults: func(obj *corev1.Pod) { pod(&obj.Spec) },
	create: func(pod *corev1.Pod, now metav1.Time) {
		pod.Status.Phase, pod.Status.QOSClass = corev1.PodPending, qosClass(&pod.Spec)
		if len(pod.Spec.SchedulingGates) > 0 {
			pod.Status.Conditions = []corev1.PodCondition{{
				Type: corev1.PodScheduled, Status: corev1.ConditionFalse, LastTransitionTime: now,
				Reason: corev1.PodReasonSchedulingGated, Message: "Scheduling is blocked due to non-empty scheduling gates",
			}}
		}
	},
	status: func(pod, old *corev1.Pod, _ metav1.Time) {
		pod.OwnerReferences = old.OwnerReferences
		set(&pod.Status.QOSClass, old.Status.QOSClass)
	},
}

func qosClass(spec *corev1.PodSpec) corev1.PodQOSClass {
	asks, exact := false, true
	weigh := func(r *corev1.ResourceRequirements) {
		for _, name := range [...]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			request, limit := r.Requests[name], r.Limits[name]
			asks = asks || !request.IsZero() || !limit.IsZero()
			exact = exact && !limit.IsZero() && limit.Equal(request)
		}
	}
	if spec.Resources != nil {
		weigh(spec.Resources)
	} else {
		for c := range podstate.Containers(spec) {
			weigh(&c.Resources)
		}
	}
	switch {
	case !asks:
		return corev1.PodQOSBestEffort
	case exact:
		return corev1.PodQOSGuaranteed
	}
	return corev1.PodQOSBurstable
}
