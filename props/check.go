package props

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/fakecluster/fakecluster/internal/bubble"
	"github.com/fakecluster/fakecluster/internal/replay"
)

// saveVariable names a folder in which failing scenarios are saved.
const saveVariable = "FAKECLUSTER_SAVE"

// A Check holds some code to a set of properties. Its methods open synctest
// bubbles, so call them outside one, and may be used by parallel tests.
type Check struct {
	config
	subject
	err error // of the options
}

// A subject is what tells one sort of check from another.
type subject struct {
	// name is the code's in the trace.
	name        string
	defaultRuns int
	generate    func(Bounds) *rapid.Generator[Scenario]
	// judge runs the code on one scenario, in a bubble.
	judge func(*trial)
	// situations are what the check means to cover. A run in which the first never arose has tested nothing.
	situations []string
	// compares is true if the judge compares end states.
	compares bool
	// cases returns the fixed suite. It may be nil.
	cases func() []fieldCase
}

func newCheck(s subject, codeIsNil bool, opts []Option) *Check {
	c := &Check{subject: s, config: config{runs: s.defaultRuns, patience: 2 * time.Minute}}
	if c.err = c.configure(opts); codeIsNil {
		c.err = errors.New("the function to check is nil")
	} else if len(c.normalizers) > 0 && !s.compares {
		c.err = errors.New("props.WithNormalizer is only for props.Controller")
	}
	return c
}

// A Result is what a search found.
type Result struct {
	// Failure is nil if every scenario passed.
	Failure  *Failure
	Coverage Coverage
}

// Run fails the test with the first failure that [Check.Find] finds, or if no scenario
// gave the code anything to do. It logs what the scenarios covered.
//
// If the environment variable FAKECLUSTER_SAVE names a folder, the failing scenario is saved there.
func (c *Check) Run(t *testing.T) {
	t.Helper()
	result := c.Find(t)
	if f := result.Failure; f != nil {
		command := replay.Command(f.Seed, t.Name())
		if c.seed != nil { // it overrides the environment's
			command = fmt.Sprintf("RAPID_CHECKS=%d %s", result.Coverage.Scenarios, replay.Command(*c.seed, t.Name()))
		}
		t.Fatalf("%s\nThis was scenario %d. To replay it:\n  %s\n%s", f, result.Coverage.Scenarios, command, save(t, f, command))
	}
	t.Log(result.Coverage)
	if len(c.situations) > 0 && result.Coverage.Situations[c.situations[0]] == 0 {
		t.Fatalf("props: nothing was tested, since it never happened that %s: widen the bounds, or give more runs", c.situations[0])
	}
}

// Find tries scenarios until one fails, and shrinks that one. It fails the test
// only if the check cannot run, as with a bad option or a scenario that the cluster refuses.
func (c *Check) Find(t *testing.T) Result {
	t.Helper()
	generator := c.mustGenerate(t)
	runs, seed, err := c.plan()
	if err != nil {
		t.Fatal("props:", err)
	}
	result := Result{Coverage: newCoverage(c.situations)}
	for range runs {
		out := c.mustTry(t, generator.Example(int(seed)))
		if result.Coverage.add(out.covered); out.failure != nil {
			result.Failure = c.shrink(t, out, shrinkTime)
			result.Failure.Seed = seed
			break
		}
		// Each seed decides the next, so any can start a replay, and runs from different seeds do not overlap.
		seed = rand.NewPCG(seed, 0).Uint64() >> 1
	}
	return result
}

// Try runs one scenario, and returns its failure unshrunk, or nil.
func (c *Check) Try(t *testing.T, s Scenario) *Failure {
	t.Helper()
	return c.mustTry(t, s).failure
}

// Replay runs saved scenarios, each as a subtest that fails if it does. The paths are as for [ScenarioFiles].
func (c *Check) Replay(t *testing.T, paths ...string) {
	t.Helper()
	files, err := ScenarioFiles(paths...)
	if err != nil || len(files) == 0 {
		t.Fatalf("props: Replay: %v", cmp.Or(err, errors.New("it needs a file or a folder")))
	}
	for _, path := range files {
		t.Run(filepath.Base(path), func(t *testing.T) {
			s, err := ReadScenario(path)
			if err != nil {
				t.Fatal(err)
			}
			if f := c.Try(t, s); f != nil {
				t.Fatal(f)
			}
		})
	}
}

func (c *Check) mustBeUsable(t testing.TB) {
	t.Helper()
	switch {
	case c == nil || c.judge == nil:
		t.Fatal("props: the Check is empty: make one with a function such as props.Drain")
	case c.err != nil:
		t.Fatal("props:", c.err)
	case bubble.Inside():
		t.Fatal("props: a check opens bubbles of its own, so run it outside sim.Test and synctest.Test")
	}
}

func (c *Check) mustGenerate(t testing.TB) *rapid.Generator[Scenario] {
	t.Helper()
	if c.mustBeUsable(t); c.generator != nil {
		return c.generator
	}
	defer func() {
		if cause := recover(); cause != nil { // bounds that this generator cannot meet
			t.Fatal(cause)
		}
	}()
	return c.generate(c.bounds)
}

func (c *Check) mustTry(t *testing.T, s Scenario) outcome {
	t.Helper()
	c.mustBeUsable(t)
	s = s.withKinds(c.scheme)
	t.Context().Done() // makes its channel, which must not be done in a bubble
	out := c.try(t, s)
	if out.invalid != nil {
		t.Fatalf("props: the scenario cannot run: %v\n%s", out.invalid, s)
	}
	return out
}

// plan returns how many scenarios to try, and the seed of the first.
func (c *Check) plan() (runs int, seed uint64, err error) {
	runs, asked := c.runs, os.Getenv("RAPID_CHECKS")
	flag.Visit(func(f *flag.Flag) {
		if f.Name == "rapid.checks" {
			asked = f.Value.String()
		}
	})
	if asked != "" {
		if runs, err = strconv.Atoi(asked); err != nil || runs <= 0 {
			return 0, 0, fmt.Errorf("the number of checks must be positive, not %q", asked)
		}
	}
	if c.seed != nil {
		return runs, *c.seed, nil
	}
	seed, err = replay.Seed()
	return runs, seed, err
}

// save writes the scenario if the environment asks for that, and says where it is or how to ask.
func save(t *testing.T, f *Failure, command string) string {
	folder := os.Getenv(saveVariable)
	if folder == "" {
		return fmt.Sprintf("To keep it as a file for Check.Replay:\n  %s=testdata %s", saveVariable, command)
	}
	name := strings.Map(func(r rune) rune {
		if strings.ContainsRune(`/\:*?"<>| `, r) {
			return '-'
		}
		return r
	}, fmt.Sprintf("%s-%s-%.8s.yaml", t.Name(), f.Property, f.Scenario.digest()))
	path := filepath.Join(folder, name)
	if err := f.Scenario.Save(path); err != nil {
		return "It could not be saved: " + err.Error()
	}
	return "It is saved as " + path
}
