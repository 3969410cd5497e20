package manual

import (
	"context"
	"errors"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/runners"
	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

func TestWorkloads(t *testing.T) {
	inCluster(t, func(ctx context.Context, t *testing.T, c *sim.Cluster) {
		client := c.Client()

		web := runners.Workload{Kind: runners.Deployment, Name: "web", Replicas: 3, Image: "nginx"}
		status, err := runners.Run(ctx, client, web, runners.WithTimeout(5*time.Minute))
		require.NoError(t, err)
		require.Equal(t, 3, status.Ready)
		require.NoError(t, runners.Stop(ctx, client, web.Ref()))
	})
}

func TestRoll(t *testing.T) {
	inCluster(t, func(ctx context.Context, t *testing.T, c *sim.Cluster) {
		client, migrate := c.Client(), sim.Pod("migrate")
		require.NoError(t, c.Script(sim.Labeled("app", "migrate"), kubeletsim.ExitsAfter(time.Minute, 0)))
		_, err := runners.Run(ctx, client, runners.Workload{Kind: runners.ReplicationController, Name: "web-1", Replicas: 4, Image: "web:1"})
		require.NoError(t, err)
		next, err := runners.Workload{Kind: runners.ReplicationController, Name: "web-2", Replicas: 4, Image: "web:2"}.Object()
		require.NoError(t, err)
		web2 := next.(*corev1.ReplicationController)

		status, err := runners.Roll(ctx, client, runners.Rollout{
			From:     "web-1",
			To:       web2,
			MaxSurge: intstr.FromString("25%"),
			Before:   &runners.Hook{Pod: migrate, OnFailure: runners.RetryOnFailure},
		})
		require.NoError(t, err)
		require.Equal(t, 4, status.Ready)
	})
}

func TestAnEventAfterAnAction(t *testing.T) {
	inCluster(t, func(ctx context.Context, t *testing.T, c *sim.Cluster) {
		client := c.Client()
		deployTooLarge := func(ctx context.Context) error {
			_, err := client.CoreV1().Pods("default").Create(ctx, sim.Pod("big", sim.Requests("cpu", "9")), metav1.CreateOptions{})
			return err
		}

		event, err := runners.WaitForEventAfter(ctx, client, "default", deployTooLarge,
			func(e *corev1.Event) bool { return e.Reason == "FailedScheduling" })
		require.NoError(t, err)
		require.Equal(t, "big", event.InvolvedObject.Name)
	})
}

func TestMembers(t *testing.T) {
	inCluster(t, func(ctx context.Context, t *testing.T, c *sim.Cluster) {
		client, executor, value := c.Client(), c, ""
		require.NoError(t, errors.Join(c.Add(sim.StatefulSet("db", 0)), c.Script(sim.Labeled("app", "db"), kubeletsim.OnExec("redis-cli", func(p *kubeletsim.Process) int {
			if p.Args[1] == "SET" {
				value = p.Args[3]
			}
			_, _ = io.WriteString(p.Stdout, value)
			return 0
		}))))

		db, err := runners.NewMembers(client, executor, "default", "db")
		require.NoError(t, err)
		require.NoError(t, db.BringUp(ctx, 3, nil))
		require.NoError(t, db.CheckReplication(ctx, runners.Replication{
			From: 0, Write: []string{"redis-cli", "SET", "colour", "blue"},
			To: 2, Read: []string{"redis-cli", "GET", "colour"}, Want: "blue",
		}))
	})
}

func TestNodes(t *testing.T) {
	inCluster(t, func(ctx context.Context, t *testing.T, c *sim.Cluster) {
		var upgraded []string
		client, upgrade := c.Client(), func(_ context.Context, r *drain.Report) error {
			upgraded = append(upgraded, r.Node)
			return nil
		}

		policy := drain.Default().Without("EmptyDir").With(drain.ClusterAPILabel(), drain.Overdue(5*time.Minute))
		reports, err := drain.Nodes(ctx, client, []string{"node-1", "node-2", "node-3"}, drain.WithPolicy(policy),
			drain.WithConcurrency(2), drain.WithAfterDrain(upgrade), drain.WithUncordon(drain.UncordonAlways))
		require.NoError(t, err)
		require.Len(t, upgraded, 3)
		require.True(t, reports[2].Uncordoned)
	})
}
