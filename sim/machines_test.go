package sim_test

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/internal/nodestate"
	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/sim"
)

func conditionOf(c *sim.Cluster, node string, conditionType corev1.NodeConditionType) corev1.ConditionStatus {
	return nodestate.Condition(sim.Get[*corev1.Node](c, node), conditionType)
}

func TestADeadNodesPodsStayTerminatingUntilItIsRemoved(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(sim.Deployment("web", 3)))
		require.NoError(t, c.Settle())
		require.NoError(t, c.StopKubelet("node-1"))
		require.NoError(t, c.Advance(24*time.Hour))
		require.Len(t, c.Pods(sim.Ready), 3)
		require.Len(t, c.Pods(sim.OnNode("node-1"), sim.Terminating), 1)

		require.NoError(t, c.RemoveNode("node-1"))
		require.NoError(t, c.Advance(2*time.Minute))
		require.Empty(t, c.Pods(sim.OnNode("node-1")))
		require.NoError(t, c.AddNode("node-1"))
		require.NoError(t, c.Advance(time.Hour))
		require.Equal(t, corev1.ConditionTrue, conditionOf(c, "node-1", corev1.NodeReady), "the new machine's kubelet runs")
		require.Empty(t, c.Warnings())
	}, sim.WithNodes(3))
}

func TestSettleWaitsForAReboot(t *testing.T) {
	for _, downtime := range []time.Duration{0, 2 * time.Minute} {
		sim.Test(t, func(t *testing.T, c *sim.Cluster) {
			require.NoError(t, c.Add(sim.Pod("a", sim.OnNode("node-1"))))
			require.NoError(t, c.AddStaticPod("node-1", sim.Pod("etcd")))
			require.NoError(t, c.Settle())
			before := c.Pods()
			require.NoError(t, c.Reboot("node-1", downtime))
			require.NoError(t, c.Settle())

			after := c.Pods(sim.Ready)
			require.Len(t, after, 2)
			cidr := netip.MustParsePrefix(sim.Get[*corev1.Node](c, "node-1").Spec.PodCIDR)
			for i, pod := range after {
				require.Equal(t, before[i].UID, pod.UID)
				require.EqualValues(t, 1, pod.Status.ContainerStatuses[0].RestartCount)
				require.NotEqual(t, before[i].Status.PodIP, pod.Status.PodIP)
				require.True(t, cidr.Contains(netip.MustParseAddr(pod.Status.PodIP)))
			}
			require.Empty(t, c.Warnings())
		}, sim.WithNodes(2))
	}
}

func TestPressureEndsWhenEnoughIsFreed(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(sim.Pod("hog", sim.Requests("memory", "1Gi")), sim.Pod("small")))
		require.NoError(t, c.Settle())
		require.NoError(t, c.Script(sim.Named("hog"), kubeletsim.Uses("memory", "32Gi"), kubeletsim.StopsWith(143)))
		require.NoError(t, c.Settle())

		require.Equal(t, "Evicted", c.Pods(sim.Named("hog"))[0].Status.Reason)
		require.Len(t, c.Pods(sim.Named("small"), sim.Ready), 1)
		require.Equal(t, corev1.ConditionTrue, conditionOf(c, "node-1", corev1.NodeMemoryPressure))
		require.NoError(t, c.Advance(5*time.Minute))
		require.Equal(t, corev1.ConditionFalse, conditionOf(c, "node-1", corev1.NodeMemoryPressure))
	}, sim.WithNodes(1))
}

func TestLastingPressureStillSettles(t *testing.T) {
	for _, name := range []corev1.ResourceName{"memory", "ephemeral-storage"} {
		sim.Test(t, func(t *testing.T, c *sim.Cluster) {
			require.NoError(t, c.Add(sim.Deployment("web", 4), sim.DaemonSet("agent")))
			require.NoError(t, c.Settle())
			require.NoError(t, c.SetSystemUsage("node-1", name, "1Ti"))
			require.NoError(t, c.Settle())
			require.NoError(t, c.Advance(time.Minute))
			require.Len(t, c.Pods(sim.Labeled("app", "web"), sim.Ready, sim.OnNode("node-2")), 4)
		}, sim.WithNodes(2))
	}
}

func TestCapacityKeepsWhatIsReserved(t *testing.T) {
	node := sim.Node("a")
	node.Status.Allocatable[corev1.ResourceCPU] = resource.MustParse("7500m")
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		_, err := c.Client().CoreV1().Nodes().PatchStatus(t.Context(), "a", []byte(`{"status":{"capacity":{"cpu":"4"}}}`))
		require.NoError(t, err)
		require.NoError(t, c.Settle())
		require.Equal(t, "3500m", sim.Get[*corev1.Node](c, "a").Status.Allocatable.Cpu().String())
	}, sim.WithObjects(node))
}

func TestARunningKubeletPutsItsConditionsBack(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		patch := `{"status":{"conditions":[{"type":"Ready","status":"False"},{"type":"KernelDeadlock","status":"True"}]}}`
		for _, name := range []string{"node-1", "fixture"} {
			_, err := c.Client().CoreV1().Nodes().Patch(t.Context(), name, types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{}, "status")
			require.NoError(t, err)
		}
		require.NoError(t, c.Advance(11*time.Second))
		require.Equal(t, corev1.ConditionTrue, conditionOf(c, "node-1", corev1.NodeReady))
		require.Equal(t, corev1.ConditionTrue, conditionOf(c, "node-1", "KernelDeadlock"))
		require.Equal(t, corev1.ConditionFalse, conditionOf(c, "fixture", corev1.NodeReady))
		require.Len(t, c.Warnings(), 1)
		require.Contains(t, c.Warnings()[0].String(), "Node node-1: status.conditions: the kubelet has put back")
	}, sim.WithNodes(1), sim.WithObjects(sim.Node("fixture")))
}

func TestLeasesAreFreshWhenReadAndRenewedWhileWatched(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		age := func() time.Duration {
			return time.Since(sim.Get[*coordinationv1.Lease](c, "kube-node-lease/node-1").Spec.RenewTime.Time)
		}
		time.Sleep(1000 * time.Hour)
		require.Less(t, age(), 11*time.Second)

		leases := c.Client().CoordinationV1().Leases(corev1.NamespaceNodeLease)
		w, err := leases.Watch(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=node-1"})
		require.NoError(t, err)
		<-w.ResultChan()
		var renewed [3]time.Time
		for i := range renewed {
			lease := (<-w.ResultChan()).Object.(*coordinationv1.Lease)
			require.EqualValues(t, 40, *lease.Spec.LeaseDurationSeconds)
			require.Equal(t, sim.Get[*corev1.Node](c, "node-1").UID, lease.OwnerReferences[0].UID)
			renewed[i] = lease.Spec.RenewTime.Time
		}
		require.Equal(t, 10200*time.Millisecond, renewed[2].Sub(renewed[1]))
		w.Stop()

		require.NoError(t, c.StopKubelet("node-1"))
		time.Sleep(time.Minute)
		require.GreaterOrEqual(t, age(), time.Minute)
		require.NoError(t, c.RemoveNode("node-1"))
		require.NoError(t, c.Settle())
		_, err = leases.Get(t.Context(), "node-1", metav1.GetOptions{})
		require.True(t, apierrors.IsNotFound(err), err)
	}, sim.WithNodes(2))
}

func TestNonsenseAboutNodesIsNamed(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.AddStaticPod("node-1", sim.Pod("etcd")))
		for want, err := range map[string]error{
			`sim: StopKubelet("x"): nodes "x" not found`:                   c.StopKubelet("x"),
			`sim: StartKubelet("x"): nodes "x" not found`:                  c.StartKubelet("x"),
			`sim: RemoveNode("x"): nodes "x" not found`:                    c.RemoveNode("x"),
			`sim: AddNode("node-1"): nodes "node-1" already exists`:        c.AddNode("node-1"),
			`sim: Reboot("node-1"): a downtime of -1s makes no sense`:      c.Reboot("node-1", -time.Second),
			`a node can run out of memory or ephemeral-storage, not "cpu"`: c.SetSystemUsage("node-1", "cpu", "1"),
			`("memory", "lots"): want a quantity`:                          c.SetSystemUsage("node-1", "memory", "lots"),
			`Uses("memory", "-1")`:                                         c.Script(sim.Named("a"), kubeletsim.Uses("memory", "-1")),
			`the pod is nil`:                                               c.AddStaticPod("node-1", nil),
			`spec.containers: Required value`:                              c.AddStaticPod("node-1", &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "empty"}}),
			`the static pod default/etcd-node-1 is there already`:          c.AddStaticPod("node-1", sim.Pod("etcd")),
			`it has no static pod default/other-node-1`:                    c.RemoveStaticPod("node-1", sim.Pod("other")),
		} {
			require.ErrorContains(t, err, want)
		}
		require.NoError(t, c.Settle())
		require.Len(t, c.Pods(sim.Ready), 1)
	}, sim.WithNodes(1))
}
