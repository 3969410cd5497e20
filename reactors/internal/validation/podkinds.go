package validation

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/plain"
)

func podKinds(obj kinds.Object) checker {
	switch obj.(type) {
	case *corev1.Pod:
		return podRules
	case *corev1.PodTemplate:
		return podTemplateRules
	}
	return nil
}

var (
	podSpecPath        = podPath{specPath}
	podAnnotationsPath = podPath{field.NewPath("metadata", "annotations")}
)

var podRules = &rules[*corev1.Pod]{
	create: func(pod *corev1.Pod) field.ErrorList {
		c := podCheck{spec: &pod.Spec, podName: pod.Name}
		c.pod(pod)
		if len(pod.Spec.EphemeralContainers) > 0 {
			c.add(field.Forbidden(specPath.Child("ephemeralContainers"), "cannot be set on create"))
		}
		if pod.Spec.NodeName != "" && len(pod.Spec.SchedulingGates) > 0 {
			c.add(field.Forbidden(specPath.Child("nodeName"), "cannot be set until all schedulingGates have been cleared"))
		}
		c.profilesAgree(podSpecPath, pod.Annotations)
		return c.errs
	},
	update: func(pod, old *corev1.Pod) field.ErrorList {
		c := podCheck{spec: &pod.Spec, podName: pod.Name}
		c.pod(pod)
		c.annotationChanges(pod.Annotations, old.Annotations)
		c.specChanges(&old.Spec)
		return c.errs
	},
	status: podStatusUpdate,
	warnings: func(pod, old *corev1.Pod) []string {
		if old != nil {
			return podStatusWarnings(&pod.Status, &old.Status)
		}
		w := podWarnings{spec: &pod.Spec, annotations: pod.Annotations}
		if !plain.Name(pod.Name) {
			problems := strings.Join(inCharacters(utilvalidation.IsDNS1123Label(pod.Name)), " ")
			w.texts = []string{fmt.Sprintf("metadata.name: this is used in the Pod's hostname, which can result in surprising behavior; a DNS label is recommended: [%s]", problems)}
		}
		return w.all(nil)
	},
}

var podTemplateRules = &rules[*corev1.PodTemplate]{
	create: func(obj *corev1.PodTemplate) field.ErrorList {
		return podTemplate(&obj.Template, field.NewPath("template"))
	},
	warnings: func(obj, old *corev1.PodTemplate) []string {
		if old != nil && kinds.Equal(&obj.Template, &old.Template) {
			return nil
		}
		return podTemplateWarnings(&obj.Template, nil, field.NewPath("template"))
	},
}

// podTemplate checks the labels, annotations and spec of a template, whose own path is given.
func podTemplate(template *corev1.PodTemplateSpec, path *field.Path) field.ErrorList {
	c, at := podCheck{spec: &template.Spec}, podPath{path}
	c.metadata(at, &template.ObjectMeta)
	c.annotations(at.child("annotations"), template.Annotations)
	c.check(at.child("spec"))
	c.profilesAgree(at.child("spec"), template.Annotations)
	if len(template.Spec.EphemeralContainers) > 0 {
		c.add(field.Forbidden(path.Child("spec", "ephemeralContainers"), "ephemeral containers not allowed in pod template"))
	}
	return c.errs
}

// podTemplateWarnings returns the warnings for a template, whose own path is given. They do not depend
// on the old template: whether an update is warned of at all is for the template's kind to say.
func podTemplateWarnings(template, _ *corev1.PodTemplateSpec, path *field.Path) []string {
	w := podWarnings{spec: &template.Spec, annotations: template.Annotations}
	return w.all(path)
}

// EphemeralContainers checks an update of a pod through that subresource.
func EphemeralContainers(pod, old *corev1.Pod) field.ErrorList {
	if _, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]; mirror {
		return field.ErrorList{field.Forbidden(field.NewPath(""), "static pods do not support ephemeral containers")}
	}
	c := podCheck{spec: &pod.Spec, podName: pod.Name}
	c.pod(pod)
	c.ephemeralChanges(old.Spec.EphemeralContainers)
	return c.errs
}
