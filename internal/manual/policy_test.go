package manual

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/kubernetes"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/props"
	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

// A backup may finish before its node goes.
var policy = drain.Default().With(drain.Rule{Name: "Backup", Decide: func(f drain.Facts) drain.Verdict {
	if f.Pod.Labels["app"] == "backup" && f.Pod.Status.Phase == "Running" {
		return drain.Verdict{Action: drain.Wait, Message: "it is taking a backup"}
	}
	return drain.Verdict{} // no opinion: ask the next rule
}})

func myDrain(ctx context.Context, client kubernetes.Interface, node string) error {
	_, err := drain.Node(ctx, client, node, drain.WithPolicy(policy))
	return err
}

func TestARunningBackupIsAwaited(t *testing.T) {
	verdict := policy.Classify(drain.Facts{Pod: sim.Pod("backup", sim.Ready)})
	require.Equal(t, drain.Wait, verdict.Action)
}

func TestTheLastHealthyReplicaStays(t *testing.T) {
	db := sim.OwnedBy(sim.StatefulSet("db", 2))
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		err := myDrain(t.Context(), c.Client(), "node-1") // an hour passes, in milliseconds

		require.ErrorContains(t, err, "db-1 is not Ready")
		require.Empty(t, c.Evictions())
	}, sim.WithNodes(2), sim.WithObjects(
		sim.Pod("db-0", sim.Ready, sim.OnNode("node-1"), db),
		sim.Pod("db-1", sim.Unready, sim.OnNode("node-2"), db),
		sim.Budget("db", sim.MaxUnavailable(1)),
	))
}

func TestTheBackupFinishesAndWebStaysUp(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Script(sim.Labeled("app", "backup"), kubeletsim.ExitsAfter(20*time.Minute, 0)))
		require.NoError(t, c.Add(sim.Job("backup", sim.OnNode("node-1")), sim.Deployment("web", 6), sim.Budget("web", sim.MinAvailable(5))))
		require.NoError(t, c.Settle())
		web := c.Observe("deployment/web")
		_, err := c.Inject(sim.Calls{Resource: "pods/eviction", Times: 2}, sim.ServerError())
		require.NoError(t, err)
		start := time.Now()

		require.NoError(t, myDrain(t.Context(), c.Client(), "node-1"))

		require.Greater(t, time.Since(start), 19*time.Minute)
		require.Equal(t, 5, web.LowestReady())
	}, sim.WithNodes(3))
}

func TestMyDrain(t *testing.T) { props.Drain(myDrain).Run(t) }

func TestMyDrainOnKnownCases(t *testing.T) { props.Drain(myDrain).Cases(t) }
