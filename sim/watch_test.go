package sim_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"

	"github.com/fakecluster/fakecluster/sim"
)

func addConfigMaps(t *testing.T, c *sim.Cluster, n int) {
	list := &corev1.ConfigMapList{}
	for i := range n {
		list.Items = append(list.Items, corev1.ConfigMap{ObjectMeta: named(fmt.Sprint("m", i))})
	}
	require.NoError(t, c.Client().Tracker().Add(list))
}

// client-go's own watcher panics at 100 unread events.
func TestWatchNeverOverflows(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		watchAll := func() watch.Interface {
			w, err := c.Client().CoreV1().ConfigMaps("").Watch(t.Context(), metav1.ListOptions{})
			require.NoError(t, err)
			return w
		}
		late, stopped := watchAll(), watchAll()
		watchAll() // never read, and left for Close to end

		addConfigMaps(t, c, 2000)

		stopped.Stop()
		stopped.Stop()
		for range 4 {
			require.Equal(t, "kube-root-ca.crt", (<-late.ResultChan()).Object.(*corev1.ConfigMap).Name)
		}
		for i := range 2000 {
			require.Equal(t, fmt.Sprint("m", i), (<-late.ResultChan()).Object.(*corev1.ConfigMap).Name)
		}
		received := 0
		for range stopped.ResultChan() {
			received++
		}
		require.Less(t, received, 2000)
	})
}

func TestWatchFromTooLongAgoExpires(t *testing.T) {
	c := stepped(t)
	addConfigMaps(t, c, 10_001)
	w, err := c.Client().CoreV1().ConfigMaps("").Watch(t.Context(), metav1.ListOptions{ResourceVersion: "1"})
	require.NoError(t, err)
	event := <-w.ResultChan()
	require.Equal(t, watch.Error, event.Type)
	require.True(t, apierrors.IsResourceExpired(apierrors.FromObject(event.Object)))
	_, open := <-w.ResultChan()
	require.False(t, open)

	w, err = c.Client().CoreV1().Namespaces().Watch(t.Context(), metav1.ListOptions{ResourceVersion: "1"})
	require.NoError(t, err)
	require.Equal(t, watch.Added, (<-w.ResultChan()).Type, "one busy resource does not expire the others")
}

func TestEventsAreTheSameWatchedOrResumed(t *testing.T) {
	run := func(watchFirst bool) (events []watch.Event) {
		c := stepped(t, sim.WithNodes(1))
		start := func() watch.Interface {
			w, err := c.Client().CoreV1().Events("").Watch(t.Context(), metav1.ListOptions{ResourceVersion: "1"})
			require.NoError(t, err)
			return w
		}
		var w watch.Interface
		if watchFirst {
			w = start()
		}
		require.NoError(t, c.Add(sim.Deployment("web", 2)))
		require.NoError(t, c.Settle())
		if !watchFirst {
			w = start()
		}
		c.Close()
		for event := range w.ResultChan() {
			events = append(events, event)
		}
		return events
	}
	watched := run(true)
	require.Len(t, watched, 11) // one scaling, and five for each pod
	require.Equal(t, watched, run(false))
}

func TestInformersFollowTheCluster(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		factory := informers.NewSharedInformerFactory(c.Client(), 0)
		shared := factory.Core().V1().Pods().Informer()
		factory.Start(t.Context().Done())
		// An informer made by hand does not know that the client is a fake, and asks for a streaming list.
		pods := c.Client().CoreV1().Pods("")
		byHand := cache.NewSharedInformer(&cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, opts metav1.ListOptions) (runtime.Object, error) {
				return pods.List(ctx, opts)
			},
			WatchFuncWithContext: pods.Watch,
		}, &corev1.Pod{}, 0)
		go byHand.RunWithContext(t.Context())

		for i := 1; i <= 3; i++ {
			require.NoError(t, c.Add(sim.Pod(fmt.Sprint("p", i))))
			require.NoError(t, c.Settle())
			for _, informer := range []cache.SharedInformer{shared, byHand} {
				require.True(t, informer.HasSynced())
				require.Len(t, informer.GetStore().List(), i)
				for _, obj := range informer.GetStore().List() {
					require.Equal(t, corev1.PodRunning, obj.(*corev1.Pod).Status.Phase)
				}
			}
			time.Sleep(time.Hour) // their watches time out and resume
		}
	}, sim.WithNodes(1))
}
