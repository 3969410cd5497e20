package sim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/fakecluster/fakecluster/sim"
)

func TestWithAPIOnlyNothingReacts(t *testing.T) {
	c, ctx := stepped(t, sim.WithAPIOnly(), sim.WithNodes(1)), t.Context()
	require.NoError(t, c.Add(sim.Deployment("web", 2), sim.Pod("loose"), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}))
	owned := sim.Pod("owned", sim.OnNode("node-1"))
	owned.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(sim.Get[*appsv1.Deployment](c, "web"), appsv1.SchemeGroupVersion.WithKind("Deployment"))}
	require.NoError(t, c.Add(owned))
	require.NoError(t, c.Settle())
	require.Empty(t, names[*appsv1.ReplicaSet](c))
	require.NoError(t, c.Client().AppsV1().Deployments("default").Delete(ctx, "web", metav1.DeleteOptions{}))
	require.NoError(t, c.Client().CoreV1().Namespaces().Delete(ctx, "shop", metav1.DeleteOptions{}))
	require.NoError(t, c.Advance(time.Hour))

	require.Len(t, c.Pods(sim.Pending), 2)
	require.Len(t, c.Pods(sim.OnNode("")), 1)
	require.Equal(t, corev1.NamespaceTerminating, sim.Get[*corev1.Namespace](c, "shop").Status.Phase)
	require.Empty(t, names[*corev1.ServiceAccount](c))
	require.Empty(t, names[*storagev1.StorageClass](c))
	require.True(t, apierrors.IsInvalid(createPod(t, c.RESTClientset(), "Not_Valid")))
}

func TestCompact(t *testing.T) {
	throughBothDoors(t, func(t *testing.T, c *sim.Cluster, client kubernetes.Interface) {
		ctx, pods := t.Context(), client.CoreV1().Pods("default")
		require.NoError(t, c.Add(sim.Pod("a"), sim.Pod("b")))
		page, err := pods.List(ctx, metav1.ListOptions{Limit: 1})
		require.NoError(t, err)
		past := metav1.ListOptions{ResourceVersion: page.ResourceVersion}
		open, err := pods.Watch(ctx, past)
		require.NoError(t, err)
		defer open.Stop()
		require.NoError(t, c.Add(sim.Pod("c")))
		require.NoError(t, c.Compact())
		require.NoError(t, c.Add(sim.Pod("d")))
		for _, name := range []string{"c", "d"} {
			require.Equal(t, name, (<-open.ResultChan()).Object.(*corev1.Pod).Name)
		}

		late, err := pods.Watch(ctx, past)
		if err == nil {
			defer late.Stop()
			err = apierrors.FromObject((<-late.ResultChan()).Object)
		}
		require.True(t, apierrors.IsResourceExpired(err), err)
		past.ResourceVersionMatch = metav1.ResourceVersionMatchExact
		for _, options := range []metav1.ListOptions{past, {Limit: 1, Continue: page.Continue}} {
			_, err = pods.List(ctx, options)
			require.True(t, apierrors.IsResourceExpired(err), err)
		}
	})
}
