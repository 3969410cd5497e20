package drain_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/runners"
	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

func inject(t *testing.T, c *sim.Cluster, calls sim.Calls, f sim.Fault) *sim.Injection {
	injection, err := c.Inject(calls, f)
	require.NoError(t, err)
	return injection
}

func setCordon(t *testing.T, c *sim.Cluster, value string) {
	_, err := c.ClientFor("admin").CoreV1().Nodes().Patch(t.Context(), "node-1", types.MergePatchType, []byte(`{"spec":{"unschedulable":`+value+`}}`), metav1.PatchOptions{})
	require.NoError(t, err)
}

// busy fills node-1, and then adds a spare.
func busy(t *testing.T, c *sim.Cluster, maxUnavailable int) {
	settled(t, c, sim.Deployment("web", 3), sim.Budget("web", sim.MaxUnavailable(maxUnavailable)), sim.DaemonSet("agent"),
		sim.StatefulSet("db", 1, sim.ClaimTemplate("data", "1Gi")))
	settled(t, c, sim.Node("node-2"))
}

// Whatever call a run ends at, a second finishes the job, or fails and undoes the first one's cordon.
func TestRunAgainAfterAnInterruptionAtEveryCall(t *testing.T) {
	for _, row := range []struct {
		policy         drain.Policy
		maxUnavailable int
	}{{drain.Default(), 0}, {drain.Default(), 1}, {drain.ClusterAutoscaler(drain.AutoscalerFlags{}), 1}} {
		for n, interrupted := 0, true; interrupted; n++ {
			sim.Test(t, func(t *testing.T, c *sim.Cluster) {
				busy(t, c, row.maxUnavailable)
				web := c.Observe("deployment/web")
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				inject(t, c, sim.Calls{Skip: n, Times: 1}, sim.Before(func(sim.Call) { cancel() }))
				opts := []drain.Option{drain.WithPolicy(row.policy), drain.WithTimeout(15 * time.Second)}

				_, _ = drain.Node(ctx, c.Client(), "node-1", opts...)
				if interrupted = ctx.Err() != nil; interrupted {
					require.Len(t, c.Client().Actions(), n+1, "no call follows the end of the context")
				}
				c.StopFaults()
				_, err := drain.Node(t.Context(), c.Client(), "node-1", opts...)

				require.Equal(t, row.maxUnavailable == 1, err == nil, "after call %d: %v", n, err)
				require.Equal(t, err == nil, cordoned(c))
				require.Equal(t, 3-row.maxUnavailable, web.LowestReady())
				require.NotContains(t, sim.Get[*corev1.Node](c, "node-1").Annotations, "drain.fakecluster/cordoned-by")
			}, sim.WithNodes(1))
		}
	}
}

func TestOutlastsFaults(t *testing.T) {
	for seed := range uint64(20) {
		sim.Test(t, func(t *testing.T, c *sim.Cluster) {
			busy(t, c, 1)
			web := c.Observe("deployment/web")
			for _, f := range []sim.Fault{sim.ServerError(), sim.Timeout(), sim.Throttled(2 * time.Second), sim.Conflict(), sim.LostReply(), sim.Latency(3 * time.Second)} {
				inject(t, c, sim.Calls{Chance: 0.15}, f)
			}
			report, err := drain.Node(t.Context(), c.Client(), "node-1")

			require.NoError(t, err)
			require.True(t, report.Cordoned)
			require.Len(t, c.Pods(onNode), 1)
			require.Len(t, c.Evictions(), 4, "none is repeated")
			require.Equal(t, 2, web.LowestReady())
			for _, pod := range report.Pods[1:] {
				require.Equal(t, drain.Evicted, pod.Outcome)
			}
		}, sim.WithNodes(1), sim.WithSeed(seed))
	}
}

func TestAFailedLookupIsNotAMissingOwner(t *testing.T) {
	force := drain.WithPolicy(drain.Kubectl(drain.KubectlFlags{IgnoreDaemonSets: true, Force: true}))
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		settled(t, c, sim.DaemonSet("agent"))
		inject(t, c, sim.Calls{Resource: "daemonsets.apps"}, sim.ServerError())
		_, err := drain.Node(t.Context(), c.Client(), "node-1", force, drain.WithTimeout(time.Minute))
		require.ErrorIs(t, err, drain.ErrTimeout)
		require.ErrorIs(t, err, runners.ErrTimeout)
		require.ErrorContains(t, err, "its DaemonSet agent could not be looked up")

		forbid(c, "get", "daemonsets")
		_, err = drain.Node(t.Context(), c.Client(), "node-1", force)
		require.ErrorIs(t, err, drain.ErrBlocked)
		require.True(t, apierrors.IsForbidden(err))
		require.Zero(t, calls(c)["patch nodes"]+calls(c)["create pods"])
	}, sim.WithNodes(1))
}

func TestRefusalsThatWillNotPassBlock(t *testing.T) {
	for want, forbidden := range map[string][2]string{
		"no such permission":                    {"create", "pods"},
		"has more than one PodDisruptionBudget": {"list", "poddisruptionbudgets"},
	} {
		sim.Test(t, func(t *testing.T, c *sim.Cluster) {
			if forbid(c, forbidden[0], forbidden[1]); forbidden[0] == "list" {
				settled(t, c, sim.Budget("a", sim.MinAvailable(0)), sim.Budget("b", sim.MinAvailable(0), sim.Labeled("app", "a")))
			}
			report, err := drain.Node(t.Context(), c.Client(), "node-1")
			require.ErrorIs(t, err, drain.ErrBlocked)
			require.ErrorContains(t, err, want)
			require.Equal(t, 3, report.Pods[0].Attempts)
			require.True(t, report.Uncordoned)
		}, sim.WithNodes(1), sim.WithObjects(replica("a")))
	}
}

func TestOthersCordons(t *testing.T) {
	guarded := sim.WithObjects(replica("a"), sim.Budget("a", sim.MinAvailable(1)))
	brief := drain.WithTimeout(10 * time.Second)
	for name, prepare := range map[string]func(*testing.T, *sim.Cluster){
		"just before the drain's own": func(t *testing.T, c *sim.Cluster) {
			inject(t, c, sim.Calls{Verbs: []string{"patch"}, Times: 1}, sim.Before(func(sim.Call) { setCordon(t, c, "true") }))
		},
		"of another program's drain": func(t *testing.T, c *sim.Cluster) {
			_, _ = drain.Node(t.Context(), c.Client(), "node-1", brief, drain.WithCordonOwner("other"), drain.WithUncordon(drain.UncordonNever))
		},
		"after a drain that succeeded": func(t *testing.T, c *sim.Cluster) {
			_, err := drain.Node(t.Context(), c.Client(), "node-1", drain.WithPolicy(drain.Default().With(drain.Unselected(labels.Nothing()))))
			require.NoError(t, err)
			setCordon(t, c, "false")
			setCordon(t, c, "true")
		},
	} {
		t.Run(name, func(t *testing.T) {
			sim.Test(t, func(t *testing.T, c *sim.Cluster) {
				prepare(t, c)
				report, err := drain.Node(t.Context(), c.Client(), "node-1", brief)
				require.ErrorIs(t, err, drain.ErrTimeout)
				require.False(t, report.Cordoned)
				require.True(t, cordoned(c))
			}, sim.WithNodes(1), guarded)
		})
	}
}

func TestNodeChangesUnderTheDrain(t *testing.T) {
	for name, change := range map[string]func(*testing.T, *sim.Cluster){
		"uncordoned": func(t *testing.T, c *sim.Cluster) { setCordon(t, c, "false") },
		"removed":    func(t *testing.T, c *sim.Cluster) { require.NoError(t, c.RemoveNode("node-1")) },
	} {
		t.Run(name, func(t *testing.T) {
			sim.Test(t, func(t *testing.T, c *sim.Cluster) {
				require.NoError(t, c.Script(onNode, kubeletsim.StopsAfter(10*time.Second)))
				busy(t, c, 1)
				time.AfterFunc(1500*time.Millisecond, func() { change(t, c) })
				_, err := drain.Node(t.Context(), c.Client(), "node-1")
				require.NoError(t, err)
				require.Empty(t, c.Pods(onNode, sim.Labeled("app", "web")))
				require.True(t, name == "removed" || cordoned(c))
			}, sim.WithNodes(1))
		})
	}
}

func TestAServerThatHangsDoesNotHangTheDrain(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		inject(t, c, sim.Calls{Skip: 4}, sim.Latency(24*time.Hour)) // from the cordon on
		start := time.Now()
		_, err := drain.Node(t.Context(), c.RESTClientset(), "node-1", drain.WithTimeout(2*time.Minute))
		require.ErrorIs(t, err, drain.ErrTimeout)
		require.False(t, errors.Is(err, context.DeadlineExceeded))
		require.ErrorContains(t, err, "the node may still be cordoned")
		require.Less(t, time.Since(start), 3*time.Minute)
	}, sim.WithNodes(1), sim.WithObjects(replica("a")))
}

func TestAPodThatComesDuringTheLastWriteIsSeen(t *testing.T) {
	for name, late := range map[string]*corev1.Pod{"evicted": replica("late"), "blocking": sim.Pod("late", sim.Ready, onNode)} {
		sim.Test(t, func(t *testing.T, c *sim.Cluster) {
			last := sim.Calls{Verbs: []string{"patch"}, Skip: 1, Times: 1}
			inject(t, c, last, sim.Before(func(sim.Call) { require.NoError(t, c.Add(late)) }))
			inject(t, c, last, sim.Latency(time.Second))

			report, err := drain.Node(t.Context(), c.Client(), "node-1")

			require.Equal(t, name == "evicted", err == nil, err)
			require.Equal(t, err == nil, len(c.Pods()) == 0)
			require.Equal(t, err == nil, cordoned(c))
			require.True(t, report.Cordoned)
			require.NotContains(t, sim.Get[*corev1.Node](c, "node-1").Annotations, "drain.fakecluster/cordoned-by")
		}, sim.WithNodes(1))
	}
}

// Were node-1 drained again while node-2 is still cordoned, the replacements would have nowhere to go.
func TestARollingDrainGoesOnAfterAKillAtAnyCall(t *testing.T) {
	for n, hit := 0, true; hit; n++ {
		hit = false
		sim.Test(t, func(t *testing.T, c *sim.Cluster) {
			settled(t, c, sim.Deployment("web", 2), sim.Budget("web", sim.MaxUnavailable(1)))
			kill := inject(t, c, sim.Calls{Caller: "operator", Skip: n, Times: 1}, sim.Kill(time.Second))
			var reports []*drain.Report
			require.NoError(t, c.Launch(t.Context(), "operator", func(ctx context.Context, p *sim.Process) (err error) {
				inject(t, c, sim.Calls{Verbs: []string{"get"}, Name: "node-2", Times: 1}, sim.ServerError())
				reports, err = drain.Nodes(ctx, p.Client(), []string{"node-1", "node-2"},
					drain.WithUncordon(drain.UncordonAlways), drain.WithPollInterval(5*time.Second), drain.WithTimeout(time.Minute))
				return err
			}), "killed at call %d", n)
			for i, node := range sim.List[*corev1.Node](c) {
				require.False(t, node.Spec.Unschedulable)
				require.Equal(t, node.Name, reports[i].Node)
			}
			hit = kill.Hits() > 0
		}, sim.WithNodes(2))
	}
}
