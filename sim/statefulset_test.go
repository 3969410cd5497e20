package sim_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/sim"
)

func TestStatefulSetBuilder(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(sim.StatefulSet("db", 1, sim.ClaimTemplate("data", "2Gi"), sim.ClaimTemplate("logs", "1Gi"))))
		require.NoError(t, c.Settle())

		pod := sim.Get[*corev1.Pod](c, "db-0")
		require.Equal(t, "db", pod.Spec.Subdomain)
		require.Equal(t, corev1.VolumeMount{Name: "data", MountPath: "/data"}, pod.Spec.Containers[0].VolumeMounts[0])
		require.Equal(t, "logs-db-0", pod.Spec.Volumes[1].PersistentVolumeClaim.ClaimName)
		require.Equal(t, "2Gi", sim.Get[*corev1.PersistentVolumeClaim](c, "data-db-0").Spec.Resources.Requests.Storage().String())
	}, sim.WithNodes(1))

	require.PanicsWithValue(t, `sim.Deployment("web"): ClaimTemplate does not apply to a Deployment`, func() { sim.Deployment("web", 1, sim.ClaimTemplate("data", "1Gi")) })
	require.Panics(t, func() { sim.StatefulSet("db", 1, sim.ClaimTemplate("data", "lots")) })
}

func TestNamesakesOfTwoKindsKeepRevisionsOfTheirOwn(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(sim.StatefulSet("db", 1), sim.DaemonSet("db")))
		require.NoError(t, c.Settle())

		var owners []string
		for _, revision := range sim.List[*appsv1.ControllerRevision](c) {
			owners = append(owners, revision.OwnerReferences[0].Kind)
		}
		require.ElementsMatch(t, []string{"DaemonSet", "StatefulSet"}, owners)
		require.Len(t, c.Pods(sim.Ready), 2)
	}, sim.WithNodes(1))
}
