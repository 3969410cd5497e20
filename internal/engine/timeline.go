package engine

import (
	"context"
	"sync/atomic"
	"time"
)

// A timeline is where the engine's time comes from.
type timeline interface {
	now() time.Time
	// sleepUntil is called without the lock.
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
	timer *time.Timer
	due   time.Time
}

func (b *bubbleTime) now() time.Time { return time.Now() }

func (b *bubbleTime) sleepUntil(ctx context.Context, t time.Time) error {
	if ctx.Done() == nil {
		time.Sleep(time.Until(t))
		return nil
	}
	timer := time.NewTimer(time.Until(t))
	defer timer.Stop()
	select {
	case <-timer.C:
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
