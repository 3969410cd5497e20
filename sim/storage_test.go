package sim_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/sim"
)

func newClaim(name string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}, Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
	}}
}

func TestAClaimIsProvisionedForItsFirstPod(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(newClaim("data")))
		require.NoError(t, c.Settle())
		require.Empty(t, sim.List[*corev1.PersistentVolume](c))

		require.NoError(t, c.Add(sim.Deployment("db", 1, sim.Mounts("data", "/data"))))
		require.NoError(t, c.Settle())
		pod, claim := c.Pods()[0], sim.Get[*corev1.PersistentVolumeClaim](c, "data")
		require.Equal(t, corev1.PodRunning, pod.Status.Phase)
		require.Equal(t, corev1.ClaimBound, claim.Status.Phase)
		volume := sim.Get[*corev1.PersistentVolume](c, "pvc-"+string(claim.UID))
		zone := sim.Get[*corev1.Node](c, pod.Spec.NodeName).Labels[corev1.LabelTopologyZone]
		require.Equal(t, []string{zone}, volume.Spec.NodeAffinity.Required.NodeSelectorTerms[0].MatchExpressions[0].Values)
		require.Empty(t, c.Warnings())

		require.NoError(t, c.Client().AppsV1().Deployments("default").Delete(t.Context(), "db", metav1.DeleteOptions{}))
		require.NoError(t, c.Client().CoreV1().PersistentVolumeClaims("default").Delete(t.Context(), "data", metav1.DeleteOptions{}))
		require.NoError(t, c.Settle())
		require.Empty(t, sim.List[*corev1.PersistentVolume](c))
	}, sim.WithNodes(3))
}
