package sim

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fakecluster/fakecluster/internal/bubble"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/replay"
)

const (
	maxNodes           = 100_000
	minSpeed, maxSpeed = 0.001, 10_000
)

// An Option configures a cluster. New reports one that makes no sense.
type Option struct{ apply func(*config) error }

type config struct {
	seed        uint64
	hasSeed     bool
	start       time.Time
	nodes       []*corev1.Node
	objects     []runtime.Object
	schemes     []registration
	compiler    kinds.SchemaCompiler
	without     []string
	invariants  []Invariant
	apiOnly     bool
	speed       float64
	delays      Delays
	keepActions bool
	timeLimit   time.Duration
	stallLimit  time.Duration
	report      string
}

func newConfig(opts []Option) (*config, error) {
	c := &config{keepActions: true, stallLimit: bubble.DefaultStallLimit}
	for _, opt := range opts {
		if opt.apply == nil {
			return nil, errors.New("sim: an Option is empty: make one with a function such as sim.WithNodes")
		}
		if err := opt.apply(c); err != nil {
			return nil, err
		}
	}
	if c.start.IsZero() {
		if c.start = kinds.Epoch(); c.speed > 0 {
			c.start = time.Now()
		}
	}
	c.delays = Delays{
		Controller:     cmp.Or(c.delays.Controller, 10*time.Millisecond),
		Scheduler:      cmp.Or(c.delays.Scheduler, 10*time.Millisecond),
		Binding:        cmp.Or(c.delays.Binding, 4*time.Millisecond),
		Kubelet:        cmp.Or(c.delays.Kubelet, 20*time.Millisecond),
		ContainerStart: cmp.Or(c.delays.ContainerStart, time.Second),
	}
	var err error
	if !c.hasSeed {
		c.seed, err = replay.Seed()
	}
	return c, err
}

// WithSeed sets the seed. Without it, the seed is that of the environment variable
// FAKECLUSTER_SEED, a number or "random", and otherwise 1.
func WithSeed(seed uint64) Option {
	return Option{func(c *config) error {
		c.seed, c.hasSeed = seed, true
		return nil
	}}
}

// WithNodes adds the nodes node-1 to node-n, Ready from the start, each like one
// from [Node], in zone-a, zone-b and zone-c in turn. A second use goes on counting,
// which makes pools of different nodes.
func WithNodes(n int, opts ...NodeOption) Option {
	return Option{func(c *config) error {
		if n < 0 || n > maxNodes-len(c.nodes) {
			return fmt.Errorf("sim.WithNodes(%d): a cluster has from 0 to %d nodes", n, maxNodes)
		}
		for range n {
			name := "node-" + strconv.Itoa(len(c.nodes)+1)
			node, err := newNode(name, zoneOf(name), opts)
			if err != nil {
				return fmt.Errorf("sim.WithNodes: %w", err)
			}
			c.nodes = append(c.nodes, node)
		}
		return nil
	}}
}

// WithObjects stores fixtures, as fake.NewSimpleClientset does: unvalidated, with
// their status, UIDs and timestamps, however minimal. A missing UID or creation
// time is filled in. A missing owner, node, namespace or service account is no
// obstacle and causes no clean-up.
//
// Controllers act on the fixtures that are valid, and budgets get their status at
// once. A fixture pod keeps its status until it is deleted, evicted, bound or
// passed to [Cluster.HandOver].
func WithObjects(objs ...runtime.Object) Option {
	return Option{func(c *config) error {
		c.objects = append(c.objects, objs...)
		return nil
	}}
}

// WithInvariants checks invariants after every write, from those of [WithObjects] on. [Test]
// fails on a violation; with [New], read [Cluster.Violations].
//
//	sim.Test(t, f, sim.WithInvariants(props.Invariants()...))
func WithInvariants(invariants ...Invariant) Option {
	return Option{func(c *config) error {
		c.invariants = append(c.invariants, invariants...)
		return nil
	}}
}

// WithStartTime starts virtual time at t, and not on 2000-01-01 UTC. A bubble sleeps
// until then; one that is already past t starts from where it is.
func WithStartTime(t time.Time) Option {
	return Option{func(c *config) error {
		if t.Before(kinds.Epoch()) || t.Year() >= 2200 {
			return fmt.Errorf("sim.WithStartTime(%s): the start must be between the years 2000 and 2200", t.Format(time.RFC3339))
		}
		c.start = t
		return nil
	}}
}

// WithWallClock has virtual time follow the real clock, at speed times its pace, from
// the present or [WithStartTime]. It is for code that cannot run in a bubble, such as a Ginkgo
// suite or another process. Settle and Advance then wait in real time, and runs are not repeatable.
func WithWallClock(speed float64) Option {
	return Option{func(c *config) error {
		if c.speed = speed; !(speed >= minSpeed && speed <= maxSpeed) {
			return fmt.Errorf("sim.WithWallClock(%v): the speed must be between %v and %v", speed, minSpeed, maxSpeed)
		}
		return nil
	}}
}

// Delays say how long the cluster takes to react. The seed varies each use by up
// to a quarter. A zero field keeps its default.
type Delays struct {
	Controller     time.Duration // from a change to a controller's sync; 10 ms
	Scheduler      time.Duration // from a pod's creation to the choice of its node; 10 ms
	Binding        time.Duration // from then until it is bound, even if the node was cordoned meanwhile; 4 ms
	Kubelet        time.Duration // from a change to the kubelet's first reaction; 20 ms
	ContainerStart time.Duration // from then until a container runs; 1 s
}

// WithDelays sets the cluster's reaction times.
func WithDelays(d Delays) Option {
	return Option{func(c *config) error {
		if min(d.Controller, d.Scheduler, d.Binding, d.Kubelet, d.ContainerStart) < 0 || max(d.Controller, d.Scheduler, d.Binding, d.Kubelet, d.ContainerStart) > 24*time.Hour {
			return fmt.Errorf("sim.WithDelays(%+v): a delay must be between 0 and 24h", d)
		}
		c.delays = d
		return nil
	}}
}

// WithoutActions keeps the clients' Actions empty. A fake clientset otherwise holds
// a copy of every call for ever, which long runs cannot afford.
func WithoutActions() Option {
	return Option{func(c *config) error {
		c.keepActions = false
		return nil
	}}
}

// WithTimeLimit has [Test] fail a test that has not ended after d of virtual time.
//
// Without it, a test fails after twenty years, which one that is simply blocked
// reaches at once. One that is blocked among frequent timers would take too long to
// get there, so it fails once it is past a virtual hour and has then run for the
// stall limit in real time, outside Settle and Advance.
func WithTimeLimit(d time.Duration) Option {
	return Option{func(c *config) error {
		if c.timeLimit = min(d, 200*365*24*time.Hour); d <= 0 {
			return fmt.Errorf("sim.WithTimeLimit(%s): the limit must be positive", d)
		}
		return nil
	}}
}

// WithReport has [Test] write the cluster's [Timeline] to the file at path when the test
// ends, pass or fail, and log where. It makes missing folders. With [New], use [Cluster.Record].
//
// Without it, a test that fails writes its timeline into the folder that the
// environment variable FAKECLUSTER_REPORTS names, if that is set.
func WithReport(path string) Option {
	return Option{func(c *config) error {
		if c.report = path; path == "" {
			return errors.New(`sim.WithReport(""): give the path of a file, such as "drain.html"`)
		}
		return nil
	}}
}

// WithStallLimit sets how much real time [Test] lets pass while the bubble's clock
// cannot move, as when a goroutine waits on a socket. Outside a bubble, it is how long a
// hook may be blocked while calls wait for it. The default is 15 s.
func WithStallLimit(d time.Duration) Option {
	return Option{func(c *config) error {
		if c.stallLimit = d; d <= 0 {
			return fmt.Errorf("sim.WithStallLimit(%s): the limit must be positive", d)
		}
		return nil
	}}
}
