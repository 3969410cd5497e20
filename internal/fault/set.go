package fault

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/trace"
)

// A Set holds one cluster's injections. Its methods need the engine's lock, unless they say otherwise.
type Set struct {
	engine     *engine.Engine
	checkVerb  func(*engine.Request) error
	injections []*Injection // that can still pick calls, oldest first
	watches    []*openWatch
	streams    int // of randomness, taken so far

	preludes atomic.Int32 // how many of the injections are Before or Latency
	acting   atomic.Int32 // how many actions are running
}

// NewSet returns an empty set. checkVerb says whether a resource takes a verb.
func NewSet(e *engine.Engine, checkVerb func(*engine.Request) error) *Set {
	s := &Set{engine: e, checkVerb: checkVerb}
	e.OnClose(func() { s.injections, s.watches = nil, nil })
	return s
}

// An Injection is a fault that is aimed at some calls.
type Injection struct {
	Fault
	set         *Set
	calls       Calls // Skip counts down
	resources   []schema.GroupResource
	subresource string
	rand        *loop.Rand // nil unless it has a Chance
	hits        atomic.Int64
}

// Inject adds an injection, and has it pick among the watches that are open.
func (s *Set) Inject(calls Calls, f Fault) (*Injection, error) {
	if err := cmp.Or(f.check(), calls.check()); err != nil {
		return nil, err
	}
	calls.Verbs = slices.Clone(calls.Verbs)
	i := &Injection{Fault: f, set: s, calls: calls}
	if err := i.aim(); err != nil {
		return nil, err
	}
	if calls.Chance > 0 {
		s.streams++
		i.rand = s.engine.Loop.Rand(fmt.Sprint("fault ", s.streams))
	}
	if s.injections = append(s.injections, i); i.isPrelude() {
		s.preludes.Add(1)
	}
	if f.Kind == WatchLags || f.Kind == WatchDrops || f.Kind == WatchExpires {
		for _, w := range s.watches {
			if !w.Ended() && i.picks(w.call) {
				s.disturb(w, i)
			}
		}
	}
	return i, nil
}

func (i *Injection) isPrelude() bool { return i.Kind == Before || i.Kind == Latency }

// Hits returns how many calls the injection has picked. It needs no lock.
func (i *Injection) Hits() int { return int(i.hits.Load()) }

// Stop ends the injection, and the lag of the watches that it has picked.
func (i *Injection) Stop() {
	i.retire()
	for _, w := range i.set.watches {
		if at := slices.Index(w.lags, i); at >= 0 {
			w.lags = slices.Delete(w.lags, at, at+1)
			w.Lag(total(w.lags))
		}
	}
}

// StopAll stops every injection.
func (s *Set) StopAll() {
	s.injections = nil
	s.preludes.Store(0)
	for _, w := range s.watches {
		w.lags = nil
		w.Lag(0)
	}
}

// retire has the injection pick no more. It replaces the list, which may be being ranged over.
func (i *Injection) retire() {
	s := i.set
	if at := slices.Index(s.injections, i); at >= 0 {
		if s.injections = slices.Concat(s.injections[:at], s.injections[at+1:]); i.isPrelude() {
			s.preludes.Add(-1)
		}
	}
}

// picks counts a call, if it is one of the injection's, and reports whether it is hit.
func (i *Injection) picks(c *call) bool {
	const steps = 1 << 53
	spent := func() bool { return i.calls.Times > 0 && i.Hits() >= i.calls.Times }
	switch {
	case spent() || !i.matches(c) || !i.canHit(c):
		return false
	case i.calls.Skip > 0:
		i.calls.Skip--
		return false
	case i.rand != nil && float64(i.rand.Uint64()%steps) >= i.calls.Chance*steps:
		return false
	}
	if i.hits.Add(1); spent() {
		i.retire()
	}
	return true
}

// first returns the oldest injection of those kinds that picks the call. Later ones do not count it.
func (s *Set) first(c *call, kinds ...Kind) *Injection {
	for _, i := range s.injections {
		if slices.Contains(kinds, i.Kind) && i.picks(c) {
			return i
		}
	}
	return nil
}

// every returns the injections of a kind that pick the call.
func (s *Set) every(c *call, kind Kind) (picked []*Injection) {
	for _, i := range s.injections {
		if i.Kind == kind && i.picks(c) {
			picked = append(picked, i)
		}
	}
	return picked
}

// note puts a fault that is no refusal in the trace.
func (s *Set) note(c *call, kind Kind, format string, args ...any) {
	s.engine.Trace.Append(trace.Entry{
		Cause: trace.Cause{Actor: c.Actor, Verb: trace.Fault}, Time: s.engine.Loop.Now(), Resource: c.Resource, Namespace: c.namespace, Name: c.name,
		Reason: string(kind), Message: fmt.Sprintf(format, args...),
	})
}
