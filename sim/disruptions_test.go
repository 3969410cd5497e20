package sim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

func TestCrashedPodsFollowTheirRestartPolicy(t *testing.T) {
	c, settled := onOneNode(t)
	once := sim.Pod("once")
	once.Spec.RestartPolicy = corev1.RestartPolicyNever
	require.NoError(t, c.Add(sim.Pod("always"), once))
	require.ErrorContains(t, c.CrashPods(), "no pod with a running container")
	settled(c.AddStaticPod("node-1", sim.Pod("static")))
	settled(c.CrashPods())
	require.NoError(t, c.Advance(time.Hour))

	require.Equal(t, corev1.PodFailed, sim.Get[*corev1.Pod](c, "once").Status.Phase)
	require.Len(t, c.Pods(sim.Ready), 2)
	for _, pod := range c.Pods(sim.Ready) {
		require.EqualValues(t, 1, pod.Status.ContainerStatuses[0].RestartCount)
		require.EqualValues(t, 1, pod.Status.ContainerStatuses[0].LastTerminationState.Terminated.ExitCode)
	}
	require.Error(t, c.CrashPods(sim.Named("once")))
	requireTraced(t, c, "Pod default/always: CrashPods")
}

func TestACrashEndsATerminatingPod(t *testing.T) {
	c, settled := onOneNode(t)
	require.NoError(t, c.Script(sim.Named("p"), kubeletsim.StopsAfter(25*time.Second)))
	settled(c.Add(sim.Pod("p")))
	require.NoError(t, c.Client().CoreV1().Pods("default").Delete(t.Context(), "p", metav1.DeleteOptions{}))
	require.NoError(t, c.Advance(time.Second))
	require.NoError(t, c.CrashPods())
	require.NoError(t, c.Advance(5*time.Second))
	require.Empty(t, c.Pods())
}

func TestAFixtureCrashesOnceItIsHandedOver(t *testing.T) {
	c := stepped(t, sim.WithNodes(1), sim.WithObjects(sim.Pod("p", sim.OnNode("node-1"), sim.Ready)))
	require.ErrorContains(t, c.CrashPods(), "HandOver")
	require.NoError(t, c.HandOver())
	require.NoError(t, c.CrashPods())
	require.NoError(t, c.Settle())
	require.EqualValues(t, 1, c.Pods(sim.Ready)[0].Status.ContainerStatuses[0].RestartCount)
}

func TestAPausedControllerCatchesUp(t *testing.T) {
	for _, controller := range []reactors.ControllerName{reactors.DeploymentController, reactors.ReplicaSetController, corev1.DefaultSchedulerName} {
		c, settled := onOneNode(t)
		settled(c.Pause(controller))
		settled(c.Pause(controller))
		settled(c.Add(sim.Deployment("web", 2), sim.Deployment("gone", 2)))
		settled(c.Client().AppsV1().Deployments("default").Delete(t.Context(), "gone", metav1.DeleteOptions{}))
		settled(c.Advance(time.Hour))
		require.Empty(t, c.Pods(sim.Ready), controller)
		settled(c.Resume(controller))
		require.Len(t, c.Pods(sim.Ready), 2, controller)
		settled(c.Resume(controller))
		requireTraced(t, c, "user fault Controller "+string(controller)+": Pause")
	}
}

func TestPauseReachesLateStartersAndYourOwn(t *testing.T) {
	c := stepped(t, sim.WithNodes(1), sim.WithoutControllers(reactors.ReplicaSetController))
	require.ErrorContains(t, c.Pause(reactors.ReplicaSetController), "no such controller")
	require.ErrorContains(t, c.Resume("mine"), "no such controller")
	require.NoError(t, c.AddController("mine", reactors.ControllerFunc(onePod), reactors.For[*appsv1.ReplicaSet]()))
	require.NoError(t, c.Pause("mine"))
	require.NoError(t, c.Pause(reactors.ResourceQuotaController))
	require.NoError(t, c.Add(sim.ReplicaSet("set", 1)))
	_, err := c.Client().CoreV1().ResourceQuotas("default").Create(t.Context(), podQuota("5"), metav1.CreateOptions{})
	require.NoError(t, err)
	require.NoError(t, c.Settle())
	require.Empty(t, c.Pods())
	require.Empty(t, sim.Get[*corev1.ResourceQuota](c, "q").Status.Hard)
	c.StopFaults()
	require.NoError(t, c.Advance(time.Minute))
	require.Equal(t, 1, podsCharged(c))
}

// Controllers must cope with calls that come late, about objects that have gone meanwhile.
func TestTheClusterRecoversFromAnyPause(t *testing.T) {
	for _, controller := range []reactors.ControllerName{
		reactors.ReplicaSetController, reactors.DeploymentController, reactors.DaemonSetController, reactors.DisruptionController,
		reactors.GarbageCollectorController, reactors.NodeLifecycleController, reactors.TaintEvictionController, reactors.PodGarbageCollectorController,
		reactors.NodeIPAMController, reactors.HorizontalPodAutoscalerController, reactors.ResourceQuotaController, corev1.DefaultSchedulerName,
	} {
		c := stepped(t, sim.WithNodes(4))
		must := func(err error) {
			t.Helper()
			require.NoError(t, err, controller)
			require.NoError(t, c.Settle(), controller)
		}
		must(c.Add(sim.Deployment("web", 4), sim.DaemonSet("agent"), sim.DaemonSet("gone"), sim.Budget("web", sim.MinAvailable(1)), autoscaler("gone", 50), podQuota("50")))
		must(c.Pause(controller))
		must(c.RemoveNode("node-1"))
		must(c.StopKubelet("node-2"))
		must(c.AddNode("brief"))
		must(c.CrashPods())
		must(c.Advance(10 * time.Minute))
		must(c.Client().AppsV1().DaemonSets("default").Delete(t.Context(), "gone", metav1.DeleteOptions{}))
		must(c.Client().AutoscalingV2().HorizontalPodAutoscalers("default").Delete(t.Context(), "gone", metav1.DeleteOptions{}))
		must(c.RemoveNode("brief"))
		must(c.StartKubelet("node-2"))
		must(c.Resume(controller))
		must(c.Advance(10 * time.Minute))
		require.Len(t, c.Pods(), 4+3, controller)
		require.Len(t, c.Pods(sim.Ready), 4+3, controller)
	}
}
