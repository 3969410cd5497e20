package fakedoor

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clienttesting "k8s.io/client-go/testing"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/reactors/internal/apiserver"
)

// answeredByFake is true of discovery, and of other actions that the fake only records.
func answeredByFake(action clienttesting.Action) bool {
	return action.GetResource().Version == "" || action.GetVerb() == "get-field-selector"
}

// newRequest starts a request.
func (d *door) newRequest(verb trace.Verb, gvr schema.GroupVersionResource, namespace string) (*engine.Request, error) {
	req := &engine.Request{Cause: trace.Cause{Actor: d.actor, Verb: verb}, Resource: d.catalog.ForResource(gvr), Namespace: namespace}
	if req.Resource == nil {
		return nil, d.noSuchResource(gvr)
	}
	if !req.Resource.Namespaced && namespace != "" {
		return nil, apiserver.NoSuchResource()
	}
	if d.form != typed || req.Resource.Definition != nil {
		req.Export = func(obj kinds.Object) (runtime.Object, error) { return d.export(obj) }
	}
	return req, nil
}

func (d *door) noSuchResource(gvr schema.GroupVersionResource) error {
	if d.form == typed { // the code that expects a generated fake to know its kinds may take NotFound in its stride
		_ = d.engine.Do(func() error {
			d.engine.Warn(engine.Warning{Object: gvr.GroupResource().String(), Message: "no such resource is served in " + gvr.Version + ": load its CRD, or pass its scheme to sim.WithScheme"})
			return nil
		})
	}
	return apiserver.NoSuchResource()
}

// request turns an action into a request. The fake hands reactors a copy of the
// action, so the request can keep its parts.
func (d *door) request(action clienttesting.Action) (*engine.Request, error) {
	req, err := d.newRequest(trace.Verb(action.GetVerb()), action.GetResource(), action.GetNamespace())
	if err != nil {
		return nil, err
	}
	req.Subresource = action.GetSubresource()
	switch a := action.(type) {
	case clienttesting.GetActionImpl:
		req.Name, req.List = a.Name, &metav1.ListOptions{ResourceVersion: a.GetOptions.ResourceVersion}
	case clienttesting.ListActionImpl:
		req.List = &a.ListOptions
	case clienttesting.WatchActionImpl:
		req.List = &a.ListOptions
	case clienttesting.CreateActionImpl:
		req.Name, req.Object, req.Write = a.Name, a.Object, writeOptions(metav1.UpdateOptions(a.CreateOptions))
		if req.Name == "" && req.Subresource != "" {
			req.Name = nameOf(a.Object)
		}
		if req.Subresource == "finalize" { // a real client sends a PUT
			req.Verb = trace.Update
		}
	case clienttesting.UpdateActionImpl:
		req.Name, req.Object, req.Write = nameOf(a.Object), a.Object, writeOptions(a.UpdateOptions)
	case clienttesting.PatchActionImpl:
		req.Name, req.PatchType, req.Patch, req.Write = a.Name, a.PatchType, a.Patch, a.PatchOptions
	case clienttesting.DeleteActionImpl:
		req.Name, req.Delete, req.Write.DryRun = a.Name, &a.DeleteOptions, a.DeleteOptions.DryRun
	case clienttesting.DeleteCollectionActionImpl:
		req.Verb, req.List, req.Delete, req.Write.DryRun = trace.DeleteCollection, &a.ListOptions, &a.DeleteOptions, a.DeleteOptions.DryRun
	default:
		return nil, d.unknownAction(req)
	}
	req.Manager = cmp.Or(req.Write.FieldManager, defaultManager())
	return req, d.decode(req)
}

// unknownAction refuses an action that has only a verb, such as a pod's GetLogs.
func (d *door) unknownAction(req *engine.Request) error {
	if req.Subresource == "log" || req.Subresource != "" && apiserver.CheckVerb(req) != nil {
		_, err := d.caller.Call(context.Background(), req)
		return err
	}
	return apiserver.NoSuchMethod()
}

func writeOptions(opts metav1.UpdateOptions) metav1.PatchOptions {
	return metav1.PatchOptions{DryRun: opts.DryRun, FieldManager: opts.FieldManager, FieldValidation: opts.FieldValidation}
}

func nameOf(obj runtime.Object) string {
	if named, ok := obj.(metav1.Object); ok && !kinds.IsNil(obj) {
		return named.GetName()
	}
	return ""
}
