package kinds

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
)

// Register serves the kinds that a scheme has Go types for, until a CRD takes their
// place. It is for a cluster that is still being made.
func (c *Catalog) Register(scheme *runtime.Scheme, clusterScoped []runtime.Object) error {
	if scheme == nil {
		return errors.New("the scheme is nil")
	}
	known, scoped := scheme.AllKnownTypes(), map[schema.GroupKind]bool{}
	for _, obj := range clusterScoped {
		if IsNil(obj) {
			return errors.New("a cluster-scoped object is nil")
		}
		gvks, _, err := scheme.ObjectKinds(obj)
		if err != nil {
			return fmt.Errorf("the scheme has no kind for %T", obj)
		}
		scoped[gvks[0].GroupKind()] = true
	}
	for _, gvk := range slices.SortedFunc(maps.Keys(known), func(a, b schema.GroupVersionKind) int { return strings.Compare(a.String(), b.String()) }) {
		goType := known[gvk]
		if gvk.Version == runtime.APIVersionInternal || clientscheme.Scheme.IsGroupRegistered(gvk.Group) || gvk.Group == apiextensionsv1.GroupName || c.goTypes[gvk] != nil {
			continue
		}
		c.goTypes[gvk], c.goKinds[reflect.PointerTo(goType)] = goType, gvk
		if _, ok := reflect.New(goType).Interface().(Object); !ok || gvk.Group == metricsGroup {
			continue // a list, options, or metrics, which have resources of their own
		}
		def := &Definition{
			Names:   apiextensionsv1.CustomResourceDefinitionNames{Kind: gvk.Kind, Plural: plural(gvk.Kind)},
			Version: apiextensionsv1.CustomResourceDefinitionVersion{Name: gvk.Version, Served: true},
			Schema:  typeSchema{goType},
		}
		if _, ok := goType.FieldByName("Status"); ok {
			def.Version.Subresources = &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}}
		}
		c.registered = append(c.registered, c.placed(customResource(gvk.Group, !scoped[gvk.GroupKind()], def)))
	}
	c.publish(c.current.Load().defined)
	return nil
}

// A typeSchema refuses what a Go type cannot hold, which no typed client could read back.
type typeSchema struct{ goType reflect.Type }

func (typeSchema) Coerce(Fields) ([]string, error) { return nil, nil }

func (s typeSchema) Validate(obj, _ Fields, _ bool) field.ErrorList {
	data, err := json.Marshal(obj)
	if err == nil {
		_, err = Unmarshal(data, reflect.New(s.goType).Interface().(runtime.Object))
	}
	if err != nil {
		return field.ErrorList{field.Invalid(nil, field.OmitValueType{}, fmt.Sprintf("it does not fit the Go type %s: %v", s.goType, err))}
	}
	return nil
}

// plural names a kind's resource as client generators do.
func plural(kind string) string {
	name := strings.ToLower(kind)
	stem, endsInY := strings.CutSuffix(name, "y")
	switch {
	case endsInY && stem != "" && !strings.ContainsAny(stem[len(stem)-1:], "aeiou"):
		return stem + "ies"
	case slices.ContainsFunc([]string{"s", "x", "z", "ch", "sh"}, func(end string) bool { return strings.HasSuffix(name, end) }):
		return name + "es"
	}
	return name + "s"
}

// NewTyped returns an empty object or list of the Go type that stands for the kind, or nil if there is none.
func (c *Catalog) NewTyped(gvk schema.GroupVersionKind) runtime.Object {
	if goType := c.goTypes[gvk]; goType != nil {
		return reflect.New(goType).Interface().(runtime.Object)
	}
	return NewBuiltIn(gvk)
}

// NewBuiltIn is NewTyped for the kinds that every cluster has.
func NewBuiltIn(gvk schema.GroupVersionKind) runtime.Object {
	if gvk == apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinitionList") {
		return &apiextensionsv1.CustomResourceDefinitionList{}
	}
	if r := ForKind(gvk); r != nil {
		return r.New()
	}
	obj, _ := clientscheme.Scheme.New(gvk)
	return obj
}

// ForType returns the resource of a built-in or registered Go type, or nil. obj may be a nil pointer.
func (c *Catalog) ForType(obj runtime.Object) *Resource {
	if gvk, ok := c.goKinds[reflect.TypeOf(obj)]; ok {
		return c.ForKind(gvk)
	}
	return builtin().byType[typeID(reflect.TypeOf(obj))]
}
