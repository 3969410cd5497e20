package validation

import (
	"fmt"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

func extensionKinds(obj kinds.Object) checker {
	switch obj.(type) {
	case *kinds.Custom:
		return customRules
	case *corev1.Event:
		return eventRules
	}
	return nil
}

var customRules = &rules[*kinds.Custom]{
	create:   func(obj *kinds.Custom) field.ErrorList { return customObject(obj, nil, false) },
	update:   func(obj, old *kinds.Custom) field.ErrorList { return customObject(obj, old, false) },
	status:   func(obj, old *kinds.Custom) field.ErrorList { return customObject(obj, old, true) },
	warnings: bareFinalizers,
}

func customObject(obj, old *kinds.Custom, statusOnly bool) (errs field.ErrorList) {
	r := kinds.ForObject(obj)
	if schema := r.Definition.Schema; schema != nil {
		var before kinds.Fields
		if old != nil {
			before = old.Whole()
		}
		errs = schema.Validate(obj.Whole(), before, statusOnly)
	}
	if r.HasScale {
		paths := r.Definition.Version.Subresources.Scale
		if errs = append(errs, customReplicas(obj, paths.StatusReplicasPath)...); !statusOnly {
			errs = append(errs, customReplicas(obj, paths.SpecReplicasPath)...)
		}
	}
	return errs
}

func customReplicas(obj *kinds.Custom, path string) field.ErrorList {
	var problem string
	n, _, err := unstructured.NestedInt64(obj.Fields, strings.Split(strings.TrimPrefix(path, "."), ".")...)
	switch {
	case err != nil:
		problem = err.Error()
	case n < 0:
		problem = "should be a non-negative integer"
	case n > math.MaxInt32:
		problem = fmt.Sprintf("should be less than or equal to %d", math.MaxInt32)
	default:
		return nil
	}
	return field.ErrorList{field.Invalid(field.NewPath(path), n, problem)}
}

func bareFinalizers(obj, old *kinds.Custom) (warnings []string) {
	for _, name := range obj.Finalizers {
		if !bare(name) || old != nil && slices.Contains(old.Finalizers, name) {
			continue
		}
		advice := "prefer a domain-qualified finalizer name"
		if strings.Contains(name, ".") {
			advice += " including a path (/)"
		}
		warnings = append(warnings, fmt.Sprintf("metadata.finalizers: %q: %s to avoid accidental conflicts with other finalizer writers", name, advice))
	}
	return warnings
}

// Definition checks a CRD: fully if there is a compiler, and otherwise for what serving it takes. For a create, old is nil.
func Definition(crd, old *kinds.CRD, compiler kinds.SchemaCompiler) (errs field.ErrorList) {
	if compiler != nil {
		return compiler.Check(crd, old)
	}
	spec := &crd.Spec
	if crd.Name != spec.Names.Plural+"."+spec.Group {
		errs = append(errs, field.Invalid(field.NewPath("metadata", "name"), crd.Name, `must be spec.names.plural+"."+spec.group`))
	}
	for _, problem := range apivalidation.NameIsDNSSubdomain(crd.Name, false) {
		errs = append(errs, field.Invalid(field.NewPath("metadata", "name"), crd.Name, problem))
	}
	if !strings.Contains(spec.Group, ".") {
		errs = append(errs, field.Invalid(specPath.Child("group"), spec.Group, "should be a domain with at least one dot"))
	}
	if scopes := []apiextensionsv1.ResourceScope{apiextensionsv1.ClusterScoped, apiextensionsv1.NamespaceScoped}; !slices.Contains(scopes, spec.Scope) {
		errs = append(errs, field.NotSupported(specPath.Child("scope"), spec.Scope, scopes))
	}
	if spec.Names.Kind == "" {
		errs = append(errs, field.Required(specPath.Child("names", "kind"), ""))
	}
	if old != nil {
		errs = slices.Concat(errs, apivalidation.ValidateImmutableField(spec.Scope, old.Spec.Scope, specPath.Child("scope")),
			apivalidation.ValidateImmutableField(spec.Names.Kind, old.Spec.Names.Kind, specPath.Child("names", "kind")))
	}
	return append(errs, definitionVersions(spec.Versions, specPath.Child("versions"))...)
}

func definitionVersions(versions []apiextensionsv1.CustomResourceDefinitionVersion, path *field.Path) (errs field.ErrorList) {
	stored, names := 0, map[string]bool{}
	for i, version := range versions {
		for _, problem := range apivalidation.NameIsDNS1035Label(version.Name, false) {
			errs = append(errs, field.Invalid(path.Index(i).Child("name"), version.Name, problem))
		}
		if names[version.Name] = true; version.Storage {
			stored++
		}
	}
	if len(names) < len(versions) {
		errs = append(errs, field.Invalid(path, field.OmitValueType{}, "must contain unique version names"))
	}
	if stored != 1 {
		errs = append(errs, field.Invalid(path, field.OmitValueType{}, "must have exactly one version marked as storage version"))
	}
	return errs
}
