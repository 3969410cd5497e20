package validation

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"

	"github.com/fakecluster/fakecluster/internal/plain"
)

// The fields of a pod that the downward API offers, and those that it knows of but does not offer.
var (
	envFieldPaths = []string{
		"metadata.name", "metadata.namespace", "metadata.uid", "spec.nodeName", "spec.serviceAccountName",
		"status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs",
	}
	volumeFieldPaths   = []string{"metadata.annotations", "metadata.labels", "metadata.name", "metadata.namespace", "metadata.uid"}
	withheldFieldPaths = []string{"spec.restartPolicy", "spec.schedulerName", "status.phase"}
)

const manySourcesProblem = "may not have more than one field specified at a time"

func countSet(fields ...bool) (n int) {
	for _, set := range fields {
		if set {
			n++
		}
	}
	return n
}

func (c *podCheck) env(list podPath, vars []corev1.EnvVar) {
	for i := range vars {
		v, at := &vars[i], list.index(i)
		if c.require(v.Name != "", at.child("name")) {
			c.invalid(at.child("name"), v.Name, utilvalidation.IsRelaxedEnvVarName(v.Name)...)
		}
		if v.ValueFrom != nil {
			c.envSource(at.child("valueFrom"), v.ValueFrom, v.Value)
		}
	}
}

func (c *podCheck) envSource(at podPath, from *corev1.EnvVarSource, value string) {
	if from.FieldRef != nil {
		c.fieldRef(at.child("fieldRef"), from.FieldRef, envFieldPaths)
	}
	if from.ResourceFieldRef != nil {
		c.resourceFieldRef(at.child("resourceFieldRef"), from.ResourceFieldRef)
	}
	if ref := from.ConfigMapKeyRef; ref != nil {
		c.keyRef(at.child("configMapKeyRef"), ref.Name, ref.Key)
	}
	if ref := from.SecretKeyRef; ref != nil {
		c.keyRef(at.child("secretKeyRef"), ref.Name, ref.Key)
	}
	switch sources := countSet(from.FieldRef != nil, from.ResourceFieldRef != nil, from.ConfigMapKeyRef != nil, from.SecretKeyRef != nil); {
	case sources == 0:
		c.invalid(at, "", "must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`")
	case value != "":
		c.invalid(at, "", "may not be specified when `value` is not empty")
	case sources > 1:
		c.invalid(at, "", manySourcesProblem)
	}
}

func (c *podCheck) keyRef(at podPath, name, key string) {
	c.subdomain(at.child("name"), name)
	if c.require(key != "", at.child("key")) {
		c.invalid(at.child("key"), key, inCharacters(utilvalidation.IsConfigMapKey(key))...)
	}
}

func (c *podCheck) envFrom(list podPath, sources []corev1.EnvFromSource) {
	object := func(at podPath, name string) {
		if c.require(name != "", at) && !plain.Domain(name) {
			c.invalid(at, name, inCharacters(apivalidation.NameIsDNSSubdomain(name, true))...)
		}
	}
	for i, from := range sources {
		at := list.index(i)
		if from.Prefix != "" {
			c.invalid(at.child("prefix"), from.Prefix, utilvalidation.IsRelaxedEnvVarName(from.Prefix)...)
		}
		if from.ConfigMapRef != nil {
			object(at.child("configMapRef").child("name"), from.ConfigMapRef.Name)
		}
		if from.SecretRef != nil {
			object(at.child("secretRef").child("name"), from.SecretRef.Name)
		}
		switch countSet(from.ConfigMapRef != nil, from.SecretRef != nil) {
		case 0:
			c.invalid(list, "", "must specify one of: `configMapRef` or `secretRef`")
		case 2:
			c.invalid(list, "", manySourcesProblem)
		}
	}
}

func (c *podCheck) fieldRef(at podPath, ref *corev1.ObjectFieldSelector, offered []string) {
	name, pathAt := ref.FieldPath, at.child("fieldPath")
	if !c.require(name != "", pathAt) {
		return
	}
	unknown := func(why string) { c.invalid(pathAt, ref.FieldPath, "error converting fieldPath: "+why) }
	if name == "spec.host" {
		name = "spec.nodeName"
	}
	inner, closed := strings.CutSuffix(name, "']")
	base, key, opened := strings.Cut(inner, "['")
	switch subscripted := opened && closed && base != ""; {
	case ref.APIVersion != "v1":
		unknown("unsupported pod version: " + ref.APIVersion)
	case subscripted && base == "metadata.labels":
		c.qualifiedName(at, key)
	case subscripted && base == "metadata.annotations":
		c.qualifiedName(at, strings.ToLower(key))
	case subscripted:
		unknown("field label does not support subscript: " + name)
	case slices.Contains(volumeFieldPaths, name) || slices.Contains(envFieldPaths, name) || slices.Contains(withheldFieldPaths, name):
		podEnum(c, pathAt, &name, offered...)
	default:
		unknown("field label not supported: " + name)
	}
}

func (c *podCheck) resourceFieldRef(at podPath, ref *corev1.ResourceFieldSelector) {
	side, name, _ := strings.Cut(ref.Resource, ".")
	if side != "limits" && side != "requests" {
		name = ""
	}
	if isHugePages(corev1.ResourceName(name)) {
		name = "hugepages"
	} else if c.require(ref.Resource != "", at.child("resource")) {
		podEnum(c, at.child("resource"), &ref.Resource,
			"limits.cpu", "limits.ephemeral-storage", "limits.memory", "requests.cpu", "requests.ephemeral-storage", "requests.memory")
	}
	divisor := ref.Divisor
	if divisor.IsZero() {
		return
	}
	divisors, separator := []string{"1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"}, ", "
	switch name {
	case "cpu":
		divisors, separator = []string{"1m", "1"}, " and "
	case "ephemeral-storage":
		name = "local ephemeral storage"
	case "memory", "hugepages":
	default:
		return
	}
	if !slices.Contains(divisors, divisor.String()) {
		c.invalid(at.child("divisor"), ref.Resource, fmt.Sprintf("only divisor's values %s are supported with the %s resource", strings.Join(divisors, separator), name))
	}
}
