package props

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/fakecluster/fakecluster/sim"
)

func TestClusterKeepsItsInvariantsAndConverges(t *testing.T) {
	tight := 0
	rapid.Check(t, func(t *rapid.T) {
		s, steps := scenarios.Draw(t, "scenario"), steps.Draw(t, "steps")
		c := s.start(t)
		defer c.Close()
		require.NoError(t, c.Enforce(Invariants()...))
		for _, step := range steps {
			s.take(t, c, step)
		}
		require.NoError(t, c.Settle())
		require.Empty(t, c.Pods(sim.Terminating))
		require.Empty(t, c.Pods(sim.Unready))
		tight += min(1, len(c.Pods(sim.Pending)))

		require.NoError(t, Converge(c))
		require.Empty(t, c.Violations())
	})
	require.Positive(t, tight, "no scenario ran out of room, so none tested the scheduler")
}
