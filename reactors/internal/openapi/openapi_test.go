package openapi

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	openapiv2 "github.com/google/gnostic-models/openapiv2"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/kube-openapi/pkg/spec3"
	models "k8s.io/kube-openapi/pkg/util/proto"
	"k8s.io/kube-openapi/pkg/util/proto/validation"
	"sigs.k8s.io/yaml"
)

const widgetSchema = `
type: object
properties:
  metadata: {type: object}
  spec:
    type: object
    required: [optional]
    properties:
      size: {type: integer, default: 1}
      optional: {type: object, nullable: true, properties: {a: {type: string}}}
      port: {x-kubernetes-int-or-string: true}
      free: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: string}}}
      inner: {type: object, x-kubernetes-embedded-resource: true, properties: {spec: {type: string}}}
      whole: {type: object, additionalProperties: {type: string}, x-kubernetes-map-type: atomic}
      parts:
        type: array
        x-kubernetes-list-type: map
        x-kubernetes-list-map-keys: [name]
        items: {type: object, properties: {name: {type: string, default: main}}}
`

func decode[T any](t *testing.T, text string) (value T) {
	require.NoError(t, yaml.Unmarshal([]byte(text), &value))
	return value
}

func customKinds(t *testing.T) []Kind {
	gv := schema.GroupVersion{Group: "example.com", Version: "v1"}
	return []Kind{
		{GVK: gv.WithKind("Widget"), Resource: "widgets", Namespaced: true, Schema: decode[*apiextensionsv1.JSONSchemaProps](t, widgetSchema)},
		{GVK: gv.WithKind("Blob"), Resource: "blobs"},
	}
}

func builtinKinds() []Kind {
	kinds := []Kind{{
		GVK:      apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"),
		Resource: "customresourcedefinitions", Type: reflect.TypeFor[apiextensionsv1.CustomResourceDefinition](),
	}}
	for gvk, t := range scheme.Scheme.AllKnownTypes() {
		if _, ok := reflect.New(t).Interface().(metav1.Object); ok && (gvk.Version == "v1" || gvk.Version == "v2") {
			plural, _ := meta.UnsafeGuessKindToResource(gvk)
			kinds = append(kinds, Kind{GVK: gvk, Resource: plural.Resource, Namespaced: true, Type: t})
		}
	}
	return kinds
}

func TestCustomSchemasSayHowFieldsMerge(t *testing.T) {
	schemas, err := CustomSchemas(customKinds(t))
	require.NoError(t, err)
	converter, err := managedfields.NewTypeConverter(schemas, false)
	require.NoError(t, err)
	for object, want := range map[string]string{
		`kind: Widget, metadata: {finalizers: [a], ownerReferences: [{uid: u, name: b}]}`: `.metadata.finalizers[="a"] .metadata.ownerReferences[uid="u"]`,
		`kind: Widget, spec: {port: 80, whole: {a: b}, parts: [{}]}`:                      `.spec.port .spec.whole .spec.parts[name="main"]`,
		`kind: Widget, spec: {port: http, free: {b: c}}`:                                  `.spec.port .spec.free.b`,
		`kind: Widget, spec: {inner: {kind: A, metadata: {finalizers: [a]}}}`:             `.spec.inner.kind .spec.inner.metadata.finalizers[="a"]`,
		`kind: Blob, metadata: {finalizers: [a]}, any: {thing: [1]}`:                      `.any.thing .metadata.finalizers[="a"]`,
	} {
		typed, err := converter.ObjectToTyped(decode[*unstructured.Unstructured](t, "{apiVersion: example.com/v1, "+object+"}"))
		require.NoError(t, err, object)
		fields, err := typed.ToFieldSet()
		require.NoError(t, err, object)
		require.ElementsMatch(t, strings.Fields(".apiVersion .kind "+want), strings.Fields(fields.Leaves().String()), object)
	}
	_, err = converter.ObjectToTyped(decode[*unstructured.Unstructured](t, "{apiVersion: example.com/v1, kind: Widget, spec: {colour: red}}"))
	require.ErrorContains(t, err, ".spec.colour: field not declared in schema")
}

func TestV3GivesThePatchesThatTheGoTypesGive(t *testing.T) {
	text, err := V3([]Kind{{
		GVK: appsv1.SchemeGroupVersion.WithKind("Deployment"), Resource: "deployments", Namespaced: true,
		Subresources: []string{"status", "scale"}, Type: reflect.TypeFor[appsv1.Deployment](),
	}})
	require.NoError(t, err)
	var doc spec3.OpenAPI
	require.NoError(t, json.Unmarshal(text, &doc))
	patch := doc.Paths.Paths["/apis/apps/v1/namespaces/{namespace}/deployments/{name}"].Patch
	require.Contains(t, patch.RequestBody.Content, "application/strategic-merge-patch+json")
	require.Equal(t, "fieldValidation", patch.Parameters[2].Name)
	require.Contains(t, doc.Paths.Paths, "/apis/apps/v1/namespaces/{namespace}/deployments/{name}/scale")

	before := decode[json.RawMessage](t, `spec: {strategy: {rollingUpdate: {}}, template: {spec: {containers: [{name: a, ports: [{containerPort: 1}]}, {name: b}]}}}`)
	after := decode[json.RawMessage](t, `spec: {strategy: {type: Recreate}, template: {spec: {containers: [{name: a, ports: [{containerPort: 2}]}]}}}`)
	want, err := strategicpatch.CreateTwoWayMergePatch(before, after, appsv1.Deployment{})
	require.NoError(t, err)
	lookup := strategicpatch.PatchMetaFromOpenAPIV3{Schema: doc.Components.Schemas["io.k8s.api.apps.v1.Deployment"], SchemaList: doc.Components.Schemas}
	got, err := strategicpatch.CreateTwoWayMergePatchUsingLookupPatchMeta(before, after, lookup)
	require.NoError(t, err)
	require.JSONEq(t, string(want), string(got))
}

func TestV2ValidatesAsKubectlUsesIt(t *testing.T) {
	data, err := V2(append(builtinKinds(), customKinds(t)...), true)
	require.NoError(t, err)
	var doc openapiv2.Document
	require.NoError(t, proto.Unmarshal(data, &doc))
	all, err := models.NewOpenAPIData(&doc)
	require.NoError(t, err)
	const pod, widget = "io.k8s.api.core.v1.Pod", "com.example.v1.Widget"
	for _, c := range []struct{ model, object, complaint string }{
		{pod, `spec: {containers: [{name: a, resources: {limits: {cpu: 1}}, livenessProbe: {grpc: {port: 1}}}]}`, ""},
		{pod, `spec: {containers: [{image: a}]}`, `missing required field "name"`},
		{pod, `spec: {containers: [], colour: red}`, `unknown field "colour"`},
		{widget, `spec: {port: http, free: {b: 1}, inner: {apiVersion: v1, kind: A}}`, ""},
		{widget, `spec: {size: big}`, `got "string", expected "integer"`},
		{"com.example.v1.Blob", `any: thing`, ""},
	} {
		complaints := validation.ValidateModel(decode[map[string]any](t, c.object), all.LookupModel(c.model), c.model)
		if c.complaint == "" {
			require.Empty(t, complaints, c.object)
			continue
		}
		require.Len(t, complaints, 1, c.object)
		require.ErrorContains(t, complaints[0], c.complaint)
	}
}
