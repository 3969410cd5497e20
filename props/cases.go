package props

import "testing"

// A fieldCase is a failure that people have reported, as a scenario.
type fieldCase struct {
	name     string
	scenario Scenario
	// judge, if set, takes the place of the check's own, to ask more of the code.
	judge func(*trial)
}

// Cases runs a fixed suite of failures that people have reported against real tools, each as a subtest.
// [Drain] and [Startup] have one.
func (c *Check) Cases(t *testing.T) {
	t.Helper()
	if c.mustBeUsable(t); c.cases == nil {
		t.Fatal("props: only props.Drain and props.Startup have fixed cases")
	}
	for _, fc := range c.cases() {
		t.Run(fc.name, func(t *testing.T) {
			if f := c.tryCase(t, fc); f != nil {
				t.Fatal(f)
			}
		})
	}
}

func (c *Check) tryCase(t *testing.T, fc fieldCase) *Failure {
	t.Helper()
	check := *c
	if fc.judge != nil {
		check.judge = fc.judge
	}
	return check.Try(t, fc.scenario)
}
