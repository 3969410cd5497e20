package runners_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fakecluster/fakecluster/runners"
	"github.com/fakecluster/fakecluster/sim"
)

func TestWaitAndStopWorkOnFixtures(t *testing.T) {
	for _, kind := range sixKinds {
		t.Run(string(kind), func(t *testing.T) {
			w := webOf(kind, 2)
			fixture, err := w.Object()
			require.NoError(t, err)
			sim.Test(t, func(t *testing.T, c *sim.Cluster) {
				status, err := runners.Wait(t.Context(), c.Client(), w.Ref())
				require.NoError(t, err)
				require.Equal(t, 2, status.Ready)
				require.NoError(t, runners.Stop(t.Context(), c.Client(), w.Ref()))
				require.Empty(t, c.Pods())
			}, sim.WithNodes(2), sim.WithObjects(fixture))
		})
	}
}
