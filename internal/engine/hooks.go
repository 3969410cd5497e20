package engine

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
)

// ErrInHook is the answer to a call from a hook. The engine has noted the misuse.
var ErrInHook = errors.New("fakecluster: a hook called the cluster or one of its clients, which would wait for the hook itself: use the hook's Handle")

// A hookRun is one call of a user's function.
type hookRun struct {
	name   string
	misuse error
}

// RunHook runs a user's function under the lock. If it panics or calls the cluster,
// that is the error, and the first such of each hook is kept for Failure.
func (e *Engine) RunHook(name string, f func()) (err error) {
	run := &hookRun{name: name}
	outer := e.hook.Swap(run) // a controller's write runs admission hooks
	defer func() {
		e.hook.Store(outer)
		if cause := recover(); cause != nil && run.misuse == nil {
			e.misused(run, fmt.Errorf("the hook %q panicked: %v", name, cause))
		}
		err = run.misuse
	}()
	f()
	return nil
}

// RunOrHalt is RunHook for a function whose failure no caller would hear of. It becomes the answer to every later call.
func (e *Engine) RunOrHalt(name string, f func()) {
	if e.stopped == nil {
		if err := e.RunHook(name, f); err != nil {
			e.stopped = fmt.Errorf("fakecluster: the cluster has stopped: %w", err)
		}
	}
}

func (e *Engine) misused(run *hookRun, err error) {
	if run.misuse = err; !slices.Contains(e.misusers, run.name) {
		e.misusers, e.misuses = append(e.misusers, run.name), append(e.misuses, fmt.Errorf("%w\n%s", err, debug.Stack()))
	}
}

// lock takes the lock, unless this goroutine holds it already, in a hook.
func (e *Engine) lock() error {
	if run := e.hook.Load(); run != nil && CalledFrom((*Engine).RunHook) {
		e.misused(run, fmt.Errorf("%w: the hook is %q", ErrInHook, run.name))
		return ErrInHook
	}
	e.mu.Lock()
	e.visits++
	return nil
}

// CalledFrom reports whether this goroutine is within a call of the function f. It reads the stack, which is slow.
func CalledFrom[F any](f F) bool {
	marker := runtime.FuncForPC(reflect.ValueOf(f).Pointer()).Name()
	var callers [256]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers[:])])
	for {
		if frame, more := frames.Next(); frame.Function == marker || !more {
			return frame.Function == marker
		}
	}
}
