package sim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

const only = "node-1"

// onOneNode returns a cluster, and a function that requires a call to have worked and the cluster then to settle.
func onOneNode(t *testing.T) (*sim.Cluster, func(error)) {
	c := stepped(t, sim.WithNodes(1))
	return c, func(err error) {
		t.Helper()
		require.NoError(t, err)
		require.NoError(t, c.Settle())
	}
}

func TestSettleEndsThoughPodsAreReplacedForEver(t *testing.T) {
	tolerant := sim.Deployment("a", 2, sim.Requests("cpu", "1"))
	tolerant.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	brief := sim.Deployment("b", 2)
	brief.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Key: "k", Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: ptr.To[int64](0)}}

	c, settled := onOneNode(t)
	settled(c.Add(tolerant, sim.DaemonSet("b"), sim.DaemonSet("c")))
	settled(c.SetSystemUsage(only, "memory", "32Gi"))
	require.NotEmpty(t, c.Pods(sim.Succeeded))

	c, settled = onOneNode(t) // each is evicted while it is still starting
	settled(c.Script(sim.OwnedBy(tolerant), kubeletsim.StartsAfter(time.Minute)))
	settled(c.Add(tolerant))
	settled(c.SetSystemUsage(only, "memory", "32Gi"))

	c, settled = onOneNode(t)
	settled(c.Add(sim.Deployment("a", 1, sim.OnNode(only)), brief))
	_, err := c.Client().CoreV1().Nodes().Patch(t.Context(), only, types.MergePatchType, []byte(`{"spec":{"taints":[{"key":"k","effect":"NoExecute"}]}}`), metav1.PatchOptions{})
	settled(err)
	require.Empty(t, c.Pods(sim.Ready))

	c, settled = onOneNode(t)
	urgent := sim.Pod("urgent", sim.Requests("cpu", "6"))
	urgent.Spec.PriorityClassName = "high"
	settled(c.AddStaticPod(only, sim.Pod("static", sim.Requests("cpu", "6"))))
	settled(c.Add(urgent, &schedulingv1.PriorityClass{ObjectMeta: named("high"), Value: 100}))
	require.Equal(t, "OutOfcpu", c.Pods(sim.Named("urgent"))[0].Status.Reason, "the static pod still runs")
}

func TestSettleWaitsForAHogThatIsScriptedBeforehand(t *testing.T) {
	c, settled := onOneNode(t)
	settled(c.Script(sim.Named("hog"), kubeletsim.Uses("memory", "32Gi")))
	settled(c.Add(sim.Pod("hog")))
	require.Len(t, c.Pods(sim.Succeeded), 1)
}

func TestAPodWrittenThroughTheTrackerHoldsItsRoomOnce(t *testing.T) {
	c, settled := onOneNode(t)
	pod := sim.Pod("a", sim.Requests("cpu", "1"))
	pod.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80}}
	settled(c.Add(pod, sim.Pod("b", sim.Requests("cpu", "6"))))
	settled(c.Client().Tracker().Update(corev1.SchemeGroupVersion.WithResource("pods"), sim.Get[*corev1.Pod](c, "a"), "default"))
	settled(c.Client().CoreV1().Pods("default").Delete(t.Context(), "a", metav1.DeleteOptions{}))
	settled(c.Add(sim.Pod("c", sim.Requests("cpu", "2500m"), sim.OnNode(only))))
	require.Equal(t, "OutOfcpu", sim.Get[*corev1.Pod](c, "c").Status.Reason)
}

func TestAStaticPodOutlastsRebootsHooksAndItsMirror(t *testing.T) {
	c, settled := onOneNode(t)
	require.NoError(t, c.Admit(reactors.Mutating("inject", func(r *reactors.Request[*corev1.Pod]) error {
		if r.OldObject == nil {
			r.Object.Annotations, r.Object.Spec.Containers = nil, append(r.Object.Spec.Containers, corev1.Container{Name: "proxy", Image: "proxy:1"})
		}
		return nil
	})))
	settled(c.AddStaticPod(only, sim.Pod("s")))
	require.Len(t, c.Pods(sim.Ready), 1)

	settled(c.Client().CoreV1().Pods("default").Delete(t.Context(), "s-node-1", *metav1.NewDeleteOptions(0)))
	settled(c.Script(sim.Labeled("app", "s"), kubeletsim.NeverReady()))
	settled(c.Advance(2 * time.Minute))
	require.Len(t, c.Pods(sim.Unready), 1)

	require.NoError(t, c.RemoveStaticPod(only, sim.Pod("s")))
	require.NoError(t, c.Advance(time.Second/2))
	settled(c.Reboot(only, 0))
	require.Empty(t, c.Pods())
}

func TestAnInitContainerMustRunAgainAfterAReboot(t *testing.T) {
	c, settled := onOneNode(t)
	pod := sim.Pod("a")
	pod.Spec.InitContainers = []corev1.Container{{Name: "init", Image: "i:latest"}}
	settled(c.Add(pod))
	settled(c.Script(sim.Image("i:latest"), kubeletsim.Unpullable()))
	settled(c.Reboot(only, 0))
	settled(c.Advance(time.Minute))
	require.Empty(t, c.Pods(sim.Ready))
	settled(c.Script(sim.Image("i:latest"), kubeletsim.Pullable()))
	require.Len(t, c.Pods(sim.Ready), 1)
}

func TestARebootReachesEveryPodThatRuns(t *testing.T) {
	c, settled := onOneNode(t)
	done := sim.Pod("done")
	done.Spec.RestartPolicy = corev1.RestartPolicyNever
	settled(c.Script(sim.Named("done"), kubeletsim.ExitsAfter(10*time.Second, 0)))
	settled(c.Add(done, sim.Pod("fixture", sim.Ready, sim.OnNode(only))))
	require.NoError(t, c.StopKubelet(only))
	require.NoError(t, c.Advance(20*time.Second))
	require.NoError(t, c.HandOver())
	settled(c.Reboot(only, 0))
	require.Len(t, c.Pods(sim.Named("done"), sim.Succeeded), 1)
	require.EqualValues(t, 1, sim.Get[*corev1.Pod](c, "fixture").Status.ContainerStatuses[0].RestartCount)
}

func TestPressureIsLookedAtAgainAfterAnOutage(t *testing.T) {
	c, settled := onOneNode(t)
	settled(c.Add(sim.Pod("a"), sim.Pod("b"), sim.Pod("c")))
	require.NoError(t, c.SetSystemUsage(only, "memory", "32Gi"))
	require.NoError(t, c.Advance(9500*time.Millisecond))
	require.NotEmpty(t, c.Pods(sim.Ready))
	settled(c.Reboot(only, 0))
	require.Empty(t, c.Pods(sim.Ready))

	require.NoError(t, c.Reboot(only, time.Minute))
	settled(c.SetSystemUsage(only, "memory", "0"))
	require.NoError(t, c.Advance(6*time.Minute))
	require.Empty(t, sim.Get[*corev1.Node](c, only).Spec.Taints)
}

func TestANewMachineOfAnOldNameJudgesThePodsThatAreLeft(t *testing.T) {
	c, settled := onOneNode(t)
	settled(c.Add(sim.Pod("large", sim.Requests("cpu", "6")), sim.Pod("small")))
	settled(c.AddStaticPod(only, sim.Pod("s")))
	before := sim.Get[*corev1.Pod](c, "small")
	settled(c.RemoveNode(only))
	settled(c.AddNode(only, sim.Capacity("cpu", "1")))
	settled(c.AddStaticPod(only, sim.Pod("s")))

	require.Equal(t, "OutOfcpu", sim.Get[*corev1.Pod](c, "large").Status.Reason)
	require.Len(t, c.Pods(sim.Ready), 2)
	after := sim.Get[*corev1.Pod](c, "small")
	require.EqualValues(t, 1, after.Status.ContainerStatuses[0].RestartCount)
	require.NotEqual(t, before.Status.HostIP, after.Status.HostIP)
	require.Empty(t, c.Warnings())
}

func TestSettleDoesNotWaitForADeadKubelet(t *testing.T) {
	for _, kill := range []func(*sim.Cluster, string) error{(*sim.Cluster).StopKubelet, (*sim.Cluster).RemoveNode} {
		c, settled := onOneNode(t)
		require.NoError(t, c.Script(sim.Named("a"), kubeletsim.ReadyAfter(time.Hour)))
		require.NoError(t, c.Add(sim.Pod("a")))
		require.NoError(t, c.Advance(5*time.Second))
		before := c.Clock().Now()
		settled(kill(c, only))
		require.WithinDuration(t, before, c.Clock().Now(), time.Second)
	}
}

func TestAReplacedNodeTakesOverItsZonesVolumes(t *testing.T) {
	c := stepped(t, sim.WithNodes(3))
	require.NoError(t, c.Add(sim.StatefulSet("db", 3, sim.ClaimTemplate("data", "1Gi"))))
	require.NoError(t, c.Settle())
	require.NoError(t, c.RemoveNode("node-3"))
	require.NoError(t, c.Advance(2*time.Minute))
	require.Len(t, c.Pods(sim.Ready), 2)
	require.NoError(t, c.AddNode("node-3"))
	require.NoError(t, c.Advance(7*time.Minute))
	require.Len(t, c.Pods(sim.Ready), 3)
}

func TestSettleEndsThoughSlowControllersReplaceRejectedPods(t *testing.T) {
	for _, delay := range []time.Duration{40 * time.Millisecond, time.Second, time.Minute} {
		c, err := sim.New(sim.WithNodes(1), sim.WithDelays(sim.Delays{Controller: delay}))
		require.NoError(t, err)
		require.NoError(t, c.Add(sim.Deployment("big", 1, sim.OnNode("node-1"), sim.Requests("cpu", "999"))))
		require.NoError(t, c.Settle(), delay)
		require.NotEmpty(t, c.Pods(sim.Failed))
		c.Close()
	}
}
