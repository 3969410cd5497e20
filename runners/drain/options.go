package drain

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/fakecluster/fakecluster/runners"
	"github.com/fakecluster/fakecluster/runners/internal/polling"
)

// An Option configures a drain.
type Option struct{ apply func(*config) error }

type config struct {
	clock                     runners.Clock
	timeout                   time.Duration
	gracePeriodSeconds        *int64
	force, deleteEmptyDirData bool
}

func newConfig(opts []Option) (*config, error) {
	c := &config{clock: polling.SystemClock{}, timeout: time.Hour}
	for _, opt := range opts {
		if opt.apply == nil {
			continue
		}
		if err := opt.apply(c); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// WithClock replaces package time's clock. A stepped cluster needs its own.
func WithClock(clock runners.Clock) Option {
	return Option{func(c *config) error {
		if c.clock = clock; clock == nil {
			return errors.New("the clock is nil")
		}
		return nil
	}}
}

// WithTimeout bounds the drain. The default is an hour.
func WithTimeout(d time.Duration) Option {
	return Option{func(c *config) error {
		if c.timeout = d; d <= 0 {
			return fmt.Errorf("the timeout must be positive, not %s", d)
		}
		return nil
	}}
}

// WithGracePeriod gives every pod d to stop, rounded up to a second. Zero, the
// default, leaves each pod its own grace period: no value kills pods at once.
func WithGracePeriod(d time.Duration) Option {
	return Option{func(c *config) error {
		if d < 0 {
			return fmt.Errorf("the grace period must not be negative, as %s is", d)
		}
		if seconds := int64(math.Ceil(d.Seconds())); seconds > 0 {
			c.gracePeriodSeconds = &seconds
		}
		return nil
	}}
}

// Force evicts pods that no controller will replace, as kubectl's --force does.
// Budgets still hold.
func Force() Option {
	return Option{func(c *config) error {
		c.force = true
		return nil
	}}
}

// DeleteEmptyDirData evicts pods with emptyDir volumes, whose data is then lost.
func DeleteEmptyDirData() Option {
	return Option{func(c *config) error {
		c.deleteEmptyDirData = true
		return nil
	}}
}
