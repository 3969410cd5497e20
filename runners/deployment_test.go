package runners_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clienttesting "k8s.io/client-go/testing"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/runners"
	"github.com/fakecluster/fakecluster/sim"
)

func TestRunDeploymentWaitsForReadyNotRunning(t *testing.T) {
	c, err := sim.New(sim.WithNodes(2))
	require.NoError(t, err)
	defer c.Close()
	require.NoError(t, c.Script(sim.Labeled("app", "web"), kubeletsim.ReadyAfter(10*time.Second)))
	web := sim.Deployment("web", 4)
	var seen []runners.StartupStatus

	status, err := runners.RunDeployment(t.Context(), c.Client(), web,
		runners.WithClock(c.Clock()), runners.WithProgress(func(s runners.StartupStatus) { seen = append(seen, s) }))

	require.NoError(t, err)
	require.Equal(t, runners.StartupStatus{Expected: 4, Created: 4, Ready: 4}, status)
	require.True(t, slices.ContainsFunc(seen, func(s runners.StartupStatus) bool { return s.RunningNotReady == 4 }))
	require.Equal(t, sim.Deployment("web", 4), web)
}

func TestWaitCountsTheLatestRevisionAndOutlastsFaults(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(sim.Deployment("web", 4)))
		require.NoError(t, c.Settle())
		require.NoError(t, c.Script(sim.Image("v2"), kubeletsim.ReadyAfter(10*time.Second)))
		_, err := c.Client().AppsV1().Deployments("default").Patch(t.Context(), "web", types.JSONPatchType,
			[]byte(`[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":"v2"}]`), metav1.PatchOptions{})
		require.NoError(t, err)
		calls := 0
		c.Client().PrependReactor("*", "*", func(clienttesting.Action) (bool, runtime.Object, error) {
			calls++
			return calls%5 == 0, nil, apierrors.NewServiceUnavailable("busy")
		})

		_, err = runners.WaitForDeployment(t.Context(), c.Client(), "default", "web")

		require.NoError(t, err)
		require.Len(t, c.Pods(sim.Ready, sim.Image("v2")), 4)
	}, sim.WithNodes(2))
}

func TestAFailedWaitSaysWhatItLastSaw(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		ctx, client := t.Context(), c.Client()
		status, err := runners.RunDeployment(ctx, client, sim.Deployment("big", 2, sim.Requests("cpu", "5")), runners.WithTimeout(time.Minute))
		require.ErrorIs(t, err, runners.ErrTimeout)
		require.ErrorContains(t, err, "after 1m0s: 1 of 2 ready, 1 waiting for a node; 1 × Unschedulable: 0/1 nodes are available: 1 Insufficient cpu.")
		require.Equal(t, 1, status.Waiting)

		_, err = runners.WaitForDeployment(ctx, client, "default", "big", runners.WithTimeout(time.Hour))
		require.ErrorIs(t, err, runners.ErrProgressDeadline)

		orphan := sim.Deployment("orphan", 1)
		orphan.Spec.Template.Spec.ServiceAccountName = "absent"
		short, cancel := context.WithTimeout(ctx, 5*time.Second+time.Millisecond)
		defer cancel()
		_, err = runners.RunDeployment(short, client, orphan)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.ErrorContains(t, err, `serviceaccount "absent" not found`)

		_, err = runners.WaitForDeployment(ctx, client, "default", "absent")
		require.True(t, apierrors.IsNotFound(err))
	}, sim.WithNodes(1))
}

func TestBadArgumentsCreateNothing(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		_, err := runners.RunDeployment(t.Context(), c.Client(), nil)
		require.ErrorContains(t, err, "must not be nil")
		_, err = runners.RunDeployment(t.Context(), c.Client(), sim.Deployment("web", 1), runners.WithPollInterval(0))
		require.ErrorContains(t, err, "must be positive")
		require.Empty(t, c.Client().Actions())
	})
}
