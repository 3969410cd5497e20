package reactors_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

func TestAFixtureClaimIsNotProtected(t *testing.T) {
	fixture := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "a"}}
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Settle())
		require.NoError(t, c.Client().CoreV1().PersistentVolumeClaims("default").Delete(t.Context(), "a", metav1.DeleteOptions{}))
		require.Empty(t, sim.List[*corev1.PersistentVolumeClaim](c))
	}, sim.WithObjects(fixture))
}

func TestAPodHoldsOnlyItsOwnEphemeralClaim(t *testing.T) {
	const spec = `{accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`
	const manifest = `
apiVersion: v1
kind: Pod
metadata: {name: p}
spec:
  nodeName: node-1
  containers: [{name: a, image: a}]
  volumes:
  - {name: own, ephemeral: {volumeClaimTemplate: {spec: ` + spec + `}}}
  - {name: other, ephemeral: {volumeClaimTemplate: {spec: ` + spec + `}}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: p-other}
spec: ` + spec
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Load(strings.NewReader(manifest)))
		claims := c.Client().CoreV1().PersistentVolumeClaims("default")
		own := &corev1.PersistentVolumeClaim{Spec: sim.Get[*corev1.PersistentVolumeClaim](c, "p-other").Spec}
		own.Name, own.OwnerReferences = "p-own", []metav1.OwnerReference{*metav1.NewControllerRef(&c.Pods()[0], corev1.SchemeGroupVersion.WithKind("Pod"))}
		_, err := claims.Create(t.Context(), own, metav1.CreateOptions{})
		require.NoError(t, err)

		require.NoError(t, claims.DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
		require.NoError(t, c.Settle())
		left := sim.List[*corev1.PersistentVolumeClaim](c)
		require.Len(t, left, 1)
		require.Equal(t, "p-own", left[0].Name)

		require.NoError(t, c.Client().CoreV1().Pods("default").Delete(t.Context(), "p", metav1.DeleteOptions{}))
		require.NoError(t, c.Settle())
		require.Empty(t, sim.List[*corev1.PersistentVolumeClaim](c))
	}, sim.WithNodes(1), sim.WithoutControllers(reactors.EphemeralVolumeController))
}
