package kubectldrain

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/informers"

	"github.com/fakecluster/fakecluster/sim"
)

var rounds = flag.Int("drains", 0, "time this many drains in TestDrainCost")

// TestDrainCost is a benchmark in the form of a test, since a bubble needs a
// *testing.T. It asserts nothing about time. One round makes a cluster and an
// informer, brings six replicas up under a budget, drains a node with kubectl's
// package, and waits until all six are Ready again.
func TestDrainCost(t *testing.T) {
	if *rounds == 0 {
		t.Skip("run by make bench")
	}
	for _, retryDelay := range []time.Duration{5 * time.Second, 0} {
		start := time.Now()
		for range *rounds {
			sim.Test(t, func(t *testing.T, c *sim.Cluster) {
				factory := informers.NewSharedInformerFactory(c.Client(), 0)
				factory.Core().V1().Pods().Informer()
				factory.Start(t.Context().Done())
				require.NoError(t, c.Add(sim.Deployment("web", 6), sim.Budget("web", sim.MinAvailable(5))))
				require.NoError(t, c.Settle())
				require.NoError(t, kubectlDrain(t.Context(), c.Client(), "node-1", retryDelay, 0))
				require.NoError(t, c.Settle())
				require.Len(t, c.Pods(sim.Ready), 6)
			}, sim.WithNodes(3))
		}
		fmt.Printf("BenchmarkKubectlDrain/retry=%s\t%d\t%d ns/op\n", retryDelay, *rounds, time.Since(start).Nanoseconds()/int64(*rounds))
	}
}
