package fakedoor

import (
	"cmp"
	"encoding/json"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
)

// storeTracker is the cluster's store as a testing.ObjectTracker. Like client-go's
// own, it writes what it is given, past every rule.
type storeTracker struct{ *door }

func (t *storeTracker) Add(obj runtime.Object) error {
	objects, err := t.catalog.Import(obj)
	if err != nil {
		return err
	}
	return t.engine.PutAll(objects, func(_ int, obj kinds.Object) error { return t.engine.API.AddFixture(t.actor, obj) })
}

func (t *storeTracker) Create(gvr schema.GroupVersionResource, obj runtime.Object, ns string, _ ...metav1.CreateOptions) error {
	return t.write(gvr, obj, ns, engine.Server.AddFixture)
}

func (t *storeTracker) Update(gvr schema.GroupVersionResource, obj runtime.Object, ns string, _ ...metav1.UpdateOptions) error {
	return t.write(gvr, obj, ns, engine.Server.Overwrite)
}

// Patch takes the object as it is after the patch.
func (t *storeTracker) Patch(gvr schema.GroupVersionResource, obj runtime.Object, ns string, _ ...metav1.PatchOptions) error {
	return t.write(gvr, obj, ns, engine.Server.Overwrite)
}

// Apply goes through the API's rules, since merging is one of them.
func (t *storeTracker) Apply(gvr schema.GroupVersionResource, obj runtime.Object, ns string, opts ...metav1.PatchOptions) error {
	patch, err := json.Marshal(obj)
	if err != nil {
		return err
	}
	_, _, err = t.handle(trace.Patch, gvr, ns, func(req *engine.Request) {
		req.Name, req.PatchType, req.Patch, req.Write = nameOf(obj), types.ApplyPatchType, patch, *first(opts)
		req.Write.FieldManager = cmp.Or(req.Write.FieldManager, defaultManager())
	})
	return err
}

func (t *storeTracker) Delete(gvr schema.GroupVersionResource, ns, name string, _ ...metav1.DeleteOptions) error {
	req, err := t.newRequest(trace.Delete, gvr, ns)
	if err != nil {
		return err
	}
	return t.engine.Do(func() error {
		table := t.engine.Store.Table(req.Resource)
		entry := table.Entry(store.Key{Namespace: ns, Name: name})
		if entry == nil {
			return apierrors.NewNotFound(gvr.GroupResource(), name)
		}
		table.Remove(entry, req.Cause)
		return nil
	})
}

func (t *storeTracker) Get(gvr schema.GroupVersionResource, ns, name string, _ ...metav1.GetOptions) (runtime.Object, error) {
	obj, _, err := t.handle(trace.Get, gvr, ns, func(req *engine.Request) { req.Name = name })
	return obj, err
}

func (t *storeTracker) List(gvr schema.GroupVersionResource, _ schema.GroupVersionKind, ns string, opts ...metav1.ListOptions) (runtime.Object, error) {
	list, _, err := t.handle(trace.List, gvr, ns, func(req *engine.Request) { req.List = first(opts) })
	return list, err
}

func (t *storeTracker) Watch(gvr schema.GroupVersionResource, ns string, opts ...metav1.ListOptions) (watch.Interface, error) {
	_, w, err := t.handle(trace.Watch, gvr, ns, func(req *engine.Request) {
		if req.List = first(opts); len(opts) == 0 { // client-go's tracker sends only what happens later
			req.List.SendInitialEvents, req.List.ResourceVersionMatch = new(bool), metav1.ResourceVersionMatchNotOlderThan
		}
	})
	return w, err
}

func first[T any](opts []T) *T {
	if len(opts) == 0 {
		return new(T)
	}
	return &opts[0]
}

// handle never slows its caller, which may be a reactor that holds the fake's mutex.
func (t *storeTracker) handle(verb trace.Verb, gvr schema.GroupVersionResource, ns string, complete func(*engine.Request)) (runtime.Object, watch.Interface, error) {
	req, err := t.newRequest(verb, gvr, ns)
	if err != nil {
		return nil, nil, err
	}
	complete(req)
	var resp engine.Response
	if err := t.engine.Do(func() (err error) {
		resp, err = t.engine.API.Handle(req)
		return err
	}); err != nil {
		return nil, nil, err
	}
	obj, err := t.encode(req, resp)
	return obj, resp.Watch, err
}

func (t *storeTracker) write(gvr schema.GroupVersionResource, given runtime.Object, ns string, put func(engine.Server, string, kinds.Object) error) error {
	req, err := t.newRequest(trace.Update, gvr, ns)
	if err != nil {
		return err
	}
	objects, err := t.catalog.Import(given)
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	for _, obj := range objects {
		if resource, _ := t.catalog.Bind(obj); resource != req.Resource {
			return apierrors.NewBadRequest(fmt.Sprintf("%s holds objects of kind %s, not %T", gvr.Resource, req.Resource.Kind, given))
		}
		if obj.GetNamespace() != "" && obj.GetNamespace() != ns {
			return apierrors.NewBadRequest(fmt.Sprintf("the object is in namespace %q, and the request in %q", obj.GetNamespace(), ns))
		}
		obj.SetNamespace(ns)
	}
	return t.engine.PutAll(objects, func(_ int, obj kinds.Object) error { return put(t.engine.API, t.actor, obj) })
}
