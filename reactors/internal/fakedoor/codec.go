package fakedoor

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/reactors/internal/apiserver"
)

// A form is the Go type in which a fake expects objects.
type form int

const (
	typed form = iota
	dynamic
	metadata
)

// A codec converts between a fake's objects and the server's. Stored objects are immutable, so it needs no lock.
type codec struct {
	catalog *kinds.Catalog
	form    form
}

// decode gives a request's body the type that the server takes.
func (c codec) decode(req *engine.Request) error {
	given := req.Object
	_, isUnstructured := given.(runtime.Unstructured)
	if kinds.IsNil(given) || !isUnstructured && (req.Resource.Definition == nil || req.Subresource == "scale") {
		return nil
	}
	if !isUnstructured {
		if c.catalog.ForType(given) == nil {
			return c.noGoType(req.Resource.GroupVersionKind())
		}
		given.GetObjectKind().SetGroupVersionKind(c.catalog.ForType(given).GroupVersionKind())
	}
	data, err := json.Marshal(given)
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	return apiserver.DecodeJSON(req, data)
}

func (codec) noGoType(gvk schema.GroupVersionKind) error {
	return fmt.Errorf("fakecluster: the Go type of %s in %s is not known: pass its scheme to sim.WithScheme", gvk.Kind, gvk.GroupVersion())
}

// encode copies a response for the caller.
func (c codec) encode(req *engine.Request, resp engine.Response) (runtime.Object, error) {
	switch _, isStatus := resp.Object.(*metav1.Status); {
	case req.Verb == trace.List:
		return c.list(req.Resource, resp)
	case resp.Object == nil || isStatus || req.Verb == trace.Delete:
		return nil, nil
	case c.form == typed && req.Verb == trace.Patch && req.Subresource == "scale" && req.PatchType != types.ApplyPatchType:
		// The typed client would panic on a Scale. A real one decodes it as its own kind.
		obj := req.Resource.New()
		obj.SetName(req.Name)
		obj.SetNamespace(req.Namespace)
		return c.export(obj)
	}
	obj, err := c.export(resp.Object.(kinds.Object))
	if c.form == dynamic && err == nil {
		obj.GetObjectKind().SetGroupVersionKind(apiserver.BodyKind(req))
	}
	return obj, err
}

func (c codec) export(obj kinds.Object) (runtime.Object, error) {
	var into runtime.Object
	switch r := kinds.ForObject(obj); {
	case c.form == metadata:
		return meta.AsPartialObjectMetadata(obj).DeepCopy(), nil
	case c.form == dynamic:
		into = &unstructured.Unstructured{}
	case r == nil || r.Definition == nil:
		return obj.DeepCopyObject(), nil
	default:
		if into = c.catalog.NewTyped(r.GroupVersionKind()); into == nil {
			return nil, c.noGoType(r.GroupVersionKind())
		}
	}
	return into, kinds.Export(obj, into)
}

func (c codec) list(resource *kinds.Resource, resp engine.Response) (list runtime.Object, err error) {
	switch c.form {
	case metadata:
		list = &metav1.List{}
	case dynamic:
		list = &unstructured.UnstructuredList{}
		list.GetObjectKind().SetGroupVersionKind(resource.ListKind())
	default:
		if list = c.catalog.NewTyped(resource.ListKind()); list == nil {
			return nil, c.noGoType(resource.ListKind())
		}
	}
	head := list.(metav1.ListInterface)
	head.SetResourceVersion(resp.List.ResourceVersion)
	head.SetContinue(resp.List.Continue)
	head.SetRemainingItemCount(resp.List.RemainingItemCount)
	if pods, ok := list.(*corev1.PodList); ok { // large and often polled, so copied once, in place
		pods.Items = make([]corev1.Pod, len(resp.Items))
		for i, item := range resp.Items {
			item.(*corev1.Pod).DeepCopyInto(&pods.Items[i])
		}
		return pods, nil
	}
	items := make([]runtime.Object, len(resp.Items))
	for i, item := range resp.Items {
		if items[i], err = c.export(item); err != nil {
			return nil, err
		}
	}
	return list, meta.SetList(list, items)
}
