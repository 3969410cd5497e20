package reactors

import (
	"errors"
	"fmt"

	admissionv1 "k8s.io/api/admission/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/reactors/internal/apiserver"
)

// A Hook is an admission function, which plays the part of a webhook. Give it to a cluster's Admit.
//
// It sees every create, update and delete of its kind, the controllers' too, but
// no fixture and no subresource. It runs under the cluster's lock: it must not
// block, and reads the cluster only through its request's Handle. A panic in it, or a
// call of the cluster or a client, fails the request and a sim.Test. Two mistakes also stop
// the cluster: ending the goroutine, as t.Fatal and require do, and waiting for a call that another goroutine
// makes, which is found after ten virtual minutes in a bubble and after sim.WithStallLimit outside one.
//
// An error refuses the request as Forbidden, unless it is a Status error, which keeps its code.
type Hook struct {
	build func(*engine.Engine) (apiserver.Hook, error)
}

// A Request is what a hook is asked about. Its objects are the hook's own copies.
type Request[T Object] struct {
	Operation admissionv1.Operation // Create, Update or Delete
	Kind      schema.GroupVersionKind
	Object    T      // nil for a Delete
	OldObject T      // nil for a Create
	Actor     string // the caller or controller, as the trace names it
	DryRun    bool
	Handle    Handle

	// Warnings is for the hook to add to. They reach a client that uses HTTP.
	Warnings []string
}

// Mutating returns a hook that may change the request's Object. It runs after
// the built-in defaults and admission, and before validation.
//
// T is a built-in kind, one of a scheme that the cluster has, or
// *unstructured.Unstructured for every kind.
func Mutating[T Object](name string, f func(*Request[T]) error) Hook { return newHook(name, true, f) }

// Validating returns a hook that accepts or refuses a request that is otherwise valid.
// T is as for [Mutating], or *policyv1.Eviction for evictions.
func Validating[T Object](name string, f func(*Request[T]) error) Hook {
	return newHook(name, false, f)
}

// Admit adds hooks after those that there are, all or none. It needs the engine's lock.
func (p *controlPlane) Admit(hooks []Hook) error {
	built := make([]apiserver.Hook, len(hooks))
	for i, hook := range hooks {
		if hook.build == nil {
			return errors.New("a Hook is empty: make one with reactors.Mutating or reactors.Validating")
		}
		var err error
		if built[i], err = hook.build(p.engine); err != nil {
			return fmt.Errorf("hook %q: %w", built[i].Name, err)
		}
	}
	p.server.Admit(built...)
	return nil
}

func newHook[T Object](name string, mutating bool, f func(*Request[T]) error) Hook {
	return Hook{func(e *engine.Engine) (apiserver.Hook, error) {
		h := typedHook[T]{engine: e, mutating: mutating, f: f}
		hook := apiserver.Hook{Name: name, Mutating: mutating, Review: h.review}
		switch runtime.Object(*new(T)).(type) {
		case *unstructured.Unstructured:
		case *policyv1.Eviction:
			if mutating {
				return hook, errors.New("an eviction can only be validated")
			}
		default:
			if _, err := storedKind[T](e); err != nil {
				return hook, err
			}
		}
		if f == nil {
			return hook, errors.New("its function is nil")
		}
		return hook, nil
	}}
}

type typedHook[T Object] struct {
	engine   *engine.Engine
	mutating bool
	f        func(*Request[T]) error
}

// version returns the resource in which the hook takes a request's objects. ok is false if it is not for the hook.
func (h typedHook[T]) version(req *engine.Request) (r *kinds.Resource, ok bool) {
	switch runtime.Object(*new(T)).(type) {
	case *policyv1.Eviction:
		return req.Resource, req.Subresource == "eviction"
	case *unstructured.Unstructured:
		r = req.Resource
	default:
		r = h.engine.Kinds.ForType(*new(T))
	}
	return r, r != nil && r.Storage() == req.Resource.Storage() && req.Subresource == ""
}

func (h typedHook[T]) review(req *engine.Request, obj, old kinds.Object) (result kinds.Object, err error) {
	version, ok := h.version(req)
	if !ok {
		return nil, nil
	}
	request := &Request[T]{Operation: admissionv1.Update, Kind: version.GroupVersionKind(), Actor: req.Actor, DryRun: req.DryRun(), Handle: newHandle(h.engine)}
	defer request.Handle.end()
	if req.Subresource != "" {
		request.Kind = apiserver.BodyKind(req)
	}
	if obj == nil {
		request.Operation = admissionv1.Delete
	} else if request.Object, err = kinds.As[T](version.View(obj)); err != nil {
		return nil, err
	}
	if old == nil {
		request.Operation = admissionv1.Create
	} else if request.OldObject, err = kinds.As[T](version.View(old)); err != nil {
		return nil, err
	}
	err = h.f(request)
	req.Warnings = append(req.Warnings, request.Warnings...)
	if err != nil || !h.mutating || obj == nil {
		return nil, err
	}
	return h.mutated(request.Object, obj)
}

// mutated returns what the hook left, in the version of the object that it was given.
func (h typedHook[T]) mutated(left T, given kinds.Object) (kinds.Object, error) {
	imported, err := h.engine.Kinds.Import(left)
	if err != nil {
		return nil, apierrors.NewInternalError(fmt.Errorf("it left an object that cannot be stored: %w", err))
	}
	for _, obj := range imported {
		if r, _ := h.engine.Kinds.Bind(obj); r != nil && r.Storage() == kinds.ForObject(given).Storage() {
			return kinds.ForObject(given).View(kinds.ToStorage(obj, given)), nil
		}
	}
	return nil, apierrors.NewInternalError(errors.New("it changed the object's kind"))
}
