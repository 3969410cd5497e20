package defaults

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/podstate"
)

func newPod(pod *corev1.Pod, now metav1.Time) {
	pod.Status.Phase, pod.Status.QOSClass = corev1.PodPending, qosClass(&pod.Spec)
	if len(pod.Spec.SchedulingGates) > 0 {
		pod.Status.Conditions = []corev1.PodCondition{{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse, LastTransitionTime: now,
			Reason: corev1.PodReasonSchedulingGated, Message: "Scheduling is blocked due to non-empty scheduling gates",
		}}
	}
	if affinity := pod.Spec.Affinity; affinity != nil {
		if a := affinity.PodAffinity; a != nil {
			mergeAffinityKeys(a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution, pod.Labels)
		}
		if a := affinity.PodAntiAffinity; a != nil {
			mergeAffinityKeys(a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution, pod.Labels)
		}
	}
	for _, spread := range pod.Spec.TopologySpreadConstraints {
		mergeLabelKeys(spread.LabelSelector, spread.MatchLabelKeys, metav1.LabelSelectorOpIn, pod.Labels)
	}
	if len(pod.Annotations) > 0 && (pod.Spec.OS == nil || pod.Spec.OS.Name != corev1.Windows) {
		appArmorFields(pod)
	}
}

func mergeAffinityKeys(required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm, labels map[string]string) {
	merge := func(term *corev1.PodAffinityTerm) {
		mergeLabelKeys(term.LabelSelector, term.MatchLabelKeys, metav1.LabelSelectorOpIn, labels)
		mergeLabelKeys(term.LabelSelector, term.MismatchLabelKeys, metav1.LabelSelectorOpNotIn, labels)
	}
	for i := range required {
		merge(&required[i])
	}
	for i := range preferred {
		merge(&preferred[i].PodAffinityTerm)
	}
}

// mergeLabelKeys narrows a selector by the pod's own value for each key that it has.
func mergeLabelKeys(selector *metav1.LabelSelector, keys []string, operator metav1.LabelSelectorOperator, labels map[string]string) {
	for _, key := range keys {
		if value, ok := labels[key]; ok && selector != nil {
			selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{Key: key, Operator: operator, Values: []string{value}})
		}
	}
}

// appArmorFields gives a container the profile of its annotation, unless it has one or the pod's is the same.
func appArmorFields(pod *corev1.Pod) {
	for c := range podstate.Containers(&pod.Spec) {
		var profile corev1.AppArmorProfile
		annotation := pod.Annotations[corev1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix+c.Name]
		switch name, local := strings.CutPrefix(annotation, corev1.DeprecatedAppArmorBetaProfileNamePrefix); {
		case annotation == corev1.DeprecatedAppArmorBetaProfileRuntimeDefault:
			profile.Type = corev1.AppArmorProfileTypeRuntimeDefault
		case annotation == corev1.DeprecatedAppArmorBetaProfileNameUnconfined:
			profile.Type = corev1.AppArmorProfileTypeUnconfined
		case local && name != "" && name == strings.TrimSpace(name):
			profile.Type = corev1.AppArmorProfileTypeLocalhost
			pointTo(&profile.LocalhostProfile, name)
		default:
			continue
		}
		if pod.Spec.SecurityContext == nil || !kinds.Equal(pod.Spec.SecurityContext.AppArmorProfile, profile.DeepCopy()) {
			pointTo(&c.SecurityContext, corev1.SecurityContext{})
			pointTo(&c.SecurityContext.AppArmorProfile, profile)
		}
	}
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
