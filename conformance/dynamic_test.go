package conformance

import (
	"encoding/json"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
)

// dynamicObjects is the objectClient of custom kinds, and of steps that send what a Go type cannot hold.
type dynamicObjects struct {
	*session
	client dynamic.ResourceInterface
}

// dynamicClient takes a kind to be namespaced unless it is a CRD, or its name starts with Cluster.
func (s *session) dynamicClient(gvk schema.GroupVersionKind) objectClient {
	gvr, _ := meta.UnsafeGuessKindToResource(gvk)
	if gvk.Kind == "CustomResourceDefinition" || strings.HasPrefix(gvk.Kind, "Cluster") {
		return dynamicObjects{s, s.dynamic.Resource(gvr)}
	}
	return dynamicObjects{s, s.dynamic.Resource(gvr).Namespace(s.ns)}
}

func loose(object json.RawMessage) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	check(obj.UnmarshalJSON(object))
	return obj
}

func asJSON(obj *unstructured.Unstructured, err error) (json.RawMessage, error) {
	if err != nil {
		return nil, err
	}
	return obj.MarshalJSON()
}

func (c dynamicObjects) create(object json.RawMessage, opts metav1.PatchOptions) (json.RawMessage, error) {
	return asJSON(c.client.Create(c.ctx, loose(object), metav1.CreateOptions(updateOptions(opts))))
}

func (c dynamicObjects) get(name string) (json.RawMessage, error) {
	return asJSON(c.client.Get(c.ctx, name, getOpts))
}

func (c dynamicObjects) update(object json.RawMessage, subresource string, opts metav1.PatchOptions) (json.RawMessage, error) {
	return asJSON(c.client.Update(c.ctx, loose(object), updateOptions(opts), strings.Fields(subresource)...))
}

func (c dynamicObjects) patch(name string, kind types.PatchType, patch []byte, subresource string, opts metav1.PatchOptions) (json.RawMessage, error) {
	return asJSON(c.client.Patch(c.ctx, name, kind, patch, opts, strings.Fields(subresource)...))
}

func (c dynamicObjects) delete(name string, opts metav1.DeleteOptions) error {
	return c.client.Delete(c.ctx, name, opts)
}

func updateOptions(opts metav1.PatchOptions) metav1.UpdateOptions {
	return metav1.UpdateOptions{DryRun: opts.DryRun, FieldManager: opts.FieldManager, FieldValidation: opts.FieldValidation}
}

func widgets(ns, version string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: ns + ".example.com", Version: version, Resource: "widgets"}
}
