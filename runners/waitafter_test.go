package runners_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	clienttesting "k8s.io/client-go/testing"

	"github.com/fakecluster/fakecluster/runners"
	"github.com/fakecluster/fakecluster/sim"
)

func injected(t *testing.T, c *sim.Cluster, calls sim.Calls, fault sim.Fault) *sim.Injection {
	t.Helper()
	injection, err := c.Inject(calls, fault)
	require.NoError(t, err)
	return injection
}

func patchNode(c *sim.Cluster, patches ...string) (err error) {
	for _, patch := range patches {
		_, failure := c.ClientFor("other").CoreV1().Nodes().Patch(context.Background(), "node-1", types.MergePatchType, []byte(patch), metav1.PatchOptions{})
		err = errors.Join(err, failure)
	}
	return err
}

const cordonPatch, uncordonPatch = `{"spec":{"unschedulable":true}}`, `{"spec":{"unschedulable":null}}`

func isCordoned(node *corev1.Node) bool { return node.Spec.Unschedulable }

func TestABriefNodeChangeIsSeenThroughABadWatch(t *testing.T) {
	watches := sim.Calls{Verbs: []string{"watch"}}
	for name, spoil := range map[string]func(*testing.T, *sim.Cluster){
		"drops":   func(t *testing.T, c *sim.Cluster) { injected(t, c, watches, sim.WatchDrops()) },
		"expires": func(t *testing.T, c *sim.Cluster) { injected(t, c, watches, sim.WatchExpires()).Stop() },
		"lags":    func(t *testing.T, c *sim.Cluster) { injected(t, c, watches, sim.WatchLags(40*time.Second)) },
		"cannot be opened again for a while": func(t *testing.T, c *sim.Cluster) {
			injected(t, c, watches, sim.WatchDrops()).Stop()
			injected(t, c, sim.Calls{Verbs: []string{"watch", "list"}, Times: 7}, sim.ServerError())
		},
	} {
		for _, door := range []string{"fake", "http"} {
			t.Run(name+"/"+door, func(t *testing.T) {
				sim.Test(t, func(t *testing.T, c *sim.Cluster) {
					node, err := runners.WaitForNodeChangeAfter(t.Context(), clientOf(c, door), "node-1", func(context.Context) error {
						spoil(t, c)
						return patchNode(c, cordonPatch, uncordonPatch)
					}, isCordoned)
					require.NoError(t, err)
					require.True(t, node.Spec.Unschedulable)
				}, sim.WithNodes(2))
			})
		}
	}
}

func TestWatchesThatNeverLastDoNotHoldUpTheAction(t *testing.T) {
	for _, fault := range []sim.Fault{sim.WatchDrops(), sim.WatchExpires()} {
		for _, door := range []string{"fake", "http"} {
			sim.Test(t, func(t *testing.T, c *sim.Cluster) {
				injected(t, c, sim.Calls{Verbs: []string{"watch"}}, fault)
				_, err := runners.WaitForNodeChangeAfter(t.Context(), clientOf(c, door), "node-1", func(context.Context) error {
					time.AfterFunc(5*time.Second, func() { _ = patchNode(c, cordonPatch) })
					return nil
				}, isCordoned)
				require.NoError(t, err, door)
			}, sim.WithNodes(1))
		}
	}
}

func clientOf(c *sim.Cluster, door string) kubernetes.Interface {
	if door == "http" {
		return c.RESTClientset()
	}
	return c.Client()
}

func TestADeadWatchIsReplaced(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		watches := 0
		c.Client().PrependWatchReactor("nodes", func(clienttesting.Action) (bool, watch.Interface, error) {
			watches++
			return watches == 1, watch.NewFake(), nil
		})
		_, err := runners.WaitForNodeChangeAfter(t.Context(), c.Client(), "node-1", func(context.Context) error { return patchNode(c, cordonPatch, uncordonPatch) }, isCordoned)
		require.NoError(t, err)
		require.Equal(t, 2, watches)
	}, sim.WithNodes(1))
}

func TestAListStandsInForHistoryThatIsGone(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		wait := func(patches ...string) error {
			_, err := runners.WaitForNodeChangeAfter(t.Context(), c.Client(), "node-1", func(context.Context) error {
				injected(t, c, sim.Calls{Verbs: []string{"watch"}}, sim.WatchDrops()).Stop()
				return errors.Join(patchNode(c, patches...), c.Compact())
			}, isCordoned, runners.WithTimeout(time.Minute))
			return err
		}
		require.ErrorContains(t, wait(cordonPatch, uncordonPatch), "a watch expired")
		require.NoError(t, wait(cordonPatch))
	}, sim.WithNodes(1))
}

func TestWhatHappensWhileTheWatchOpensDoesNotCount(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		injected(t, c, sim.Calls{Verbs: []string{"watch"}, Times: 1}, sim.Before(func(sim.Call) { require.NoError(t, patchNode(c, cordonPatch, uncordonPatch)) }))
		_, err := runners.WaitForNodeChangeAfter(t.Context(), c.Client(), "node-1", func(context.Context) error { return nil }, isCordoned)
		require.ErrorIs(t, err, runners.ErrTimeout)
	}, sim.WithNodes(1))
}

func TestASteppedClusterDoesNotOutrunAWatch(t *testing.T) {
	for _, door := range []string{"fake", "http"} {
		c, err := sim.New(sim.WithNodes(1))
		require.NoError(t, err)
		defer c.Close()
		var patches []string
		for i := range 300 {
			patches = append(patches, fmt.Sprintf(`{"metadata":{"labels":{"n":"%d"}}}`, i))
		}
		start := c.Clock().Now()

		_, err = runners.WaitForNodeChangeAfter(t.Context(), clientOf(c, door), "node-1", func(context.Context) error {
			return patchNode(c, append(patches, cordonPatch, uncordonPatch)...)
		}, isCordoned, runners.WithClock(c.Clock()))

		require.NoError(t, err, door)
		require.Equal(t, start, c.Clock().Now(), door)
	}
}

func TestTheActionRunsOnceAndOnlyUnderAWatch(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		calls, failure := 0, errors.New("no")
		action, all := func(context.Context) error { calls++; return failure }, func(*corev1.Event) bool { return true }
		injected(t, c, sim.Calls{Verbs: []string{"list", "watch"}, Times: 3}, sim.ServerError())
		_, err := runners.WaitForEventAfter(t.Context(), c.Client(), "", action, all)
		require.ErrorIs(t, err, failure)

		c.Client().PrependWatchReactor("events", clienttesting.DefaultWatchReactor(nil, apierrors.NewForbidden(corev1.Resource("events"), "", failure)))
		_, err = runners.WaitForEventAfter(t.Context(), c.Client(), "", action, all)
		require.True(t, apierrors.IsForbidden(err), "%v", err)
		require.Equal(t, 1, calls)
	})
}
