package runners_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/runners"
	"github.com/fakecluster/fakecluster/sim"
)

func withMembers(t *testing.T, set *appsv1.StatefulSet, f func(*testing.T, *sim.Cluster, *runners.Members)) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, errors.Join(c.Add(set), c.Settle()))
		members, err := runners.NewMembers(c.Client(), c, "", set.Name, runners.WithTimeout(5*time.Minute))
		require.NoError(t, err)
		f(t, c, members)
	}, sim.WithNodes(3))
}

func TestBringUpStopsAtAMemberThatIsNotReady(t *testing.T) {
	withMembers(t, sim.StatefulSet("db", 0), func(t *testing.T, c *sim.Cluster, db *runners.Members) {
		require.NoError(t, c.Script(sim.Labeled("app", "db"), kubeletsim.NeverReady()))
		err := db.BringUp(t.Context(), 3, func(_ context.Context, ordinal int) error {
			if ordinal == 0 {
				return c.Script(sim.Named("db-0"), kubeletsim.ReadyAfter(0))
			}
			return nil
		})
		require.ErrorIs(t, err, runners.ErrTimeout)
		require.ErrorContains(t, err, "waiting for db-1")
		require.Len(t, c.Pods(), 2)
		_, err = db.ExecAll(t.Context(), "true")
		require.NoError(t, err, "a member need not be Ready")
	})
}

func TestChecksNameTheMembersAtFault(t *testing.T) {
	set := sim.StatefulSet("db", 3, sim.ClaimTemplate("data", "1Gi"))
	set.Spec.Template.Spec.SetHostnameAsFQDN = ptr.To(true)
	set.Spec.Template.Spec.Containers = append(set.Spec.Template.Spec.Containers, corev1.Container{Name: "helper", Image: "helper"})
	withMembers(t, set, func(t *testing.T, c *sim.Cluster, db *runners.Members) {
		ctx := t.Context()
		require.NoError(t, errors.Join(db.CheckHostnames(ctx), db.CheckMount(ctx, "/data")))
		for program, code := range map[string]int{"hostname": 0, "touch": 1} {
			require.NoError(t, c.Script(sim.Named("db-1"), kubeletsim.OnExec(program, func(p *kubeletsim.Process) int {
				_, _ = fmt.Fprint(io.MultiWriter(p.Stdout, p.Stderr), "wrong")
				return code
			})))
		}
		require.EqualError(t, db.CheckHostnames(ctx), `check the hostnames of statefulset default/db: not as expected: db-1 has the hostname "wrong"`)
		require.ErrorContains(t, db.CheckMount(ctx, "/data"), "not as expected: touch in db-1: command terminated with exit code 1: wrong")

		err := db.CheckReplication(ctx, runners.Replication{To: 2, Write: []string{"sh", "-c", "echo v >/data/k"}, Read: []string{"cat", "/data/k"}, Want: "v"})
		require.ErrorIs(t, err, runners.ErrTimeout)
		require.ErrorContains(t, err, "No such file")
		db.Container = "helper"
		require.ErrorContains(t, db.CheckMount(ctx, "/data"), "the container helper of db-2 mounts no volume at /data")
	})
}

func TestARestartThatFailsScalesBack(t *testing.T) {
	withMembers(t, sim.StatefulSet("db", 3), func(t *testing.T, c *sim.Cluster, db *runners.Members) {
		require.NoError(t, c.Script(sim.Labeled("app", "db"), kubeletsim.StopsAfter(20*time.Second)))
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		require.ErrorIs(t, db.Restart(ctx), context.DeadlineExceeded)
		require.EqualValues(t, 3, *sim.Get[*appsv1.StatefulSet](c, "db").Spec.Replicas)
	})
}

func TestMembersOutlastFaultsAndDeleteOnlyTheirOwnStorage(t *testing.T) {
	// Both name their claims a-b-c-N.
	set, other := sim.StatefulSet("b-c", 3, sim.ClaimTemplate("a", "1Gi")), sim.StatefulSet("c", 1, sim.ClaimTemplate("a-b", "1Gi"))
	other.Spec.Ordinals = &appsv1.StatefulSetOrdinals{Start: 7}
	withMembers(t, set, func(t *testing.T, c *sim.Cluster, db *runners.Members) {
		require.NoError(t, errors.Join(c.Add(other), c.Settle()))
		injected(t, c, sim.Calls{Chance: 0.2}, sim.ServerError())
		injected(t, c, sim.Calls{Verbs: []string{"delete", "patch"}, Chance: 0.7}, sim.LostReply())
		require.NoError(t, errors.Join(db.Restart(t.Context()), db.DeleteMember(t.Context(), 1), db.WaitUntilReady(t.Context())))
		require.Len(t, c.Pods(sim.Ready), 4)
		require.NoError(t, errors.Join(c.Script(sim.Labeled("app", "b-c"), kubeletsim.NeverReady()), c.Settle()))

		require.NoError(t, db.DeleteWithStorage(t.Context()))

		require.Len(t, c.Pods(), 1)
		claims := sim.List[*corev1.PersistentVolumeClaim](c)
		require.Len(t, claims, 1)
		require.Equal(t, "a-b-c-7", claims[0].Name)
		require.Len(t, sim.List[*corev1.PersistentVolume](c), 1)
	})
}
