package drain

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"time"

	"github.com/fakecluster/fakecluster/runners"
	"github.com/fakecluster/fakecluster/runners/internal/arguments"
	"github.com/fakecluster/fakecluster/runners/internal/polling"
)

// An Option configures a drain or a plan.
type Option struct{ apply func(*config) }

type config struct {
	clock                           runners.Clock
	timeout, interval, quiet, grace time.Duration
	policy                          Policy
	uncordon                        Uncordon
	cordonOwner                     string
	ignoreVolumes                   bool
	concurrency                     int
	logger                          *slog.Logger
	progress                        func(*Report)
	afterDrain                      func(context.Context, *Report) error
}

// WithPolicy replaces the [Default] policy.
func WithPolicy(policy Policy) Option { return Option{func(c *config) { c.policy = policy }} }

// WithClock replaces package time's clock. A stepped cluster needs its own.
func WithClock(clock runners.Clock) Option { return Option{func(c *config) { c.clock = clock }} }

// WithTimeout bounds the drain of each node. The default is an hour.
func WithTimeout(d time.Duration) Option { return Option{func(c *config) { c.timeout = d }} }

// WithPollInterval sets the time between lists of a node's pods. The default is a second.
func WithPollInterval(d time.Duration) Option { return Option{func(c *config) { c.interval = d }} }

// WithQuietPeriod sets how long a node must stay empty before it counts as drained, since
// a binding that was under way can land after the cordon. The default is a second.
func WithQuietPeriod(d time.Duration) Option { return Option{func(c *config) { c.quiet = d }} }

// WithGracePeriod gives every pod d to stop, rounded up to a second. Zero, the
// default, leaves each pod its own grace period: no value kills pods at once.
func WithGracePeriod(d time.Duration) Option { return Option{func(c *config) { c.grace = d }} }

// WithoutVolumeWait ends a drain when the pods have gone, though their volumes may still be attached.
func WithoutVolumeWait() Option { return Option{func(c *config) { c.ignoreVolumes = true }} }

// Uncordon says when a drain undoes its own cordon. It never undoes another's.
type Uncordon int

// The times to uncordon.
const (
	UncordonOnFailure Uncordon = iota // if the node could not be drained; the default
	UncordonNever                     // not even then
	UncordonAlways                    // also once it is drained, and the hook of WithAfterDrain has succeeded
)

// WithUncordon says when a drain undoes its own cordon.
func WithUncordon(when Uncordon) Option { return Option{func(c *config) { c.uncordon = when }} }

// WithCordonOwner names the program in the mark that an unfinished drain leaves on a node.
// A drain takes over a cordon that is marked with its own name. The default is "drain".
func WithCordonOwner(name string) Option { return Option{func(c *config) { c.cordonOwner = name }} }

// WithConcurrency sets how many nodes [Nodes] drains at once. The default is one.
func WithConcurrency(n int) Option { return Option{func(c *config) { c.concurrency = n }} }

// WithAfterDrain has f called for each node as soon as it is drained, while it still counts
// against the concurrency. It runs on the caller's goroutine; other nodes' drains and
// their timeouts pause meanwhile. If it fails, the node stays cordoned and no further
// node is started. A drain that is run again calls it again.
func WithAfterDrain(f func(context.Context, *Report) error) Option {
	return Option{func(c *config) { c.afterDrain = f }}
}

// WithLogger has a drain log what it does. By default it logs nothing.
func WithLogger(logger *slog.Logger) Option { return Option{func(c *config) { c.logger = logger }} }

// WithProgress has f called after each poll of a node, on the caller's goroutine, with a report that it may keep.
func WithProgress(f func(*Report)) Option { return Option{func(c *config) { c.progress = f }} }

func newConfig(opts []Option) (*config, error) {
	c := &config{
		clock: polling.SystemClock{}, timeout: time.Hour, interval: time.Second, quiet: time.Second,
		policy: Default(), cordonOwner: "drain", concurrency: 1,
	}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(c)
		}
	}
	switch broken := slices.IndexFunc(c.policy.Rules, func(r Rule) bool { return r.Decide == nil }); {
	case arguments.IsNil(c.clock):
		return nil, errors.New("the clock is nil")
	case c.timeout <= 0:
		return nil, fmt.Errorf("the timeout must be positive, not %s", c.timeout)
	case c.interval <= 0:
		return nil, fmt.Errorf("the poll interval must be positive, not %s", c.interval)
	case c.quiet < 0 || c.grace < 0:
		return nil, fmt.Errorf("the quiet period (%s) and the grace period (%s) must not be negative", c.quiet, c.grace)
	case c.concurrency <= 0:
		return nil, fmt.Errorf("the concurrency must be positive, not %d", c.concurrency)
	case c.uncordon < UncordonOnFailure || c.uncordon > UncordonAlways:
		return nil, fmt.Errorf("%d is not a time to uncordon", c.uncordon)
	case c.cordonOwner == "":
		return nil, errors.New("the cordon's owner needs a name")
	case broken >= 0:
		return nil, fmt.Errorf("rule %d of the policy, %q, has no Decide", broken, c.policy.Rules[broken].Name)
	case c.logger == nil:
		c.logger = slog.New(slog.DiscardHandler)
	}
	return c, nil
}

func (c *config) gracePeriodSeconds() *int64 {
	if seconds := int64(math.Ceil(c.grace.Seconds())); seconds > 0 {
		return &seconds
	}
	return nil
}
