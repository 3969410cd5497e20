package engine

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"runtime/debug"
)

var errInHook = errors.New("fakecluster: a hook called the cluster or one of its clients, which would wait for the hook itself: use the hook's Handle")

// maxMisuses bounds the memory of a hook that keeps panicking.
const maxMisuses = 10

// RunHook runs a user's function under the lock. A panic in it becomes the error,
// and is a misuse, as is any call of the cluster from it.
func (e *Engine) RunHook(name string, f func() error) (err error) {
	e.hook.Store(&name)
	defer e.hook.Store(nil)
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the hook %q panicked: %v", name, cause)
			e.misused(fmt.Errorf("fakecluster: %w\n%s", err, debug.Stack()))
		}
	}()
	return f()
}

func (e *Engine) misused(err error) {
	if len(e.misuses) < maxMisuses {
		e.misuses = append(e.misuses, err)
	}
}

// lock takes the lock, unless this goroutine holds it already, in a hook.
func (e *Engine) lock() error {
	if name := e.hook.Load(); name != nil && calledFromHook() {
		e.misused(fmt.Errorf("%w: the hook is %q", errInHook, *name))
		return errInHook
	}
	e.mu.Lock()
	return nil
}

// calledFromHook reads the stack, which is slow, but only while a hook runs.
func calledFromHook() bool {
	marker := runtime.FuncForPC(reflect.ValueOf((*Engine).RunHook).Pointer()).Name()
	var callers [256]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers[:])])
	for {
		if frame, more := frames.Next(); frame.Function == marker || !more {
			return frame.Function == marker
		}
	}
}
