package polling

import (
	"cmp"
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

// lastChance is the least time that a step gets, so that the one at the deadline can still succeed.
const lastChance = 2 * time.Second

// Until polls step until it is done, or fails in a way that trying again will not mend.
//
// The step's context ends with the timeout, so that a call that hangs does too, and when the
// step returns: what must outlive a step, such as a watch, needs another.
func (w Wait) Until(ctx context.Context, step func(context.Context) (done bool, err error)) error {
	if err := ctx.Err(); err != nil { // the fake clientset ignores contexts
		return err
	}
	for {
		bounded, cancel := context.WithTimeout(ctx, max(w.left(), lastChance))
		done, err := step(bounded)
		cut := bounded.Err() != nil && err != nil && (errors.Is(err, bounded.Err()) || !done && Transient(err))
		cancel()
		switch {
		case !cut && (done || err != nil && !Transient(err)):
			return err
		case ctx.Err() != nil:
			return w.withState(ctx.Err())
		case cut || w.left() <= 0:
			return errors.Join(w.withState(fmt.Errorf("%w after %s", w.ErrTimeout, w.Timeout)), err)
		}
		if slept := cmp.Or(w.Clock.Sleep(ctx, min(w.Interval, w.left())), ctx.Err()); slept != nil {
			return errors.Join(w.withState(slept), err)
		}
	}
}

func (w Wait) left() time.Duration { return w.Timeout - w.Clock.Now().Sub(w.Start) }

func (w Wait) withState(err error) error {
	if w.State == nil {
		return err
	}
	return fmt.Errorf("%w: %s", err, w.State())
}
