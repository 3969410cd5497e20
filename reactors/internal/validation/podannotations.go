package validation

import (
	"encoding/json"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fakecluster/fakecluster/internal/podscript"
)

// The deprecated annotations that name security profiles.
const (
	podSeccompKey           = "seccomp.security.alpha.kubernetes.io/pod"
	containerSeccompPrefix  = "container.seccomp.security.alpha.kubernetes.io/"
	containerAppArmorPrefix = "container.apparmor.security.beta.kubernetes.io/"
)

// metadata checks the form of a template's labels and annotations.
func (c *podCheck) metadata(at podPath, meta *metav1.ObjectMeta) {
	c.labels(at.child("labels"), meta.Labels)
	at = at.child("annotations")
	for _, key := range keysInOrder(nil, meta.Annotations) {
		c.annotationKey(at, key)
	}
	if apivalidation.ValidateAnnotationsSize(meta.Annotations) != nil {
		c.add(field.TooLong(at.Path, "", apivalidation.TotalAnnotationSizeLimitB))
	}
}

// annotationKey checks a qualified name that may be in either case.
func (c *podCheck) annotationKey(at podPath, key string) {
	start := len(c.errs)
	c.qualifiedName(at, strings.ToLower(key))
	for _, err := range c.errs[start:] {
		err.BadValue = key
	}
}

// annotations checks those that mean something on a pod.
func (c *podCheck) annotations(at podPath, annotations map[string]string) {
	start := len(c.errs)
	for key, value := range annotations {
		switch {
		case key == corev1.MirrorPodAnnotationKey && c.spec.NodeName == "":
			c.invalid(at.key(key), value, "must set spec.nodeName if mirror pod annotation is set")
		case key == corev1.PodDeletionCost:
			if _, err := strconv.ParseInt(value, 10, 32); err != nil || value[0] == '+' || value[0] == '0' && value != "0" {
				c.invalid(at.key(key), value, "must be a 32bit integer")
			}
		case key == corev1.TolerationsAnnotationKey && value != "":
			var tolerations []corev1.Toleration
			if err := json.Unmarshal([]byte(value), &tolerations); err != nil {
				c.invalid(at, key, err.Error())
			} else {
				c.tolerations(at.child(key), tolerations)
			}
		case key == podSeccompKey, strings.HasPrefix(key, containerSeccompPrefix):
			c.seccompAnnotation(at.child(key), value)
		case strings.HasPrefix(key, containerAppArmorPrefix):
			c.appArmorAnnotation(at.key(key), strings.TrimPrefix(key, containerAppArmorPrefix), value)
		}
	}
	_, mistakes := podscript.Parse(annotations)
	for _, m := range mistakes {
		c.invalid(at.key(m.Key), m.Value, m.Problem)
	}
	c.sortFrom(start)
}

// annotationChanges checks the annotations that are fixed when a pod is created.
func (c *podCheck) annotationChanges(annotations, old map[string]string) {
	start := len(c.errs)
	fixed := func(key, change string) {
		if key == corev1.MirrorPodAnnotationKey {
			c.add(field.Forbidden(podAnnotationsPath.Key(key), "may not "+change+" mirror pod annotation"))
		} else if strings.HasPrefix(key, containerAppArmorPrefix) {
			c.add(field.Forbidden(podAnnotationsPath.Key(key), "may not "+change+" AppArmor annotations"))
		}
	}
	for key, before := range old {
		if value, kept := annotations[key]; !kept || value != before {
			fixed(key, "remove or update")
		}
	}
	for key := range annotations {
		if _, had := old[key]; !had {
			fixed(key, "add")
		}
	}
	c.sortFrom(start)
}
