package fakedoor

import (
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	clienttesting "k8s.io/client-go/testing"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/reactors/internal/apiserver"
)

// answeredByFake is true of discovery, and of other actions that the fake only records.
func answeredByFake(action clienttesting.Action) bool {
	return action.GetResource().Version == "" || action.GetVerb() == "get-field-selector"
}

// decode turns an action into a request. The fake hands reactors a copy of the
// action, so the request can keep its parts.
func decode(actor string, action clienttesting.Action) (*engine.Request, error) {
	req := &engine.Request{
		Cause:    trace.Cause{Actor: actor, Verb: trace.Verb(action.GetVerb()), Subresource: action.GetSubresource()},
		Resource: kinds.ForResource(action.GetResource()), Namespace: action.GetNamespace(),
	}
	if req.Resource == nil {
		return nil, apiserver.NoSuchResource()
	}
	switch a := action.(type) {
	case clienttesting.GetActionImpl:
		req.Name = a.Name
	case clienttesting.ListActionImpl:
		req.List = &a.ListOptions
	case clienttesting.WatchActionImpl:
		req.List = &a.ListOptions
	case clienttesting.CreateActionImpl:
		req.Name, req.Object, req.DryRun = a.Name, a.Object, a.CreateOptions.DryRun
		if req.Name == "" && req.Subresource != "" {
			req.Name = nameOf(a.Object)
		}
	case clienttesting.UpdateActionImpl:
		req.Name, req.Object, req.DryRun = nameOf(a.Object), a.Object, a.UpdateOptions.DryRun
	case clienttesting.PatchActionImpl:
		req.Name, req.PatchType, req.Patch, req.DryRun = a.Name, a.PatchType, a.Patch, a.PatchOptions.DryRun
	case clienttesting.DeleteActionImpl:
		req.Name, req.Delete, req.DryRun = a.Name, &a.DeleteOptions, a.DeleteOptions.DryRun
	case clienttesting.DeleteCollectionActionImpl:
		req.Verb, req.List, req.Delete, req.DryRun = trace.DeleteCollection, &a.ListOptions, &a.DeleteOptions, a.DeleteOptions.DryRun
	default:
		if req.Subresource == "" {
			return nil, apierrors.NewMethodNotSupported(req.Resource.GroupResource(), action.GetVerb())
		}
	}
	return req, nil
}

func nameOf(obj runtime.Object) string {
	if named, ok := obj.(metav1.Object); ok && !reflect.ValueOf(obj).IsNil() {
		return named.GetName()
	}
	return ""
}

// encode copies a response for the caller. Stored objects are immutable, so it needs no lock.
func encode(req *engine.Request, resp engine.Response) (runtime.Object, error) {
	switch {
	case req.Verb == trace.List:
		return newList(req.Resource, resp)
	case resp.Object == nil || req.Verb == trace.Delete:
		return nil, nil
	case req.Verb == trace.Patch && req.Subresource == "scale":
		// The typed client would panic on a Scale. A real one decodes it as its own kind.
		obj := req.Resource.New()
		obj.SetName(req.Name)
		obj.SetNamespace(req.Namespace)
		return obj, nil
	}
	return resp.Object.DeepCopyObject(), nil
}

func newList(resource *kinds.Resource, resp engine.Response) (runtime.Object, error) {
	list, err := scheme.Scheme.New(resource.GroupVersion().WithKind(resource.Kind + "List"))
	if err != nil {
		return nil, err
	}
	list.(metav1.ListInterface).SetResourceVersion(store.FormatRevision(resp.Revision))
	items := make([]runtime.Object, len(resp.Items))
	for i, item := range resp.Items {
		items[i] = item.DeepCopyObject()
	}
	return list, meta.SetList(list, items)
}
