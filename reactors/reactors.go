// Package reactors is a cluster's control plane: the API server, as reactors on
// client-go's fake clients and over HTTP, and the controllers. Tests use it through
// package sim, and come here to write admission hooks and controllers: see [Mutating], [Validating] and [Controller].
//
// docs/fidelity.md lists where it departs from a real control plane.
package reactors

import (
	"net/http"
	"slices"
	"time"

	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/fakecluster/fakecluster/internal/component"
	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/fault"
	"github.com/fakecluster/fakecluster/reactors/internal/apiserver"
	"github.com/fakecluster/fakecluster/reactors/internal/caller"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/definition"
	"github.com/fakecluster/fakecluster/reactors/internal/fakedoor"
	"github.com/fakecluster/fakecluster/reactors/internal/httpdoor"
)

// A controlPlane is that of one cluster.
type controlPlane struct {
	engine      *engine.Engine
	server      *apiserver.Server
	keepActions bool
	delay       time.Duration
	running     []string // the names of users' controllers
	faults      *fault.Set
	life        *fault.Life // of the clients that it makes
}

// Start is how package sim gives an empty engine its API server, the objects that every cluster has and,
// unless it is API-only, its controllers. Its types are internal, so it is no part of the API.
func Start(config component.Config) (component.ControlPlane[Hook, Controller, Watch], error) {
	e, delay := config.Engine, config.Delays.Controller
	if err := checkNames(config.Without); err != nil {
		return nil, err
	}
	p := &controlPlane{engine: e, server: apiserver.Start(e, config.APIOnly), keepActions: config.KeepActions, delay: delay}
	p.faults = fault.NewSet(e, apiserver.CheckVerb)
	definition.Start(e)
	if config.APIOnly {
		return p, bootstrap(e)
	}
	e.Kinds.ServeMetrics()
	if !slices.Contains(config.Without, string(ResourceQuotaController)) {
		p.server.CountQuotasInBatches()
	}
	startControllers(e, delay, config.Without)
	if err := bootstrap(e); err != nil {
		return nil, err
	}
	return p, p.addStorageClass()
}

// Faults returns the faults that its clients meet.
func (p *controlPlane) Faults() *fault.Set { return p.faults }

// During returns doors whose clients die with life.
func (p *controlPlane) During(life *fault.Life) component.Doors {
	return &controlPlane{engine: p.engine, keepActions: p.keepActions, faults: p.faults, life: life}
}

func (p *controlPlane) newCaller() *caller.Caller { return caller.New(p.engine, p.faults, p.life) }

// NewClient returns a clientset whose calls are made as actor.
func (p *controlPlane) NewClient(actor string) (*fake.Clientset, error) {
	return fakedoor.New(p.engine, p.newCaller(), actor, p.keepActions)
}

// Attach has another fake's calls made as actor.
func (p *controlPlane) Attach(actor string, client clienttesting.FakeClient) error {
	return fakedoor.Attach(p.engine, p.newCaller(), client, actor, p.keepActions)
}

// Transport returns a transport whose requests are made as actor, in memory.
func (p *controlPlane) Transport(actor string) http.RoundTripper {
	return httpdoor.New(p.engine, p.newCaller(), actor)
}

// Handler returns a handler that makes as actor the requests that bear the token, and refuses others.
func (p *controlPlane) Handler(actor, token string) http.Handler {
	return httpdoor.New(p.engine, p.newCaller(), actor).Guarded(token)
}
