package sim

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/fakecluster/fakecluster/internal/bubble"
	"github.com/fakecluster/fakecluster/internal/component"
	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/explain"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/scheduler"
)

// user is the actor that the trace shows for Client, Add and Load.
const user = "user"

// A Cluster is one simulated cluster. It is safe for concurrent use. One that was
// made inside a synctest bubble works only there, and one made outside only outside.
type Cluster struct {
	holder
	engine    *engine.Engine
	plane     controlPlane
	kubelets  component.Kubelets[kubeletsim.Behavior] // nil if the cluster is API-only
	scheduler component.Scheduler[scheduler.Plugin]   // likewise
	seed      uint64
	start     time.Time
	client    *fake.Clientset
	evictions evictionLog

	violations []Violation        // under the engine's lock
	explained  *explain.Explainer // likewise

	mu      sync.Mutex
	clients map[string]*fake.Clientset
	misuse  []error // from methods that have no error to return; Test reports them
}

type controlPlane = component.ControlPlane[reactors.Hook, reactors.Controller, reactors.Watch]

// holder lets package props read the trace without copying it.
type holder = engine.Holder

// New returns a cluster. Inside a synctest bubble it runs on the bubble's clock;
// outside one it is stepped, unless it is [WithWallClock].
//
// It has the four system namespaces with their default service accounts and root CA ConfigMaps, the
// kubernetes Service, the two system priority classes, a default StorageClass, and no nodes.
func New(opts ...Option) (*Cluster, error) {
	config, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	if config.report != "" {
		return nil, errors.New("sim.WithReport is only for sim.Test: with sim.New, use the cluster's Record")
	}
	if config.timeLimit != 0 {
		return nil, errors.New("sim.WithTimeLimit is only for sim.Test")
	}
	return newCluster(config)
}

func newCluster(config *config) (*Cluster, error) {
	if config.speed > 0 && bubble.Inside() {
		return nil, errors.New("sim.WithWallClock: a bubble has a clock of its own: leave the option out, or call sim.New outside sim.Test and synctest")
	}
	c := &Cluster{engine: engine.New(config.start, config.seed, config.speed), seed: config.seed}
	c.start, c.holder, c.engine.StallLimit = c.engine.Now(), engine.Hold(c.engine), config.stallLimit
	err := c.engine.Do(func() error { return c.assemble(config) })
	if err == nil {
		err = c.addFixtures(config.objects)
	}
	if err == nil {
		c.client, err = c.plane.NewClient(user)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	c.read(c.engine.Store.BeginTime)
	c.clients = map[string]*fake.Clientset{user: c.client}
	return c, nil
}

func (c *Cluster) assemble(config *config) (err error) {
	e := c.engine
	e.Kinds.Compiler = config.compiler
	for _, s := range config.schemes {
		if err := e.Kinds.Register(s.scheme, s.clusterScoped); err != nil {
			return fmt.Errorf("sim.WithScheme: %w", err)
		}
	}
	components := component.Config{Engine: e, Delays: component.Delays(config.delays), APIOnly: config.apiOnly, Without: config.without, KeepActions: config.keepActions}
	if c.plane, err = reactors.Start(components); err != nil {
		return err
	}
	c.evictions.follow(e.Trace)
	addNode := func(node *corev1.Node) error { return e.API.AddFixture(user, node) }
	if !config.apiOnly {
		e.Loop.Own(corev1.DefaultSchedulerName, func() { c.scheduler = scheduler.Start(components) })
		c.kubelets = kubeletsim.Start(components)
		addNode = c.kubelets.AddNode
	}
	for _, node := range config.nodes {
		if err := addNode(node); err != nil {
			return fmt.Errorf("sim.WithNodes: %w", err)
		}
	}
	if err := c.enforce(config.invariants); err != nil {
		return fmt.Errorf("sim.WithInvariants: %w", err)
	}
	return nil
}

func (c *Cluster) addFixtures(given []runtime.Object) error {
	objects, err := c.engine.Kinds.Import(given...)
	if err == nil {
		slices.SortStableFunc(objects, byDependency)
		err = c.engine.PutAll(objects, func(_ int, obj kinds.Object) error { return c.engine.API.AddFixture(user, obj) })
	}
	if err != nil {
		return fmt.Errorf("sim.WithObjects: %w", err)
	}
	return nil
}

// Client returns the cluster's clientset. PrependReactor overrides the cluster as
// usual, Actions holds only this client's calls, and Tracker is the cluster's store.
//
// Calls take no virtual time. The exception is a call that one goroutine repeats a
// hundred times in one instant to no effect: it is slowed to five a second, with a warning,
// so that a loop that never sleeps cannot stop the clock.
func (c *Cluster) Client() *fake.Clientset { return c.client }

// ClientFor returns a further clientset, with reactors and actions of its own,
// whose calls the trace shows under name. The same name gives the same client.
func (c *Cluster) ClientFor(name string) *fake.Clientset {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.clients[name] == nil {
		c.clients[name], _ = c.plane.NewClient(name) // it fails for every name or none, and New has tried one
	}
	return c.clients[name]
}

// Settle moves time until no work is in progress: pods have started or stopped,
// and rollouts have finished or are stuck. It does not wait for deadlines, such as
// a back-off or a progress deadline. In a bubble it also lets the test's other
// goroutines, informers among them, catch up, but does not wait for one that sleeps, as WaitForCacheSync does.
//
// If the cluster does not come to rest, the error names what keeps moving. It is
// also an error while the workloads ask for more than 500,000 pods, which they then do not get.
func (c *Cluster) Settle() error { return c.engine.Settle() }

// Advance moves time forward by d, rounded up to a microsecond, and runs all that
// falls due. In a bubble it also lets the test's other goroutines catch up.
func (c *Cluster) Advance(d time.Duration) error { return c.engine.Advance(d) }

// Seed returns the seed that decides the cluster's names, UIDs, jitter and ties.
func (c *Cluster) Seed() uint64 { return c.seed }

// Close ends every watch, sleep and server, cancels launched code, and frees the cluster. Calls that are under way
// and later ones fail, and queries find nothing; observers, evictions, violations and warnings
// can still be read. It may be called again.
func (c *Cluster) Close() { c.engine.Close() }

// Clock returns the cluster's clock, which is what runners.WithClock takes.
func (c *Cluster) Clock() Clock { return Clock{c.engine} }

// A Clock reads a cluster's virtual time and sleeps in it.
type Clock struct{ engine *engine.Engine }

// Now returns the virtual time, in UTC.
func (c Clock) Now() time.Time { return c.engine.Now() }

// Sleep lets d pass. It returns early, with an error, if ctx is done or the cluster is closed.
func (c Clock) Sleep(ctx context.Context, d time.Duration) error { return c.engine.Sleep(ctx, d) }
