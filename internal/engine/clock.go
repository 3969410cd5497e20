package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/fakecluster/fakecluster/internal/bubble"
	"github.com/fakecluster/fakecluster/internal/loop"
)

// Now returns the virtual time. It needs no lock.
func (e *Engine) Now() time.Time {
	if e.inBubble && !bubble.Inside() {
		return time.Time{}
	}
	return e.time.now().Truncate(loop.Resolution).UTC()
}

// Sleep lets d pass, rounded up to the clock's resolution.
func (e *Engine) Sleep(ctx context.Context, d time.Duration) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := e.catchUp(); err != nil {
		return err
	}
	until := e.Now().Add(max(d, 0)).Add(loop.Resolution - 1).Truncate(loop.Resolution)
	if until.After(loop.End) {
		return fmt.Errorf("fakecluster: cannot let %s pass: virtual time ends in %d", d, loop.End.Year())
	}
	if err := e.time.sleepUntil(ctx, until); err != nil {
		return err
	}
	return e.catchUp()
}

// SleepForCaller lets d pass on a caller's clock. See AfterForCaller.
func (e *Engine) SleepForCaller(ctx context.Context, d time.Duration) error {
	return e.Sleep(ctx, e.forCaller(d))
}

// Advance lets d pass, and then lets the caller's other goroutines catch up.
func (e *Engine) Advance(d time.Duration) error {
	if d < 0 {
		return fmt.Errorf("fakecluster: cannot advance by %s: time only moves forward", d)
	}
	e.driving.Add(1)
	defer e.driving.Add(-1)
	if err := e.Sleep(context.Background(), d); err != nil {
		return err
	}
	e.yield()
	return nil
}

// yield returns once every other goroutine of the bubble is blocked. Unlike
// synctest.Wait, it is safe in two goroutines at once. Stepped time takes the
// same nanosecond, so that the two clocks never differ.
func (e *Engine) yield() {
	_ = e.time.sleepUntil(context.Background(), e.time.now().Add(time.Nanosecond))
}

func (e *Engine) catchUp() error { return e.Do(func() error { return nil }) }
