package runners

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/fakecluster/fakecluster/runners/internal/polling"
)

// A Clock tells the time and sleeps. A simulated cluster's clock is one.
type Clock interface {
	Now() time.Time
	// Sleep returns an error if it ends early.
	Sleep(ctx context.Context, d time.Duration) error
}

// An Option configures a runner.
type Option struct{ apply func(*config) }

type config struct {
	clock             Clock
	timeout, interval time.Duration
	logger            *slog.Logger
	parallelism       int
	progress          func(StartupStatus)
}

// WithClock replaces package time's clock. A stepped cluster needs its own.
func WithClock(clock Clock) Option { return Option{func(c *config) { c.clock = clock }} }

// WithTimeout bounds a wait. The default is ten minutes.
func WithTimeout(d time.Duration) Option { return Option{func(c *config) { c.timeout = d }} }

// WithPollInterval sets the time between polls. The default is a second.
func WithPollInterval(d time.Duration) Option { return Option{func(c *config) { c.interval = d }} }

// WithLogger has a runner log what it does. By default it logs nothing.
func WithLogger(logger *slog.Logger) Option { return Option{func(c *config) { c.logger = logger }} }

// WithParallelism bounds how many calls are under way at once, where a runner makes many. The default is 16.
func WithParallelism(n int) Option { return Option{func(c *config) { c.parallelism = n }} }

// WithProgress has f called with the result of each poll, on the caller's goroutine.
func WithProgress(f func(StartupStatus)) Option { return Option{func(c *config) { c.progress = f }} }

func newConfig(opts []Option) (*config, error) {
	c := &config{clock: polling.SystemClock{}, timeout: 10 * time.Minute, interval: time.Second, parallelism: 16}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(c)
		}
	}
	switch {
	case c.clock == nil:
		return nil, errors.New("runners: the clock is nil")
	case c.timeout <= 0 || c.interval <= 0:
		return nil, fmt.Errorf("runners: the timeout (%s) and the poll interval (%s) must be positive", c.timeout, c.interval)
	case c.parallelism <= 0:
		return nil, fmt.Errorf("runners: the parallelism (%d) must be positive", c.parallelism)
	case c.logger == nil:
		c.logger = slog.New(slog.DiscardHandler)
	}
	return c, nil
}

// wait starts the timeout. The state says what the last poll saw, and why that is not enough.
func (c *config) wait(state func() string) polling.Wait {
	return polling.Wait{Clock: c.clock, Start: c.clock.Now(), Timeout: c.timeout, Interval: c.interval, ErrTimeout: ErrTimeout, State: state}
}
