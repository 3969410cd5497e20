package props

import "testing"

// TryDrainCase runs the case of that number, and returns its failure.
func (c *Check) TryDrainCase(t *testing.T, number int) *Failure {
	t.Helper()
	return c.tryCase(t, c.cases()[number-1])
}

// DrainCaseScenario returns the scenario of the case of that number.
func DrainCaseScenario(number int) Scenario { return drainCases(nil)[number-1].scenario }
