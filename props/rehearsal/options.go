package rehearsal

import (
	"fmt"
	"time"

	"github.com/fakecluster/fakecluster/runners/drain"
)

const (
	mostSpares  = 5000
	longestWait = 365 * 24 * time.Hour
)

// An Option configures a rehearsal.
type Option struct{ apply func(*config) }

// A fate is what becomes of a drained node.
type fate int

const (
	staysOut fate = iota
	returns
	replaced
)

type config struct {
	drain              []drain.Option
	concurrency, surge int
	timeout, downtime  time.Duration
	grace              time.Duration
	fate               fate
	policy             drain.Policy
	progress           func(Node)
}

// WithPolicy replaces [drain.Default].
func WithPolicy(policy drain.Policy) Option { return Option{func(c *config) { c.policy = policy }} }

// WithGracePeriod is [drain.WithGracePeriod].
func WithGracePeriod(d time.Duration) Option { return Option{func(c *config) { c.grace = d }} }

// WithoutVolumeWait is [drain.WithoutVolumeWait].
func WithoutVolumeWait() Option {
	return Option{func(c *config) { c.drain = append(c.drain, drain.WithoutVolumeWait()) }}
}

// WithTimeout bounds the drain of each node. The default is an hour.
func WithTimeout(d time.Duration) Option { return Option{func(c *config) { c.timeout = d }} }

// WithBatchSize takes the nodes in batches of n. A batch starts when every drain of the one
// before has ended, and its nodes have returned or been replaced. The default is one.
func WithBatchSize(n int) Option { return Option{func(c *config) { c.concurrency = n }} }

// WithSurge first adds n spare nodes, like the nodes to drain, taken in turn. They stay to the end.
func WithSurge(n int) Option { return Option{func(c *config) { c.surge = n }} }

// WithReturn has each drained node uncordoned after the downtime, unless it was cordoned
// before. The pods that the drain skipped run on. It cancels [WithReplacement].
func WithReturn(downtime time.Duration) Option {
	return Option{func(c *config) { c.fate, c.downtime = returns, downtime }}
}

// WithReplacement has each drained node deleted, with the pods that the drain skipped. After the downtime a
// node with its labels, taints and capacity is Ready. That has a new name and hostname, so it can take over
// zonal volumes, but not node-local ones. It cancels [WithReturn].
func WithReplacement(downtime time.Duration) Option {
	return Option{func(c *config) { c.fate, c.downtime = replaced, downtime }}
}

// WithProgress has f called as the drain of each node ends, on the caller's goroutine.
func WithProgress(f func(Node)) Option { return Option{func(c *config) { c.progress = f }} }

func newConfig(opts []Option) (*config, error) {
	c := &config{concurrency: 1, timeout: time.Hour, policy: drain.Default()}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(c)
		}
	}
	switch {
	case c.concurrency <= 0:
		return nil, fmt.Errorf("the batch size must be positive, not %d", c.concurrency)
	case c.surge < 0 || c.surge > mostSpares:
		return nil, fmt.Errorf("the surge must be from 0 to %d, not %d", mostSpares, c.surge)
	case c.timeout <= 0 || c.timeout > longestWait:
		return nil, fmt.Errorf("the timeout must be positive and at most a year, not %s", c.timeout)
	case c.downtime < 0 || c.downtime > longestWait:
		return nil, fmt.Errorf("the downtime must be from zero to a year, not %s", c.downtime)
	}
	c.drain = append(c.drain, drain.WithPolicy(c.policy), drain.WithTimeout(c.timeout), drain.WithGracePeriod(c.grace),
		drain.WithConcurrency(c.concurrency), drain.WithUncordon(drain.UncordonNever))
	return c, nil
}
