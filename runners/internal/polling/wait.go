package polling

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// A Wait is the time that one or more loops share.
type Wait struct {
	Clock interface {
		Now() time.Time
		Sleep(context.Context, time.Duration) error
	}
	Start             time.Time
	Timeout, Interval time.Duration
	// ErrTimeout is wrapped by the error of a loop that runs out of time.
	ErrTimeout error
	// State, if set, says how far a loop got that timed out or was woken early.
	State func() string
}

// Until polls step until it is done, or fails in a way that trying again will not mend.
func (w Wait) Until(ctx context.Context, step func(context.Context) (done bool, err error)) error {
	for ctx.Err() == nil { // the fake clientset ignores contexts
		done, err := step(ctx)
		if done || err != nil && !Transient(err) {
			return err
		}
		left := w.Timeout - w.Clock.Now().Sub(w.Start)
		if left <= 0 {
			return errors.Join(w.withState(fmt.Errorf("%w after %s", w.ErrTimeout, w.Timeout)), err)
		}
		if err := w.Clock.Sleep(ctx, min(w.Interval, left)); err != nil {
			return w.withState(err)
		}
	}
	return ctx.Err()
}

func (w Wait) withState(err error) error {
	if w.State == nil {
		return err
	}
	return fmt.Errorf("%w: %s", err, w.State())
}
