// Package apiserver applies the API server's rules to requests, whichever door
// or simulated component they come from. It runs under the engine's lock.
package apiserver

import (
	"cmp"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/ring"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/reactors/internal/admission"
	"github.com/fakecluster/fakecluster/reactors/internal/ownership"
	"github.com/fakecluster/fakecluster/reactors/internal/services"
)

// A Server is one cluster's API server. It is empty once the engine has closed.
type Server struct {
	engine    *engine.Engine
	apiOnly   bool
	rand      *loop.Rand
	admission *admission.Chain
	hooks     []Hook
	ownership *ownership.Tracker
	services  *services.Allocator
	budgets   *store.Selectors
	watches   *watches
	tokens    *signer
	snapshots []*snapshot // of the lists that are being paged through
	lineage   lineage
	// retiredNames are the generated names of the latest fixtures to go, which the same seed could draw again.
	retiredNames map[store.Key]bool
	retiredOrder ring.Ring[store.Key]

	countsQuotas bool // see CountQuotasInBatches
}

// Start makes a server and installs it as e.API. If it runs alone, as envtest's does,
// a pod needs no service account and gets no token.
func Start(e *engine.Engine, apiOnly bool) *Server {
	s := &Server{
		engine: e, rand: e.Loop.Rand("apiserver"), admission: admission.New(e), ownership: ownership.New(e),
		services: services.NewAllocator(e), watches: newWatches(e), apiOnly: apiOnly,
		retiredNames: map[store.Key]bool{}, retiredOrder: ring.New[store.Key](retiredNamesKept),
	}
	if apiOnly {
		s.admission.DisableServiceAccounts()
	}
	s.budgets = store.IndexSelectors(store.ViewOf[*policyv1.PodDisruptionBudget](e.Store),
		func(b *policyv1.PodDisruptionBudget) *metav1.LabelSelector { return b.Spec.Selector })
	e.API = s
	e.Store.Subscribe(s.warnIfNotSimulated)
	e.Store.Subscribe(s.retireFixture)
	e.Store.Table(kinds.For[*kinds.CRD]()).Subscribe(s.definitionChanged)
	e.OnStop(func() {
		s.watches.abortAll()
		*s = Server{}
	})
	return s
}

// Handle answers a request, and traces it if it is refused.
func (s *Server) Handle(req *engine.Request) (engine.Response, error) {
	if !req.Simulated {
		s.engine.Listen(func(w engine.Warning) { req.Warnings = append(req.Warnings, warningPrefix+w.String()) })
		defer s.engine.Listen(nil)
	}
	resp, err := s.route(req)
	if err != nil {
		s.engine.TraceRefusal(req, err)
		return engine.Response{}, err
	}
	if obj, ok := resp.Object.(kinds.Object); ok && !req.Simulated {
		resp.Object = req.Resource.View(obj)
	}
	return resp, nil
}

func (s *Server) route(req *engine.Request) (resp engine.Response, err error) {
	if !req.Simulated {
		if err := s.checkRequest(req); err != nil {
			return resp, err
		}
		s.engine.Store.Demand(req.Resource, req.Namespace)
	}
	switch verb, sub := req.Verb, req.Subresource; {
	case req.Resource.Measured():
		return s.measure(req)
	case !req.Resource.Stored:
		return created(s.review(req))
	case sub == "scale":
		resp.Object, err = s.scale(req)
	case sub == "eviction":
		return created(success(http.StatusCreated), s.evict(req))
	case sub == "binding":
		return created(success(http.StatusCreated), s.bind(req))
	case sub == "token":
		return created(s.issueToken(req))
	case sub == "log":
		resp.Log, err = s.log(req)
	case verb == trace.Get:
		resp.Object, err = s.get(req)
	case verb == trace.List:
		return s.list(req)
	case verb == trace.Watch:
		resp.Watch, err = s.watch(req)
	case verb == trace.Create:
		return s.create(req)
	case verb == trace.Update:
		return s.update(req)
	case verb == trace.Patch && req.PatchType == types.ApplyPatchType:
		return s.apply(req)
	case verb == trace.Patch:
		resp.Object, err = s.patch(req)
	case verb == trace.Delete:
		resp.Object, err = s.delete(req)
	case verb == trace.DeleteCollection:
		return s.deleteCollection(req)
	}
	return resp, err
}

func created(obj runtime.Object, err error) (engine.Response, error) {
	return engine.Response{Object: obj, Created: true}, err
}

func (s *Server) table(req *engine.Request) *store.Table { return s.engine.Store.Table(req.Resource) }

func (s *Server) entry(req *engine.Request) (*store.Entry, error) {
	table, key := s.table(req), store.Key{Namespace: req.Namespace, Name: req.Name}
	entry := table.Entry(key)
	if req.AsOf != 0 {
		entry = nil
		if obj := table.At(key, s.revisionFor(req)); obj != nil {
			entry = table.Detached(obj)
		}
	}
	if entry == nil && req.Name == "" { // a fixture may have no name
		return nil, apierrors.NewBadRequest("resource name may not be empty")
	}
	if entry == nil {
		return nil, apierrors.NewNotFound(req.Resource.GroupResource(), req.Name)
	}
	return entry, nil
}

func (s *Server) get(req *engine.Request) (kinds.Object, error) {
	if req.List != nil {
		revision, err := parseVersion(req.List.ResourceVersion)
		if err = cmp.Or(err, s.checkReached(revision)); err != nil {
			return nil, err
		}
	}
	entry, err := s.entry(req)
	if err != nil {
		return nil, err
	}
	return entry.Object, nil
}

func isPods(r *kinds.Resource) bool { return r == kinds.For[*corev1.Pod]() }
