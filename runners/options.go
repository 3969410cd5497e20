package runners

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/runners/internal/arguments"
	"github.com/fakecluster/fakecluster/runners/internal/polling"
)

// A Clock tells the time and sleeps. A simulated cluster's clock is one.
type Clock interface {
	Now() time.Time
	// Sleep returns an error if it ends early.
	Sleep(ctx context.Context, d time.Duration) error
}

// An Option configures a runner. One set can serve all calls: each ignores those that do not concern it. The options about
// progress, restarts, lost pods and stalls concern the calls that return a [StartupStatus], and [RunPod]; [Stop] reports progress too.
type Option struct{ apply func(*config) }

type config struct {
	clock             Clock
	timeout, interval time.Duration
	logger            *slog.Logger
	concurrency       int
	start             *time.Time // of the timeout, if several loops share it

	progress     func(StartupStatus)
	csv          *progressCSV
	maxRestarts  *int
	podTolerance int
	stallTimeout time.Duration
	dumpNodes    func(context.Context, []string)
	dumpLogs     func(context.Context, *corev1.Pod, string)
}

// WithClock replaces package time's clock. A stepped cluster needs its own.
func WithClock(clock Clock) Option { return Option{func(c *config) { c.clock = clock }} }

// WithTimeout bounds a runner, with all its calls and waits. The default is ten minutes.
// Only the methods of [Members] give it to each of their waits.
func WithTimeout(d time.Duration) Option { return Option{func(c *config) { c.timeout = d }} }

// WithPollInterval sets the time between polls. The default is a second.
func WithPollInterval(d time.Duration) Option { return Option{func(c *config) { c.interval = d }} }

// WithLogger has a runner log what it does. By default it logs nothing.
func WithLogger(logger *slog.Logger) Option { return Option{func(c *config) { c.logger = logger }} }

// WithConcurrency bounds how many calls are under way at once, where a runner makes many. The default is 16.
func WithConcurrency(n int) Option { return Option{func(c *config) { c.concurrency = n }} }

// WithProgress has f called with the result of each poll, on the caller's goroutine.
func WithProgress(f func(StartupStatus)) Option { return Option{func(c *config) { c.progress = f }} }

// WithCSV writes the result of each poll to w as a row, after one header however often the option is used.
// A failure to write ends the wait.
func WithCSV(w io.Writer) Option {
	var rows *progressCSV
	if !arguments.IsNil(w) {
		rows = &progressCSV{out: csv.NewWriter(w)}
	}
	return Option{func(c *config) { c.csv = rows }}
}

// WithMaxRestarts sets how many container restarts a wait for pods allows, before it fails with a [RestartError].
// The default is five, and one more for each hundred pods. A Job is by default left to its own backoffLimit.
func WithMaxRestarts(n int) Option { return Option{func(c *config) { c.maxRestarts = &n }} }

// WithPodTolerance sets how many lost pods, and how many surplus ones, a wait allows before it
// fails with a [PodDiffError]. The default is none.
func WithPodTolerance(n int) Option { return Option{func(c *config) { c.podTolerance = n }} }

// WithStallTimeout sets how long pods may get no further, before a wait for them fails with
// a [StallError]. The default is five minutes. A workload's minReadySeconds is added to it.
func WithStallTimeout(d time.Duration) Option { return Option{func(c *config) { c.stallTimeout = d }} }

// WithNodeDump has f called before a [RestartError] is returned, with the sorted names of the nodes concerned.
func WithNodeDump(f func(ctx context.Context, nodes []string)) Option {
	return Option{func(c *config) { c.dumpNodes = f }}
}

// WithLogDump has f called before a [RestartError] is returned, for each container that restarted.
// The log of its last run is the "previous" one.
func WithLogDump(f func(ctx context.Context, pod *corev1.Pod, container string)) Option {
	return Option{func(c *config) { c.dumpLogs = f }}
}

func newConfig(opts []Option) (*config, error) {
	c := &config{clock: polling.SystemClock{}, timeout: 10 * time.Minute, interval: time.Second, concurrency: 16, stallTimeout: 5 * time.Minute}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(c)
		}
	}
	switch {
	case arguments.IsNil(c.clock):
		return nil, errors.New("runners: the clock is nil")
	case c.timeout <= 0 || c.interval <= 0:
		return nil, fmt.Errorf("runners: the timeout (%s) and the poll interval (%s) must be positive", c.timeout, c.interval)
	case c.concurrency <= 0:
		return nil, fmt.Errorf("runners: the concurrency (%d) must be positive", c.concurrency)
	case c.stallTimeout <= 0:
		return nil, fmt.Errorf("runners: the stall timeout (%s) must be positive", c.stallTimeout)
	case c.podTolerance < 0 || c.maxRestarts != nil && *c.maxRestarts < 0:
		return nil, errors.New("runners: the pod tolerance and the limit on restarts must not be negative")
	case c.logger == nil:
		c.logger = slog.New(slog.DiscardHandler)
	}
	return c, nil
}

// fromNow returns a copy whose loops all share one timeout, which starts now unless it has.
func (c *config) fromNow() *config {
	shared := *c
	shared.start = ptr.To(ptr.Deref(c.start, c.clock.Now()))
	return &shared
}

// overdue is for a shared timeout, which calls that succeed use up too.
func (c *config) overdue() bool { return c.clock.Now().Sub(*c.start) > c.timeout }

// wait starts the timeout, unless it is shared. The state says what the last poll saw, and why that is not enough.
func (c *config) wait(state func() string) polling.Wait {
	return polling.Wait{Clock: c.clock, Start: ptr.Deref(c.start, c.clock.Now()), Timeout: c.timeout, Interval: c.interval, ErrTimeout: ErrTimeout, State: state}
}
