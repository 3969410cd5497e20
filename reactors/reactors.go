// Package reactors is a cluster's control plane: the API server, as reactors on
// client-go's fake clientset, and the controllers. Tests use it through package sim.
//
// docs/fidelity.md lists where it departs from a real control plane.
package reactors

import (
	"time"

	"k8s.io/client-go/kubernetes/fake"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/reactors/internal/apiserver"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/daemonset"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/deployment"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/disruption"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/garbagecollector"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/nodelifecycle"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/replicaset"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/serviceaccount"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/volumeprotection"
	"github.com/fakecluster/fakecluster/reactors/internal/fakedoor"
)

// Start gives an empty engine its API server, its controllers, which react after
// about delay, and the objects that every cluster has. It is for package sim.
func Start(e *engine.Engine, delay time.Duration) error {
	apiserver.Start(e)
	for _, start := range []func(*engine.Engine, time.Duration){
		replicaset.Start, deployment.Start, daemonset.Start, disruption.Start,
		serviceaccount.Start, garbagecollector.Start, nodelifecycle.Start, volumeprotection.Start,
	} {
		start(e, delay)
	}
	return bootstrap(e)
}

// NewClient returns a clientset whose calls reach e's API server as actor. It is for package sim.
func NewClient(e *engine.Engine, actor string, keepActions bool) (*fake.Clientset, error) {
	return fakedoor.New(e, actor, keepActions)
}
