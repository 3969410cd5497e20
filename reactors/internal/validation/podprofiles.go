package validation

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// Seccomp and AppArmor name their profiles alike, in fields and in the annotations that came before them.
const (
	localProfileType   = "Localhost"
	localProfilePrefix = "localhost/"
)

// profileType checks the type of a profile, and reports whether it is known.
func (c *podCheck) profileType(at podPath, profileType, fieldName string) bool {
	before := len(c.errs)
	if profileType == "" {
		c.add(field.Required(at.child("type").Path, "type is required when "+fieldName+" is set"))
	} else {
		podEnum(c, at.child("type"), &profileType, localProfileType, "RuntimeDefault", "Unconfined")
	}
	return len(c.errs) == before
}

func (c *podCheck) seccompProfile(at podPath, p *corev1.SeccompProfile) {
	if p == nil {
		return
	}
	c.profileType(at, string(p.Type), "seccompProfile")
	switch at, local := at.child("localhostProfile"), p.Type == localProfileType; {
	case local && p.LocalhostProfile == nil:
		c.add(field.Required(at.Path, "must be set when seccomp type is Localhost"))
	case local:
		c.descending(at, *p.LocalhostProfile)
	case p.LocalhostProfile != nil:
		c.add(field.Invalid(at.Path, internalJSON(p), "can only be set when seccomp type is Localhost"))
	}
}

func (c *podCheck) appArmorProfile(at podPath, p *corev1.AppArmorProfile) {
	if p == nil || !c.profileType(at, string(p.Type), "appArmorProfile") {
		return
	}
	switch at, name := at.child("localhostProfile"), ptr.Deref(p.LocalhostProfile, ""); {
	case p.Type != localProfileType:
		if p.LocalhostProfile != nil {
			c.invalid(at, name, "can only be set when AppArmor type is Localhost")
		}
	case name == "":
		c.add(field.Required(at.Path, "must be set when AppArmor type is Localhost"))
	case name != strings.TrimSpace(name):
		c.invalid(at, name, "must not be padded with whitespace")
	case len(name) > 4095:
		c.add(field.TooLong(at.Path, "", 4095))
	}
}

// annotatedProfileType returns the type that an annotation's value stands for, or "".
func annotatedProfileType(value string) string {
	switch {
	case value == "unconfined":
		return "Unconfined"
	case value == "runtime/default", value == "docker/default":
		return "RuntimeDefault"
	case strings.HasPrefix(value, localProfilePrefix):
		return localProfileType
	}
	return ""
}

func (c *podCheck) seccompAnnotation(at podPath, value string) {
	if annotatedProfileType(value) == "" {
		c.invalid(at, value, "must be a valid seccomp profile")
	} else if name, local := strings.CutPrefix(value, localProfilePrefix); local {
		c.descending(at, name)
	}
}

func (c *podCheck) appArmorAnnotation(at podPath, containerName, value string) {
	found := false
	for container := range containersAt(c.spec) {
		found = found || container.Name == containerName
	}
	if !found {
		c.invalid(at, containerName, "container not found")
	}
	if value != "" && annotatedProfileType(value) == "" || value == "docker/default" {
		c.invalid(at, value, fmt.Sprintf("invalid AppArmor profile name: %q", value))
	}
}

// profilesAgree checks that a profile which is given both ways is the same in both.
func (c *podCheck) profilesAgree(spec podPath, annotations map[string]string) {
	if len(annotations) == 0 {
		return
	}
	agree := func(owner containerAt, key, fieldName, what, profileType string, name *string) {
		value, annotated := annotations[key]
		if !annotated {
			return
		}
		at := spec
		if owner.Container != nil {
			at = owner.under(spec)
		}
		if at = at.child("securityContext").child(fieldName); annotatedProfileType(value) != profileType {
			c.add(field.Forbidden(at.Child("type"), what+" type in annotation and field must match"))
		} else if profileType == localProfileType && value != localProfilePrefix+ptr.Deref(name, "") {
			c.add(field.Forbidden(at.Child("localhostProfile"), what+" profile in annotation and field must match"))
		}
	}
	pod := ptr.Deref(c.spec.SecurityContext, corev1.PodSecurityContext{})
	if p := pod.SeccompProfile; p != nil {
		agree(containerAt{}, podSeccompKey, "seccompProfile", "seccomp", string(p.Type), p.LocalhostProfile)
	}
	for container := range containersAt(c.spec) {
		own := ptr.Deref(container.SecurityContext, corev1.SecurityContext{})
		if p := own.SeccompProfile; p != nil {
			agree(container, containerSeccompPrefix+container.Name, "seccompProfile", "seccomp", string(p.Type), p.LocalhostProfile)
		}
		if p := cmp.Or(own.AppArmorProfile, pod.AppArmorProfile); p != nil && !c.runsOn(corev1.Windows) {
			agree(container, containerAppArmorPrefix+container.Name, "appArmorProfile", "apparmor", string(p.Type), p.LocalhostProfile)
		}
	}
}
