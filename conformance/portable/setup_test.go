package portable

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/fakecluster/fakecluster/runners"
	"github.com/fakecluster/fakecluster/sim"
)

func TestSetUpSecretsAndConfigMaps(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bed) {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: b.ns, Name: "s"}, StringData: map[string]string{"k": "v"}}
		created, err := runners.CreateSecret(b.ctx, b.client, secret)
		require.NoError(t, err)
		require.Equal(t, "v", string(created.Data["k"]))
		_, err = runners.CreateSecret(b.ctx, b.client, secret)
		require.True(t, apierrors.IsAlreadyExists(err), "%v", err)
		require.NoError(t, runners.DeleteSecret(b.ctx, b.client, b.ns, "s"))
		_, err = b.client.CoreV1().Secrets(b.ns).Get(b.ctx, "s", metav1.GetOptions{})
		require.True(t, apierrors.IsNotFound(err), "%v", err)
		require.NoError(t, runners.DeleteSecret(b.ctx, b.client, b.ns, "s"))

		held, err := runners.CreateConfigMap(b.ctx, b.client, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: b.ns, GenerateName: "c-", Finalizers: []string{"example.com/hold"}}})
		require.NoError(t, err)
		require.ErrorContains(t, runners.DeleteConfigMap(b.ctx, b.client, b.ns, held.Name, waitsShort), "example.com/hold")
		held, err = b.client.CoreV1().ConfigMaps(b.ns).Get(b.ctx, held.Name, metav1.GetOptions{})
		require.NoError(t, err)
		held.Finalizers = nil
		_, err = b.client.CoreV1().ConfigMaps(b.ns).Update(b.ctx, held, metav1.UpdateOptions{})
		require.NoError(t, err)
		require.NoError(t, runners.DeleteConfigMap(b.ctx, b.client, b.ns, held.Name))
	})
}

func TestSetUpPodsInSeveralNamespaces(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bed) {
		b.addNode("a")
		pod, fresh := sim.Pod("load"), b.ns+"-new"
		pod.Spec.NodeSelector = b.selector()
		claim := &sim.StatefulSet("db", 1, sim.ClaimTemplate("data", "1Gi")).Spec.VolumeClaimTemplates[0]
		_, err := b.client.CoreV1().Namespaces().Create(b.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: fresh}}, metav1.CreateOptions{})
		require.NoError(t, err)
		t.Cleanup(func() { _ = b.client.CoreV1().Namespaces().Delete(context.Background(), fresh, metav1.DeleteOptions{}) })
		batches := []runners.PodBatch{
			{Namespace: fresh, Count: 2, Strategy: runners.PodsLike(pod, claim)},
			{Namespace: b.ns, Count: 20, Strategy: runners.PodsLike(pod)},
		}

		pods, err := runners.CreatePods(b.ctx, b.client, batches, runners.WithConcurrency(4))

		require.NoError(t, err)
		require.Len(t, pods, 22)
		require.Equal(t, "data-load-1", pods[1].Spec.Volumes[0].PersistentVolumeClaim.ClaimName)
		_, err = b.client.CoreV1().PersistentVolumeClaims(fresh).Get(b.ctx, "data-load-1", metav1.GetOptions{})
		require.NoError(t, err)
		require.NoError(t, runners.WaitForCount(b.ctx, func(ctx context.Context) (int, error) {
			list, err := b.client.CoreV1().Pods(b.ns).List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Running"})
			if err != nil {
				return 0, err
			}
			return len(list.Items), nil
		}, 20, 2*time.Second, waitsLong))
		pods, err = runners.CreatePods(b.ctx, b.client, batches)
		require.True(t, apierrors.IsAlreadyExists(err), "%v", err)
		require.Empty(t, pods)
	})
}

func TestSetUpNodesAndRestoreThem(t *testing.T) {
	const widget, gadget = "example.com/widget", "example.com/gad.get"
	everywhere(t, func(t *testing.T, b *bed) {
		first := b.addNode("a", func(node *corev1.Node) {
			node.Labels["example.com/tier"], node.Labels["same"] = "old", "same"
			node.Spec.Taints = []corev1.Taint{{Key: "example.com/only", Value: "old", Effect: "NoSchedule"}, {Key: "example.com/only", Effect: "PreferNoSchedule"}}
			node.Status.Capacity[widget] = resource.MustParse("1")
		})
		second := b.addNode("b")
		get := func(name string) corev1.Node {
			node, err := b.client.CoreV1().Nodes().Get(b.ctx, name, metav1.GetOptions{})
			require.NoError(t, err)
			return corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: node.Labels}, Spec: node.Spec, Status: corev1.NodeStatus{Capacity: node.Status.Capacity, Allocatable: node.Status.Allocatable}}
		}
		before, pool := []corev1.Node{get(first), get(second)}, poolLabel+"="+b.ns

		prepared, err := runners.PrepareNodes(b.ctx, b.client, []runners.NodeStrategy{{
			Selector: pool, Count: 1, Labels: map[string]string{"example.com/tier": "new", "same": "same", "added": ""},
			Taints:    []corev1.Taint{{Key: "example.com/only", Value: "new", Effect: "NoSchedule"}},
			Resources: corev1.ResourceList{widget: resource.MustParse("4"), gadget: resource.MustParse("2000")},
		}, {Selector: pool, Taints: []corev1.Taint{{Key: "spare", Effect: "NoExecute"}}}})

		require.NoError(t, err)
		require.Equal(t, [][]string{{first}, {second}}, prepared.Names)
		node := get(first)
		require.Subset(t, node.Labels, map[string]string{"example.com/tier": "new", "added": ""})
		require.Equal(t, []corev1.Taint{{Key: "example.com/only", Value: "new", Effect: "NoSchedule"}, {Key: "example.com/only", Effect: "PreferNoSchedule"}}, node.Spec.Taints)
		require.EqualValues(t, 4, node.Status.Allocatable.Name(widget, "").Value())
		require.EqualValues(t, 2000, node.Status.Capacity.Name(gadget, "").Value())
		require.Len(t, get(second).Spec.Taints, 1)

		require.NoError(t, prepared.CleanUp(b.ctx))
		require.Equal(t, before, []corev1.Node{get(first), get(second)})
	})
}

func TestSetUpAClientForAServiceAccount(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bed) {
		base := rest.CopyConfig(b.config)
		base.Impersonate.UserName = "somebody"

		config, err := runners.ServiceAccountConfig(b.ctx, b.client, base, runners.ServiceAccount{Namespace: b.ns, Name: "default", TokenLifetime: 15 * time.Minute})

		require.NoError(t, err)
		review, err := kubernetes.NewForConfigOrDie(config).AuthenticationV1().SelfSubjectReviews().Create(b.ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
		require.NoError(t, err)
		require.Equal(t, "system:serviceaccount:"+b.ns+":default", review.Status.UserInfo.Username)
		_, err = runners.ServiceAccountConfig(b.ctx, b.client, base, runners.ServiceAccount{Namespace: b.ns, Name: "nobody"})
		require.True(t, apierrors.IsNotFound(err), "%v", err)
	})
}
