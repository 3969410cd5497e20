package runners_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/transport"

	"github.com/fakecluster/fakecluster/runners"
	"github.com/fakecluster/fakecluster/sim"
)

func widgetStrategy() []runners.NodeStrategy {
	return []runners.NodeStrategy{{
		Labels:    map[string]string{"example.com/tier": "new", "added": "yes"},
		Taints:    []corev1.Taint{{Key: "example.com/only", Value: "new", Effect: "NoSchedule"}},
		Resources: corev1.ResourceList{"example.com/widget": resource.MustParse("4")},
	}}
}

func TestNodesAreRestoredThroughConflictsAndLostReplies(t *testing.T) {
	for seed := range uint64(10) {
		sim.Test(t, func(t *testing.T, c *sim.Cluster) {
			before := sim.List[*corev1.Node](c)
			for _, fault := range []sim.Fault{sim.Conflict(), sim.LostReply(), sim.ServerError()} {
				injected(t, c, sim.Calls{Verbs: []string{"patch"}, Chance: 0.3}, fault)
			}
			prepared, err := runners.PrepareNodes(t.Context(), c.Client(), widgetStrategy(), runners.WithConcurrency(1))
			require.NoError(t, err)
			for _, node := range sim.List[*corev1.Node](c) {
				require.Equal(t, "new", node.Labels["example.com/tier"])
				require.Contains(t, node.Status.Allocatable, corev1.ResourceName("example.com/widget"))
			}

			require.NoError(t, prepared.CleanUp(t.Context()))
			for i, node := range sim.List[*corev1.Node](c) {
				node.ResourceVersion, node.Status.Conditions = before[i].ResourceVersion, before[i].Status.Conditions // the kubelet has reported
				require.True(t, equality.Semantic.DeepEqual(before[i], node), cmp.Diff(before[i], node))
			}
		}, sim.WithSeed(seed), sim.WithNodes(3, sim.NodeLabel("example.com/tier", "old"), sim.Capacity("example.com/widget", "1")))
	}
}

func TestCleanUpLeavesWhatOthersDid(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		injected(t, c, sim.Calls{Verbs: []string{"patch"}, Times: 1}, sim.Before(func(sim.Call) {
			require.NoError(t, patchNode(c, `{"metadata":{"labels":{"added":"yes"}},"spec":{"taints":[{"key":"theirs","effect":"NoSchedule"}]}}`))
		}))
		prepared, err := runners.PrepareNodes(t.Context(), c.Client(), widgetStrategy(), runners.WithConcurrency(1))
		require.NoError(t, err)
		require.NoError(t, patchNode(c, `{"metadata":{"labels":{"example.com/tier":"theirs"}}}`))
		require.NoError(t, c.RemoveNode("node-2"))

		require.NoError(t, prepared.CleanUp(t.Context()))

		node := sim.Get[*corev1.Node](c, "node-1")
		require.Subset(t, node.Labels, map[string]string{"added": "yes", "example.com/tier": "theirs"})
		require.Equal(t, []corev1.Taint{{Key: "theirs", Effect: "NoSchedule"}}, node.Spec.Taints)
	}, sim.WithNodes(2))
}

func TestNodePatchesSurviveOddCharacters(t *testing.T) {
	const odd = `a"b/c~1d~0\`
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "n", Labels: map[string]string{"example.com/tier": odd, odd: odd}},
		Spec:       corev1.NodeSpec{Taints: []corev1.Taint{{Key: odd, Value: odd}, {Key: "example.com/only", Value: odd, Effect: "NoSchedule"}}},
	}
	client := fake.NewSimpleClientset(node) //nolint:staticcheck // it validates nothing, which is the point
	prepared, err := runners.PrepareNodes(t.Context(), client, widgetStrategy())
	require.NoError(t, err)
	require.NoError(t, prepared.CleanUp(t.Context()))
	got, err := client.CoreV1().Nodes().Get(t.Context(), "n", metav1.GetOptions{})
	require.NoError(t, err)
	require.Equal(t, node.Labels, got.Labels)
	require.Equal(t, node.Spec, got.Spec)
	require.Empty(t, got.Status.Capacity)
}

func TestEndlessConflictsEndWithTheLastOne(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		injected(t, c, sim.Calls{Verbs: []string{"patch"}, Resource: "nodes/status"}, sim.Conflict())
		prepared, err := runners.PrepareNodes(t.Context(), c.Client(), widgetStrategy(), runners.WithTimeout(time.Minute))
		require.ErrorIs(t, err, runners.ErrTimeout)
		require.True(t, apierrors.IsConflict(err), "%v", err)
		require.NoError(t, prepared.CleanUp(t.Context()))
		require.NotContains(t, sim.Get[*corev1.Node](c, "node-1").Labels, "added")

		_, err = runners.PrepareNodes(t.Context(), c.Client(), []runners.NodeStrategy{widgetStrategy()[0], {Names: []string{"node-1"}}})
		require.ErrorContains(t, err, "strategy 1 needs 1 nodes, and finds 0")
		require.NotContains(t, sim.Get[*corev1.Node](c, "node-1").Labels, "added")
	}, sim.WithNodes(1))
}

func TestCreatePodsBoundsItsCallsAndCreatesEachOnce(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		template, creates := sim.Pod("p"), sim.Calls{Verbs: []string{"create"}}
		injected(t, c, creates, sim.Latency(time.Second))
		start := time.Now()
		pods, err := runners.CreatePods(t.Context(), c.Client(), []runners.PodBatch{{Count: 12, Strategy: runners.PodsLike(template)}}, runners.WithConcurrency(4))
		require.NoError(t, err)
		require.Len(t, pods, 12)
		require.Equal(t, 3*time.Second, time.Since(start).Round(time.Second))
		require.Equal(t, sim.Pod("p"), template)

		creates.Chance = 0.3
		injected(t, c, creates, sim.ServerError())
		injected(t, c, creates, sim.LostReply())
		claim := &sim.StatefulSet("db", 1, sim.ClaimTemplate("data", "1Gi")).Spec.VolumeClaimTemplates[0]
		pods, err = runners.CreatePods(t.Context(), c.Client(), []runners.PodBatch{{Count: 20, Strategy: runners.PodsLike(sim.Pod("q"), claim)}})
		require.NoError(t, err)
		require.Len(t, pods, 20)
		require.Len(t, c.Pods(), 32)
		require.Len(t, sim.List[*corev1.PersistentVolumeClaim](c), 20)
	})
}

func TestCreatePodsStopsAtARefusal(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		pods, err := runners.CreatePods(t.Context(), c.Client(), []runners.PodBatch{{Count: 9, Strategy: func(i int) (*corev1.Pod, []*corev1.PersistentVolumeClaim) {
			pod := sim.Pod(fmt.Sprint("p", i))
			if i == 2 {
				pod.Spec.Containers = nil
			}
			return pod, nil
		}}}, runners.WithConcurrency(1))
		require.True(t, apierrors.IsInvalid(err), "%v", err)
		require.Len(t, pods, 2)
		require.Len(t, c.Pods(), 2)
	})
}

func TestSecretsOutlastLostReplies(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		injected(t, c, sim.Calls{Verbs: []string{"create", "delete"}}, sim.LostReply())
		secret, err := runners.CreateSecret(t.Context(), c.Client(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{GenerateName: "s-"}})
		require.NoError(t, err)
		require.Len(t, sim.List[*corev1.Secret](c), 1)
		require.NoError(t, runners.DeleteSecret(t.Context(), c.Client(), "", secret.Name))
		require.Empty(t, sim.List[*corev1.Secret](c))
	})
}

func TestAnAccountsConfigHasNoneOfTheCallersCredentials(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		account := runners.ServiceAccount{Name: "default"}
		config, err := runners.ServiceAccountConfig(t.Context(), c.Client(), &rest.Config{
			Host: "https://me:secret@cluster.invalid", Username: "me", Password: "secret", BearerToken: "mine", BearerTokenFile: "mine",
			TLSClientConfig: rest.TLSClientConfig{CAFile: "ca", CertFile: "mine", KeyFile: "mine", CertData: []byte("mine"), KeyData: []byte("mine")},
			ExecProvider:    &clientcmdapi.ExecConfig{}, AuthProvider: &clientcmdapi.AuthProviderConfig{}, Impersonate: rest.ImpersonationConfig{UserName: "me"},
			WrapTransport: func(rt http.RoundTripper) http.RoundTripper { return rt },
		}, account)
		require.NoError(t, err)
		require.Equal(t, &rest.Config{Host: "https://cluster.invalid", BearerToken: config.BearerToken, TLSClientConfig: rest.TLSClientConfig{CAFile: "ca"}}, config)
		review, err := c.Client().AuthenticationV1().TokenReviews().Create(t.Context(), &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: config.BearerToken}}, metav1.CreateOptions{})
		require.NoError(t, err)
		require.Equal(t, "system:serviceaccount:default:default", review.Status.User.Username)

		base := c.RESTConfig()
		base.Transport = transport.NewImpersonatingRoundTripper(transport.ImpersonationConfig{UserName: "me"}, base.Transport)
		_, err = runners.ServiceAccountConfig(t.Context(), c.Client(), base, account)
		require.ErrorIs(t, err, runners.ErrUnexpected)
	})
}

func errorOf[T any](_ T, err error) error { return err }

func TestWaitsAndStrategiesRefuseBadInputBeforeAnyCall(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		ctx, client := t.Context(), c.Client()
		ended, cancel := context.WithCancel(ctx)
		cancel()
		nodes := func(s runners.NodeStrategy) error {
			return errorOf(runners.PrepareNodes(ctx, client, []runners.NodeStrategy{s}))
		}
		pods := func(batches ...runners.PodBatch) error { return errorOf(runners.CreatePods(ctx, client, batches)) }
		like := runners.PodsLike(sim.Pod("p"))
		db, err := runners.NewMembers(client, nil, "", "db")
		require.NoError(t, err)
		for i, err := range []error{
			errorOf(runners.WaitForJobComplete(ctx, nil, "", "a")), errorOf(runners.WaitForJobFailed(ctx, client, "", "")),
			errorOf(runners.WaitForJobComplete(ended, client, "", "a")), errorOf(runners.WaitForJobReplaced(ctx, client, nil)),
			errorOf(runners.WaitForJobReplaced(ctx, client, &batchv1.Job{})), errorOf(runners.WaitForJobsAtLeast(ctx, client, runners.JobFilter{}, -1)),
			errorOf(runners.WaitForAnyJobFinished(ctx, client, runners.JobFilter{Selector: "a b"})),
			errorOf(runners.WaitForDeploymentRollout(ctx, (*fake.Clientset)(nil), "", "a")),
			errorOf(runners.WaitForDeploymentRevision(ctx, client, "", "a", runners.Revision{Number: -1})),
			errorOf(runners.WaitForEventAfter(ctx, client, "", nil, nil)), errorOf(runners.WaitForNodeChangeAfter(ctx, client, "a", nil, isCordoned)),
			runners.WaitForCount(ctx, nil, 1, 0), runners.WaitForCount(ctx, func(context.Context) (int, error) { return 1, nil }, 1, time.Hour),
			errorOf(runners.CreateSecret(ctx, client, nil)), errorOf(runners.CreateConfigMap(ctx, client, &corev1.ConfigMap{})), runners.DeleteSecret(ctx, client, "", ""),
			nodes(runners.NodeStrategy{Count: -1}), nodes(runners.NodeStrategy{Selector: "a b"}), nodes(runners.NodeStrategy{Labels: map[string]string{`a"~`: `"/`}}),
			nodes(runners.NodeStrategy{Taints: []corev1.Taint{{Key: "a"}}}), nodes(runners.NodeStrategy{Resources: corev1.ResourceList{"cpu": resource.MustParse("1")}}),
			nodes(runners.NodeStrategy{Resources: corev1.ResourceList{"a.b/c": resource.MustParse("500m")}}),
			pods(runners.PodBatch{Count: -1, Strategy: like}), pods(runners.PodBatch{Count: 1 << 30, Strategy: like}), pods(runners.PodBatch{Count: 1, Strategy: runners.PodsLike(nil)}),
			pods(runners.PodBatch{Count: 1, Strategy: like}, runners.PodBatch{Count: 1, Strategy: like}), pods(runners.PodBatch{Count: 1, Strategy: runners.PodsLike(&corev1.Pod{})}),
			errorOf(runners.ServiceAccountConfig(ctx, client, nil, runners.ServiceAccount{Name: "a"})),
			errorOf(runners.ServiceAccountConfig(ctx, client, c.RESTConfig(), runners.ServiceAccount{Name: "a", TokenLifetime: time.Second})),
			db.BringUp(ctx, -1, nil), db.CheckHostnames(ctx), db.CheckMount(ctx, "data"), errorOf(db.Exec(ctx, 0)), db.Restart(ended),
			new(runners.Members).Restart(ctx), (*runners.Members)(nil).CheckHostnames(ctx),
		} {
			require.Error(t, err, "case %d", i)
		}
		require.Empty(t, client.Actions())
	})
}
