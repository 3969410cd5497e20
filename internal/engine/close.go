package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/fakecluster/fakecluster/internal/bubble"
)

// Context ends when the engine is closed or has stopped, with that as its cause.
func (e *Engine) Context() context.Context { return e.life }

// OnStop has f called once, under the lock, when the engine is closed or has stopped. It is for
// ending what callers wait on, since nothing more will happen.
func (e *Engine) OnStop(f func()) { e.stoppers = append(e.stoppers, f) }

// OnClose has f called once, under the lock, when the engine is closed.
func (e *Engine) OnClose(f func()) { e.closers = append(e.closers, f) }

// Close stops the engine, also in the midst of a long run of timers, and lets go of its state, so that
// goroutines that were left behind do not keep it alive. It may be called again. If it gives
// up waiting for a hook, the engine closes as soon as that has returned.
func (e *Engine) Close() {
	e.closing.Store(true)
	err := e.lock()
	e.closing.Store(!errors.Is(err, ErrInHook)) // a hook's own call is refused, as any other is
	if err == nil {
		e.unlock()
	}
}

// windUp needs the lock, and does nothing twice.
func (e *Engine) windUp(closing bool) {
	e.stopped = cmp.Or(e.stopped, ErrClosed)
	// A bubble's timer and channels may only be touched from inside it.
	if !e.inBubble || bubble.Inside() {
		e.time.wakeAt(time.Time{}, false)
		e.end(e.stopped)
		callOnce(&e.stoppers)
		if closing {
			callOnce(&e.closers)
		}
	}
	if closing {
		e.Loop, e.Store, e.Trace, e.API, e.Heartbeats, e.Logs, e.events = nil, nil, nil, nil, nil, nil, nil
		e.Usage, e.stoppers, e.closers = Usage{}, nil, nil
	}
}

func callOnce(list *[]func()) {
	functions := *list
	*list = nil
	for _, f := range functions {
		f()
	}
}
