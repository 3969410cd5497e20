package openapi

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// A dialect is a way to write schemas.
type dialect int

const (
	v2 dialect = iota
	v3
	merging // v3, less what only constrains values
)

// definitions are the named schemas of one document.
type definitions struct {
	dialect dialect
	byName  map[string]*spec.Schema
}

func newDefinitions(d dialect) definitions {
	return definitions{d, map[string]*spec.Schema{}}
}

// addKind defines a kind, with all that it refers to, and returns the name of its definition.
func (d definitions) addKind(kind Kind) (string, error) {
	if kind.Type != nil {
		return d.markKind(d.addType(kind.Type), kind.GVK), nil
	}
	s, err := d.custom(kind.Schema)
	if err != nil {
		return "", fmt.Errorf("the schema of %s: %w", kind.GVK, err)
	}
	name := definitionName(kind.GVK.Group+"/"+kind.GVK.Version, kind.GVK.Kind)
	d.byName[name] = s
	return d.markKind(name, kind.GVK), nil
}

// addList defines the list of a kind whose definition is named item, and returns its name.
func (d definitions) addList(item string, gvk schema.GroupVersionKind) string {
	list := &spec.Schema{}
	list.Typed("object", "").WithRequired("items").WithDescription(gvk.Kind + "List is a list of " + gvk.Kind + " objects.")
	d.addFields(list, reflect.TypeFor[metav1.TypeMeta](), "")
	list.SetProperty("metadata", d.described(d.schemaOf(reflect.TypeFor[metav1.ListMeta]()), "Standard list metadata."))
	list.SetProperty("items", *spec.ArrayProperty(d.ref(item)))
	d.byName[item+"List"] = list
	return d.markKind(item+"List", gvk.GroupVersion().WithKind(gvk.Kind+"List"))
}

// markKind says which kind a definition is of, and returns its name.
func (d definitions) markKind(name string, gvk schema.GroupVersionKind) string {
	// The type converter reads this in the form that decoding JSON gives.
	d.byName[name].AddExtension("x-kubernetes-group-version-kind", []any{
		map[string]any{"group": gvk.Group, "version": gvk.Version, "kind": gvk.Kind},
	})
	return name
}

func (d definitions) ref(name string) *spec.Schema {
	if d.dialect == v2 {
		return spec.RefSchema("#/definitions/" + name)
	}
	return spec.RefSchema("#/components/schemas/" + name)
}

// described returns s as a property. Since v3 allows nothing beside a reference, there it is wrapped.
func (d definitions) described(s *spec.Schema, description string) spec.Schema {
	if d.dialect != v2 && s.Ref.String() != "" {
		s = spec.ComposedSchema(*s)
	}
	return *s.WithDescription(description)
}

// definitionName turns k8s.io/api/core/v1 and Pod into io.k8s.api.core.v1.Pod.
func definitionName(path, name string) string {
	domain, rest, _ := strings.Cut(path, "/")
	parts := strings.Split(domain, ".")
	slices.Reverse(parts)
	return strings.Join(slices.Concat(parts, strings.Split(rest, "/"), []string{name}), ".")
}
