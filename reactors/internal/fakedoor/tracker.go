package fakedoor

import (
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
	"github.com/fakecluster/fakecluster/reactors/internal/apiserver"
)

// storeTracker is the cluster's store as a testing.ObjectTracker. Like client-go's
// own, it writes what it is given, past every rule.
type storeTracker struct {
	engine *engine.Engine
	actor  string
}

func (t *storeTracker) Add(obj runtime.Object) error {
	objects, err := kinds.Copies(obj)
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

func (t *storeTracker) Apply(gvr schema.GroupVersionResource, obj runtime.Object, ns string, _ ...metav1.PatchOptions) error {
	_, _, err := t.request(gvr, &engine.Request{Cause: trace.Cause{Verb: trace.Patch}, Namespace: ns, Name: nameOf(obj), PatchType: types.ApplyPatchType})
	return err
}

func (t *storeTracker) Delete(gvr schema.GroupVersionResource, ns, name string, _ ...metav1.DeleteOptions) error {
	resource := kinds.ForResource(gvr)
	if resource == nil {
		return apiserver.NoSuchResource()
	}
	return t.engine.Do(func() error {
		table := t.engine.Store.Table(resource)
		entry := table.Entry(store.Key{Namespace: ns, Name: name})
		if entry == nil {
			return apierrors.NewNotFound(gvr.GroupResource(), name)
		}
		table.Remove(entry, trace.Cause{Actor: t.actor, Verb: trace.Delete})
		return nil
	})
}

func (t *storeTracker) Get(gvr schema.GroupVersionResource, ns, name string, _ ...metav1.GetOptions) (runtime.Object, error) {
	obj, _, err := t.request(gvr, &engine.Request{Cause: trace.Cause{Verb: trace.Get}, Namespace: ns, Name: name})
	return obj, err
}

func (t *storeTracker) List(gvr schema.GroupVersionResource, _ schema.GroupVersionKind, ns string, opts ...metav1.ListOptions) (runtime.Object, error) {
	list, _, err := t.request(gvr, &engine.Request{Cause: trace.Cause{Verb: trace.List}, Namespace: ns, List: first(opts)})
	return list, err
}

func (t *storeTracker) Watch(gvr schema.GroupVersionResource, ns string, opts ...metav1.ListOptions) (watch.Interface, error) {
	list := first(opts)
	if len(opts) == 0 {
		list.SendInitialEvents = new(bool) // client-go's tracker sends only what happens later
	}
	_, w, err := t.request(gvr, &engine.Request{Cause: trace.Cause{Verb: trace.Watch}, Namespace: ns, List: list})
	return w, err
}

func first(opts []metav1.ListOptions) *metav1.ListOptions {
	if len(opts) == 0 {
		return &metav1.ListOptions{}
	}
	return &opts[0]
}

func (t *storeTracker) request(gvr schema.GroupVersionResource, req *engine.Request) (runtime.Object, watch.Interface, error) {
	if req.Actor, req.Resource = t.actor, kinds.ForResource(gvr); req.Resource == nil {
		return nil, nil, apiserver.NoSuchResource()
	}
	var resp engine.Response
	err := t.engine.Do(func() (err error) {
		resp, err = t.engine.API.Handle(req)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	obj, err := encode(req, resp)
	return obj, resp.Watch, err
}

func (t *storeTracker) write(gvr schema.GroupVersionResource, given runtime.Object, ns string, put func(engine.Server, string, kinds.Object) error) error {
	resource := kinds.ForResource(gvr)
	if resource == nil {
		return apiserver.NoSuchResource()
	}
	if !resource.Holds(given) {
		return apierrors.NewBadRequest(fmt.Sprintf("%s holds objects of kind %s, not %T", gvr.Resource, resource.Kind, given))
	}
	obj := given.DeepCopyObject().(kinds.Object)
	if obj.GetNamespace() != "" && obj.GetNamespace() != ns {
		return apierrors.NewBadRequest(fmt.Sprintf("the object is in namespace %q, and the request in %q", obj.GetNamespace(), ns))
	}
	obj.SetNamespace(ns)
	return t.engine.PutAll([]kinds.Object{obj}, func(_ int, obj kinds.Object) error { return put(t.engine.API, t.actor, obj) })
}
