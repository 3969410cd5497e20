package openapi

import (
	"encoding/json"
	"reflect"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

const preserveUnknownFields = "x-kubernetes-preserve-unknown-fields"

// custom returns the definition of a custom kind. With no schema, it allows any field.
func (d definitions) custom(props *apiextensionsv1.JSONSchemaProps) (*spec.Schema, error) {
	s := &spec.Schema{}
	if props == nil {
		s.AddExtension(preserveUnknownFields, true)
	} else if text, err := json.Marshal(props); err != nil {
		return nil, err
	} else if err := json.Unmarshal(text, s); err != nil {
		return nil, err
	}
	if d.dialect == v2 && has(s, preserveUnknownFields) {
		return new(spec.Schema).Typed("object", ""), nil
	}
	d.adapt(s)
	d.addObjectFields(s.Typed("object", ""))
	return s, nil
}

// adapt rewrites a custom schema, and those within it, for the dialect.
func (d definitions) adapt(s *spec.Schema) {
	switch d.dialect {
	case v2:
		loosen(s)
	case v3:
		if has(s, "x-kubernetes-int-or-string") && len(s.AnyOf) == 0 {
			s.AnyOf = []spec.Schema{*new(spec.Schema).Typed("integer", ""), *spec.StringProperty()}
		}
	case merging:
		s.AllOf, s.AnyOf, s.OneOf, s.Not, s.Format = nil, nil, nil, nil, ""
	}
	for name, property := range s.Properties {
		d.adapt(&property)
		s.Properties[name] = property
	}
	if s.Items != nil && s.Items.Schema != nil {
		d.adapt(s.Items.Schema)
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		d.adapt(s.AdditionalProperties.Schema)
	}
	if has(s, "x-kubernetes-embedded-resource") && (d.dialect != v2 || len(s.Type) > 0) {
		d.addObjectFields(s)
		for _, name := range []string{"kind", "apiVersion"} {
			if !slices.Contains(s.Required, name) {
				s.AddRequired(name)
			}
		}
	}
}

// loosen takes out what v2 cannot say, and whatever would then make kubectl refuse a valid object.
func loosen(s *spec.Schema) {
	s.AllOf, s.AnyOf, s.OneOf, s.Not, s.Default = nil, nil, nil, nil, nil
	s.Required = slices.DeleteFunc(s.Required, func(name string) bool { return s.Properties[name].Nullable })
	if values := s.AdditionalProperties; values != nil && values.Schema != nil && values.Schema.Nullable {
		s.Required = nil
	}
	if s.Nullable || has(s, preserveUnknownFields) || s.Type.Contains("array") && s.Items == nil {
		s.Type, s.Properties, s.Items, s.Nullable = nil, nil, nil, false
	}
}

// addObjectFields adds apiVersion, kind and metadata, in place of what the schema says of them.
func (d definitions) addObjectFields(s *spec.Schema) {
	d.addFields(s, reflect.TypeFor[metav1.TypeMeta](), "")
	description := metav1.PartialObjectMetadata{}.SwaggerDoc()["metadata"]
	s.SetProperty("metadata", d.described(d.schemaOf(reflect.TypeFor[metav1.ObjectMeta]()), description))
}

func has(s *spec.Schema, extension string) bool {
	set, _ := s.Extensions.GetBool(extension)
	return set
}
