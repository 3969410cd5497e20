package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Settle may fire this many timers, plus some for each object that exists.
const (
	settleSteps          = 100_000
	settleStepsPerObject = 100
)

// Settle moves time until no work is in progress. It fails if the limit on pods then holds a workload back.
func (e *Engine) Settle() error {
	e.driving.Add(1)
	defer e.driving.Add(-1)
	var firstStep, objects int
	var growth *growth
	started := e.Now()
	err := e.Do(func() error {
		e.Loop.BeginSettling()
		firstStep, growth = e.Loop.Steps(), newGrowth(e.Store)
		return nil
	})
	// The caller's own goroutines may answer the last change with more work, so
	// the cluster must be quiet both before and after yielding to them.
	for yielded := false; err == nil; {
		var next time.Time
		var busy bool
		err = e.Do(func() error {
			next, _ = e.Loop.Next()
			e.attended = time.Time{}
			busy, objects = e.Loop.Busy(), max(objects, e.Store.Len())
			if steps := e.Loop.Steps() - firstStep; busy && (steps > settleSteps+settleStepsPerObject*objects || growth.excessive()) {
				return e.unsettled(steps, e.Loop.Now().Sub(started))
			}
			if busy {
				e.attended = next
			}
			return nil
		})
		switch {
		case err != nil:
		case busy:
			err, yielded = e.time.sleepUntil(context.Background(), next), false
		case yielded:
			return e.Do(e.overLimit)
		default:
			e.yield()
			yielded = true
		}
	}
	return err
}

// unsettled names what keeps moving: the commonest of the latest writes, and the pending work.
func (e *Engine) unsettled(steps int, elapsed time.Duration) error {
	const shown = 5
	counts := map[string]int{}
	for entry := range e.Trace.Latest() {
		if entry.Revision == 0 {
			continue
		}
		name := entry.Name
		if obj := cmp.Or(entry.New, entry.Old); obj.GetGenerateName() != "" {
			name = obj.GetGenerateName() + "*"
		}
		counts[fmt.Sprintf("%s: %s %s", entry.Actor, entry.Verb, entry.Resource.Describe(entry.Namespace, name))]++
	}
	writes := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	writes = writes[:min(shown, len(writes))]
	for i, write := range writes {
		writes[i] = fmt.Sprintf("%s (%d times)", write, counts[write])
	}
	pending := e.Loop.Pending()
	return fmt.Errorf("fakecluster: not settled after %d steps and %s of virtual time\nlatest writes:\n  %s\nstill to do:\n  %s",
		steps, elapsed, strings.Join(writes, "\n  "), strings.Join(pending[:min(shown, len(pending))], "\n  "))
}
