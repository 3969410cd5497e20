package props

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/sim"
)

// longestWait bounds the times of a scenario, other than Never.
const longestWait = 24 * time.Hour

// Start returns a settled cluster with the scenario's seed, scripts and objects, for a property test
// of your own. Close it when you are done. Changes and faults need a [Check], such as [Custom].
func (s Scenario) Start(opts ...sim.Option) (*sim.Cluster, error) {
	c, err := sim.New(append([]sim.Option{sim.WithSeed(s.Seed)}, opts...)...)
	if err != nil {
		return nil, err
	}
	if err := s.populate(c); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (s Scenario) populate(c *sim.Cluster) error {
	if err := s.validate(); err != nil {
		return err
	}
	engine.Of(c).ScriptsMayIdle = true
	for i, script := range s.Scripts {
		if behaviors := script.behaviors(); len(behaviors) > 0 {
			if err := c.Script(labeled(script.Pods), behaviors...); err != nil {
				return fmt.Errorf("scripts[%d]: %w", i, err)
			}
		}
	}
	if err := c.Add(s.Objects...); err != nil {
		return err
	}
	return c.Settle()
}

func labeled(label string) sim.Trait {
	key, value, _ := strings.Cut(label, "=")
	return sim.Labeled(key, value)
}

func (s Script) behaviors() (behaviors []kubeletsim.Behavior) {
	add := func(set bool, b kubeletsim.Behavior) {
		if s.Container != "" {
			b = b.In(s.Container)
		}
		if set {
			behaviors = append(behaviors, b)
		}
	}
	timed := func(d time.Duration, b, never kubeletsim.Behavior) {
		if d == Never {
			b = never
		}
		add(d != 0, b)
	}
	add(s.StartsAfter != 0, kubeletsim.StartsAfter(s.StartsAfter))
	timed(s.ReadyAfter, kubeletsim.ReadyAfter(s.ReadyAfter), kubeletsim.NeverReady())
	timed(s.ExitsAfter, kubeletsim.ExitsAfter(s.ExitsAfter, s.ExitCode), kubeletsim.KeepsRunning())
	add(s.Crashes != 0, kubeletsim.Crashes(s.Crashes))
	add(s.Unpullable, kubeletsim.Unpullable())
	add(s.PreStopTakes != 0, kubeletsim.PreStopTakes(s.PreStopTakes))
	timed(s.StopsAfter, kubeletsim.StopsAfter(s.StopsAfter), kubeletsim.IgnoresSIGTERM())
	return behaviors
}

// clone copies the lists, and shares the objects in them, which are never changed.
func (s Scenario) clone() Scenario {
	s.Objects, s.Scripts, s.Changes, s.Faults = slices.Clone(s.Objects), slices.Clone(s.Scripts), slices.Clone(s.Changes), slices.Clone(s.Faults)
	return s
}

// validate checks what needs no cluster.
func (s Scenario) validate() error {
	var problems []error
	note := func(list string, i int, errs ...error) {
		for _, err := range errs {
			if err != nil {
				problems = append(problems, fmt.Errorf("%s[%d]: %w", list, i, err))
			}
		}
	}
	for i, x := range s.Scripts {
		note("scripts", i, checkLabel("pods", x.Pods))
		if min(x.StartsAfter, x.ReadyAfter, x.ExitsAfter, x.PreStopTakes, x.StopsAfter) < 0 || min(x.Crashes, x.ExitCode) < 0 {
			note("scripts", i, errors.New("no time or count may be negative"))
		}
	}
	for i, c := range s.Changes {
		if note("changes", i, c.When.validate()); kinds.IsNil(c.Object) {
			note("changes", i, errors.New("it needs an object"))
		}
	}
	for i, f := range s.Faults {
		note("faults", i, f.validate(), f.When.validate())
	}
	return errors.Join(problems...)
}

func (w When) validate() error {
	if w.Vacated != "" {
		return errors.Join(checkLabel("when.vacated", w.Vacated), checkTime("when.after", w.After))
	}
	return checkTime("when.after", w.After)
}

func checkLabel(field, label string) error {
	if key, value, ok := strings.Cut(label, "="); !ok || key == "" || strings.ContainsAny(key+value, "=!, ") {
		return fmt.Errorf(`%s must be one label, such as "app=web", not %q`, field, label)
	}
	return nil
}

func checkTime(field string, d time.Duration) error {
	if d < 0 || d > longestWait {
		return fmt.Errorf("%s must be between zero and a day, not %s", field, d)
	}
	return nil
}
