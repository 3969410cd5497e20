package sim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fakecluster/fakecluster/sim"
)

// yourT stands for the *testing.T of a user's test, which "go test" does not give an example.
var yourT *testing.T

func TestExampleOfTest(t *testing.T) {
	yourT = t
	ExampleTest()
}

func ExampleTest() {
	sim.Test(yourT, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(sim.Deployment("web", 3)))
		require.NoError(t, c.Settle())

		require.NoError(t, c.StopKubelet("node-1"))
		time.Sleep(10 * time.Minute) // takes no real time

		require.Len(t, c.Pods(sim.Terminating, sim.OnNode("node-1")), 1)
		require.Len(t, c.Pods(sim.Ready), 3)
	}, sim.WithNodes(3))
}
