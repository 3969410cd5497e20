package reactors_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/sim"
)

// These tests cover what depends on time, which the conformance recordings cannot hold.

var toV2 = []byte(`{"spec":{"template":{"spec":{"containers":[{"name":"main","image":"v2"}]}}}}`)

func rollDeployment(t *testing.T, c *sim.Cluster) {
	_, err := c.Client().AppsV1().Deployments("default").Patch(t.Context(), "web", types.StrategicMergePatchType, toV2, metav1.PatchOptions{})
	require.NoError(t, err)
	require.NoError(t, c.Settle())
}

// mostPods returns the most pods that count has held true of at once.
func mostPods(c *sim.Cluster, count func(*corev1.Pod) bool) (most int) {
	counted := map[string]bool{}
	for _, entry := range c.Trace() {
		if pod, ok := entry.Object.(*corev1.Pod); ok {
			if counted[pod.Name] = true; entry.Removed || !count(pod) {
				delete(counted, pod.Name)
			}
			most = max(most, len(counted))
		}
	}
	return most
}

func TestRollingUpdateUsesItsBoundsAndNoMore(t *testing.T) {
	for _, bounds := range [][2]int32{{1, 0}, {0, 1}, {3, 2}} {
		surge, unavailable := bounds[0], bounds[1]
		sim.Test(t, func(t *testing.T, c *sim.Cluster) {
			web := sim.Deployment("web", 8)
			web.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: ptr.To(intstr.FromInt32(surge)), MaxUnavailable: ptr.To(intstr.FromInt32(unavailable))}
			require.NoError(t, c.Add(web))
			require.NoError(t, c.Settle())
			observer := c.Observe("deployment/web")

			rollDeployment(t, c)

			require.Len(t, c.Pods(sim.Ready, sim.Image("v2")), 8)
			require.EqualValues(t, 8-unavailable, observer.LowestReady())
			require.EqualValues(t, 8+surge, mostPods(c, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil }))
		}, sim.WithNodes(2))
	}
}

func TestRecreateWaitsForTheLastOldPodToStop(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		web := sim.Deployment("web", 3)
		web.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
		require.NoError(t, c.Script(sim.OwnedBy(web), kubeletsim.StopsAfter(20*time.Second)))
		require.NoError(t, c.Add(web))
		require.NoError(t, c.Settle())

		rollDeployment(t, c)

		require.Len(t, c.Pods(sim.Ready, sim.Image("v2")), 3)
		require.Equal(t, 3, mostPods(c, func(pod *corev1.Pod) bool { return pod.Status.Phase != corev1.PodSucceeded }))
	}, sim.WithNodes(1))
}

func TestTwoReplicaSetsWithOneTemplateSettle(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		web := sim.Deployment("web", 2)
		require.NoError(t, c.Add(web, sim.ReplicaSet("web-1", 2, sim.OwnedBy(web)), sim.ReplicaSet("web-2", 0, sim.OwnedBy(web))))
		require.NoError(t, c.Settle())
		require.Len(t, c.Pods(sim.Ready), 2)
	}, sim.WithNodes(1))
}

func TestSmallScaleDownsTakeTheCheapestAndThenLevelTheNodes(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(sim.Deployment("web", 60)))
		scaleTo := func(n int) {
			_, err := c.Client().AppsV1().Deployments("default").Patch(t.Context(), "web", types.MergePatchType, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, n), metav1.PatchOptions{})
			require.NoError(t, err)
			require.NoError(t, c.Settle())
		}
		for n := 60; n >= 48; n-- {
			scaleTo(n)
		}
		for _, node := range []string{"node-1", "node-2", "node-3"} {
			require.Len(t, c.Pods(sim.OnNode(node)), 16)
		}

		cheap := c.Pods()[47]
		cheap.Annotations = map[string]string{corev1.PodDeletionCost: "-1"}
		_, err := c.Client().CoreV1().Pods("default").Update(t.Context(), &cheap, metav1.UpdateOptions{})
		require.NoError(t, err)
		scaleTo(47)
		require.Empty(t, c.Pods(sim.Named(cheap.Name)))
	}, sim.WithNodes(3))
}

// Encoding a Quantity caches its text in it, which would be a write to a shared object.
func TestControllersLeaveStoredObjectsUnchanged(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		web := sim.Deployment("web", 1)
		web.Spec.Template.Spec.Volumes = []corev1.Volume{{Name: "v", VolumeSource: corev1.VolumeSource{
			EmptyDir: &corev1.EmptyDirVolumeSource{SizeLimit: resource.NewQuantity(1, resource.DecimalSI)},
		}}}
		require.NoError(t, c.Add(web))
		before := sim.Get[*appsv1.Deployment](c, "web").Spec
		require.NoError(t, c.Settle())
		require.Equal(t, before, sim.Get[*appsv1.Deployment](c, "web").Spec)
	})
}

func TestMinReadySeconds(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		web, agent := sim.Deployment("web", 2), sim.DaemonSet("agent")
		web.Spec.MinReadySeconds, agent.Spec.MinReadySeconds = 30, 30
		require.NoError(t, c.Add(web, agent))
		counts := func() []int32 {
			d, ds := sim.Get[*appsv1.Deployment](c, "web").Status, sim.Get[*appsv1.DaemonSet](c, "agent").Status
			return []int32{d.ReadyReplicas, d.AvailableReplicas, ds.NumberReady, ds.NumberAvailable}
		}
		time.Sleep(29 * time.Second)
		require.Equal(t, []int32{2, 0, 2, 0}, counts())
		require.NoError(t, c.Settle())
		require.Equal(t, []int32{2, 2, 2, 2}, counts())
	}, sim.WithNodes(2))
}

func TestDaemonSetRollsOneNodeAtATime(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(sim.DaemonSet("agent")))
		require.NoError(t, c.Settle())
		agent := c.Observe("ds/agent")

		_, err := c.Client().AppsV1().DaemonSets("default").Patch(t.Context(), "agent", types.StrategicMergePatchType, toV2, metav1.PatchOptions{})
		require.NoError(t, err)
		require.NoError(t, c.Settle())

		require.Len(t, c.Pods(sim.Ready, sim.Image("v2")), 4)
		require.Equal(t, 3, agent.LowestReady())
	}, sim.WithNodes(4))
}

func TestFailedPodsAreReplaced(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(sim.DaemonSet("agent"), sim.Deployment("web", 1)))
		require.NoError(t, c.Settle())
		for _, pod := range c.Pods() {
			pod.Status = corev1.PodStatus{Phase: corev1.PodFailed}
			_, err := c.Client().CoreV1().Pods("default").UpdateStatus(t.Context(), &pod, metav1.UpdateOptions{})
			require.NoError(t, err)
		}
		require.NoError(t, c.Settle())
		require.Len(t, c.Pods(sim.Ready), 2)
		require.Len(t, c.Pods(sim.Failed), 1, "a ReplicaSet keeps its failed pod, and a DaemonSet does not")
	}, sim.WithNodes(1))
}

func TestSettleSeesTheRetryThatALateAccountAllows(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		web, agent := sim.Deployment("web", 2), sim.DaemonSet("agent")
		web.Spec.Template.Spec.ServiceAccountName, agent.Spec.Template.Spec.ServiceAccountName = "late", "late"
		require.NoError(t, c.Add(web, agent))
		time.Sleep(time.Hour)
		require.Empty(t, c.Pods())

		require.NoError(t, c.Add(&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "late"}}))
		require.NoError(t, c.Settle())
		require.Len(t, c.Pods(sim.Ready), 4)
	}, sim.WithNodes(2))
}

func TestAnEvictionThatDeletesNothingIsForgottenAfterTwoMinutes(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.Error(t, c.Client().CoreV1().Pods("default").EvictV1(t.Context(), &policyv1.Eviction{
			ObjectMeta: metav1.ObjectMeta{Name: "a"}, DeleteOptions: metav1.NewPreconditionDeleteOptions("other"),
		}))
		allowed := func() int32 { return sim.Get[*policyv1.PodDisruptionBudget](c, "a").Status.DisruptionsAllowed }
		time.Sleep(119 * time.Second)
		require.Zero(t, allowed())
		time.Sleep(2 * time.Second)
		require.EqualValues(t, 1, allowed())
	}, sim.WithObjects(sim.Pod("a", sim.Ready, sim.OnNode("n")), sim.Budget("a", sim.MinAvailable(0))))
}
