package engine

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/fakecluster/fakecluster/internal/bubble"
)

// ErrInHook is the answer to a call from a hook. The engine has noted the misuse.
var ErrInHook = errors.New("fakecluster: a hook called the cluster or one of its clients, which would wait for the hook itself: use the hook's Handle")

const (
	// A hook that holds callers up is looked at this often within the stall limit. Counting
	// looks and not seconds spares a process that is paused in a debugger.
	looksAtAHook = 10
	// A hook that sleeps may be slow, or may poll for ever. It gets this many times as long as one that waits.
	sleepersGrace = 4
	// virtualPatience is the stall limit of a hook in a bubble, whose clock moves only while the hook is blocked.
	virtualPatience = 10 * time.Minute
)

// A hookRun is one call of a user's function. The engine's mutex guards it.
type hookRun struct {
	name     string
	misuse   error
	returned bool

	looks, suspicion int // of the callers that it holds up
	stuck            bool
}

// RunHook runs a user's function under the lock. If it panics or calls the cluster, that is the
// error, and the first such of each hook is kept for Failure. If it ends its goroutine, or blocks
// until the callers that it holds up give up, the engine stops too.
func (e *Engine) RunHook(name string, f func()) (err error) {
	if e.stopped != nil {
		return e.stopped
	}
	run, outer := &hookRun{name: name}, e.hook
	if outer != nil { // a controller's write runs admission hooks
		e.mu.Lock()
	}
	e.hook = run
	e.mu.Unlock()
	defer func() {
		cause := recover()
		e.mu.Lock()
		e.hook, err = outer, e.judge(run, cause)
		if outer != nil {
			e.mu.Unlock()
		}
	}()
	run.call(f)
	return nil
}

// call shows in a stack dump with the address of r, which it needs after f, and so tells which goroutine runs the hook.
//
//go:noinline
func (r *hookRun) call(f func()) {
	f()
	r.returned = true
}

func (r *hookRun) marker() string { return fmt.Sprintf("(*hookRun).call(%p", r) }

// encloses reports whether this goroutine is within the run, as opposed to none or that of another cluster's hook.
func (r *hookRun) encloses() bool {
	if !CalledFrom((*hookRun).call) {
		return false
	}
	stack := string(debug.Stack())
	return strings.Contains(stack, r.marker()) || strings.Contains(stack, " frames elided...")
}

// judge returns what was wrong with a run that has ended, given what it panicked with.
func (e *Engine) judge(run *hookRun, cause any) error {
	switch {
	case run.stuck:
		e.halt(run.misuse)
	case cause != nil && run.misuse == nil:
		e.misused(run, fmt.Errorf("the hook %q panicked: %v", run.name, cause), string(debug.Stack()))
	case cause == nil && !run.returned && e.stopped == nil:
		// The goroutine is leaving the simulator's work half done, and nothing can hold it back.
		e.misused(run, fmt.Errorf("the hook %q ended its goroutine, as t.Fatal and require do: use t.Error or assert in a hook", run.name), string(debug.Stack()))
		e.halt(run.misuse)
	}
	return run.misuse
}

func (e *Engine) calledBack(run *hookRun) error {
	e.misused(run, fmt.Errorf("%w: the hook is %q", ErrInHook, run.name), string(debug.Stack()))
	return ErrInHook
}

// lookAt is for a caller that the run has held up for a while. A hook that computes is never taken for stuck.
func (e *Engine) lookAt(run *hookRun) {
	run.looks++
	activity := bubble.Waiting
	if !e.inBubble {
		activity, _ = bubble.Find(run.marker())
	}
	if activity == bubble.Waiting {
		run.suspicion += sleepersGrace
	} else if activity != bubble.Working {
		run.suspicion++
	}
	if run.suspicion < looksAtAHook*sleepersGrace {
		return
	}
	limit := fmt.Sprintf("%s (see sim.WithStallLimit)", e.StallLimit)
	if e.inBubble {
		limit = fmt.Sprintf("%s of virtual time", virtualPatience)
	}
	_, stack := bubble.Find(run.marker())
	run.stuck = true
	e.misused(run, fmt.Errorf("the hook %q has been blocked for over %s, and calls of the cluster wait for it: "+
		"if it waits for one that another goroutine makes, use the hook's Handle", run.name, limit), stack)
}

// RunOrHalt is RunHook for a function whose failure no caller would hear of. It becomes the answer to every later call.
func (e *Engine) RunOrHalt(name string, f func()) {
	if err := e.RunHook(name, f); err != nil {
		e.halt(err)
	}
}

func (e *Engine) halt(cause error) {
	if e.stopped == nil {
		e.stopped = fmt.Errorf("fakecluster: the cluster has stopped: %w", cause)
	}
}

func (e *Engine) misused(run *hookRun, err error, stack string) {
	if run.misuse = err; !slices.Contains(e.misusers, run.name) {
		e.misusers, e.misuses = append(e.misusers, run.name), append(e.misuses, fmt.Errorf("%w\n%s", err, stack))
	}
}

// CalledFrom reports whether this goroutine is within a call of the function f. It reads the stack, which is slow.
func CalledFrom[F any](f F) bool {
	marker := runtime.FuncForPC(reflect.ValueOf(f).Pointer()).Name()
	callers := make([]uintptr, 128)
	n := runtime.Callers(3, callers)
	for ; n == len(callers); n = runtime.Callers(3, callers) {
		callers = make([]uintptr, 4*n)
	}
	for frames := runtime.CallersFrames(callers[:n]); ; {
		if frame, more := frames.Next(); frame.Function == marker || !more {
			return frame.Function == marker
		}
	}
}
