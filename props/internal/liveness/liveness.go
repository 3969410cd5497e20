// Package liveness checks that a cluster converges.
package liveness

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/sim"
)

const (
	// watchTime is past the eviction of a lost node's pods and the forced detach of their volumes.
	watchTime = 15 * time.Minute
	// patience is past two of the longest back-offs.
	patience    = 40 * time.Minute
	longestStep = 4 * time.Minute

	// A cluster that has cause to work for ever can pass after this many timers, and some more for each object.
	timerBudget, timersPerObject = 3000, 50

	rechecks, recheckAfter = 6, 70 * time.Millisecond
	problemsShown          = 12
)

// A problem is one way in which an object is not as it should be.
type problem struct{ object, message string }

// A survey is one look at the cluster, under its lock.
type survey struct {
	*engine.Engine
	*activity
	unsimulated map[string]bool // objects that have a warning
	problems    []problem
}

var checks = [...]func(*survey){
	(*survey).replicaSets, (*survey).deployments, (*survey).statefulSets, (*survey).daemonSets, (*survey).jobs,
	(*survey).budgets, (*survey).waitingPods, (*survey).terminatingPods, (*survey).dependents,
}

func (s *survey) complain(obj kinds.Object, format string, args ...any) {
	s.problems = append(s.problems, problem{kinds.Describe(obj), fmt.Sprintf(format, args...)})
}

type run struct {
	cluster *sim.Cluster
	engine  *engine.Engine
	*activity
	timers int // left to spend
}

// Converge is props.Converge.
func Converge(c *sim.Cluster) error {
	if err := c.Settle(); err != nil {
		return err
	}
	r := &run{cluster: c, engine: engine.Of(c), activity: newActivity()}
	err := r.engine.Do(func() error {
		r.engine.Trace.Subscribe(r.note)
		r.timers = r.engine.Loop.Steps() + timerBudget + timersPerObject*r.engine.Store.Len()
		return nil
	})
	if err != nil {
		return err
	}
	defer r.engine.Read(func() { *r.activity = activity{} })
	started := c.Clock().Now()
	for step := time.Second; ; step = min(2*step, longestStep) {
		var idle, spent bool
		r.engine.Read(func() { idle, spent = r.pace() })
		elapsed := c.Clock().Now().Sub(started)
		if last := elapsed >= patience; idle || spent || elapsed >= watchTime {
			if problems, err := r.lastingProblems(last || !idle); err != nil || len(problems) == 0 {
				return err
			} else if last {
				return verdict(problems, elapsed)
			}
		}
		r.engine.Read(r.beginStretch)
		if err := r.advance(step); err != nil {
			return err
		}
	}
}

func (r *run) pace() (idle, spent bool) {
	if r.engine.Loop == nil { // closed
		return true, true
	}
	_, pending := r.engine.Loop.Next()
	return !pending, r.engine.Loop.Steps() > r.timers
}

func (r *run) advance(d time.Duration) error {
	if err := r.cluster.Advance(d); err != nil {
		return err
	}
	return r.cluster.Settle()
}

// lastingProblems can look again, since a status is a moment behind a pod that has just crashed.
// It does not settle in between, which would end at the same point of a crash loop each time.
func (r *run) lastingProblems(recheck bool) ([]problem, error) {
	problems, err := r.survey()
	for i := 0; i < rechecks && recheck && len(problems) > 0 && err == nil; i++ {
		var again []problem
		if err = r.cluster.Advance(recheckAfter << i); err == nil {
			again, err = r.survey()
		}
		persists := map[string]bool{}
		for _, p := range again {
			persists[p.object] = true
		}
		problems = slices.DeleteFunc(problems, func(p problem) bool { return !persists[p.object] })
	}
	return problems, err
}

func (r *run) survey() ([]problem, error) {
	s := &survey{Engine: r.engine, activity: r.activity, unsimulated: map[string]bool{}}
	err := r.engine.Do(func() error {
		for _, w := range s.Warnings() {
			s.unsimulated[w.Object] = true
		}
		for _, check := range checks {
			check(s)
		}
		s.problems = append(s.problems, s.restless()...)
		return nil
	})
	return s.problems, err
}

func verdict(problems []problem, elapsed time.Duration) error {
	var text strings.Builder
	fmt.Fprintf(&text, "the cluster has not converged after %s:", elapsed.Round(time.Second))
	for _, p := range problems[:min(len(problems), problemsShown)] {
		fmt.Fprintf(&text, "\n  %s: %s", p.object, p.message)
	}
	if len(problems) > problemsShown {
		fmt.Fprintf(&text, "\n  and %d more", len(problems)-problemsShown)
	}
	return errors.New(text.String())
}
