package snapshot

import (
	"context"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
)

// takeCustomOwners adds the custom kinds that control pods, since a budget goes by their scale.
// There is no telling what else in them is confidential, so they keep only that and their metadata.
func (t *taker) takeCustomOwners(ctx context.Context) error {
	owners := map[schema.GroupKind]bool{}
	for _, item := range t.snapshot.Items {
		if ref := metav1.GetControllerOf(&item); ref != nil && item.GetKind() == "Pod" {
			if kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind(); strings.Contains(kind.Group, ".") {
				owners[kind] = true
			}
		}
	}
	if len(owners) == 0 {
		return nil
	}
	definitions := map[string]*apiextensionsv1.CustomResourceDefinition{}
	before := len(t.snapshot.Items)
	err := t.take(ctx, resource{GroupVersionResource: apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")}, func(item *unstructured.Unstructured) bool {
		crd := &apiextensionsv1.CustomResourceDefinition{}
		if runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, crd) != nil || !owners[schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}] {
			return false
		}
		definitions[crd.Name] = crd
		return dropSchemas(crd, item) == nil && t.redactor.builtIn(item)
	})
	for _, item := range slices.Clone(t.snapshot.Items[before:]) {
		if err == nil {
			err = t.takeObjectsOf(ctx, definitions[item.GetName()])
		}
	}
	return err
}

// dropSchemas leaves a definition that accepts objects of which most is gone.
func dropSchemas(crd *apiextensionsv1.CustomResourceDefinition, into *unstructured.Unstructured) (err error) {
	crd.Spec.Conversion = nil
	for i := range crd.Spec.Versions {
		version := &crd.Spec.Versions[i]
		version.Schema = &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: ptr.To(true)}}
		version.SelectableFields = nil
	}
	into.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(crd)
	return err
}

func (t *taker) takeObjectsOf(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition) error {
	i := slices.IndexFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Served && v.Storage })
	if i < 0 {
		i = slices.IndexFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Served })
	}
	if i < 0 {
		return nil
	}
	version := crd.Spec.Versions[i]
	paths := []string{".apiVersion", ".kind", ".metadata"}
	if version.Subresources != nil && version.Subresources.Scale != nil {
		paths = append(paths, version.Subresources.Scale.SpecReplicasPath, version.Subresources.Scale.StatusReplicasPath)
	}
	r := resource{schema.GroupVersionResource{Group: crd.Spec.Group, Version: version.Name, Resource: crd.Spec.Names.Plural}, crd.Spec.Scope == apiextensionsv1.NamespaceScoped}
	return t.take(ctx, r, func(item *unstructured.Unstructured) bool {
		item.Object = only(item.Object, paths...)
		t.redactor.anyKind(item)
		return true
	})
}

// only returns what an object has at paths such as ".spec.replicas".
func only(object fields, paths ...string) fields {
	kept := fields{}
	for _, path := range paths {
		steps := strings.Split(strings.TrimPrefix(path, "."), ".")
		if value, found, _ := unstructured.NestedFieldNoCopy(object, steps...); found {
			_ = unstructured.SetNestedField(kept, value, steps...) // object has maps on the way, so kept has too
		}
	}
	return kept
}
