package sim_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fakecluster/fakecluster/sim"
)

var epoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

func stepped(t *testing.T, opts ...sim.Option) *sim.Cluster {
	t.Helper()
	c, err := sim.New(opts...)
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return c
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "default", Name: name} }

func names[T sim.Object](c *sim.Cluster) (found []string) {
	for _, obj := range sim.List[T](c) {
		found = append(found, obj.GetNamespace()+"/"+obj.GetName())
	}
	return found
}

func TestANewCluster(t *testing.T) {
	c := stepped(t)
	require.Equal(t, epoch, c.Clock().Now())
	require.Equal(t, []string{"/default", "/kube-node-lease", "/kube-public", "/kube-system"}, names[*corev1.Namespace](c))
	require.Equal(t, []string{"default/default", "kube-node-lease/default", "kube-public/default", "kube-system/default"}, names[*corev1.ServiceAccount](c))
	require.Len(t, names[*schedulingv1.PriorityClass](c), 2)
	require.Empty(t, names[*corev1.Node](c))
	require.Empty(t, c.Warnings())
}

func TestDefaultStorageClassYields(t *testing.T) {
	c := stepped(t)
	builtIn := sim.Get[*storagev1.StorageClass](c, "standard")
	require.Equal(t, storagev1.VolumeBindingWaitForFirstConsumer, *builtIn.VolumeBindingMode)
	require.NotEmpty(t, builtIn.Annotations)
	require.NoError(t, c.Add(&storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: "mine", Annotations: builtIn.Annotations}, Provisioner: "example.com/mine"}))
	require.Empty(t, sim.Get[*storagev1.StorageClass](c, "standard").Annotations)
}

func TestWithNodes(t *testing.T) {
	c := stepped(t, sim.WithNodes(3), sim.WithNodes(1, sim.Capacity("cpu", "2"), sim.NodeLabel("pool", "small")))
	var got []string
	for _, node := range sim.List[*corev1.Node](c) {
		size := node.Status.Allocatable
		got = append(got, fmt.Sprint(node.Name, " ", node.Labels[corev1.LabelTopologyZone], " ", size.Cpu(), " ", size.Memory(), " ", size.Pods(), " ", node.Labels["pool"]))
		require.Equal(t, node.Name, node.Labels[corev1.LabelHostname])
		require.Equal(t, "amd64", node.Labels["beta.kubernetes.io/arch"])
		require.Equal(t, "KubeletReady", node.Status.Conditions[3].Reason)
		require.Empty(t, node.Spec.Taints)
	}
	require.Equal(t, []string{"node-1 zone-a 8 32Gi 110 ", "node-2 zone-b 8 32Gi 110 ", "node-3 zone-c 8 32Gi 110 ", "node-4 zone-a 2 32Gi 110 small"}, got)
}

func TestBadOptions(t *testing.T) {
	for want, opt := range map[string]sim.Option{
		"WithNodes(-1)":              sim.WithNodes(-1),
		`Capacity("cpu", "lots")`:    sim.WithNodes(1, sim.Capacity("cpu", "lots")),
		"the effect must be":         sim.WithNodes(1, sim.Taint("k", "", "Never")),
		"metadata.labels: Invalid":   sim.WithNodes(1, sim.NodeLabel("not a key", "")),
		"an object is nil":           sim.WithObjects((*corev1.Pod)(nil)),
		"*unstructured.Unstructured": sim.WithObjects(&unstructured.Unstructured{}),
		`pods "a" already exists`:    sim.WithObjects(sim.Pod("a"), sim.Pod("a")),
		"between the years":          sim.WithStartTime(time.Time{}),
		"a delay must be":            sim.WithDelays(sim.Delays{Kubelet: -1}),
		"the limit must be positive": sim.WithTimeLimit(0),
		"an Option is empty":         {},
	} {
		_, err := sim.New(opt)
		require.ErrorContains(t, err, want)
	}
}

func TestSeedFromTheEnvironment(t *testing.T) {
	t.Setenv("FAKECLUSTER_SEED", "42")
	require.EqualValues(t, 42, stepped(t).Seed())
	require.EqualValues(t, 7, stepped(t, sim.WithSeed(7)).Seed())
	t.Setenv("FAKECLUSTER_SEED", "random")
	first, second := stepped(t), stepped(t)
	require.NotEqual(t, first.Seed(), second.Seed())
	t.Setenv("FAKECLUSTER_SEED", "x")
	_, err := sim.New()
	require.ErrorContains(t, err, "FAKECLUSTER_SEED=x")
}

func TestTheClusterReactsAfterTheCall(t *testing.T) {
	c := stepped(t, sim.WithNodes(1), sim.WithDelays(sim.Delays{ContainerStart: time.Minute}))
	require.NoError(t, c.Add(sim.Deployment("web", 2)))
	require.Empty(t, sim.List[*appsv1.ReplicaSet](c))
	require.NoError(t, c.Advance(30*time.Second))
	require.Equal(t, epoch.Add(30*time.Second), c.Clock().Now())
	require.Len(t, c.Pods(sim.Pending, sim.OnNode("node-1")), 2)
	require.NoError(t, c.Clock().Sleep(t.Context(), time.Minute))
	require.Len(t, c.Pods(sim.Ready), 2)
	require.ErrorContains(t, c.Advance(-1), "only moves forward")
	require.ErrorContains(t, c.Advance(1<<63-1), "virtual time ends")
}

func TestStartTime(t *testing.T) {
	start := time.Date(2031, 5, 6, 7, 8, 9, 0, time.UTC)
	require.Equal(t, start, stepped(t, sim.WithStartTime(start)).Clock().Now())
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.True(t, time.Now().Equal(start))
		require.Equal(t, time.Hour, time.Since(c.Pods()[0].CreationTimestamp.Time))
	}, sim.WithStartTime(start), sim.WithObjects(sim.Pod("a", sim.Ready, sim.Age(time.Hour))))
}

func TestAnIdleYearWritesNothing(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(sim.Deployment("web", 3), sim.DaemonSet("agent"), sim.Budget("web", sim.MaxUnavailable(1))))
		require.NoError(t, c.Settle())
		before := c.Trace()
		require.NotEmpty(t, sim.List[*corev1.Event](c))

		time.Sleep(365 * 24 * time.Hour)

		require.Equal(t, before, c.Trace())
		require.Empty(t, sim.List[*corev1.Event](c), "events expire")
	}, sim.WithNodes(2))
}

func TestSettleDoesNotWaitForDeadlines(t *testing.T) {
	c := stepped(t)
	require.NoError(t, c.Add(sim.Deployment("web", 1)))
	require.NoError(t, c.Settle())
	require.Less(t, c.Clock().Now().Sub(epoch), time.Second)
	require.NoError(t, c.Advance(11*time.Minute))
	require.Equal(t, "ProgressDeadlineExceeded", sim.Get[*appsv1.Deployment](c, "web").Status.Conditions[1].Reason)
}

func TestSettleNamesWhatKeepsMoving(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		pods := c.Client().CoreV1().Pods("default")
		w, err := pods.Watch(t.Context(), metav1.ListOptions{})
		require.NoError(t, err)
		go func() { // fights the ReplicaSet for ever
			for event := range w.ResultChan() {
				_ = pods.Delete(context.Background(), event.Object.(*corev1.Pod).Name, metav1.DeleteOptions{})
			}
		}()
		require.NoError(t, c.Add(sim.ReplicaSet("web", 1)))

		err = c.Settle()

		require.ErrorContains(t, err, "not settled after")
		require.ErrorContains(t, err, "replicaset-controller: create Pod default/web-*")
		require.ErrorContains(t, err, "user: delete Pod default/web-*")
	}, sim.WithoutActions())
}

// synctest.Wait would panic here.
func TestSettleFromSeveralGoroutines(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		var wg sync.WaitGroup
		ready := make([]int, 4)
		for i := range ready {
			wg.Go(func() {
				web := sim.Deployment(fmt.Sprint("web-", i), 2)
				if c.Add(web) == nil && c.Settle() == nil {
					ready[i] = len(c.Pods(sim.OwnedBy(web), sim.Ready))
				}
			})
		}
		wg.Wait()
		require.Equal(t, []int{2, 2, 2, 2}, ready)
	}, sim.WithNodes(1))
}

func TestAClusterStaysOnItsSideOfTheBubble(t *testing.T) {
	outside := stepped(t)
	var inside *sim.Cluster
	synctest.Test(t, func(t *testing.T) {
		require.ErrorContains(t, outside.Settle(), "made outside this synctest bubble")
		var err error
		inside, err = sim.New(sim.WithNodes(1))
		require.NoError(t, err)
		require.NoError(t, inside.Add(sim.Pod("a")))
		time.Sleep(2 * time.Second)
		require.Len(t, inside.Pods(sim.Ready), 1)
		_, err = inside.Client().CoreV1().Pods("").Watch(t.Context(), metav1.ListOptions{})
		require.NoError(t, err)
		require.NoError(t, inside.Add(sim.Pod("b"))) // leaves a timer, and the cluster open
	})
	require.ErrorContains(t, inside.Add(sim.Pod("c")), "belongs to a synctest bubble")
	inside.Close()
}

func TestClose(t *testing.T) {
	c := stepped(t, sim.WithNodes(1))
	require.NoError(t, c.Add(sim.Deployment("web", 1)))
	require.NoError(t, c.Settle())
	web := c.Observe("deploy/web")
	w, err := c.Client().CoreV1().Secrets("").Watch(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)

	c.Close()
	c.Close()

	_, open := <-w.ResultChan()
	require.False(t, open)
	w.Stop()
	_, err = c.Client().CoreV1().Pods("").List(t.Context(), metav1.ListOptions{})
	require.ErrorContains(t, err, "the cluster is closed")
	require.ErrorContains(t, c.Settle(), "the cluster is closed")
	require.Equal(t, 1, web.LowestReady())
}

func TestClusterClosesAfterTheCleanups(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		t.Cleanup(func() { require.NoError(t, c.Add(sim.Pod("a"))) })
	})
}
