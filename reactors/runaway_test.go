package reactors_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

func TestAControllerRestsWhenAHookUndoesItsWrite(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Admit(reactors.Mutating("cap", func(r *reactors.Request[*appsv1.ReplicaSet]) error {
			r.Object.Spec.Replicas = ptr.To[int32](1)
			return nil
		})))
		require.NoError(t, c.Add(sim.Deployment("web", 2)))
		require.NoError(t, c.Settle())
		require.Len(t, c.Pods(sim.Ready), 1)
	}, sim.WithNodes(1))
}

func TestSettleGivesUpOnAClusterThatGrowsForEver(t *testing.T) {
	c, err := sim.New()
	require.NoError(t, err)
	defer c.Close()
	require.NoError(t, c.Admit(reactors.Mutating("unlabel", func(r *reactors.Request[*corev1.Pod]) error {
		r.Object.Labels = nil
		return nil
	})))
	require.NoError(t, c.Add(sim.Deployment("web", 50)))
	err = c.Settle()
	require.ErrorContains(t, err, "not settled")
	require.ErrorContains(t, err, "replicaset-controller: create Pod default/web-")
}

func TestSettleSeesWhatALiftedQuotaLetsThrough(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		none := resource.MustParse("0")
		quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Name: "none"}}
		quota.Spec.Hard = corev1.ResourceList{"count/jobs.batch": none, "count/endpointslices.discovery.k8s.io": none}
		require.NoError(t, c.Add(quota, sim.CronJob("report", "1 0 * * *"), sim.Deployment("web", 1), sim.Service("web")))
		require.NoError(t, c.Advance(10*time.Minute))
		require.Len(t, c.Pods(), 1)
		require.Empty(t, c.Backends("web"))

		require.NoError(t, c.Client().CoreV1().ResourceQuotas("default").Delete(t.Context(), "none", metav1.DeleteOptions{}))
		require.NoError(t, c.Settle())
		require.Len(t, c.Pods(), 2)
		require.Len(t, c.Backends("web"), 1)
	}, sim.WithNodes(1))
}
