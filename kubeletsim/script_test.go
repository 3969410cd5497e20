package kubeletsim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/sim"
)

func deletePod(t *testing.T, c *sim.Cluster, name string, graceSeconds int64) {
	t.Helper()
	require.NoError(t, c.Client().CoreV1().Pods("default").Delete(t.Context(), name, *metav1.NewDeleteOptions(graceSeconds)))
}

// lastVersion returns a pod as it was when it was removed.
func lastVersion(t *testing.T, c *sim.Cluster, name string) *corev1.Pod {
	t.Helper()
	for _, entry := range c.Trace() {
		if entry.Removed && entry.Name == name {
			return entry.Object.(*corev1.Pod)
		}
	}
	t.Fatalf("pod %s was not removed", name)
	return nil
}

func TestReadyAfter(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Script(sim.InNamespace("default"), kubeletsim.ReadyAfter(time.Hour)))
		require.NoError(t, c.Script(sim.Named("slow"), kubeletsim.ReadyAfter(30*time.Second)))
		require.NoError(t, c.Add(sim.Pod("slow"), sim.Pod("slower")))

		time.Sleep(30 * time.Second)
		require.Len(t, c.Pods(sim.Unready), 2)
		time.Sleep(2 * time.Second)
		require.Len(t, c.Pods(sim.Ready, sim.Named("slow")), 1, "the later script wins")
		require.Len(t, c.Pods(sim.Unready, sim.Named("slower")), 1)
		require.NoError(t, c.Settle())
		require.Len(t, c.Pods(sim.Ready), 2)
	}, sim.WithNodes(1))
}

func TestStopsAfterReachesARunningPod(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(sim.Pod("a"), sim.Pod("b"), sim.Pod("c")))
		require.NoError(t, c.Settle())
		require.NoError(t, c.Script(sim.OnNode("node-1"), kubeletsim.StopsAfter(20*time.Second)))
		deletePod(t, c, "a", 30)
		deletePod(t, c, "b", 30)
		deletePod(t, c, "c", 30)
		deletePod(t, c, "c", 10)

		time.Sleep(5 * time.Second)
		deletePod(t, c, "b", 10) // too late: a real kubelet keeps to the grace period that it began with
		time.Sleep(7 * time.Second)
		require.Equal(t, corev1.PodFailed, lastVersion(t, c, "c").Status.Phase)
		time.Sleep(8 * time.Second)
		require.Len(t, c.Pods(sim.Terminating), 2)
		time.Sleep(2 * time.Second)
		require.Equal(t, corev1.PodSucceeded, lastVersion(t, c, "a").Status.Phase)
		require.Equal(t, corev1.PodSucceeded, lastVersion(t, c, "b").Status.Phase)
	}, sim.WithNodes(1))
}

func TestPodDeletedBeforeItStartsFails(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(sim.Pod("a")))
		time.Sleep(200 * time.Millisecond)
		deletePod(t, c, "a", 30)
		require.NoError(t, c.Settle())

		status := lastVersion(t, c, "a").Status
		require.Equal(t, corev1.PodFailed, status.Phase)
		require.Equal(t, "ContainerStatusUnknown", status.ContainerStatuses[0].State.Terminated.Reason)
		require.EqualValues(t, 137, status.ContainerStatuses[0].State.Terminated.ExitCode)
	}, sim.WithNodes(1))
}

func TestSidecarKeepsRunning(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		pod := sim.Pod("a")
		pod.Spec.InitContainers = []corev1.Container{
			{Name: "side", Image: "side", RestartPolicy: ptr.To(corev1.ContainerRestartPolicyAlways)}, {Name: "init", Image: "init"},
		}
		require.NoError(t, c.Add(pod))
		require.NoError(t, c.Settle())

		inits := c.Pods(sim.Ready)[0].Status.InitContainerStatuses
		require.NotNil(t, inits[0].State.Running)
		require.Equal(t, "Completed", inits[1].State.Terminated.Reason)
		deletePod(t, c, "a", 30)
		require.NoError(t, c.Settle())
		require.Equal(t, corev1.PodSucceeded, lastVersion(t, c, "a").Status.Phase)
	}, sim.WithNodes(1))
}

func TestBadScripts(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		all := sim.InNamespace("default")
		require.ErrorContains(t, c.Script(all, kubeletsim.ReadyAfter(-time.Second)), "ReadyAfter(-1s): the time must not be negative")
		require.ErrorContains(t, c.Script(all, kubeletsim.Behavior{}), "empty Behavior")
		require.ErrorContains(t, c.Script(all), "needs a behaviour")
		require.ErrorContains(t, c.Script(sim.Trait{}, kubeletsim.ReadyAfter(0)), "a Trait is empty")
	})
}

func TestNodeCreatedThroughTheAPIGetsAKubelet(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(sim.Pod("early", sim.OnNode("bare"))))
		require.NoError(t, c.Settle())
		require.Len(t, c.Pods(sim.Pending), 1)

		small := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "small"}}
		small.Status.Capacity = corev1.ResourceList{"cpu": resource.MustParse("1"), "pods": resource.MustParse("3")}
		require.NoError(t, c.Add(small, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "bare"}}))
		require.NoError(t, c.Add(sim.Pod("late")))
		require.NoError(t, c.Settle())

		require.Len(t, c.Pods(sim.Ready), 2)
		require.Equal(t, small.Status.Capacity, sim.Get[*corev1.Node](c, "small").Status.Allocatable)
		bare := sim.Get[*corev1.Node](c, "bare")
		require.Equal(t, "8", bare.Status.Allocatable.Cpu().String())
		require.Empty(t, bare.Spec.Taints)
		require.Equal(t, "linux", bare.Labels["beta.kubernetes.io/os"])
	})
}

func TestOverwrittenReadinessWarns(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(sim.Pod("a")))
		require.NoError(t, c.Settle())
		pod := sim.Get[*corev1.Pod](c, "a")
		pod.Status.Conditions = nil
		_, err := c.Client().CoreV1().Pods("default").UpdateStatus(t.Context(), pod, metav1.UpdateOptions{})
		require.NoError(t, err)
		require.NoError(t, c.Settle())
		require.Contains(t, c.Warnings()[0].Message, "put back the readiness")
	}, sim.WithNodes(1))
}

func TestKubeletRestoresItsStatusUnlessThePodHasFinished(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(sim.Pod("a")))
		for phase, want := range []sim.PodState{sim.Ready, sim.Failed} {
			require.NoError(t, c.Settle())
			pod := sim.Get[*corev1.Pod](c, "a")
			pod.Status = corev1.PodStatus{Phase: []corev1.PodPhase{corev1.PodPending, corev1.PodFailed}[phase]}
			_, err := c.Client().CoreV1().Pods("default").UpdateStatus(t.Context(), pod, metav1.UpdateOptions{})
			require.NoError(t, err)
			require.NoError(t, c.Settle())
			require.Len(t, c.Pods(want), 1)
		}
	}, sim.WithNodes(1))
}
