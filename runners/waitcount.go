package runners

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// WaitForCount waits until count has returned want at every poll for the whole of period. The period
// starts again when the count moves, and after an error, since it may then have moved unseen.
// An error ends the wait only if it is the API's refusal for good, or wraps [ErrUnexpected].
func WaitForCount(ctx context.Context, count func(context.Context) (int, error), want int, period time.Duration, opts ...Option) error {
	config, err := newConfig(opts)
	switch {
	case err != nil:
		return err
	case count == nil:
		return errors.New("runners: the function that counts must not be nil")
	case period < 0 || period > config.timeout:
		return fmt.Errorf("runners: the period (%s) must be between zero and the timeout (%s)", period, config.timeout)
	}
	var since *time.Time
	return during(config.clear(ctx, func(ctx context.Context) (string, error) {
		got, err := count(ctx)
		now := config.clock.Now()
		switch {
		case err != nil:
			since = nil
			return "", err
		case got != want:
			since = nil
			return fmt.Sprintf("it is %d", got), nil
		case since == nil:
			since = &now
		}
		if held := now.Sub(*since); held < period {
			return fmt.Sprintf("it has held for only %s", held.Round(time.Millisecond)), nil
		}
		return "", nil
	}), "wait for a count of %d to hold for %s", want, period)
}
