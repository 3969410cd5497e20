package shape

import (
	"cmp"
	"encoding/base64"
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

func kindOf(obj runtime.Object) string {
	return cmp.Or(obj.GetObjectKind().GroupVersionKind().Kind, reflect.TypeOf(obj).Elem().Name())
}

// Changeable reports whether obj is one that users change, and that no other needs in order to be valid.
func Changeable(obj runtime.Object) bool {
	meta := obj.(metav1.Object)
	return meta.GetName() != "" && metav1.GetControllerOfNoCopy(meta) == nil && !slices.Contains([]string{
		"Node", "Namespace", "CustomResourceDefinition", "PriorityClass", "ServiceAccount", "StorageClass", "PersistentVolume", "PersistentVolumeClaim",
	}, kindOf(obj))
}

// Fresh returns a copy of obj without the identity that a server gave it.
func Fresh(obj runtime.Object) runtime.Object {
	obj = obj.DeepCopyObject()
	meta := obj.(metav1.Object)
	meta.SetUID("")
	meta.SetResourceVersion("")
	return obj
}

// Edits returns the edits that obj can take, of which one may be called. Version is the new tag, value or label.
func Edits(obj runtime.Object, version string, replicas int) (edits []func() runtime.Object) {
	kind := kindOf(obj)
	if fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj); err == nil && kind != Job { // whose template is immutable
		for _, edit := range fieldEdits(kind, fields, version, int64(replicas)) {
			edits = append(edits, func() runtime.Object {
				edit()
				edited := reflect.New(reflect.TypeOf(obj).Elem()).Interface().(runtime.Object)
				if u, ok := edited.(runtime.Unstructured); ok {
					u.SetUnstructuredContent(fields)
				} else if runtime.DefaultUnstructuredConverter.FromUnstructured(fields, edited) != nil {
					return obj // its type has no room for the value
				}
				return edited
			})
		}
	}
	return append(edits, func() runtime.Object {
		meta := obj.(metav1.Object)
		labels := map[string]string{}
		maps.Copy(labels, meta.GetLabels())
		labels["edit"] = version
		meta.SetLabels(labels)
		return obj
	})
}

func fieldEdits(kind string, fields map[string]any, version string, replicas int64) (edits []func()) {
	spec, _ := fields["spec"].(map[string]any)
	old, scales := spec["replicas"].(int64)
	if !scales && spec != nil && slices.Contains([]string{Deployment, StatefulSet, ReplicaSet, ReplicationController}, kind) {
		old, scales = 1, true
	}
	if scales {
		if replicas == old {
			replicas = max(old-1, 1-old)
		}
		scale := func() { spec["replicas"] = replicas }
		edits = append(edits, scale, scale)
	}
	holder := spec
	containers, _, _ := unstructured.NestedFieldNoCopy(spec, "template", "spec", "containers")
	if list, _ := containers.([]any); len(list) > 0 {
		holder, _ = list[0].(map[string]any)
	}
	if image, ok := holder["image"].(string); ok {
		roll := func() { holder["image"] = retag(image, version) }
		edits = append(edits, roll, roll)
	}
	if data, _ := fields["data"].(map[string]any); len(data) > 0 && fields["immutable"] != true {
		key, value := slices.Min(slices.Collect(maps.Keys(data))), version
		if kind == "Secret" {
			value = base64.StdEncoding.EncodeToString([]byte(version))
		}
		if _, ok := data[key].(string); ok {
			write := func() { data[key] = value }
			edits = append(edits, write, write)
		}
	}
	return edits
}

// retag returns another image of the same repository.
func retag(image, version string) string {
	name, _, _ := strings.Cut(image, "@")
	if colon := strings.LastIndex(name, ":"); colon > strings.LastIndex(name, "/") {
		name = name[:colon]
	}
	if name+":"+version == image {
		version += ".1"
	}
	return name + ":" + version
}
