package openapi

import (
	"reflect"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/spec"
)

// A scalar is a struct that is written as a single value, such as a quantity or a time.
type scalar interface {
	OpenAPISchemaType() []string
	OpenAPISchemaFormat() string
}

// addType defines a struct type, once, and returns the name of its definition.
func (d definitions) addType(t reflect.Type) string {
	name := definitionName(t.PkgPath(), t.Name())
	if d.byName[name] != nil {
		return name
	}
	s := &spec.Schema{}
	d.byName[name] = s // before its fields, which may refer to it
	s.Description = docsOf(t)[""]
	value, ok := reflect.New(t).Interface().(scalar)
	if !ok {
		d.addFields(s.Typed("object", ""), t, name)
		markers()[name].addTo(s, d.dialect)
		return name
	}
	s.Type, s.Format = value.OpenAPISchemaType(), value.OpenAPISchemaFormat()
	if union, ok := value.(interface{ OpenAPIV3OneOfTypes() []string }); ok && d.dialect != v2 {
		s.Type = nil
		for _, option := range union.OpenAPIV3OneOfTypes() {
			s.OneOf = append(s.OneOf, *new(spec.Schema).Typed(option, ""))
		}
	}
	return name
}

// addFields gives s, the definition named owner, a property for each field of t.
func (d definitions) addFields(s *spec.Schema, t reflect.Type, owner string) {
	docs := docsOf(t)
	for i := range t.NumField() {
		field := t.Field(i)
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" && field.Anonymous && field.Type.Kind() == reflect.Struct {
			d.addFields(s, field.Type, owner)
			continue
		}
		if name == "" || name == "-" {
			continue
		}
		property := d.described(d.schemaOf(field.Type), docs[name])
		if strategy := field.Tag.Get("patchStrategy"); strategy != "" {
			property.AddExtension("x-kubernetes-patch-strategy", strategy)
		}
		if key := field.Tag.Get("patchMergeKey"); key != "" {
			property.AddExtension("x-kubernetes-patch-merge-key", key)
		}
		markers()[owner+"."+name].addTo(&property, d.dialect)
		s.SetProperty(name, property)
		if isRequired(t, name, options) {
			s.AddRequired(name)
		}
	}
}

func (d definitions) schemaOf(t reflect.Type) *spec.Schema {
	switch t.Kind() {
	case reflect.Pointer:
		return d.schemaOf(t.Elem())
	case reflect.Struct:
		return d.ref(d.addType(t))
	case reflect.Map:
		return spec.MapProperty(d.schemaOf(t.Elem()))
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			return spec.StrFmtProperty("byte")
		}
		return spec.ArrayProperty(d.schemaOf(t.Elem()))
	case reflect.String:
		return spec.StringProperty().WithEnum(enumOf(t)...)
	case reflect.Bool:
		return spec.BoolProperty()
	case reflect.Int32:
		return spec.Int32Property()
	case reflect.Int, reflect.Int64:
		return spec.Int64Property()
	case reflect.Float64:
		return spec.Float64Property()
	default:
		return &spec.Schema{}
	}
}

// docsOf returns the descriptions of a type's fields by their JSON names, and its own under "".
func docsOf(t reflect.Type) map[string]string {
	if documented, ok := reflect.New(t).Interface().(interface{ SwaggerDoc() map[string]string }); ok {
		return documented.SwaggerDoc()
	}
	return nil
}
