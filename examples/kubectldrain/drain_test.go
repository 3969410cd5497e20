package kubectldrain

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/sim"
)

func TestDrainWaitsForReplacements(t *testing.T) {
	for name, retryDelay := range map[string]time.Duration{"kubectl's retry delay": 5 * time.Second, "no retry delay": 0} {
		t.Run(name, func(t *testing.T) {
			sim.Test(t, func(t *testing.T, c *sim.Cluster) {
				require.NoError(t, c.Script(sim.Labeled("app", "web"), kubeletsim.ReadyAfter(20*time.Second)))
				require.NoError(t, c.Add(sim.Deployment("web", 6), sim.Budget("web", sim.MinAvailable(5)), sim.DaemonSet("agent")))
				require.NoError(t, c.Settle())
				web := c.Observe("deployment/web")

				factory := informers.NewSharedInformerFactory(c.Client(), time.Minute)
				pods := factory.Core().V1().Pods()
				var mu sync.Mutex
				var deletedFrom []string
				_, err := pods.Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{DeleteFunc: func(obj any) {
					mu.Lock()
					defer mu.Unlock()
					deletedFrom = append(deletedFrom, obj.(*corev1.Pod).Spec.NodeName)
				}})
				require.NoError(t, err)
				factory.Start(t.Context().Done())
				t.Cleanup(factory.Shutdown)
				factory.WaitForCacheSync(t.Context().Done())

				require.NoError(t, Node(t.Context(), c.Client(), "node-1", retryDelay, 0))
				require.NoError(t, c.Settle())

				// The budget refused the second pod until the first one's replacement was Ready.
				require.NotEmpty(t, c.RefusedEvictions())
				require.True(t, apierrors.IsTooManyRequests(c.RefusedEvictions()[0].Err))
				evictions := c.Evictions()
				require.Len(t, evictions, 2)
				require.Greater(t, evictions[1].Time.Sub(evictions[0].Time), 20*time.Second)
				require.Equal(t, 5, web.LowestReady())
				require.Equal(t, 6, web.Ready())
				require.Empty(t, c.Pods(sim.OnNode("node-1"), sim.Labeled("app", "web")))
				require.Len(t, c.Pods(sim.OnNode("node-1"), sim.Labeled("app", "agent")), 1)

				// The informer saw it all.
				cached, err := pods.Lister().List(labels.Everything())
				require.NoError(t, err)
				require.Len(t, cached, 9)
				mu.Lock()
				defer mu.Unlock()
				require.Equal(t, []string{"node-1", "node-1"}, deletedFrom)

				if retryDelay == 0 {
					require.Len(t, c.Warnings(), 1)
					require.Contains(t, c.Warnings()[0].Message, "repeats create pods/eviction")
				} else {
					require.Empty(t, c.Warnings())
				}
			}, sim.WithNodes(3))
		})
	}
}

func TestDrainTimesOutUnderABudgetThatAllowsNothing(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(sim.Deployment("web", 3), sim.Budget("web", sim.MaxUnavailable(0))))
		require.NoError(t, c.Settle())

		err := Node(t.Context(), c.Client(), "node-1", 0, time.Minute)

		require.ErrorContains(t, err, "global timeout reached")
		require.Empty(t, c.Evictions())
		require.Len(t, c.Pods(sim.Ready), 3)
	}, sim.WithNodes(3))
}
