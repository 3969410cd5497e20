package manual

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/fakecluster/fakecluster/internal/seeded"
	"github.com/fakecluster/fakecluster/props"
	"github.com/fakecluster/fakecluster/sim"
)

func TestMain(m *testing.M) { seeded.Main(m) }

func TestGenerators(t *testing.T) {
	clusters := props.Clusters(props.Bounds{Nodes: props.Between(2, 3)})
	rapid.Check(t, func(t *rapid.T) {
		c, err := clusters.Draw(t, "cluster").Start()
		require.NoError(t, err)
		defer c.Close()
		require.GreaterOrEqual(t, len(sim.List[*corev1.Node](c)), 2)
	})
}

func TestShards(t *testing.T) {
	const runs = 5
	for shard := range uint64(4) {
		t.Run(fmt.Sprint(shard), func(t *testing.T) {
			t.Parallel()
			props.Drain(myDrain, props.WithSeed(shard), props.WithRuns(runs)).Run(t)
		})
	}
}
