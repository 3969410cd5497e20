package drain_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	clienttesting "k8s.io/client-go/testing"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

var onNode = sim.OnNode("node-1")

// replica returns a Ready pod on node-1 whose controller is not in the cluster.
func replica(name string, opts ...sim.ObjectOption) *corev1.Pod {
	return sim.Pod(name, append([]sim.ObjectOption{sim.Ready, onNode, sim.OwnedBy(sim.ReplicaSet(name, 1))}, opts...)...)
}

// outcomes has each pod's outcome and, if it is still there, the reason.
func outcomes(report *drain.Report) map[string]string {
	found := map[string]string{}
	for _, pod := range report.Pods {
		if found[pod.Name] = string(pod.Outcome); pod.Outcome != drain.Evicted && pod.Outcome != drain.Gone {
			found[pod.Name] += " " + string(pod.Reason)
		}
	}
	return found
}

func cordoned(c *sim.Cluster) bool { return sim.Get[*corev1.Node](c, "node-1").Spec.Unschedulable }

// calls counts the client's calls, as "verb resource".
func calls(c *sim.Cluster) map[string]int {
	counts := map[string]int{}
	for _, action := range c.Client().Actions() {
		counts[action.GetVerb()+" "+action.GetResource().Resource]++
	}
	return counts
}

func forbid(c *sim.Cluster, verb, resource string) {
	c.Client().PrependReactor(verb, resource, func(action clienttesting.Action) (bool, runtime.Object, error) {
		return true, nil, apierrors.NewForbidden(action.GetResource().GroupResource(), "", errors.New("no such permission"))
	})
}

func settled(t *testing.T, c *sim.Cluster, objects ...runtime.Object) {
	require.NoError(t, c.Add(objects...))
	require.NoError(t, c.Settle())
}

func TestPlanReportsEveryBlockerAndTouchesNothing(t *testing.T) {
	agent := sim.DaemonSet("agent")
	scratch := sim.Pod("scratch", sim.Ready, onNode)
	scratch.Spec.Volumes = []corev1.Volume{{Name: "tmp", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	web := sim.OwnedBy(sim.ReplicaSet("web", 2))
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		plan, err := drain.Plan(t.Context(), c.Client(), "node-1")

		require.ErrorIs(t, err, drain.ErrBlocked)
		require.EqualError(t, err, `drain node-1: blocked
  default/guarded: its budget guarded allows no disruption: it needs 1 healthy pods and has 1
  default/orphan: its DaemonSet absent does not exist, so nothing would replace it
  default/scratch: the data in its emptyDir volume tmp would be lost; it has no controller, so nothing would replace it
  default/web-2: its budget web allows 1 at a time, so it must wait for a replacement`)
		require.Equal(t, map[string]string{
			"agent": "Skipped DaemonSet", "guarded": "Waiting Budget", "orphan": "Blocked OwnerMissing",
			"scratch": "Blocked LocalStorage", "web-1": "Waiting NoObjection", "web-2": "Waiting Budget",
		}, outcomes(plan))

		report, _ := drain.Node(t.Context(), c.Client(), "node-1")
		require.Equal(t, plan, report)
		require.Equal(t, map[string]int{"get nodes": 2, "list pods": 2, "get daemonsets": 4, "list poddisruptionbudgets": 2}, calls(c))
	}, sim.WithNodes(1), sim.WithObjects(agent, scratch, replica("agent", sim.OwnedBy(agent)), replica("orphan", sim.OwnedBy(sim.DaemonSet("absent"))),
		replica("guarded"), sim.Budget("guarded", sim.MinAvailable(1)),
		sim.Pod("web-1", sim.Ready, onNode, web), sim.Pod("web-2", sim.Ready, onNode, web), sim.Budget("web", sim.MinAvailable(1))))
}

func TestADefaultDrainCostsOneListAPoll(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Script(onNode, kubeletsim.StopsAfter(20*time.Second)))
		settled(t, c, sim.Deployment("web", 30), sim.DaemonSet("agent"))
		forbid(c, "list", "poddisruptionbudgets")
		var log bytes.Buffer
		polls := 0

		_, err := drain.Node(t.Context(), c.Client(), "node-1",
			drain.WithLogger(slog.New(slog.NewTextHandler(&log, nil))), drain.WithProgress(func(*drain.Report) { polls++ }))

		require.NoError(t, err)
		require.Equal(t, map[string]int{
			"get nodes": 2, "patch nodes": 2, "list pods": polls + 1, "get daemonsets": 1, "list poddisruptionbudgets": 1, "create pods": 30,
		}, calls(c))
		require.Equal(t, 30, bytes.Count(log.Bytes(), []byte("outcome=Terminating")))
		require.Contains(t, log.String(), "msg=drained node=node-1")
	}, sim.WithNodes(1))
}

func TestCase07SlowContainer(t *testing.T) {
	for grace, want := range map[time.Duration]time.Duration{0: 26 * time.Second, 5 * time.Second: 6 * time.Second} {
		sim.Test(t, func(t *testing.T, c *sim.Cluster) {
			require.NoError(t, c.Script(onNode, kubeletsim.StopsAfter(25*time.Second)))
			report, err := drain.Node(t.Context(), c.Client(), "node-1", drain.WithGracePeriod(grace))
			require.NoError(t, err)
			require.Empty(t, c.Pods())
			require.Equal(t, drain.Evicted, report.Pods[0].Outcome)
			require.InDelta(t, want, report.Pods[0].GoneAfter, float64(time.Second))
		}, sim.WithNodes(1), sim.WithObjects(replica("slow")))
	}
}

func TestCase14StoppedKubelet(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		settled(t, c, sim.Deployment("web", 1))
		require.NoError(t, c.StopKubelet("node-1"))

		_, err := drain.Node(t.Context(), c.Client(), "node-1", drain.WithTimeout(time.Minute))
		require.ErrorIs(t, err, drain.ErrTimeout)
		require.ErrorContains(t, err, "its kubelet may be down")

		report, err := drain.Node(t.Context(), c.Client(), "node-1", drain.WithPolicy(drain.Default().With(drain.Overdue(time.Minute))))
		require.NoError(t, err)
		require.Equal(t, drain.ReasonOverdue, report.Pods[0].Reason)
		require.Len(t, c.Pods(onNode, sim.Terminating), 1)
		require.Len(t, c.Evictions(), 1)
		require.Zero(t, calls(c)["delete pods"])
	}, sim.WithNodes(1))
}

func TestVolumesOfPodsThatStayAreNotAwaited(t *testing.T) {
	for _, mayLookUp := range []bool{true, false} {
		sim.Test(t, func(t *testing.T, c *sim.Cluster) {
			settled(t, c, sim.StatefulSet("db", 1, sim.ClaimTemplate("data", "1Gi")),
				sim.StatefulSet("stays", 1, sim.ClaimTemplate("data", "1Gi"), sim.Labeled("cluster.x-k8s.io/drain", "skip")))
			require.Len(t, sim.Get[*corev1.Node](c, "node-1").Status.VolumesAttached, 2)
			if !mayLookUp {
				forbid(c, "get", "persistentvolumeclaims")
				forbid(c, "list", "volumeattachments")
			}
			_, err := drain.Node(t.Context(), c.Client(), "node-1", drain.WithPolicy(drain.Default().With(drain.ClusterAPILabel())))
			require.NoError(t, err)
			require.Len(t, sim.Get[*corev1.Node](c, "node-1").Status.VolumesAttached, 1)
		}, sim.WithNodes(1))
	}
}

func TestAVolumeThatStaysAttachedIsNamed(t *testing.T) {
	node := sim.Node("node-1")
	node.Status.VolumesAttached, node.Status.VolumesInUse = []corev1.AttachedVolume{{Name: "disk"}}, []corev1.UniqueVolumeName{"disk"}
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		_, err := drain.Node(t.Context(), c.Client(), "node-1", drain.WithTimeout(time.Minute))
		require.EqualError(t, err, "drain node-1: timed out after 1m0s\n  volume disk: it is still attached")
		_, err = drain.Node(t.Context(), c.Client(), "node-1", drain.WithoutVolumeWait())
		require.NoError(t, err)
	}, sim.WithObjects(node))
}

func TestPodsUnderOneBudgetShareItsRefusal(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		settled(t, c, sim.Deployment("web", 50), sim.Budget("web", sim.MaxUnavailable(0)))
		_, err := drain.Node(t.Context(), c.Client(), "node-1", drain.WithTimeout(time.Minute))
		require.ErrorIs(t, err, drain.ErrTimeout)
		require.Less(t, len(c.RefusedEvictions()), 50+61) // each once, and then at most one a poll
	}, sim.WithNodes(1))
}

func TestLatePods(t *testing.T) {
	t.Run("of one controller are all evicted", func(t *testing.T) {
		sim.Test(t, func(t *testing.T, c *sim.Cluster) {
			web := sim.OwnedBy(sim.ReplicaSet("web", 1))
			for i := range 3 {
				time.AfterFunc(time.Duration(i)*3*time.Second+time.Millisecond, func() { _ = c.Add(sim.Pod(fmt.Sprint("late-", i), sim.Ready, onNode, web)) })
			}
			_, err := drain.Node(t.Context(), c.Client(), "node-1", drain.WithQuietPeriod(5*time.Second))
			require.NoError(t, err)
			require.Len(t, c.Evictions(), 3)
		}, sim.WithNodes(1))
	})
	for name, mayLookUp := range map[string]bool{"whose template names the node are skipped": true, "that keep coming block": false} {
		t.Run(name, func(t *testing.T) {
			sim.Test(t, func(t *testing.T, c *sim.Cluster) {
				settled(t, c, sim.Deployment("pinned", 1, onNode))
				if !mayLookUp {
					forbid(c, "get", "replicasets")
				}
				report, err := drain.Node(t.Context(), c.Client(), "node-1")
				require.Equal(t, !mayLookUp, errors.Is(err, drain.ErrBlocked))
				require.Equal(t, drain.ReasonReturned, report.Pods[len(report.Pods)-1].Reason)
				require.LessOrEqual(t, len(c.Evictions()), 5)
			}, sim.WithNodes(2))
		})
	}
}

func TestPodThatIsAlreadyTerminatingIsAwaited(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		report, err := drain.Node(t.Context(), c.Client(), "node-1")
		require.NoError(t, err)
		require.Empty(t, c.Pods())
		require.Equal(t, drain.Gone, report.Pods[0].Outcome)
	}, sim.WithNodes(1), sim.WithObjects(replica("a", sim.Terminating)))
}

func TestAutoscalerTakesABudgetsPodsInTurnAndDoesNotInsistOnDaemons(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		settled(t, c, sim.Deployment("web", 3), sim.Budget("web", sim.MaxUnavailable(1)), sim.DaemonSet("agent"), sim.Budget("agent", sim.MinAvailable(2)))
		settled(t, c, sim.Node("node-2"))
		web := c.Observe("deployment/web")

		report, err := drain.Node(t.Context(), c.Client(), "node-1", drain.WithPolicy(drain.ClusterAutoscaler(drain.AutoscalerFlags{})))

		require.NoError(t, err)
		require.Equal(t, 2, web.LowestReady())
		require.Equal(t, drain.Skipped, report.Pods[0].Outcome)
		require.Equal(t, 1, report.Pods[0].Attempts)
		require.Equal(t, 1, calls(c)["get replicasets"])
	}, sim.WithNodes(1))
}

func TestARuleThatWaitsSeesFreshFacts(t *testing.T) {
	whileGuarded := drain.Rule{
		Name: "WhileGuarded", Needs: func(*corev1.Pod) drain.Lookup { return drain.LookupBudgets },
		Decide: func(f drain.Facts) (v drain.Verdict) {
			if len(f.Budgets) > 0 {
				v.Action = drain.Wait
			}
			return v
		},
	}
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		time.AfterFunc(time.Minute, func() {
			_ = c.Client().PolicyV1().PodDisruptionBudgets("default").Delete(t.Context(), "a", metav1.DeleteOptions{})
		})
		report, err := drain.Node(t.Context(), c.Client(), "node-1", drain.WithPolicy(drain.Default().With(whileGuarded)))
		require.NoError(t, err)
		require.InDelta(t, 67, report.Duration.Seconds(), 7)
	}, sim.WithNodes(1), sim.WithObjects(replica("a"), sim.Budget("a", sim.MinAvailable(0))))
}

func TestNodes(t *testing.T) {
	names := []string{"node-1", "absent", "node-2", "node-3", "node-4"}
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Script(sim.Labeled("app", "web"), kubeletsim.StopsAfter(10*time.Second)))
		settled(t, c, sim.Deployment("web", 10))
		broken := errors.New("it did not come back")
		var hooked []string
		reports, err := drain.Nodes(t.Context(), c.Client(), names, drain.WithConcurrency(2), drain.WithUncordon(drain.UncordonAlways),
			drain.WithTimeout(time.Minute), drain.WithAfterDrain(func(_ context.Context, r *drain.Report) error {
				require.Empty(t, c.Pods(sim.OnNode(r.Node)))
				time.Sleep(time.Hour) // which must not count against the other node
				if hooked = append(hooked, r.Node); r.Node == "node-2" {
					return broken
				}
				return nil
			}))

		require.ErrorIs(t, err, broken)
		require.Equal(t, []string{"node-1", "node-2", "node-3"}, hooked)
		require.True(t, reports[0].Uncordoned)
		require.True(t, apierrors.IsNotFound(reports[1].Err))
		require.True(t, sim.Get[*corev1.Node](c, "node-2").Spec.Unschedulable)
		require.NoError(t, reports[3].Err)
		require.ErrorIs(t, reports[4].Err, drain.ErrNotStarted)
	}, sim.WithNodes(5))
}

func TestBadInputChangesNothing(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		for want, opt := range map[string]drain.Option{
			"timeout": drain.WithTimeout(0), "clock": drain.WithClock(nil), "poll interval": drain.WithPollInterval(0),
			"grace period": drain.WithGracePeriod(-1), "quiet period": drain.WithQuietPeriod(-1), "concurrency": drain.WithConcurrency(0),
			"uncordon": drain.WithUncordon(9), "owner": drain.WithCordonOwner(""), "no Decide": drain.WithPolicy(drain.Default().With(drain.Rule{})),
		} {
			report, err := drain.Node(t.Context(), c.Client(), "node-1", drain.Option{}, opt)
			require.ErrorContains(t, err, want)
			require.Equal(t, &drain.Report{Node: "node-1", Err: err}, report)
		}
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		_, err := drain.Node(cancelled, c.Client(), "node-1")
		require.ErrorIs(t, err, context.Canceled)
		for _, client := range []kubernetes.Interface{nil, (*kubernetes.Clientset)(nil)} {
			_, err = drain.Plan(t.Context(), client, "node-1")
			require.ErrorContains(t, err, "needs a client")
		}
		_, err = drain.Nodes(t.Context(), c.Client(), []string{"node-1", ""})
		require.ErrorContains(t, err, "the name of a node")
		_, err = drain.Nodes(t.Context(), c.Client(), []string{"node-1", "node-1"})
		require.ErrorContains(t, err, "named twice")
		_, err = drain.Node(t.Context(), c.RESTClientset(), "node/node-1")
		require.ErrorContains(t, err, "cannot be the name of a node")
		_, err = drain.Node(t.Context(), c.Client(), "node-1", drain.WithClock((*sim.Clock)(nil)))
		require.ErrorContains(t, err, "the clock is nil")
		_, err = drain.Nodes(t.Context(), c.Client(), nil)
		require.NoError(t, err)
		require.Empty(t, c.Client().Actions())
	}, sim.WithNodes(1))
}
