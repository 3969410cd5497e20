package rehearsal

import (
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/sim"
)

func TestTheKeptBudgetsFollowTheCluster(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		copies, err := copyBudgets(engine.Of(c))
		require.NoError(t, err)
		plain := c.Client().PolicyV1().PodDisruptionBudgets("default")
		kept := sparingClient{c.Client(), &roll{budgets: copies}}.PolicyV1().PodDisruptionBudgets("default")
		for _, change := range []func() error{
			func() error {
				return c.Add(sim.Budget("web", sim.MinAvailable(1)), sim.Budget("db", sim.MinAvailable(1)))
			},
			func() error { return c.Add(sim.Deployment("web", 2)) },
			func() error { return c.Add(sim.Budget("api", sim.MinAvailable(1))) },
			func() error { return plain.Delete(t.Context(), "db", metav1.DeleteOptions{}) },
		} {
			require.NoError(t, change())
			require.NoError(t, c.Settle())
			want, err := plain.List(t.Context(), metav1.ListOptions{})
			require.NoError(t, err)
			got, err := kept.List(t.Context(), metav1.ListOptions{})
			require.NoError(t, err)
			require.Equal(t, want, got)
		}
	}, sim.WithNodes(1))
}
