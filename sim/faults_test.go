package sim_test

import (
	"context"
	"fmt"
	"math"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/sim"
)

func injected(t *testing.T, c *sim.Cluster, calls sim.Calls, fault sim.Fault) *sim.Injection {
	t.Helper()
	injection, err := c.Inject(calls, fault)
	require.NoError(t, err)
	return injection
}

// inBubbles is throughBothDoors in a bubble.
func inBubbles(t *testing.T, f func(*testing.T, *sim.Cluster, kubernetes.Interface)) {
	t.Run("fake", func(t *testing.T) { sim.Test(t, func(t *testing.T, c *sim.Cluster) { f(t, c, c.Client()) }) })
	t.Run("HTTP", func(t *testing.T) { sim.Test(t, func(t *testing.T, c *sim.Cluster) { f(t, c, c.RESTClientset()) }) })
}

func createMap(ctx context.Context, client kubernetes.Interface, name string) error {
	_, err := client.CoreV1().ConfigMaps("default").Create(ctx, &corev1.ConfigMap{ObjectMeta: named(name)}, metav1.CreateOptions{})
	return err
}

func labelMap(t *testing.T, client kubernetes.Interface, name, value string) error {
	patch := fmt.Sprintf(`{"metadata":{"labels":{"v":%q}}}`, value)
	_, err := client.CoreV1().ConfigMaps("default").Patch(t.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	return err
}

func requireTraced(t *testing.T, c *sim.Cluster, text string) {
	t.Helper()
	var lines []string
	for _, entry := range c.Trace() {
		lines = append(lines, entry.String())
	}
	require.Contains(t, strings.Join(lines, "\n"), text)
}

func TestRefusalsAreTheSameThroughBothDoors(t *testing.T) {
	throughBothDoors(t, func(t *testing.T, c *sim.Cluster, client kubernetes.Interface) {
		require.NoError(t, createMap(t.Context(), client, "m"))
		for _, want := range []struct {
			fault sim.Fault
			is    func(error) bool
			text  string
		}{
			{sim.Throttled(0), apierrors.IsTooManyRequests, "the server has received too many requests and has asked us to try again later (put configmaps m)"},
			{sim.ServerError(), apierrors.IsInternalError, "Internal error occurred: etcdserver: leader changed"},
			{sim.Timeout(), apierrors.IsTimeout, "Timeout: request did not complete within the allotted timeout"},
			{sim.Conflict(), apierrors.IsConflict, `Operation cannot be fulfilled on configmaps "m": the object has been modified; please apply your changes to the latest version and try again`},
		} {
			injection := injected(t, c, sim.Calls{Times: 1}, want.fault)
			changed := &corev1.ConfigMap{ObjectMeta: named("m"), Data: map[string]string{"a": "b"}}
			_, err := client.CoreV1().ConfigMaps("default").Update(t.Context(), changed, metav1.UpdateOptions{})
			require.EqualError(t, err, want.text)
			require.True(t, want.is(err), err)
			require.Empty(t, sim.Get[*corev1.ConfigMap](c, "m").Data)
			require.NoError(t, labelMap(t, client, "m", "1"))
			require.Equal(t, 1, injection.Hits())
			requireTraced(t, c, want.text)
		}
	})
}

func TestOnlyARealClientRetriesWhenThrottled(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		injection, start := injected(t, c, sim.Calls{Times: 3}, sim.Throttled(1500*time.Millisecond)), time.Now()
		seconds, _ := apierrors.SuggestsClientDelay(createMap(t.Context(), c.Client(), "m"))
		require.Equal(t, 2, seconds)
		require.NoError(t, createMap(t.Context(), c.RESTClientset(), "m"))
		require.Equal(t, 4*time.Second, time.Since(start))
		require.Equal(t, 3, injection.Hits())
	})
}

func TestCallsPick(t *testing.T) {
	for want, calls := range map[string]sim.Calls{
		"xxxxxxx": {},
		"x....x.": {Verbs: []string{"create"}},
		".x.....": {Resource: "pods", Verbs: []string{"get"}},
		"..x....": {Cacheable: true},
		"...x...": {Resource: "deployments.apps/scale"},
		"....x..": {Caller: "other"},
		".....x.": {Resource: "pods/eviction"},
		"x.....x": {Name: "m"},
		"....x.x": {Namespace: "kube-system"},
		"..xx...": {Skip: 2, Times: 2},
		".......": {Resource: "deployments"},
	} {
		c, ctx := stepped(t), t.Context()
		injected(t, c, calls, sim.ServerError())
		got, pods := "", c.Client().CoreV1().Pods("default")
		note := func(_ any, err error) { got += map[bool]string{true: "x", false: "."}[apierrors.IsInternalError(err)] }
		note(nil, createMap(ctx, c.Client(), "m"))
		note(pods.Get(ctx, "p", metav1.GetOptions{}))
		note(pods.List(ctx, metav1.ListOptions{ResourceVersion: "0"}))
		note(c.RESTClientset().AppsV1().Deployments("default").GetScale(ctx, "d", metav1.GetOptions{}))
		note(c.ClientFor("other").CoreV1().Secrets("kube-system").List(ctx, metav1.ListOptions{}))
		note(nil, pods.EvictV1(ctx, &policyv1.Eviction{ObjectMeta: named("p")}))
		note(c.Client().CoreV1().Secrets("kube-system").List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=m"}))
		require.Equal(t, want, got, "%+v", calls)
	}
}

func TestInjectRefusesWhatCannotWork(t *testing.T) {
	c := stepped(t)
	refused := func(calls sim.Calls, fault sim.Fault, want string) {
		t.Helper()
		_, err := c.Inject(calls, fault)
		require.ErrorContains(t, err, want)
	}
	refused(sim.Calls{}, sim.Fault{}, "the Fault is empty")
	refused(sim.Calls{}, sim.Before(nil), "is nil")
	refused(sim.Calls{}, sim.Latency(-1), "between zero and")
	refused(sim.Calls{Verbs: []string{"evict"}}, sim.Timeout(), "a create of pods/eviction")
	refused(sim.Calls{Resource: "Pod"}, sim.Timeout(), `no resource "Pod"`)
	refused(sim.Calls{Resource: "pods/"}, sim.Timeout(), "is empty")
	refused(sim.Calls{Resource: "pods/evict"}, sim.Timeout(), "cannot hit any call of pods/evict")
	refused(sim.Calls{Resource: "pods/eviction", Verbs: []string{"delete"}}, sim.Timeout(), "cannot hit a delete of pods/eviction")
	refused(sim.Calls{Skip: -1}, sim.Timeout(), "negative")
	refused(sim.Calls{Chance: math.NaN()}, sim.Timeout(), "between 0 and 1")
	refused(sim.Calls{Verbs: []string{"get"}}, sim.LostReply(), "LostReply cannot hit a get")
	refused(sim.Calls{Verbs: []string{"create"}}, sim.Conflict(), "Conflict cannot hit a create")
	refused(sim.Calls{Cacheable: true}, sim.WatchDrops(), "that is Cacheable")

	injection := injected(t, c, sim.Calls{}, sim.Timeout())
	c.Close()
	refused(sim.Calls{}, sim.Timeout(), "closed")
	injection.Stop()
	c.StopFaults()
	require.Zero(t, injection.Hits())
}

func TestChanceIsSeededAndChangesNothingElse(t *testing.T) {
	run := func(seed uint64, chance float64) (refused []int, uid types.UID) {
		c := stepped(t, sim.WithSeed(seed))
		if chance > 0 {
			injected(t, c, sim.Calls{Verbs: []string{"get"}, Chance: chance}, sim.Timeout())
		}
		for i := range 200 {
			if _, err := c.Client().CoreV1().Pods("default").Get(t.Context(), fmt.Sprint(i), metav1.GetOptions{}); apierrors.IsTimeout(err) {
				refused = append(refused, i)
			}
		}
		require.NoError(t, createMap(t.Context(), c.Client(), "m"))
		return refused, sim.Get[*corev1.ConfigMap](c, "m").UID
	}
	first, uid := run(1, 0.25)
	again, _ := run(1, 0.25)
	other, _ := run(2, 0.25)
	_, plainUID := run(1, 0)
	require.InDelta(t, 50, len(first), 20)
	require.Equal(t, first, again)
	require.NotEqual(t, first, other)
	require.Equal(t, plainUID, uid)
}

func TestConflictSparesWhatCannotConflictUnlessItIsNamed(t *testing.T) {
	throughBothDoors(t, func(t *testing.T, c *sim.Cluster, client kubernetes.Interface) {
		injected(t, c, sim.Calls{}, sim.Conflict())
		require.NoError(t, createMap(t.Context(), client, "m"))
		require.NoError(t, labelMap(t, client, "m", "1"))
		version := sim.Get[*corev1.ConfigMap](c, "m").ResourceVersion
		err := client.CoreV1().ConfigMaps("default").Delete(t.Context(), "m", metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: &version}})
		require.True(t, apierrors.IsConflict(err), err)
		injected(t, c, sim.Calls{Verbs: []string{"patch"}}, sim.Conflict())
		require.True(t, apierrors.IsConflict(labelMap(t, client, "m", "2")))
	})
}

func TestALostReplyIsApplied(t *testing.T) {
	throughBothDoors(t, func(t *testing.T, c *sim.Cluster, client kubernetes.Interface) {
		require.NoError(t, createPod(t, client, "p"))
		require.NoError(t, c.Settle())
		injection := injected(t, c, sim.Calls{}, sim.LostReply())
		require.True(t, apierrors.IsAlreadyExists(createPod(t, client, "p")))
		err := client.CoreV1().Pods("default").EvictV1(t.Context(), &policyv1.Eviction{ObjectMeta: named("p")})
		require.True(t, apierrors.IsTimeout(err), err)
		require.Len(t, c.Evictions(), 1)
		require.Empty(t, c.RefusedEvictions())
		require.Equal(t, 1, injection.Hits())
		require.Contains(t, c.Diagnosis(), "user fault Pod default/p: LostReply: the create/eviction was applied")
	})
}

func TestALoopOfLostCreatesLetsTimePass(t *testing.T) {
	c := stepped(t, sim.WithoutActions())
	injected(t, c, sim.Calls{}, sim.LostReply())
	for i := 0; c.Clock().Now().Equal(epoch); i++ {
		require.Less(t, i, 30_000)
		require.Error(t, createMap(t.Context(), c.Client(), fmt.Sprint("m", i)))
	}
}

func TestLatencyAddsUpAndHoldsNoLock(t *testing.T) {
	inBubbles(t, func(t *testing.T, c *sim.Cluster, client kubernetes.Interface) {
		injected(t, c, sim.Calls{}, sim.Latency(time.Second))
		injected(t, c, sim.Calls{}, sim.Latency(2*time.Second))
		var group sync.WaitGroup
		start := time.Now()
		for i := range 3 {
			group.Go(func() { _ = createMap(t.Context(), client, fmt.Sprint("m", i)) })
		}
		require.NoError(t, c.Advance(2*time.Second))
		require.Nil(t, sim.Get[*corev1.ConfigMap](c, "m2"))
		group.Wait()
		require.Equal(t, 3*time.Second, time.Since(start))
		require.NotNil(t, sim.Get[*corev1.ConfigMap](c, "m2"))
	})
	throughBothDoors(t, func(t *testing.T, c *sim.Cluster, client kubernetes.Interface) {
		injected(t, c, sim.Calls{}, sim.Latency(time.Minute))
		require.NoError(t, createMap(t.Context(), client, "m"))
		require.Equal(t, epoch.Add(time.Minute), c.Clock().Now())
	})
}

func TestAContextEndsLatency(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		injected(t, c, sim.Calls{}, sim.Latency(time.Hour))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.ErrorIs(t, createMap(ctx, c.RESTClientset(), "m"), context.DeadlineExceeded)
		require.Equal(t, epoch.Add(time.Second), c.Clock().Now())
		require.Nil(t, sim.Get[*corev1.ConfigMap](c, "m"))
	})
}

func TestStaleReads(t *testing.T) {
	throughBothDoors(t, func(t *testing.T, c *sim.Cluster, client kubernetes.Interface) {
		ctx, maps := t.Context(), client.CoreV1().ConfigMaps("default")
		for _, name := range []string{"a", "b", "c"} {
			require.NoError(t, createMap(ctx, client, name))
			require.NoError(t, labelMap(t, client, name, "old"))
		}
		require.NoError(t, c.Add(sim.Deployment("d", 0)))
		require.NoError(t, c.Advance(time.Minute))
		then, err := maps.List(ctx, metav1.ListOptions{LabelSelector: "v=old"})
		require.NoError(t, err)
		require.NoError(t, labelMap(t, client, "a", "new"))
		require.NoError(t, maps.Delete(ctx, "b", metav1.DeleteOptions{}))
		require.NoError(t, createMap(ctx, client, "d"))
		injected(t, c, sim.Calls{}, sim.StaleReads(10*time.Second))

		first, err := maps.List(ctx, metav1.ListOptions{LabelSelector: "v=old", Limit: 1})
		require.NoError(t, err)
		rest, err := maps.List(ctx, metav1.ListOptions{LabelSelector: "v=old", Continue: first.Continue})
		require.NoError(t, err)
		require.Equal(t, then.Items, append(first.Items, rest.Items...))
		require.Equal(t, then.ResourceVersion, first.ResourceVersion)
		_, err = maps.Get(ctx, "b", metav1.GetOptions{})
		require.NoError(t, err)
		_, err = maps.Get(ctx, "d", metav1.GetOptions{})
		require.True(t, apierrors.IsNotFound(err), err)
		_, err = maps.Get(ctx, "d", metav1.GetOptions{ResourceVersion: sim.Get[*corev1.ConfigMap](c, "d").ResourceVersion})
		require.NoError(t, err)
		_, err = client.AppsV1().Deployments("default").GetScale(ctx, "d", metav1.GetOptions{})
		require.NoError(t, err)

		require.NoError(t, c.Advance(10*time.Second))
		_, err = maps.Get(ctx, "d", metav1.GetOptions{})
		require.NoError(t, err)
	})
}

func TestStaleReadsGoBackNoFurtherThanTheNewCluster(t *testing.T) {
	c := stepped(t, sim.WithObjects(sim.Pod("given")))
	require.NoError(t, createPod(t, c.Client(), "made"))
	injected(t, c, sim.Calls{}, sim.StaleReads(time.Hour))
	pods, err := c.Client().CoreV1().Pods("default").List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	require.Len(t, pods.Items, 1)
	require.Equal(t, "given", pods.Items[0].Name)

	w, err := c.Client().CoreV1().Pods("default").Watch(t.Context(), metav1.ListOptions{
		SendInitialEvents: ptr.To(true), ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan, AllowWatchBookmarks: true,
	})
	require.NoError(t, err)
	require.Equal(t, []string{"ADDED given", "BOOKMARK ", "ADDED made"}, arrived(c, w))
}

func TestBeforeActsBetweenTwoCalls(t *testing.T) {
	throughBothDoors(t, func(t *testing.T, c *sim.Cluster, client kubernetes.Interface) {
		var seen []sim.Call
		injected(t, c, sim.Calls{}, sim.Before(func(call sim.Call) {
			if seen = append(seen, call); call.Name == "raced" {
				require.NoError(t, createMap(t.Context(), client, "raced"))
				require.NoError(t, c.Settle())
			} else {
				injected(t, c, sim.Calls{Times: 1}, sim.Timeout())
			}
		}))
		require.True(t, apierrors.IsAlreadyExists(createMap(t.Context(), client, "raced")))
		_, err := client.AppsV1().Deployments("").List(t.Context(), metav1.ListOptions{LabelSelector: "a=b"})
		require.True(t, apierrors.IsTimeout(err), err)
		require.Equal(t, []sim.Call{
			{Caller: "user", Verb: "create", Resource: "configmaps", Namespace: "default", Name: "raced"},
			{Caller: "user", Verb: "list", Resource: "deployments.apps", LabelSelector: "a=b"},
		}, seen)
	})
}

func TestRefusalsTakeTurnsAndSpareComponents(t *testing.T) {
	c := stepped(t, sim.WithNodes(1))
	injected(t, c, sim.Calls{Times: 1}, sim.LostReply())
	injected(t, c, sim.Calls{Times: 1}, sim.ServerError())
	injected(t, c, sim.Calls{Times: 1}, sim.Throttled(0))
	require.NoError(t, c.Add(sim.Deployment("web", 2)))
	require.NoError(t, c.Settle())
	require.Len(t, c.Pods(sim.Ready), 2)
	for _, is := range []func(error) bool{apierrors.IsInternalError, apierrors.IsTooManyRequests, apierrors.IsTimeout, apierrors.IsAlreadyExists} {
		err := createMap(t.Context(), c.Client(), "m")
		require.True(t, is(err), err)
	}
}

func TestFaultsReachAttachedFakes(t *testing.T) {
	c, client := stepped(t, withWidgets()), newWidgetClientset()
	require.NoError(t, c.Attach(client))
	injection := injected(t, c, sim.Calls{Resource: "widgets"}, sim.ServerError())
	_, err := client.widgets().Create(t.Context(), widget("w", 1), metav1.CreateOptions{})
	require.True(t, apierrors.IsInternalError(err), err)
	injection.Stop()
	_, err = client.widgets().Create(t.Context(), widget("w", 1), metav1.CreateOptions{})
	require.NoError(t, err)
}
