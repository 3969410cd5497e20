package props

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fakecluster/fakecluster/internal/bubble"
	"github.com/fakecluster/fakecluster/internal/engine"
)

// windDown is how long the code and its goroutines get to end.
const windDown = time.Minute

const goroutineEnded = "the code ended its goroutine, as t.Fatal does: return an error instead"

// An outcome is what came of one scenario.
type outcome struct {
	failure *Failure
	covered []string
	invalid error // why it could not run
	stalled bool  // the bubble was given up
}

// A trial is one run of a check on one scenario. Its methods may be called under a cluster's lock.
type trial struct {
	*Check
	scenario Scenario
	latest   atomic.Pointer[engine.Engine] // of the latest stage
	// over is closed at the first failure, or if the scenario proves invalid.
	over   chan struct{}
	stages []*stage

	mu       sync.Mutex
	outcome  outcome
	failedAt time.Time
}

func (c *Check) try(t *testing.T, s Scenario) outcome {
	tr := &trial{Check: c, scenario: s}
	ending := bubble.Try(t, tr.calls, func() {
		tr.over = make(chan struct{})
		defer tr.finish()
		tr.run()
	})
	tr.mu.Lock()
	defer tr.mu.Unlock()
	out := tr.outcome
	switch out.stalled = ending.Stalled != ""; {
	case out.invalid != nil:
		return outcome{invalid: out.invalid}
	case out.failure != nil:
	case out.stalled: // it cannot be allowed, since nothing else was checked
		out.failure = &Failure{Property: Hung, Message: ending.Stalled}
	case ending.Leaked != "" && !c.allows(GoroutineLeaked) && !slices.ContainsFunc(tr.stages, (*stage).abandoned):
		out.failure = &Failure{Property: GoroutineLeaked, Message: ending.Leaked}
	default:
		return out
	}
	if out.failure.Scenario = s; len(tr.stages) > 0 {
		last := tr.stages[len(tr.stages)-1]
		out.failure.Nodes, out.failure.Pods, out.failure.Scenario.Node = last.nodes, last.pods, tr.scenario.Node
	}
	return out
}

// run judges on a goroutine that a counting function or a set-up may end, which the bubble's own may not.
func (t *trial) run() {
	done, returned := make(chan struct{}), false
	go func() {
		defer close(done)
		t.judge(t)
		returned = true
	}()
	if <-done; !returned {
		t.fail(Panicked, goroutineEnded)
	}
}

// calls is safe from outside the bubble.
func (t *trial) calls() (n uint64) {
	if e := t.latest.Load(); e != nil {
		n, _ = e.Progress()
	}
	return n
}

// finish ends the code, and explains a failure while the clusters are still there.
func (t *trial) finish() {
	for _, st := range t.stages {
		st.checkInvariants()
	}
	t.mu.Lock()
	failure, failedAt := t.outcome.failure, t.failedAt
	t.mu.Unlock()
	if failure != nil && len(t.stages) > 0 {
		failure.Timeline = t.stages[len(t.stages)-1].lines(failedAt)
	}
	t.mu.Lock()
	t.failedAt = time.Time{}.Add(1) // earlier than any time, so that what closing provokes does not count
	t.mu.Unlock()
	for _, st := range t.stages {
		st.close()
	}
	time.Sleep(windDown)
}

// fail notes a violation, unless it is allowed or there has been one.
func (t *trial) fail(p Property, format string, args ...any) {
	t.failAt(time.Now(), p, fmt.Sprintf(format, args...))
}

func (t *trial) failAt(at time.Time, p Property, message string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.allows(p) || !t.failedAt.IsZero() && !at.Before(t.failedAt) {
		return
	}
	t.end()
	t.outcome.failure, t.failedAt = &Failure{Property: p, Message: message}, at
}

// reject notes that the scenario cannot run.
func (t *trial) reject(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.outcome.invalid == nil {
		t.end()
		t.outcome.invalid = err
	}
}

func (t *trial) end() {
	if !t.ended() {
		close(t.over)
	}
}

func (t *trial) ended() bool { return isClosed(t.over) }

func isClosed(ch <-chan struct{}) bool {
	select {
	case <-ch:
		return true
	default:
		return false
	}
}

// cover notes that a situation arose.
func (t *trial) cover(situation string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !slices.Contains(t.outcome.covered, situation) {
		t.outcome.covered = append(t.outcome.covered, situation)
	}
}
