package runners

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
)

// A chore is a call that is safe to repeat.
type chore struct {
	what string
	try  func(context.Context) error

	done bool
	err  error // of the last try
}

func (c *chore) refused() bool {
	return c.err != nil && !mayPass(c.err)
}

// inRounds tries each chore, a bounded number at once, and a poll later those that met a transient error, so
// only the caller's goroutine sleeps. A refusal ends it: at once if eager, or else when the others are done.
func (c *config) inRounds(ctx context.Context, chores []*chore, eager bool) error {
	c = c.fromNow()
	left, refusals := chores, []error(nil)
	state := func() string { return fmt.Sprintf("%d of %d are left", len(left), len(chores)) }
	var lastErr error
	err := c.until(ctx, state, func(ctx context.Context) (bool, error) {
		c.round(ctx, left, eager)
		var again []*chore
		lastErr = nil
		for _, ch := range left {
			switch {
			case ch.done:
				c.logger.DebugContext(ctx, ch.what)
			case ch.refused() && !errors.Is(ch.err, ctx.Err()):
				refusals = append(refusals, during(ch.err, "%s", ch.what))
			default:
				if again = append(again, ch); ch.err != nil && lastErr == nil {
					lastErr = during(ch.err, "%s", ch.what)
				}
			}
		}
		if left = again; len(left) == 0 || eager && len(refusals) > 0 {
			lastErr = nil
			return true, nil
		}
		return false, ctx.Err()
	})
	return errors.Join(append(refusals, err, lastErr)...)
}

func (c *config) round(ctx context.Context, chores []*chore, eager bool) {
	var halt atomic.Bool
	var workers sync.WaitGroup
	slots := make(chan struct{}, min(c.concurrency, len(chores)))
	for _, ch := range chores {
		if slots <- struct{}{}; ctx.Err() != nil || halt.Load() || c.overdue() {
			break
		}
		workers.Go(func() {
			ch.err = ch.try(ctx)
			if ch.done = ch.err == nil; eager && ch.refused() {
				halt.Store(true)
			}
			<-slots
		})
	}
	workers.Wait()
}
