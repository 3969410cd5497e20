package manual

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/sim"
)

func TestInPlaceOfTheFakeClientset(t *testing.T) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}, Spec: corev1.PodSpec{NodeName: "worker"}}
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "worker"}}

	c, err := sim.New(sim.WithObjects(pod, node)) // was: client := fake.NewSimpleClientset(pod, node)
	require.NoError(t, err)
	t.Cleanup(c.Close)
	client := c.Client()

	ctx, pods := t.Context(), client.CoreV1().Pods("shop")
	stale, err := pods.Get(ctx, "web", metav1.GetOptions{})
	require.NoError(t, err)
	require.Len(t, client.Actions(), 1)

	_, err = client.CoreV1().Pods("default").Create(ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "empty"}}, metav1.CreateOptions{})
	require.True(t, apierrors.IsInvalid(err), err)
	_, err = client.CoreV1().Pods("nowhere").Create(ctx, sim.Pod("lost", sim.InNamespace("nowhere")), metav1.CreateOptions{})
	require.True(t, apierrors.IsNotFound(err), err)

	edited := stale.DeepCopy()
	edited.Labels, edited.Status.Message = map[string]string{"tier": "front"}, "ignored"
	edited, err = pods.Update(ctx, edited, metav1.UpdateOptions{})
	require.NoError(t, err)
	require.Empty(t, edited.Status.Message)
	_, err = pods.Update(ctx, stale, metav1.UpdateOptions{})
	require.True(t, apierrors.IsConflict(err), err)

	require.NoError(t, pods.Delete(ctx, "web", metav1.DeleteOptions{}))
	require.Len(t, c.Pods(sim.Terminating), 1)
	require.NoError(t, c.Settle())
	require.Empty(t, c.Pods())
}
