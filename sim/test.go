package sim

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"testing"

	"github.com/fakecluster/fakecluster/internal/bubble"
	"github.com/fakecluster/fakecluster/internal/replay"
)

// Test runs f with a new cluster, in a synctest bubble, and closes the cluster
// after f's cleanups. If the test fails, it logs the seed, the command that
// replays it, and the cluster's [Cluster.Diagnosis].
//
// A test that panics, blocks, stops the clock or leaves a goroutine behind fails
// with the cause, and other tests go on. As in any bubble, f must not call t.Run
// or t.Parallel: call them around Test. Give goroutines t.Context() to end them.
func Test(t *testing.T, f func(*testing.T, *Cluster), opts ...Option) {
	t.Helper()
	config, err := newConfig(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Context().Done() // makes its channel; were that done in the bubble, closing it would end the process
	var cluster atomic.Pointer[Cluster]
	var diagnosis atomic.Pointer[string]
	var timeline atomic.Pointer[Timeline]
	reports := os.Getenv(reportsVariable)
	// Deferred, since a skip ends this goroutine.
	defer func() { t.Helper(); timeline.Load().report(t, config.report, reports, config.seed) }()
	// The first diagnosis is kept, since cleanups may take the evidence away.
	diagnoseIfFailed := func(t *testing.T) {
		if t.Failed() && diagnosis.Load() == nil {
			text := cluster.Load().Diagnosis()
			diagnosis.Store(&text)
		}
	}
	bubble.Run(t, bubble.Test{
		TimeLimit: config.timeLimit, StallLimit: config.stallLimit,
		Setup: func(t *testing.T) {
			c, err := newCluster(config)
			if err != nil {
				t.Fatal(err)
			}
			cluster.Store(c)
			if config.report != "" || reports != "" {
				timeline.Store(c.Record())
			}
			t.Cleanup(func() {
				_ = c.Advance(0) // lets informers see their context end before their watches do
				if err := errors.Join(c.violated(), c.problems()); err != nil {
					t.Error(err)
				}
				diagnoseIfFailed(t)
				c.Close()
			})
		},
		Body:      func(t *testing.T) { f(t, cluster.Load()) },
		AfterBody: diagnoseIfFailed,
		Progress: func() (uint64, bool) {
			if c := cluster.Load(); c != nil {
				return c.engine.Progress()
			}
			return 0, true
		},
	})
	if !t.Failed() {
		return
	}
	report := fmt.Sprintf("fakecluster: seed %d. To replay:\n  %s", config.seed, replay.Command(config.seed, t.Name()))
	if text := diagnosis.Load(); text != nil {
		report += "\n" + *text
	} else if c := cluster.Load(); c != nil && c.engine.Peek(func() {}) == nil { // the bubble is stuck
		report += "\n" + c.Diagnosis()
	}
	t.Log(report)
}

func (c *Cluster) misused(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.misuse = append(c.misuse, err)
}

func (c *Cluster) problems() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return errors.Join(c.engine.Failure(), errors.Join(c.misuse...))
}
