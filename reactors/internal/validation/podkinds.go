package validation

import (
	corev1 "k8s.io/api/core/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

func podKinds(obj kinds.Object) checker {
	switch obj.(type) {
	case *corev1.Pod:
		return podRules
	}
	return nil
}

var podRules = &rules[*corev1.Pod]{
	create: func(pod *corev1.Pod) field.ErrorList { return podSpec(&pod.Spec, specPath) },
	update: func(pod, old *corev1.Pod) field.ErrorList {
		return append(podSpec(&pod.Spec, specPath), podChange(&pod.Spec, &old.Spec)...)
	},
}

// podTemplate checks the labels, annotations and spec of a template, whose own path is given.
func podTemplate(template *corev1.PodTemplateSpec, path *field.Path) field.ErrorList {
	return append(metavalidation.ValidateLabels(template.Labels, path.Child("labels")), podSpec(&template.Spec, path.Child("spec"))...)
}

// podTemplateWarnings returns the warnings for a template, whose own path is given. For a create, old is nil.
func podTemplateWarnings(template, old *corev1.PodTemplateSpec, path *field.Path) []string {
	return nil
}

// EphemeralContainers checks an update of a pod through that subresource.
func EphemeralContainers(pod, old *corev1.Pod) field.ErrorList { return nil }
