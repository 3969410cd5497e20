// Package openapi writes the OpenAPI documents that kubectl and its kin read to validate, patch and
// explain objects. Built-in kinds are described from their Go types, and custom kinds from their schemas.
//
// It departs from a real server in that enum values, operations, parameters and the fields of a
// CustomResourceDefinition have no descriptions, every kind has every verb, the only subresources
// are status and scale, and the fields are those of the k8s.io/api that it is built with.
package openapi

import (
	"encoding/json"
	"fmt"
	"reflect"

	openapiv2 "github.com/google/gnostic-models/openapiv2"
	"google.golang.org/protobuf/proto"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// A Kind is one served resource. Built-in kinds have a Go type; custom ones have a schema, or neither.
type Kind struct {
	GVK          schema.GroupVersionKind
	Resource     string // plural
	Namespaced   bool
	Subresources []string     // "status", "scale"
	Type         reflect.Type // the struct type of a built-in kind, CustomResourceDefinition included
	Schema       *apiextensionsv1.JSONSchemaProps
}

type document struct {
	Swagger string `json:"swagger,omitempty"`
	OpenAPI string `json:"openapi,omitempty"`
	Info    struct {
		Title   string `json:"title"`
		Version string `json:"version"`
	} `json:"info"`
	Paths       map[string]pathItem     `json:"paths"`
	Definitions map[string]*spec.Schema `json:"definitions,omitempty"` // v2
	Components  struct {
		Schemas map[string]*spec.Schema `json:"schemas"`
	} `json:"components,omitzero"` // v3
}

// V3 returns the JSON document of one group version, for /openapi/v3/api/v1 or /openapi/v3/apis/GROUP/VERSION.
func V3(kinds []Kind) ([]byte, error) {
	return write(kinds, v3)
}

// V2 returns the whole /openapi/v2 document, as JSON or as protobuf.
func V2(kinds []Kind, protobuf bool) ([]byte, error) {
	text, err := write(kinds, v2)
	if err != nil || !protobuf {
		return text, err
	}
	parsed, err := openapiv2.ParseDocument(text)
	if err != nil {
		return nil, fmt.Errorf("converting the OpenAPI v2 document to protobuf: %w", err)
	}
	return proto.Marshal(parsed)
}

// CustomSchemas returns what managedfields.NewTypeConverter needs to merge objects of these
// custom kinds. A kind with no Schema preserves unknown fields.
func CustomSchemas(kinds []Kind) (map[string]*spec.Schema, error) {
	defs := newDefinitions(merging)
	for _, kind := range kinds {
		if _, err := defs.addKind(kind); err != nil {
			return nil, err
		}
	}
	return defs.byName, nil
}

func write(kinds []Kind, d dialect) ([]byte, error) {
	defs := newDefinitions(d)
	doc := document{Paths: map[string]pathItem{}}
	doc.Info.Title, doc.Info.Version = "Kubernetes", "1.34"
	for _, kind := range kinds {
		name, err := defs.addKind(kind)
		if err != nil {
			return nil, err
		}
		routes{defs, kind}.addTo(doc.Paths, name)
	}
	if d == v2 {
		doc.Swagger, doc.Definitions = "2.0", defs.byName
	} else {
		doc.OpenAPI, doc.Components.Schemas = "3.0.0", defs.byName
	}
	return json.Marshal(doc)
}
