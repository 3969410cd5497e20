// Package apiserver applies the API server's rules to requests, whichever door
// or simulated component they come from. It runs under the engine's lock.
package apiserver

import (
	"cmp"
	"fmt"
	"net/http"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/reactors/internal/admission"
	"github.com/fakecluster/fakecluster/reactors/internal/services"
)

type server struct {
	engine    *engine.Engine
	rand      *loop.Rand
	admission *admission.Chain
	services  *services.Allocator
	budgets   *store.Selectors
	watchers  map[*watcher]bool
	timeouts  *loop.Queue[*watcher]
	retired   map[types.UID]bool // of the fixtures that have gone
}

// Start makes a server and installs it as e.API.
func Start(e *engine.Engine) {
	s := &server{engine: e, rand: e.Loop.Rand("apiserver"), admission: admission.New(e), watchers: map[*watcher]bool{}, retired: map[types.UID]bool{}}
	s.budgets = store.IndexSelectors(store.ViewOf[*policyv1.PodDisruptionBudget](e.Store),
		func(b *policyv1.PodDisruptionBudget) *metav1.LabelSelector { return b.Spec.Selector })
	s.services = services.NewAllocator(e)
	s.timeouts = loop.NewQueue(e.Loop, "watch timeout", 0, s.endWatch)
	e.API = s
	e.Store.Subscribe(s.warnIfNotSimulated)
	e.Store.Subscribe(s.retireFixture)
	e.OnClose(func() {
		for w := range s.watchers {
			w.abort()
		}
		s.admission, s.budgets, s.watchers, s.timeouts = nil, nil, nil, nil
	})
}

// Handle answers a request, and traces it if it is refused.
func (s *server) Handle(req *engine.Request) (engine.Response, error) {
	resp, err := s.route(req)
	if err != nil {
		entry := trace.Entry{Cause: req.Cause, Time: s.engine.Loop.Now(), Resource: req.Resource, Namespace: req.Namespace, Name: req.Name, Err: err}
		if obj, ok := req.Object.(kinds.Object); ok && req.Resource.Holds(obj) {
			entry.Name = cmp.Or(req.Name, obj.GetName(), obj.GetGenerateName())
		}
		if req.Subresource == "eviction" {
			entry.Verb, entry.Subresource = trace.Evict, ""
		}
		s.engine.Trace.Append(entry)
		return engine.Response{}, err
	}
	return resp, nil
}

func (s *server) route(req *engine.Request) (resp engine.Response, err error) {
	resource, verb := req.Resource, req.Verb
	if err := checkDryRun(req); err != nil {
		return resp, err
	}
	switch sub := req.Subresource; {
	case !resource.Stored:
		resp.Object, err = s.review(req)
	case sub == "scale" && resource.HasScale:
		resp.Object, err = s.scale(req)
	case sub == "eviction" && resource.Resource == "pods" && verb == trace.Create:
		err = s.evict(req)
	case sub == "binding" && resource.Resource == "pods" && verb == trace.Create:
		err = s.bind(req)
	case sub != "" && (sub != "status" || !hasStatus(resource)):
		err = unknownSubresource(req)
	case verb == trace.Get:
		resp.Object, err = s.get(req)
	case verb == trace.List:
		resp.Items, resp.Revision, err = s.list(req)
	case verb == trace.Watch:
		resp.Watch, err = s.watch(req)
	case verb == trace.Create:
		resp.Object, err = s.create(req)
	case verb == trace.Update:
		resp.Object, err = s.update(req)
	case verb == trace.Patch:
		resp.Object, err = s.patch(req)
	case verb == trace.Delete:
		resp.Object, err = s.delete(req)
	case verb == trace.DeleteCollection:
		err = s.deleteCollection(req)
	default:
		err = apierrors.NewMethodNotSupported(resource.GroupResource(), string(verb))
	}
	return resp, err
}

func (s *server) table(req *engine.Request) *store.Table { return s.engine.Store.Table(req.Resource) }

func (s *server) entry(req *engine.Request) (*store.Entry, error) {
	entry := s.table(req).Entry(store.Key{Namespace: req.Namespace, Name: req.Name})
	if entry == nil && req.Name == "" { // a fixture may have no name
		return nil, apierrors.NewBadRequest("resource name may not be empty")
	}
	if entry == nil {
		return nil, apierrors.NewNotFound(req.Resource.GroupResource(), req.Name)
	}
	return entry, nil
}

func (s *server) get(req *engine.Request) (kinds.Object, error) {
	entry, err := s.entry(req)
	if err != nil {
		return nil, err
	}
	return entry.Object, nil
}

// body returns the request's object, placed in the request's namespace.
func body(req *engine.Request) (kinds.Object, error) {
	if !req.Resource.Holds(req.Object) {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("the request body must be a %s, not %T", req.Resource.Kind, req.Object))
	}
	obj := req.Object.(kinds.Object)
	obj.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{}) // typed clients never see it
	return obj, placeInNamespace(req, obj)
}

func placeInNamespace(req *engine.Request, obj metav1.Object) error {
	if req.Resource.Namespaced && obj.GetNamespace() != "" && obj.GetNamespace() != req.Namespace {
		return apierrors.NewBadRequest("the namespace of the provided object does not match the namespace sent on the request")
	}
	obj.SetNamespace(req.Namespace)
	return nil
}

func checkDryRun(req *engine.Request) error {
	if len(req.DryRun) == 0 {
		return nil
	}
	errs := metavalidation.ValidateDryRun(field.NewPath("dryRun"), req.DryRun)
	if len(errs) == 0 {
		return nil
	}
	kind := map[trace.Verb]string{trace.Create: "CreateOptions", trace.Update: "UpdateOptions", trace.Patch: "PatchOptions"}[req.Verb]
	return apierrors.NewInvalid(schema.GroupKind{Group: metav1.GroupName, Kind: cmp.Or(kind, "DeleteOptions")}, "", errs)
}

func statusError(code int32, reason metav1.StatusReason, message string) *apierrors.StatusError {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: code, Reason: reason, Message: message}}
}

// unclassified is how the real server reports an error that it has no reason for.
func unclassified(message string) error {
	return statusError(http.StatusInternalServerError, metav1.StatusReasonUnknown, message)
}

// NoSuchResource is the answer to a path that the server does not have.
func NoSuchResource() error {
	return statusError(http.StatusNotFound, metav1.StatusReasonNotFound, "the server could not find the requested resource")
}
