package sim_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

func BenchmarkNewCluster(b *testing.B) {
	for _, nodes := range []int{0, 3} {
		b.Run(fmt.Sprint("nodes=", nodes), func(b *testing.B) {
			for b.Loop() {
				c, err := sim.New(sim.WithNodes(nodes))
				require.NoError(b, err)
				c.Close()
			}
		})
	}
}

// BenchmarkDrain brings six replicas up under a budget, drains a node with
// drain.Node, and waits until all six are Ready again.
func BenchmarkDrain(b *testing.B) {
	for b.Loop() {
		c, err := sim.New(sim.WithNodes(3))
		require.NoError(b, err)
		require.NoError(b, c.Add(sim.Deployment("web", 6), sim.Budget("web", sim.MinAvailable(5))))
		require.NoError(b, c.Settle())
		_, err = drain.Node(b.Context(), c.Client(), "node-1", drain.WithClock(c.Clock()))
		require.NoError(b, err)
		require.NoError(b, c.Settle())
		require.Len(b, c.Pods(sim.Ready), 6)
		c.Close()
	}
}
