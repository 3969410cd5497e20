// Package engine joins the loop, the store and the trace under one lock, and
// moves them through time.
//
// Controllers, the scheduler and the kubelets are functions that the loop calls
// with the lock held. They use the Engine's fields and a Client. Everything else
// enters through Do.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/bubble"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
)

// ErrClosed is the answer to any call after Close.
var ErrClosed = errors.New("fakecluster: the cluster is closed")

var (
	errOutsideBubble = errors.New("fakecluster: the cluster belongs to a synctest bubble, and this goroutine was started outside it")
	errInsideBubble  = errors.New("fakecluster: the cluster was made outside this synctest bubble, so its clock would not follow: call sim.New inside the bubble, or use sim.Test")
)

// An Engine is one cluster's state and clock. Its fields but Kinds are nil after Close.
type Engine struct {
	Kinds *kinds.Catalog
	Loop  *loop.Loop
	Store *store.Store
	Trace *trace.Trace
	// API is set by the API server, before any component writes.
	API Server
	// Heartbeats is written by the kubelets, and read by the node lifecycle controller.
	Heartbeats *Heartbeats
	// Logs is set by the kubelets, if there are any.
	Logs LogSource
	// Usage is given by the kubelets, and read by the metrics API and the autoscaler.
	Usage Usage
	// StallLimit is the real time for which a hook may be blocked while calls wait for it.
	StallLimit time.Duration
	// ScriptsMayIdle is true of a scenario's cluster, whose drawn scripts need not reach any pod.
	ScriptsMayIdle bool

	mu       sync.Mutex // see lock
	hook     *hookRun   // the one that is running
	waiters  []*waiter
	visits   uint64
	time     timeline
	attended time.Time // Settle sleeps until then, and runs the timers itself
	inBubble bool
	speed    float64
	misuses  []error // by hooks
	misusers []string
	stopped  error // why calls are refused: ErrClosed, a panic, or a halt
	failure  error
	stoppers []func()
	closers  []func()
	life     context.Context
	end      context.CancelCauseFunc
	warnings warnings
	demand   demand
	spare    *Request // of the last write by a Client, for the next: the server keeps none
	events   *eventLog

	closing atomic.Bool
	calls   atomic.Uint64
	driving atomic.Int32
}

// New returns an empty engine. Inside a bubble it follows the bubble's clock, after
// sleeping until start. Outside one it is stepped from start or, given a speed,
// follows the real clock at that many times its pace.
func New(start time.Time, seed uint64, speed float64) *Engine {
	e := &Engine{inBubble: bubble.Inside(), Trace: trace.New(), Kinds: kinds.NewCatalog(), Heartbeats: &Heartbeats{}, speed: 1, StallLimit: bubble.DefaultStallLimit}
	e.life, e.end = context.WithCancelCause(context.Background())
	wake := func() {
		reserveStack(0)
		_ = e.enter(func() error { return nil })
	}
	switch {
	case e.inBubble:
		time.Sleep(time.Until(start))
		e.time = &bubbleTime{wake: wake, life: e.life}
	case speed > 0:
		e.time, e.speed = &wallTime{start: start.Round(0), began: time.Now(), speed: speed, wake: wake, life: e.life}, speed
	default:
		e.time = newSteppedTime(start)
	}
	e.Loop = loop.New(e.time.now(), seed)
	e.Store = store.New(e.Kinds, e.Loop.Now, e.Trace)
	e.events = newEventLog(e)
	return e
}

// InBubble reports whether the engine follows a bubble's clock.
func (e *Engine) InBubble() bool { return e.inBubble }

// AfterForCaller returns the virtual time at which d will have passed for a caller,
// whose clock does not share the speed of the wall-clock mode. It needs the lock.
func (e *Engine) AfterForCaller(d time.Duration) time.Time { return e.Loop.Now().Add(e.forCaller(d)) }

func (e *Engine) forCaller(d time.Duration) time.Duration {
	return time.Duration(min(float64(d)*e.speed, 1<<62))
}

// Do runs the timers that are due and then f, under the lock. f must not block.
func (e *Engine) Do(f func() error) error {
	e.calls.Add(1)
	return e.enter(f)
}

func (e *Engine) enter(f func() error) (err error) {
	if err := e.lock(); err != nil {
		return err
	}
	defer e.unlock()
	if err := cmp.Or(e.refusal(), e.checkSide()); err != nil {
		return err
	}
	defer func() {
		if cause := recover(); cause != nil {
			e.failure = fmt.Errorf("fakecluster: the simulator panicked, which is a bug in it: %v\n%s", cause, debug.Stack())
			e.stopped, err = e.failure, e.failure
		}
	}()
	if err := e.runTimers(); err != nil {
		return err
	}
	err = f()
	if next, ok := e.Loop.Next(); next.Equal(e.attended) {
		e.time.wakeAt(time.Time{}, false)
	} else {
		e.time.wakeAt(next, ok)
	}
	return cmp.Or(err, e.stopped)
}

// runTimers goes from instant to instant, so that neither Close nor a halt waits for the end of a long Advance.
func (e *Engine) runTimers() error {
	now := e.time.now()
	for next, ok := e.Loop.Next(); ok && !next.After(now); next, ok = e.Loop.Next() {
		if e.Loop.RunUntil(next); e.refusal() != nil {
			return e.refusal()
		}
	}
	e.Loop.RunUntil(now)
	return nil
}

// refusal returns why no more calls are taken, or nil.
func (e *Engine) refusal() error {
	if e.stopped == nil && e.closing.Load() {
		return ErrClosed
	}
	return e.stopped
}

// Read runs f under the lock, after any due timers. Unlike Do it runs f also once the engine has
// stopped, so f must use only state that outlives Close. It does not if a hook keeps the lock from it.
func (e *Engine) Read(f func()) {
	_ = e.Do(func() error { return nil })
	if e.lock() == nil {
		defer e.unlock()
		f()
	}
}

// Peek runs f under the lock without running timers or touching the clock, so it
// is safe from outside a bubble that is stuck. f must not read events.
func (e *Engine) Peek(f func()) error {
	if err := e.lock(); err != nil {
		return err
	}
	defer e.unlock()
	if e.stopped == nil {
		f()
	}
	return e.stopped
}

// PutAll calls put with each object and its index, within Do. If one fails, the
// writes of them all are undone.
func (e *Engine) PutAll(objects []kinds.Object, put func(int, kinds.Object) error) error {
	return e.Do(func() error {
		e.AvoidUIDs(objects...)
		for _, obj := range objects {
			if resource := kinds.ForObject(obj); resource != nil {
				e.Store.Table(resource)
			}
		}
		return e.Store.Atomically(func() error {
			for i, obj := range objects {
				if err := put(i, obj); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

// AvoidUIDs keeps new objects from getting the UIDs that these came with, or any other of the
// cluster that they came from. Call it before any of a batch is stored. It needs the lock.
func (e *Engine) AvoidUIDs(objects ...kinds.Object) {
	for _, obj := range objects {
		if uid := obj.GetUID(); uid != "" {
			e.Loop.Avoid(string(uid))
		}
	}
}

// Timestamp returns the time as the API shows it: whole seconds, in the local zone.
func (e *Engine) Timestamp() metav1.Time { return metav1.Unix(e.Loop.Now().Unix(), 0) }

// Failure returns the panic that stopped the engine, if one did, and how hooks were misused.
func (e *Engine) Failure() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return errors.Join(e.failure, errors.Join(e.misuses...))
}

// Progress returns a count of calls, and whether Settle or Advance is running.
// It is safe from outside a bubble.
func (e *Engine) Progress() (calls uint64, driving bool) { return e.calls.Load(), e.driving.Load() > 0 }

// Visits counts the times that the lock has been taken. It needs the lock.
func (e *Engine) Visits() uint64 { return e.visits }
