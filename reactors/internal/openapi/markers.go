package openapi

import (
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// A marker is what the comments on a built-in type or field say of how it merges.
type marker struct {
	listType     string
	listKeys     []any // strings, in the form that the type converter reads
	atomicMap    bool
	defaultValue any
}

// markers are by definition name, with ".field" for a field. Reflection cannot
// see them, but client-go keeps them in the schema that it has for applying.
var markers = sync.OnceValue(func() map[string]marker {
	pod := &corev1.Pod{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}}
	typed, err := applyconfigurations.NewTypeConverter(scheme.Scheme).ObjectToTyped(pod)
	if err != nil {
		panic("client-go has no schema for an empty Pod: " + err.Error())
	}
	all := map[string]marker{}
	for _, def := range typed.Schema().Types {
		if def.Map == nil {
			continue
		}
		all[def.Name] = marker{atomicMap: def.Map.ElementRelationship == "atomic"}
		for _, field := range def.Fields {
			list, inlined, override := field.Type.Inlined.List, field.Type.Inlined.Map, field.Type.ElementRelationship
			m := marker{atomicMap: inlined != nil && inlined.ElementRelationship == "atomic" || override != nil && *override == "atomic"}
			switch field.Default.(type) {
			case string, int, bool:
				m.defaultValue = field.Default
			}
			switch {
			case list == nil:
			case list.ElementRelationship == "atomic":
				m.listType = "atomic"
			case len(list.Keys) == 0:
				m.listType = "set"
			default:
				m.listType = "map"
				for _, key := range list.Keys {
					m.listKeys = append(m.listKeys, key)
				}
			}
			all[def.Name+"."+field.Name] = m
		}
	}
	return all
})

func (m marker) addTo(s *spec.Schema, d dialect) {
	if m.listType != "" {
		s.AddExtension("x-kubernetes-list-type", m.listType)
	}
	if m.listKeys != nil {
		s.AddExtension("x-kubernetes-list-map-keys", m.listKeys)
	}
	if m.atomicMap {
		s.AddExtension("x-kubernetes-map-type", "atomic")
	}
	if d != v2 {
		s.Default = m.defaultValue
	}
}
