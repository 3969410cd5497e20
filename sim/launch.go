package sim

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/rest"
	clienttesting "k8s.io/client-go/testing"

	"github.com/fakecluster/fakecluster/internal/component"
	"github.com/fakecluster/fakecluster/internal/fault"
)

// Code that is killed every time must neither stop the clock nor run for ever.
const (
	promptRestarts = 100
	slowRestart    = time.Second
	mostRestarts   = 10_000
)

// A Process is one run of the code that [Cluster.Launch] was given. Its clients die with it.
type Process struct {
	name   string
	plane  component.Doors
	client *fake.Clientset
}

// Client is [Cluster.Client] for the process.
func (p *Process) Client() *fake.Clientset { return p.client }

// RESTConfig is [Cluster.RESTConfig] for the process.
func (p *Process) RESTConfig() *rest.Config { return restConfig(p.plane, p.name) }

// Attach is [Cluster.Attach] for the process. Give it a new fake in each run.
func (p *Process) Attach(client clienttesting.FakeClient) error {
	return attach(p.plane, p.name, client)
}

// Launch runs main on the calling goroutine, with clients whose calls are made under name, and returns its result.
//
// When a [Kill] hits one of those calls, main's context is cancelled, its watches end, and its clients refuse every call
// for good, so neither its goroutines nor its deferred functions can write. Once main has returned and
// the downtime has passed, it runs again, with new clients. The result of a run that was killed is dropped.
//
// Closing the cluster cancels main's context too. After 100 kills the downtime is at least a second, and after 10,000 Launch gives up.
func (c *Cluster) Launch(ctx context.Context, name string, main func(ctx context.Context, p *Process) error) error {
	switch {
	case name == "":
		return errors.New("sim: Launch: the code needs a name")
	case main == nil:
		return fmt.Errorf("sim: Launch(%q): main is nil", name)
	}
	var downtime time.Duration
	for kills := range mostRestarts {
		if kills >= promptRestarts {
			downtime = max(downtime, slowRestart)
		}
		if err := c.engine.SleepForCaller(ctx, downtime); err != nil {
			return fmt.Errorf("sim: Launch(%q): %w", name, err)
		}
		life, err := c.live(ctx, name, main)
		if !life.Killed() {
			return err
		}
		downtime = life.Downtime()
	}
	return fmt.Errorf("sim: Launch(%q): killed %d times: give the Kill's Calls a Times or a Chance", name, mostRestarts)
}

// live runs main once.
func (c *Cluster) live(ctx context.Context, name string, main func(context.Context, *Process) error) (life *fault.Life, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	cluster := c.engine.Context()
	defer context.AfterFunc(cluster, func() { cancel(context.Cause(cluster)) })()
	life = fault.NewLife(cancel)
	defer c.engine.Read(life.End)
	p := &Process{name: name, plane: c.plane.During(life)}
	if p.client, err = p.plane.NewClient(name); err != nil {
		return life, err
	}
	return life, main(ctx, p)
}
