package props

import (
	"slices"
	"testing"
	"time"

	"github.com/fakecluster/fakecluster/sim"
)

// shrinkTime bounds a shrink in real time. Generated scenarios take a second or two.
const shrinkTime = 30 * time.Second

// confirmations is how often the smallest scenario runs again. One run would miss half of the races of two goroutines.
const confirmations = 5

// An edit makes a scenario simpler, or reports that it does not apply. It may change the
// scenario's lists but not the objects in them.
type edit func(*Scenario) bool

// A pass lists one sort of edit.
type pass struct {
	edits func(Scenario) []edit
	// moves is true if they may change where pods land, so that another node is the one to drain.
	moves bool
}

// The shrinker works on the scenario and not on rapid's random bits. So it needs far
// fewer runs, and can take apart a user's own manifests, which no generator drew.
func passes() []pass {
	return []pass{
		{edits: removals(func(s *Scenario) *[]Fault { return &s.Faults })},
		{edits: removals(func(s *Scenario) *[]Change { return &s.Changes })},
		{edits: objectRemovals, moves: true},
		{edits: fewerReplicas, moves: true},
		{edits: removals(func(s *Scenario) *[]Script { return &s.Scripts })},
		{edits: plainerSchedule},
		{edits: fewerFields},
		{edits: func(Scenario) []edit { return []edit{func(s *Scenario) bool { return set(&s.Seed, 1) }} }, moves: true},
	}
}

// shrink returns the smallest failure of the same property that it can reach.
func (c *Check) shrink(t *testing.T, first outcome, limit time.Duration) *Failure {
	if first.stalled { // each run would take the whole stall limit
		return first.failure
	}
	best, deadline, all := first.failure, time.Now().Add(limit), passes()
	fails := func(s Scenario) bool {
		f := c.try(t, s).failure
		if f == nil || f.Property != best.Property {
			return false
		}
		best = f
		return true
	}
	for turn, idle := 0, 0; idle < len(all); turn++ {
		p := all[turn%len(all)]
		idle++
		for i, edits := 0, p.edits(best.Scenario); i < len(edits) && time.Now().Before(deadline); {
			s := best.Scenario.clone()
			if edits[i](&s) && (fails(s) || p.moves && slices.ContainsFunc(onOtherNodes(s), fails)) {
				idle, edits = 0, p.edits(best.Scenario)
			} else {
				i++
			}
		}
	}
	for i := 0; i < confirmations && !best.Flaky && (i == 0 || time.Now().Before(deadline)); i++ {
		if !fails(best.Scenario) {
			best.Flaky = true
		}
	}
	return best
}

// removals takes out of a list all of it, then halves, quarters and so on, from the end.
func removals[T any](list func(*Scenario) *[]T) func(Scenario) []edit {
	return func(s Scenario) (edits []edit) {
		n := len(*list(&s))
		for size := n; size > 0; size /= 2 {
			for end := n; end >= size; end -= size {
				edits = append(edits, func(s *Scenario) bool {
					*list(s) = slices.Delete(*list(s), end-size, end)
					return true
				})
			}
		}
		return edits
	}
}

func plainerSchedule(s Scenario) (edits []edit) {
	for i := range s.Faults {
		edits = slices.Concat(edits, plainerWhen(func(s *Scenario) *When { return &s.Faults[i].When }),
			plainerCalls(func(s *Scenario) *sim.Calls { return &s.Faults[i].Calls }), []edit{
				func(s *Scenario) bool {
					return s.Faults[i].Calls.Times != 1 && hitsCalls(s.Faults[i].Kind) && set(&s.Faults[i].Calls.Times, 1)
				},
				func(s *Scenario) bool { return set(&s.Faults[i].For, 0) },
			})
	}
	for i := range s.Changes {
		edits = append(edits, plainerWhen(func(s *Scenario) *When { return &s.Changes[i].When })...)
	}
	for i := range s.Scripts {
		for _, reset := range []func(*Script) bool{
			func(x *Script) bool { return set(&x.StartsAfter, 0) },
			func(x *Script) bool { return set(&x.ReadyAfter, 0) },
			func(x *Script) bool { return set(&x.ExitCode, 0) },
			func(x *Script) bool { return x.ExitCode == 0 && set(&x.ExitsAfter, 0) },
			func(x *Script) bool { return set(&x.Crashes, 0) },
			func(x *Script) bool { return set(&x.Crashes, min(x.Crashes, 1)) },
			func(x *Script) bool { return set(&x.Unpullable, false) },
			func(x *Script) bool { return set(&x.PreStopTakes, 0) },
			func(x *Script) bool { return set(&x.StopsAfter, 0) },
		} {
			edits = append(edits, func(s *Scenario) bool { return reset(&s.Scripts[i]) })
		}
	}
	return edits
}

func plainerWhen(when func(*Scenario) *When) []edit {
	edits := []edit{
		func(s *Scenario) bool { return set(&when(s).After, 0) },
		func(s *Scenario) bool { return set(&when(s).Vacated, "") },
		func(s *Scenario) bool { return set(&when(s).Before, nil) },
	}
	return append(edits, plainerCalls(func(s *Scenario) *sim.Calls {
		var calls sim.Calls
		if w := when(s); w.Before != nil {
			calls, w.Before = *w.Before, &calls
		}
		return &calls
	})...)
}

func plainerCalls(calls func(*Scenario) *sim.Calls) []edit {
	return []edit{
		func(s *Scenario) bool { return set(&calls(s).Chance, 0) },
		func(s *Scenario) bool { return set(&calls(s).Skip, 0) },
		func(s *Scenario) bool { c := calls(s); return set(&c.Skip, max(0, c.Skip-1)) },
	}
}

// set reports whether it changed the field.
func set[T comparable](field *T, value T) bool {
	changed := *field != value
	*field = value
	return changed
}
