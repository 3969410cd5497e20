package sim

import (
	"fmt"
	"time"

	"github.com/fakecluster/fakecluster/internal/fault"
)

// A Fault is a way for calls to go wrong. See [Cluster.Inject].
type Fault struct{ fault fault.Fault }

func newFault(kind fault.Kind, delay time.Duration) Fault {
	return Fault{fault.Fault{Kind: kind, Delay: delay}}
}

// Throttled refuses calls with 429, as API Priority and Fairness does. retryAfter is rounded up to seconds.
// Unless it is zero, a real client waits that long and tries again by itself, up to ten times; each try is a call.
func Throttled(retryAfter time.Duration) Fault { return newFault(fault.Throttled, retryAfter) }

// ServerError refuses calls with 500.
func ServerError() Fault { return newFault(fault.ServerError, 0) }

// Timeout refuses calls with 504, at once. Add [Latency] to have them hang first.
func Timeout() Fault { return newFault(fault.Timeout, 0) }

// Conflict refuses calls with 409, as if another write had come first. It hits updates, and the patches and
// deletions that give a resourceVersion. It hits other patches and deletions only if Verbs names them, and
// evictions and bindings only if Resource does.
func Conflict() Fault { return newFault(fault.Conflict, 0) }

// LostReply has writes applied, and gives the caller the error of [Timeout].
// It passes over dry runs, and writes that the server refuses.
func LostReply() Fault { return newFault(fault.LostReply, 0) }

// Latency has calls wait for d before they reach the server. Over HTTP, one whose
// context ends meanwhile is not applied; a fake client ignores contexts.
func Latency(d time.Duration) Fault { return newFault(fault.Latency, d) }

// StaleReads answers gets and lists with the state of lag ago, and that state's resourceVersion. So it does
// a watch that asks for initial events, which is how informers list over HTTP. An answer is never
// older than a resourceVersion that the call gives, or than the cluster was when [New] returned.
//
// A real server does this only to calls that are [Calls.Cacheable]; a client with a cache does it to all.
func StaleReads(lag time.Duration) Fault { return newFault(fault.StaleReads, lag) }

// WatchLags has the events of watches, open or opened later, arrive d late and in order.
// Settle does not wait for them. When the injection is stopped, they arrive at once.
func WatchLags(d time.Duration) Fault { return newFault(fault.WatchLags, d) }

// WatchDrops closes the watches that are open, and later ones as soon as they have sent the events that they start with.
func WatchDrops() Fault { return newFault(fault.WatchDrops, 0) }

// WatchExpires ends the watches that are open with 410 Gone, and later ones as soon as they have
// sent any initial state. An informer then lists again, and misses the states in between.
func WatchExpires() Fault { return newFault(fault.WatchExpires, 0) }

// Kill kills the code that makes the call, which is not applied, and starts it again
// after downtime. It hits only the calls of code that [Cluster.Launch] runs.
func Kill(downtime time.Duration) Fault { return newFault(fault.Kill, downtime) }

// Before runs action just before each call, on the caller's goroutine. The action may use the cluster and its clients,
// and no Before picks the calls that it makes. Other faults that it injects can hit the call that is waiting.
func Before(action func(Call)) Fault {
	f := newFault(fault.Before, 0)
	if action != nil {
		f.fault.Action = func(call fault.Call) { action(Call(call)) }
	}
	return f
}

// An Injection is a fault that has been injected. It is safe for concurrent use.
type Injection struct {
	cluster   *Cluster
	injection *fault.Injection
}

// Inject has the calls go wrong, through every client, until the injection is stopped or has hit its Times:
//
//	c.Inject(sim.Calls{Resource: "pods/eviction", Times: 2}, sim.ServerError())
//
// A call meets faults in this order: every [Before]; every [Latency]; [Kill]; the oldest refusal that picks it;
// then those that change the answer. An injection counts only the calls that get as far as it.
//
// It is an error if the fault could never hit one of the verbs, or the resource is unknown.
func (c *Cluster) Inject(calls Calls, f Fault) (*Injection, error) {
	i := &Injection{cluster: c}
	if err := c.engine.Do(func() (err error) {
		i.injection, err = c.plane.Faults().Inject(fault.Calls(calls), f.fault)
		return err
	}); err != nil {
		return nil, fmt.Errorf("sim: Inject: %w", err)
	}
	return i, nil
}

// Hits returns how many calls the fault has hit. A watch is one call.
func (i *Injection) Hits() int { return i.injection.Hits() }

// Stop ends the injection. Calls that are already waiting out a latency go on waiting. It may be called again.
func (i *Injection) Stop() {
	_ = i.cluster.engine.Do(func() error { // a closed cluster has no faults
		i.injection.Stop()
		return nil
	})
}

// StopFaults stops every injection, and resumes every controller that is paused.
func (c *Cluster) StopFaults() {
	_ = c.engine.Do(func() error { // a closed cluster has no faults
		c.plane.Faults().StopAll()
		for _, controller := range c.engine.Loop.Paused() {
			c.resume(controller)
		}
		return nil
	})
}
