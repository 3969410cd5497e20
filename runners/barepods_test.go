package runners_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/runners"
	"github.com/fakecluster/fakecluster/sim"
)

func TestTheTimeoutCoversCreatingPods(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		_, err := c.Inject(sim.Calls{Verbs: []string{"create"}}, sim.Latency(time.Second))
		require.NoError(t, err)

		status, err := runners.StartPods(t.Context(), c.Client(), sim.Pod("load"), 1<<30, runners.WithTimeout(5*time.Second))

		require.ErrorIs(t, err, runners.ErrTimeout)
		require.Len(t, c.Pods(), status.Created)
	})
}

func TestALostBarePodIsAFaultOrNotAwaited(t *testing.T) {
	for tolerance, want := range []error{runners.ErrLostPods, nil} {
		sim.Test(t, func(t *testing.T, c *sim.Cluster) {
			require.NoError(t, c.Script(sim.Labeled("app", "load"), kubeletsim.ReadyAfter(10*time.Second)))

			status, err := runners.StartPods(t.Context(), c.Client(), sim.Pod("load"), 3, atPoll(1, deleteFirstPod(t, c)), runners.WithPodTolerance(tolerance))

			require.ErrorIs(t, err, want)
			require.Equal(t, 2, status.Created)
		}, sim.WithNodes(1))
	}
}
