package snapshot

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// fields are the contents of a JSON object.
type fields = map[string]any

// A redactor numbers the values that each name has had. Templates thus stay equal where they were and,
// as blanks would not let them, unequal where they were: an old ReplicaSet must not pass for the current one.
// Unlike a hash, a number lets nobody test a guess.
type redactor map[string]map[string]string

func (r redactor) placeholder(name, value string) string {
	if r[name] == nil {
		r[name] = map[string]string{"": ""}
	}
	if _, ok := r[name][value]; !ok {
		r[name][value] = fmt.Sprint("redacted-", len(r[name]))
	}
	return r[name][value]
}

// builtIn redacts an object of a built-in kind, and reports whether it may be kept.
func (r redactor) builtIn(obj *unstructured.Unstructured) bool {
	switch obj.GetKind() {
	case "Secret", "ConfigMap": // pods wait for their keys
		for _, name := range []string{"data", "binaryData", "stringData"} {
			data, _ := obj.Object[name].(fields)
			for key := range data {
				data[key] = ""
			}
		}
	case "ControllerRevision": // another controller's may hold anything
		data, _ := obj.Object["data"].(fields)
		if owner := metav1.GetControllerOf(obj); owner == nil || owner.APIVersion != "apps/v1" {
			return false
		}
		obj.Object["data"] = only(data, ".spec.template")
	}
	r.anyKind(obj)
	return true
}

func (r redactor) anyKind(obj *unstructured.Unstructured) {
	obj.SetManagedFields(nil)
	unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	r.walk("", obj.Object)
}

// walk goes by the names of fields, and so finds containers and templates at any depth.
func (r redactor) walk(name string, value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			r.walk(name, item)
		}
	case fields:
		switch literal, ok := value["value"].(string); {
		case ok && (name == "env" || name == "httpHeaders"):
			value["value"] = r.placeholder(fmt.Sprint(name, " ", value["name"]), literal)
		case name == "terminated": // it may be the end of the container's log
			delete(value, "message")
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if text, ok := value[key].(string); ok && name == "annotations" && !harmless(key, text) {
				value[key] = r.placeholder(key, text)
			}
			r.walk(key, value[key])
		}
	}
}

// harmless reports whether an annotation is a switch, or one that the simulator may read. Many tools
// keep a copy of the object in one of their own, under any name and in any encoding.
func harmless(key, value string) bool {
	domain, name, _ := strings.Cut(key, "/")
	switch {
	case value == "true" || value == "false":
		return true
	case name == "change-cause" || name == "description" || strings.ContainsAny(value, "{\n"):
		return false
	}
	return domain == "fakecluster" || strings.HasSuffix("."+domain, ".kubernetes.io") || strings.HasSuffix("."+domain, ".k8s.io") ||
		key == "deprecated.daemonset.template.generation"
}
