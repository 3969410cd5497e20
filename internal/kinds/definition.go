package kinds

import (
	"cmp"
	"fmt"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// CRD is a CustomResourceDefinition.
type CRD = apiextensionsv1.CustomResourceDefinition

// A Definition says what one version of a custom kind is like. It is immutable.
type Definition struct {
	// CRD is nil for a kind that a Go scheme registered. Only its spec is kept up to date.
	CRD     *CRD
	Names   apiextensionsv1.CustomResourceDefinitionNames
	Version apiextensionsv1.CustomResourceDefinitionVersion
	// Schema is nil for a CRD unless the cluster has a SchemaCompiler.
	Schema Schema
}

// A SchemaCompiler puts CRDs' schemas to work. It is an interface because the libraries that do so are heavy.
type SchemaCompiler interface {
	// Check validates a defaulted CRD, its metadata included. For a create, old is nil.
	Check(crd, old *CRD) field.ErrorList
	// Compile returns the schema of one version.
	Compile(*apiextensionsv1.CustomResourceValidation) (Schema, error)
}

// A Validator hides a compiler from the users who pass it on, as a sim.CRDValidator.
type Validator struct{ compiler SchemaCompiler }

// NewValidator wraps a compiler.
func NewValidator(compiler SchemaCompiler) Validator { return Validator{compiler} }

// Compiler is nil for the zero value.
func (v Validator) Compiler() SchemaCompiler { return v.compiler }

// A Schema applies to whole objects of one version of a custom kind.
type Schema interface {
	// Coerce prunes and defaults an object in place, and returns the paths of the unknown fields.
	Coerce(obj Fields) (unknown []string, err error)
	// Validate checks an object, or only its status. For a create, old is nil.
	Validate(obj, old Fields, statusOnly bool) field.ErrorList
}

// resourcesOf returns the served versions of a CRD, which may be a minimal fixture.
func resourcesOf(crd *CRD, compiler SchemaCompiler) (resources []*Resource, err error) {
	for _, version := range crd.Spec.Versions {
		if !version.Served {
			continue
		}
		def := &Definition{CRD: crd, Names: crd.Spec.Names, Version: version}
		if compiler != nil && version.Schema != nil && version.Schema.OpenAPIV3Schema != nil {
			if def.Schema, err = compiler.Compile(version.Schema); err != nil {
				return nil, fmt.Errorf("the schema of version %s: %w", version.Name, err)
			}
		}
		resources = append(resources, customResource(crd.Spec.Group, crd.Spec.Scope != apiextensionsv1.ClusterScoped, def))
	}
	return resources, nil
}

func customResource(group string, namespaced bool, def *Definition) *Resource {
	names, sub := &def.Names, cmp.Or(def.Version.Subresources, &apiextensionsv1.CustomResourceSubresources{})
	names.Singular, names.ListKind = cmp.Or(names.Singular, strings.ToLower(names.Kind)), cmp.Or(names.ListKind, names.Kind+"List")
	return &Resource{
		GroupVersionResource: schema.GroupVersionResource{Group: group, Version: def.Version.Name, Resource: names.Plural},
		Kind:                 names.Kind, Namespaced: namespaced, Stored: true,
		HasStatus: sub.Status != nil, HasScale: sub.Scale != nil, Definition: def,
	}
}

// OpenAPISchema returns the schema that a CRD gives the resource, or nil.
func (r *Resource) OpenAPISchema() *apiextensionsv1.JSONSchemaProps {
	if r.Definition == nil || r.Definition.Version.Schema == nil {
		return nil
	}
	return r.Definition.Version.Schema.OpenAPIV3Schema
}
