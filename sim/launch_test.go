package sim_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/fakecluster/fakecluster/sim"
)

func forBothDoorsOfAProcess(t *testing.T, f func(*testing.T, *sim.Cluster, func(*sim.Process) kubernetes.Interface)) {
	for name, open := range map[string]func(*sim.Process) kubernetes.Interface{
		"fake": func(p *sim.Process) kubernetes.Interface { return p.Client() },
		"HTTP": func(p *sim.Process) kubernetes.Interface { return kubernetes.NewForConfigOrDie(p.RESTConfig()) },
	} {
		t.Run(name, func(t *testing.T) { sim.Test(t, func(t *testing.T, c *sim.Cluster) { f(t, c, open) }) })
	}
}

func TestKilledCodeWritesNothingMoreAndStartsAgain(t *testing.T) {
	forBothDoorsOfAProcess(t, func(t *testing.T, c *sim.Cluster, open func(*sim.Process) kubernetes.Interface) {
		injection := injected(t, c, sim.Calls{Verbs: []string{"create"}, Skip: 1, Times: 1}, sim.Kill(time.Minute))
		require.NoError(t, createMap(t.Context(), c.Client(), "not-launched"))
		var dead kubernetes.Interface
		result := errors.New("of the second run")
		err := c.Launch(t.Context(), "mine", func(ctx context.Context, p *sim.Process) error {
			client := open(p)
			if dead != nil {
				require.Equal(t, epoch.Add(time.Minute), c.Clock().Now())
				require.Error(t, createMap(ctx, dead, "zombie"))
				require.NoError(t, createMap(ctx, client, "third"))
				return result
			}
			dead = client
			w := watchMaps(t, client, metav1.ListOptions{LabelSelector: "none"})
			require.NoError(t, createMap(ctx, client, "first"))
			require.Error(t, createMap(ctx, client, "second"))
			require.ErrorContains(t, context.Cause(ctx), "killed")
			require.Equal(t, []string{"closed"}, arrived(c, w))
			require.ErrorContains(t, createMap(t.Context(), client, "clean-up"), "killed")
			_, err := client.Discovery().ServerVersion()
			require.ErrorContains(t, err, "killed")
			return nil
		})
		require.Equal(t, result, err)
		require.Subset(t, []string{"kube-root-ca.crt", "not-launched", "first", "third"}, mapNames(c))
		require.Equal(t, 1, injection.Hits())
		requireTraced(t, c, "mine fault ConfigMap default/second: Kill: killed before the create, to start again after 1m0s")
	})
}

func mapNames(c *sim.Cluster) (found []string) {
	for _, m := range sim.List[*corev1.ConfigMap](c) {
		found = append(found, m.Name)
	}
	return found
}

func TestALoopOnADeadClientLetsTimePass(t *testing.T) {
	forBothDoorsOfAProcess(t, func(t *testing.T, c *sim.Cluster, open func(*sim.Process) kubernetes.Interface) {
		injected(t, c, sim.Calls{Times: 1}, sim.Kill(0))
		require.NoError(t, c.Launch(t.Context(), "mine", func(_ context.Context, p *sim.Process) error {
			for i, client := 0, open(p); time.Since(epoch) < time.Second; i++ {
				require.Error(t, createMap(t.Context(), client, fmt.Sprint("m", i)))
			}
			return nil
		}))
	})
}

func TestAKillEndsACallThatIsOnItsWay(t *testing.T) {
	forBothDoorsOfAProcess(t, func(t *testing.T, c *sim.Cluster, open func(*sim.Process) kubernetes.Interface) {
		injected(t, c, sim.Calls{Name: "slow"}, sim.Latency(time.Minute))
		injected(t, c, sim.Calls{Name: "fatal"}, sim.Kill(time.Hour))
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
		defer cancel()
		require.ErrorIs(t, c.Launch(ctx, "mine", func(ctx context.Context, p *sim.Process) error {
			go func() { _ = createMap(t.Context(), open(p), "slow") }()
			time.Sleep(time.Second)
			return createMap(ctx, open(p), "fatal")
		}), context.DeadlineExceeded)
		require.NotContains(t, mapNames(c), "slow")
	})
}

func TestLaunchEndsWhateverHappens(t *testing.T) {
	c := stepped(t, withWidgets())
	main := func(ctx context.Context, p *sim.Process) error {
		client := newWidgetClientset()
		require.NoError(t, p.Attach(client))
		_, err := client.widgets().Create(ctx, widget("w", 1), metav1.CreateOptions{})
		return err
	}
	require.ErrorContains(t, c.Launch(t.Context(), "", main), "needs a name")
	require.ErrorContains(t, c.Launch(t.Context(), "mine", nil), "main is nil")
	injected(t, c, sim.Calls{Caller: "mine", Times: 2}, sim.Kill(time.Second))
	require.NoError(t, c.Launch(t.Context(), "mine", main))
	require.Equal(t, epoch.Add(2*time.Second), c.Clock().Now())

	injected(t, c, sim.Calls{}, sim.Kill(0))
	require.ErrorContains(t, c.Launch(t.Context(), "mine", func(ctx context.Context, p *sim.Process) error {
		return createMap(ctx, p.Client(), "m")
	}), "killed 10000 times")
	c.Close()
	require.ErrorContains(t, c.Launch(t.Context(), "mine", main), "closed")
}
