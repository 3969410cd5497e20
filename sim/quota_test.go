package sim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

func podQuota(pods string) *corev1.ResourceQuota {
	return &corev1.ResourceQuota{ObjectMeta: named("q"), Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{"pods": resource.MustParse(pods)}}}
}

func podsCharged(c *sim.Cluster) int {
	return int(sim.Get[*corev1.ResourceQuota](c, "q").Status.Used.Pods().Value())
}

func TestAQuotaBindsItsOwnBatch(t *testing.T) {
	c := stepped(t, sim.WithNodes(1))
	require.ErrorContains(t, c.Add(sim.Pod("a"), sim.Pod("b"), sim.Pod("c"), podQuota("2")), "exceeded quota: q, requested: pods=1, used: pods=2, limited: pods=2")
	require.Empty(t, c.Pods())
	require.Empty(t, sim.List[*corev1.ResourceQuota](c))

	require.NoError(t, c.Add(sim.Pod("a"), podQuota("2")))
	before := sim.Get[*corev1.ResourceQuota](c, "q")
	require.Error(t, c.Add(sim.Pod("b"), sim.Pod("c")))
	require.Equal(t, before, sim.Get[*corev1.ResourceQuota](c, "q"))
	require.NoError(t, c.Settle())
	require.Equal(t, 1, podsCharged(c))
}

func TestAWorkloadGoesOnWhenItsQuotaHasRoom(t *testing.T) {
	c := stepped(t, sim.WithNodes(1))
	require.NoError(t, c.Add(podQuota("2"), sim.Pod("hog"), sim.Deployment("web", 3)))
	web := func() int {
		require.NoError(t, c.Settle())
		return len(c.Pods(sim.Labeled("app", "web"), sim.Ready))
	}
	require.NoError(t, c.Advance(time.Hour)) // its back-off grows long
	require.Equal(t, 1, web())
	require.NoError(t, c.Client().CoreV1().Pods("default").Delete(t.Context(), "hog", metav1.DeleteOptions{}))
	require.Equal(t, 2, web())
	require.NoError(t, c.Client().CoreV1().ResourceQuotas("default").Delete(t.Context(), "q", metav1.DeleteOptions{}))
	require.Equal(t, 3, web())
}

func TestAPodThatOutstaysItsGraceStopsCounting(t *testing.T) {
	c := stepped(t, sim.WithNodes(1))
	require.NoError(t, c.Add(podQuota("1"), sim.Pod("a")))
	require.NoError(t, c.Settle())
	require.NoError(t, c.StopKubelet("node-1"))
	require.NoError(t, c.Client().CoreV1().Pods("default").Delete(t.Context(), "a", *metav1.NewDeleteOptions(10)))
	require.NoError(t, c.Advance(15*time.Second))
	require.Equal(t, 1, podsCharged(c))
	require.NoError(t, c.Advance(10*time.Second))
	require.Zero(t, podsCharged(c))
	require.Len(t, c.Pods(), 1)
}

func TestWithoutItsControllerAQuotaBindsByItsStatus(t *testing.T) {
	for _, opt := range []sim.Option{sim.WithAPIOnly(), sim.WithoutControllers(reactors.ResourceQuotaController)} {
		c := stepped(t, opt)
		require.NoError(t, c.Add(podQuota("1"), sim.Pod("a"), sim.Pod("b")))
		q := sim.Get[*corev1.ResourceQuota](c, "q")
		q.Status = corev1.ResourceQuotaStatus{Hard: q.Spec.Hard, Used: podQuota("0").Spec.Hard}
		_, err := c.Client().CoreV1().ResourceQuotas("default").UpdateStatus(t.Context(), q, metav1.UpdateOptions{})
		require.NoError(t, err)
		require.NoError(t, c.Add(sim.Pod("c")))
		require.ErrorContains(t, c.Add(sim.Pod("d")), "exceeded quota")
	}
}

func TestAQuotaCountsFixturesAndPutsItsStatusRight(t *testing.T) {
	c := stepped(t, sim.WithObjects(podQuota("1"), &corev1.Pod{ObjectMeta: named("a")}, &corev1.Pod{ObjectMeta: named("b")}))
	require.NoError(t, c.Settle())
	require.Equal(t, 2, podsCharged(c))

	q := sim.Get[*corev1.ResourceQuota](c, "q")
	q.Status.Used = nil
	_, err := c.Client().CoreV1().ResourceQuotas("default").UpdateStatus(t.Context(), q, metav1.UpdateOptions{})
	require.NoError(t, err)
	require.NoError(t, c.Advance(5*time.Minute))
	require.Equal(t, 2, podsCharged(c))
}
