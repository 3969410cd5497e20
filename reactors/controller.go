package reactors

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
)

// A Controller is a control loop of your own, which a cluster's AddController puts beside the built-in ones.
// It needs no goroutine or informer, never reads a stale object, and runs the same for the same seed.
type Controller interface {
	// Reconcile brings about what the object under key asks for; that object may be gone.
	// An error shows in the trace, under the kind of the first Watch, and it is called again, with a
	// work queue's back-off, which Settle does not wait for.
	//
	// It runs under the cluster's lock, as a [Hook] does: it must not block, and reaches the
	// cluster only through c. A panic, or a call of the cluster or another client, stops the cluster.
	Reconcile(c Client, key types.NamespacedName) error
}

// ControllerFunc makes a function a [Controller].
type ControllerFunc func(Client, types.NamespacedName) error

// Reconcile calls f.
func (f ControllerFunc) Reconcile(c Client, key types.NamespacedName) error { return f(c, key) }

// A Watch says which keys a change to an object concerns. The objects that exist
// when a controller starts count as changed, and a burst of changes to one key is one call.
type Watch struct {
	bind func(*running) (source, error)
}

// A source turns the objects of one resource into keys.
type source struct {
	resource *kinds.Resource
	keys     func(kinds.Object) []types.NamespacedName
}

// For has each object of a kind reconciled under its own key. T is a built-in
// kind, or one of a scheme that the cluster has.
func For[T Object]() Watch {
	return Watch{func(r *running) (source, error) {
		resource, err := storedKind[T](r.engine)
		return source{resource, func(obj kinds.Object) []types.NamespacedName {
			return []types.NamespacedName{types.NamespacedName(store.KeyOf(obj))}
		}}, err
	}}
}

// OwnedBy has a change to a T reconcile the Owner that controls it.
func OwnedBy[Owner, T Object]() Watch {
	return Watch{func(r *running) (source, error) {
		owner, ownerErr := storedKind[Owner](r.engine)
		resource, err := storedKind[T](r.engine)
		return source{resource, func(obj kinds.Object) []types.NamespacedName {
			ref := metav1.GetControllerOfNoCopy(obj)
			if ref == nil || ref.Kind != owner.Kind {
				return nil
			}
			if named := r.engine.Kinds.ForOwner(ref); named == nil || named.Group != owner.Group {
				return nil
			}
			if !owner.Namespaced {
				return []types.NamespacedName{{Name: ref.Name}}
			}
			return []types.NamespacedName{{Namespace: obj.GetNamespace(), Name: ref.Name}}
		}}, errors.Join(ownerErr, err)
	}}
}

// Mapped has a change to a T reconcile the keys that f gives for copies of it before and after.
func Mapped[T Object](f func(T) []types.NamespacedName) Watch {
	return Watch{func(r *running) (source, error) {
		resource, err := storedKind[T](r.engine)
		if f == nil {
			err = errors.New("the function of Mapped is nil")
		}
		return source{resource, func(obj kinds.Object) (keys []types.NamespacedName) {
			r.engine.RunOrHalt(r.name, func() { keys = f(must(kinds.As[T](resource.View(obj)))) })
			return keys
		}}, err
	}}
}

func storedKind[T Object](e *engine.Engine) (*kinds.Resource, error) {
	if r := e.Kinds.ForType(*new(T)); r != nil && r.Stored {
		return r, nil
	}
	return nil, fmt.Errorf("%s is not a stored kind: if it is a custom one, pass its scheme to sim.WithScheme", reflect.TypeFor[T]())
}

// running is a user's controller on the loop.
type running struct {
	engine     *engine.Engine
	name       string
	controller Controller
	kind       *kinds.Resource // of the first watch
	queue      *loop.Queue[types.NamespacedName]
}

// AddController starts a user's controller, or changes nothing. It needs the engine's lock.
func (p *controlPlane) AddController(name string, controller Controller, watches []Watch) error {
	f, isFunc := controller.(ControllerFunc)
	switch {
	case name == "":
		return errors.New("a controller needs a name")
	case slices.Contains(p.running, name):
		return errors.New("a controller of that name is running already")
	case controller == nil || isFunc && f == nil:
		return errors.New("the controller is nil")
	case len(watches) == 0:
		return errors.New("it watches nothing, so it would never run: add a Watch such as reactors.For")
	}
	r := &running{engine: p.engine, name: name, controller: controller}
	sources := make([]source, len(watches))
	for i, w := range watches {
		if w.bind == nil {
			return errors.New("a Watch is empty: make one with a function such as reactors.For")
		}
		var err error
		if sources[i], err = w.bind(r); err != nil {
			return err
		}
	}
	p.engine.Loop.Own(name, func() { r.queue = loop.NewQueue(p.engine.Loop, name, p.delay, r.reconcile) })
	p.running, r.kind = append(p.running, name), sources[0].resource
	for _, s := range sources {
		r.follow(s)
	}
	return nil
}

func (r *running) follow(s source) {
	changed := func(versions ...kinds.Object) {
		for _, obj := range versions {
			if obj != nil {
				for _, key := range s.keys(obj) {
					r.queue.Add(key)
				}
			}
		}
	}
	r.engine.Store.Demand(s.resource, "")
	table := r.engine.Store.Table(s.resource)
	changed(store.Sort(table.Select(store.Query{}))...)
	table.Follow(func(c store.Change) { changed(c.Old, c.New) })
}

func (r *running) reconcile(key types.NamespacedName) {
	c := Client{Handle: newHandle(r.engine), actor: r.name, wakeAt: func(t time.Time) { r.queue.AddDeadline(key, t) }}
	defer c.end()
	var err error
	r.engine.RunOrHalt(r.name, func() { err = r.controller.Reconcile(c, key) })
	if r.queue.Retry(key, err); err != nil {
		r.engine.Trace.Append(trace.Entry{
			Cause: trace.Cause{Actor: r.name, Verb: "reconcile"}, Time: r.engine.Loop.Now(), Resource: r.kind, Namespace: key.Namespace, Name: key.Name, Err: err,
		})
	}
}
