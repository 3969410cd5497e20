package sim_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

func TestDrainKeepsWebUp(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(sim.Deployment("web", 6), sim.Budget("web", sim.MinAvailable(5))))
		require.NoError(t, c.Settle())
		web := c.Observe("deployment/web")

		_, err := drain.Node(t.Context(), c.Client(), "node-1") // or your own drain

		require.NoError(t, err)
		require.Empty(t, c.Pods(sim.OnNode("node-1")))
		require.Equal(t, 5, web.LowestReady())
	}, sim.WithNodes(3))
}
