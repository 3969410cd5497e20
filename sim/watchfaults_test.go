package sim_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/sim"
)

// arrived returns the events that a watch has for its reader now.
func arrived(c *sim.Cluster, w watch.Interface) (events []string) {
	for c.Advance(0) == nil {
		select {
		case event, open := <-w.ResultChan():
			if !open {
				return append(events, "closed")
			}
			if status, ok := event.Object.(*metav1.Status); ok {
				events = append(events, fmt.Sprint(status.Code, " ", status.Reason))
			} else {
				events = append(events, fmt.Sprint(event.Type, " ", event.Object.(metav1.Object).GetName()))
			}
		default:
			return events
		}
	}
	return events
}

func watchMaps(t *testing.T, client kubernetes.Interface, opts metav1.ListOptions) watch.Interface {
	opts.FieldSelector = "metadata.name!=kube-root-ca.crt"
	w, err := client.CoreV1().ConfigMaps("default").Watch(t.Context(), opts)
	require.NoError(t, err)
	t.Cleanup(w.Stop)
	return w
}

func TestAWatchLags(t *testing.T) {
	inBubbles(t, func(t *testing.T, c *sim.Cluster, client kubernetes.Interface) {
		open := watchMaps(t, client, metav1.ListOptions{})
		injection := injected(t, c, sim.Calls{}, sim.WatchLags(10*time.Second))
		brief := watchMaps(t, client, metav1.ListOptions{TimeoutSeconds: ptr.To[int64](2)})
		require.NoError(t, createMap(t.Context(), client, "a"))
		require.NoError(t, c.Advance(5*time.Second))
		require.NoError(t, createMap(t.Context(), client, "b"))
		require.NoError(t, c.Settle())
		require.Empty(t, arrived(c, open))
		require.Empty(t, arrived(c, brief))
		require.NoError(t, c.Advance(5*time.Second))
		require.Equal(t, []string{"ADDED a"}, arrived(c, open))
		require.Equal(t, []string{"ADDED a", "closed"}, arrived(c, brief))
		injection.Stop()
		require.NoError(t, createMap(t.Context(), client, "c"))
		require.Equal(t, []string{"ADDED b", "ADDED c"}, arrived(c, open))
		require.Equal(t, 2, injection.Hits())
	})
}

func TestAWatchLagsWhenStepped(t *testing.T) {
	c := stepped(t)
	w := watchMaps(t, c.Client(), metav1.ListOptions{})
	injected(t, c, sim.Calls{Times: 1}, sim.WatchLags(time.Second))
	require.NoError(t, createMap(t.Context(), c.Client(), "a"))
	require.Empty(t, arrived(c, w))
	require.NoError(t, c.Advance(time.Second))
	require.NoError(t, createMap(t.Context(), c.Client(), "b"))
	require.Equal(t, []string{"ADDED a"}, arrived(c, w))
	c.StopFaults()
	require.Equal(t, []string{"ADDED b"}, arrived(c, w))
}

func TestAWatchDropsOrExpires(t *testing.T) {
	inBubbles(t, func(t *testing.T, c *sim.Cluster, client kubernetes.Interface) {
		require.NoError(t, createMap(t.Context(), client, "a"))
		resume := metav1.ListOptions{ResourceVersion: sim.Get[*corev1.ConfigMap](c, "a").ResourceVersion}
		require.NoError(t, createMap(t.Context(), client, "b"))

		open := watchMaps(t, client, resume)
		injection := injected(t, c, sim.Calls{}, sim.WatchDrops())
		require.Equal(t, []string{"ADDED b", "closed"}, arrived(c, open))
		require.Equal(t, []string{"ADDED b", "closed"}, arrived(c, watchMaps(t, client, resume)))
		injection.Stop()

		open = watchMaps(t, client, resume)
		injected(t, c, sim.Calls{}, sim.WatchExpires())
		require.Equal(t, []string{"ADDED b", "410 Expired", "closed"}, arrived(c, open))
		require.Equal(t, []string{"410 Expired", "closed"}, arrived(c, watchMaps(t, client, resume)))
		require.Equal(t, []string{"ADDED a", "ADDED b", "410 Expired", "closed"}, arrived(c, watchMaps(t, client, metav1.ListOptions{})))
		requireTraced(t, c, "WatchExpires: the watch ends with 410 Gone")
	})
}

// informed starts an informer, and returns the values of the label v that it has seen come.
func informed(t *testing.T, client kubernetes.Interface) func() []string {
	var mu sync.Mutex
	var seen []string
	factory := informers.NewSharedInformerFactory(client, 0)
	_, err := factory.Core().V1().ConfigMaps().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{UpdateFunc: func(old, now any) {
		mu.Lock()
		defer mu.Unlock()
		if v := now.(*corev1.ConfigMap).Labels["v"]; v != old.(*corev1.ConfigMap).Labels["v"] {
			seen = append(seen, v)
		}
	}})
	require.NoError(t, err)
	factory.Start(t.Context().Done())
	factory.WaitForCacheSync(t.Context().Done())
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(seen)
	}
}

func TestAnInformerMissesStatesOnlyWhenItsWatchExpires(t *testing.T) {
	for name, want := range map[string]struct {
		fault sim.Fault
		seen  []string
	}{
		"lag": {sim.WatchLags(5 * time.Second), []string{"1", "2"}}, "drop": {sim.WatchDrops(), []string{"1", "2"}}, "expiry": {sim.WatchExpires(), []string{"2"}},
	} {
		t.Run(name, func(t *testing.T) {
			inBubbles(t, func(t *testing.T, c *sim.Cluster, client kubernetes.Interface) {
				require.NoError(t, createMap(t.Context(), client, "m"))
				seen := informed(t, client)
				require.NoError(t, c.Advance(time.Minute))
				injection := injected(t, c, sim.Calls{Resource: "configmaps", Times: 1}, want.fault)
				require.NoError(t, labelMap(t, client, "m", "1"))
				require.NoError(t, labelMap(t, client, "m", "2"))
				require.NoError(t, c.Advance(10*time.Second))
				require.Equal(t, want.seen, seen())
				require.Equal(t, 1, injection.Hits())
			})
		})
	}
}

func TestAnInformerOutlastsEveryFault(t *testing.T) {
	for _, fault := range []sim.Fault{
		sim.WatchDrops(), sim.WatchExpires(), sim.WatchLags(time.Hour), sim.StaleReads(time.Hour), sim.Throttled(0), sim.Throttled(time.Second), sim.ServerError(), sim.Timeout(),
	} {
		inBubbles(t, func(t *testing.T, c *sim.Cluster, client kubernetes.Interface) {
			require.NoError(t, createMap(t.Context(), client, "m"))
			seen := informed(t, client)
			require.NoError(t, c.Advance(time.Minute))
			injected(t, c, sim.Calls{Times: 1}, sim.WatchExpires())
			injection := injected(t, c, sim.Calls{Caller: "user"}, fault)
			require.NoError(t, labelMap(t, c.ClientFor("other"), "m", "1"))
			require.NoError(t, c.Advance(10*time.Second))
			c.StopFaults()
			require.NoError(t, c.Advance(2*time.Minute))
			require.Equal(t, []string{"1"}, seen())
			require.Positive(t, injection.Hits())
			require.Empty(t, c.Warnings())
		})
	}
}
