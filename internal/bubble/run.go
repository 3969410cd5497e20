package bubble

import (
	"fmt"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

const (
	// defaultTimeLimit ends a test that is blocked among few or no timers.
	defaultTimeLimit = 20 * 365 * 24 * time.Hour
	// DefaultStallLimit is the default of Test.StallLimit.
	DefaultStallLimit = 15 * time.Second
	// A test among frequent timers would take too long to reach defaultTimeLimit.
	// It is ended once it has run for its stall limit beyond this much virtual time.
	longRun = time.Hour
	// windDown is how long goroutines get to end once the test is over.
	windDown = time.Minute
)

// A Test is a function to run in a bubble, and the limits on it.
type Test struct {
	// Setup runs first, in the bubble. The time limit counts from its end.
	Setup func(*testing.T)
	// Body runs on a goroutine of its own, so that it can be left behind.
	Body func(*testing.T)
	// AfterBody runs before the cleanups, however Body ended or failed to.
	AfterBody func(*testing.T)
	// Progress returns a count that grows while the test works, and whether it
	// is in a call that bounds itself. It is called from outside the bubble.
	Progress func() (calls uint64, bounded bool)

	// TimeLimit bounds virtual time; zero means the defaults above.
	TimeLimit time.Duration
	// StallLimit bounds the real time for which the clock may stand still.
	StallLimit time.Duration
}

type run struct {
	Test
	brief     bool // it has no long computations, so one is taken for a loop that never ends
	bubble    atomic.Pointer[string]
	isLong    atomic.Bool // virtual time has passed longRun
	overran   atomic.Bool // and the stall limit has passed since
	abandoned chan string // made outside the bubble: waiting on it stops the clock
}

// Run runs the test, and fails t, and only t, if it panics, blocks, stops the
// clock or leaves goroutines behind.
func Run(t *testing.T, test Test) {
	t.Helper()
	r := &run{Test: test, abandoned: make(chan string)}
	ended := make(chan string, 1)
	go func() {
		defer func() { ended <- r.explain(recover()) }()
		synctest.Test(t, r.inside)
	}()
	if problem := r.watch(ended); problem != "" {
		t.Error(problem)
	}
}

// explain turns the panic of a bubble that could not end into a message.
func (r *run) explain(cause any) string {
	if cause == nil {
		return ""
	}
	if goroutines, ok := r.leftBehind(cause); ok {
		return "goroutines were left behind: stop them with t.Context() or in a cleanup" + goroutines
	}
	return fmt.Sprint("cannot run a bubble: ", cause)
}

// leftBehind describes the goroutines that kept the bubble from ending, if that is what the panic was for.
func (r *run) leftBehind(cause any) (goroutines string, ok bool) {
	bubble := r.bubble.Load()
	if cause == nil || bubble == nil || !strings.HasPrefix(fmt.Sprint(cause), "deadlock") {
		return "", false
	}
	return describe(goroutinesOf(*bubble)), true
}

func (r *run) inside(t *testing.T) {
	self := current()
	r.bubble.Store(&self.bubble)
	finished, overdue := make(chan struct{}), make(chan string, 1)
	t.Cleanup(func() {
		close(finished)
		time.Sleep(windDown)
	})
	r.Setup(t)
	go r.limitTime(finished, overdue)

	returned := make(chan struct{})
	go func() {
		defer close(returned)
		defer func() {
			if cause := recover(); cause != nil {
				t.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		r.Body(t)
	}()
	select {
	case <-returned:
	case problem := <-overdue:
		t.Error(problem)
	}
	r.AfterBody(t)
}

// limitTime reports a test that runs past its virtual time. If the cleanups do
// not end either, it stops the bubble's clock for good.
func (r *run) limitTime(finished <-chan struct{}, overdue chan<- string) {
	sleep := func(d time.Duration) bool {
		timer := time.NewTimer(d)
		defer timer.Stop()
		select {
		case <-finished:
			return false
		case <-timer.C:
			return true
		}
	}
	start, limit := time.Now(), r.TimeLimit
	if limit == 0 {
		limit = defaultTimeLimit
	}
	for elapsed := time.Duration(0); elapsed <= limit && !r.overran.Load(); elapsed = time.Since(start) {
		// The extra millisecond lets a test sleep for exactly its limit.
		if !sleep(min(max(longRun, elapsed/8), limit-elapsed+time.Millisecond)) {
			return
		}
		r.isLong.Store(r.TimeLimit == 0)
	}
	problem := fmt.Sprintf("the test has not ended after %s of virtual time; if it needs longer, use sim.WithTimeLimit. It waits here:%s",
		time.Since(start).Truncate(time.Second), describe(goroutinesOf(*r.bubble.Load())))
	overdue <- problem
	if !sleep(longRun) {
		return
	}
	if len(overdue) == 0 {
		problem = "the test's cleanups do not end either. They wait here:" + describe(goroutinesOf(*r.bubble.Load()))
	}
	r.abandoned <- problem
	<-r.abandoned
}
