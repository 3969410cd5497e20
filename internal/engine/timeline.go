package engine

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/fakecluster/fakecluster/internal/loop"
)

// A timeline is where the engine's time comes from.
type timeline interface {
	now() time.Time
	// sleepUntil is called without the lock. It returns early, with no error, if the engine stops.
	sleepUntil(ctx context.Context, t time.Time) error
	// wakeAt is called with the lock, to say when the next timer is due, if any is.
	wakeAt(t time.Time, ok bool)
}

// steppedTime stands still until somebody sleeps.
type steppedTime struct{ nanos atomic.Int64 }

func newSteppedTime(start time.Time) *steppedTime {
	s := &steppedTime{}
	s.nanos.Store(start.UnixNano())
	return s
}

func (s *steppedTime) now() time.Time { return time.Unix(0, s.nanos.Load()) }

func (s *steppedTime) sleepUntil(_ context.Context, t time.Time) error {
	for {
		if now := s.nanos.Load(); now >= t.UnixNano() || s.nanos.CompareAndSwap(now, t.UnixNano()) {
			return nil
		}
	}
}

func (s *steppedTime) wakeAt(time.Time, bool) {}

// bubbleTime follows a synctest bubble. It keeps one timer and no goroutine, so
// a cluster that is never closed does not keep its bubble from ending.
type bubbleTime struct {
	wake  func()
	life  context.Context
	timer *time.Timer
	due   time.Time
}

func (b *bubbleTime) now() time.Time { return time.Now() }

func (b *bubbleTime) sleepUntil(ctx context.Context, t time.Time) error {
	return sleep(ctx, time.Until(t), b.life.Done())
}

// sleep lets d pass, unless ctx ends or cutShort is closed first.
func sleep(ctx context.Context, d time.Duration, cutShort <-chan struct{}) error {
	if ctx.Done() == nil && d < loop.Resolution {
		time.Sleep(d)
		return nil
	}
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-cutShort:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (b *bubbleTime) wakeAt(t time.Time, ok bool) {
	switch {
	case t.Equal(b.due) && t.After(time.Now()):
	case b.timer == nil && ok:
		b.timer = time.AfterFunc(time.Until(t), b.wake)
	case ok:
		b.timer.Reset(time.Until(t))
	case b.timer != nil:
		b.timer.Stop()
	}
	b.due = t
}

// reserveStack grows the stack of a new goroutine while that is cheap. Each wake-up has one, and
// growing it step by step from deep within a write would cost more than the write. i keeps the frame from being optimised away.
//
//go:noinline
func reserveStack(i int) byte {
	var frame [20 << 10]byte
	return frame[i]
}

// wallTime follows the real clock, at a speed.
type wallTime struct {
	start, began time.Time
	speed        float64
	wake         func()
	life         context.Context
	timer        *time.Timer
}

func (w *wallTime) now() time.Time {
	elapsed := min(float64(time.Since(w.began))*w.speed, float64(loop.End.Sub(w.start)))
	return w.start.Add(time.Duration(elapsed))
}

// until returns the real time that passes before t, rounded up.
func (w *wallTime) until(t time.Time) time.Duration {
	return time.Duration(min(float64(t.Sub(w.now()))/w.speed, 1<<62)) + 1
}

func (w *wallTime) sleepUntil(ctx context.Context, t time.Time) error {
	for w.now().Before(t) && w.life.Err() == nil {
		if err := sleep(ctx, w.until(t), w.life.Done()); err != nil {
			return err
		}
	}
	return nil
}

func (w *wallTime) wakeAt(t time.Time, ok bool) {
	switch {
	case w.timer == nil && ok:
		w.timer = time.AfterFunc(w.until(t), w.wake)
	case ok:
		w.timer.Reset(w.until(t))
	case w.timer != nil:
		w.timer.Stop()
	}
}
