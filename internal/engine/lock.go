package engine

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/fakecluster/fakecluster/internal/bubble"
)

// The engine's lock is its mutex, except while a hook runs. The holder then lets go of the mutex
// and keeps the lock by the field hook. So a caller that meets a hook is not stuck on the mutex: it waits
// in a queue, from which it can watch the hook, and in which it does not stop a bubble's clock.

// A waiter is a caller in that queue.
type waiter struct {
	turn    chan struct{} // closed to hand it the mutex
	decided atomic.Bool   // it has been handed the mutex, or has left
}

// lock takes the lock, unless a hook holds it that would never return.
func (e *Engine) lock() error {
	e.mu.Lock()
	if e.hook != nil {
		if err := e.outwaitHooks(); err != nil {
			e.mu.Unlock()
			return err
		}
	}
	e.visits++
	return nil
}

// outwaitHooks starts and ends with the mutex held.
func (e *Engine) outwaitHooks() error {
	if e.hook.encloses() {
		return e.calledBack(e.hook)
	}
	if err := e.checkSide(); err != nil {
		return err // the queue's channels belong to one side
	}
	period := e.StallLimit / looksAtAHook
	if e.inBubble {
		period = virtualPatience / looksAtAHook
	}
	for looks := 0; e.hook != nil; {
		run := e.hook
		if run.stuck {
			return run.misuse
		}
		e.queue(period)
		if looks++; e.hook != run {
			looks = 0
		} else if looks > run.looks { // or another waiter has looked already
			e.lookAt(run)
		}
	}
	return nil
}

// queue lets go of the mutex until it is handed back, or d has passed.
func (e *Engine) queue(d time.Duration) {
	w := &waiter{turn: make(chan struct{})}
	e.waiters = append(e.waiters, w)
	e.mu.Unlock()
	_ = sleep(context.Background(), max(d, time.Millisecond), w.turn)
	if w.decided.CompareAndSwap(false, true) {
		e.mu.Lock()
	} else {
		<-w.turn
	}
}

// unlock carries out a stop that came meanwhile, and hands the mutex to the first waiter, if there is one.
func (e *Engine) unlock() {
	defer e.handOver()
	if closing := e.closing.Load(); closing || e.stopped != nil {
		e.windUp(closing)
	}
}

func (e *Engine) handOver() {
	for len(e.waiters) > 0 && e.checkSide() == nil {
		w := e.waiters[0]
		if e.waiters = e.waiters[1:]; w.decided.CompareAndSwap(false, true) {
			close(w.turn)
			return
		}
	}
	e.mu.Unlock()
}

// checkSide refuses a goroutine on the wrong side of a bubble, where touching a timer or a channel could be fatal.
func (e *Engine) checkSide() error {
	switch {
	case e.inBubble == bubble.Inside():
		return nil
	case e.inBubble:
		return errOutsideBubble
	}
	return errInsideBubble
}
