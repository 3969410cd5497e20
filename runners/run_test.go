package runners_test

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/runners"
	"github.com/fakecluster/fakecluster/sim"
)

var sixKinds = []runners.Kind{
	runners.ReplicationController, runners.ReplicaSet, runners.Deployment, runners.Job, runners.DaemonSet, runners.StatefulSet,
}

func webOf(kind runners.Kind, replicas int32) runners.Workload {
	return runners.Workload{Kind: kind, Name: "web", Replicas: replicas, Image: "v1"}
}

// atPoll runs f after the nth poll, counted from 1.
func atPoll(n int, f func()) runners.Option {
	return runners.WithProgress(func(runners.StartupStatus) {
		if n--; n == 0 {
			f()
		}
	})
}

func deleteFirstPod(t *testing.T, c *sim.Cluster) func() {
	return func() {
		require.NoError(t, c.Client().CoreV1().Pods("default").Delete(t.Context(), c.Pods()[0].Name, *metav1.NewDeleteOptions(0)))
	}
}

func TestCallsPerPollDoNotGrowWithThePods(t *testing.T) {
	for _, kind := range sixKinds {
		t.Run(string(kind), func(t *testing.T) {
			var calls [2][]string
			for i, n := range []int{2, 40} {
				sim.Test(t, func(t *testing.T, c *sim.Cluster) {
					require.NoError(t, c.Script(sim.Image("v1"), kubeletsim.NeverReady(), kubeletsim.KeepsRunning()))
					_, err := runners.Run(t.Context(), c.Client(), webOf(kind, int32(n)), runners.WithTimeout(10*time.Second), atPoll(10, c.Client().ClearActions))
					require.ErrorIs(t, err, runners.ErrTimeout)
					for _, action := range c.Client().Actions() {
						calls[i] = append(calls[i], action.GetVerb())
					}
				}, sim.WithNodes(n))
			}
			require.Equal(t, calls[0], calls[1])
			require.LessOrEqual(t, len(calls[0]), 3)
			require.Equal(t, len(calls[0])-1, slices.Index(calls[0], "list"), "one list, which comes last")
		})
	}
}

func TestWorkloadsOutlastFaultsAndLostReplies(t *testing.T) {
	for _, kind := range sixKinds {
		t.Run(string(kind), func(t *testing.T) {
			sim.Test(t, func(t *testing.T, c *sim.Cluster) {
				ctx, client, w := t.Context(), c.RESTClientset(), webOf(kind, 3)
				for _, verb := range []string{"create", "patch", "delete"} {
					_, err := c.Inject(sim.Calls{Verbs: []string{verb}, Times: 1}, sim.LostReply())
					require.NoError(t, err)
				}
				_, err := c.Inject(sim.Calls{Chance: 0.2}, sim.ServerError())
				require.NoError(t, err)

				_, err = runners.Run(ctx, client, w)
				require.NoError(t, err)
				if kind != runners.DaemonSet {
					_, err = runners.Scale(ctx, client, w.Ref(), 1)
					require.NoError(t, err)
				}
				require.NoError(t, runners.Stop(ctx, client, w.Ref()))
				require.Empty(t, c.Pods())
			}, sim.WithNodes(3))
		})
	}
}

func TestALostReplyMakesNoSecondPod(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		_, err := c.Inject(sim.Calls{Verbs: []string{"create"}}, sim.LostReply())
		require.NoError(t, err)
		pod := sim.Pod("web")
		pod.Name, pod.GenerateName = "", "web-"
		given := pod.DeepCopy()

		_, err = runners.RunPod(t.Context(), c.Client(), pod)
		require.NoError(t, err)
		_, err = runners.StartPods(t.Context(), c.Client(), pod, 3)
		require.NoError(t, err)

		require.Len(t, c.Pods(), 4)
		require.Equal(t, given, pod)
	}, sim.WithNodes(1))
}

func TestOldFaultRetryLoopLosesItsError(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		busy := apierrors.NewServiceUnavailable("busy")
		c.Client().PrependReactor("*", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
			return action.GetVerb() != "get", nil, busy
		})
		w, brief := webOf(runners.Deployment, 1), runners.WithTimeout(5*time.Second)

		_, runErr := runners.Run(t.Context(), c.Client(), w, brief)
		_, scaleErr := runners.Scale(t.Context(), c.Client(), w.Ref(), 2, brief)
		_, podErr := runners.RunPod(t.Context(), c.Client(), sim.Pod("web"), brief)

		for _, err := range []error{runErr, scaleErr, podErr} {
			require.ErrorIs(t, err, runners.ErrTimeout)
			require.ErrorIs(t, err, busy)
		}
	})
}

func TestOldFaultPatchIsBuiltByPastingStrings(t *testing.T) {
	const awkward = `a"},"spec":{"replicas":9},"b":{"\`
	old, _ := webOf(runners.ReplicationController, 0).Object()
	next := old.DeepCopyObject().(*corev1.ReplicationController)
	next.Name = "next"
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		// The UID is the only text of a patch that is not the runner's own.
		next.UID = awkward
		require.NoError(t, c.Add(old))
		c.Client().PrependReactor("create", "replicationcontrollers", func(action clienttesting.Action) (bool, runtime.Object, error) {
			rc := action.(clienttesting.CreateAction).GetObject()
			return true, rc, c.Client().Tracker().Add(rc)
		})

		_, err := runners.Roll(t.Context(), c.Client(), runners.Rollout{From: "web", To: next})

		require.NoError(t, err)
		actions := c.Client().Actions()
		var patch corev1.ReplicationController
		require.NoError(t, json.Unmarshal(actions[len(actions)-1].(clienttesting.PatchAction).GetPatch(), &patch))
		require.Equal(t, types.UID(awkward), patch.UID)
		require.Nil(t, patch.Spec.Replicas)
	})
}

func TestRestartsCallTheHooks(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		ctx, w := t.Context(), webOf(runners.DaemonSet, 0)
		require.NoError(t, c.Script(sim.OnNode("node-2"), kubeletsim.NeverReady(), kubeletsim.ExitsAfter(time.Second, 1)))
		var dumped []string
		status, err := runners.Run(ctx, c.Client(), w,
			runners.WithNodeDump(func(_ context.Context, nodes []string) { dumped = append(dumped, nodes...) }),
			runners.WithLogDump(func(ctx context.Context, pod *corev1.Pod, container string) {
				require.NoError(t, ctx.Err())
				dumped = append(dumped, pod.Spec.NodeName+" "+container)
			}), runners.WithStallTimeout(time.Hour))

		var restarts *runners.RestartError
		require.ErrorAs(t, err, &restarts)
		require.Equal(t, 6, restarts.Restarts)
		require.Equal(t, []string{"node-2", "node-2 main"}, dumped)
		require.Equal(t, []string{"node-2"}, status.RestartNodes)

		// Those of before a wait are not its business.
		require.NoError(t, c.Script(sim.OnNode("node-2"), kubeletsim.Defaults()))
		_, err = runners.Wait(ctx, c.Client(), w.Ref(), runners.WithMaxRestarts(1), runners.WithStallTimeout(time.Hour))
		require.NoError(t, err)
	}, sim.WithNodes(3))
}

func TestLostPodsAndTheirTolerance(t *testing.T) {
	for _, kind := range sixKinds {
		t.Run(string(kind), func(t *testing.T) {
			for tolerance := range 2 {
				sim.Test(t, func(t *testing.T, c *sim.Cluster) {
					require.NoError(t, c.Script(sim.Image("v1"), kubeletsim.ReadyAfter(8*time.Second)))
					_, err := runners.Run(t.Context(), c.Client(), webOf(kind, 2), atPoll(3, deleteFirstPod(t, c)), runners.WithPodTolerance(tolerance))
					if tolerance == 0 && kind != runners.Job {
						require.ErrorIs(t, err, runners.ErrLostPods)
					} else {
						require.NoError(t, err)
					}
				}, sim.WithNodes(2))
			}
		})
	}
}

func TestSurplusPods(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Script(sim.Labeled("app", "web"), kubeletsim.NeverReady()))
		require.NoError(t, c.Admit(reactors.Validating("keep", func(r *reactors.Request[*corev1.Pod]) error {
			if r.Object == nil {
				return errors.New("no deletions")
			}
			return nil
		})))
		add := atPoll(3, func() { require.NoError(t, c.Add(sim.Pod("extra", sim.Labeled("app", "web")))) })

		_, err := runners.Run(t.Context(), c.Client(), webOf(runners.ReplicaSet, 2), add)

		var diff *runners.PodDiffError
		require.ErrorAs(t, err, &diff)
		require.ErrorIs(t, err, runners.ErrSurplusPods)
		require.Equal(t, 1, diff.Surplus)
		require.Equal(t, "extra", diff.Added[0].Name)
	}, sim.WithNodes(1))
}

func TestAScaleDownBetweenTwoReadsLosesNoPods(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Script(sim.Image("v1"), kubeletsim.ReadyAfter(time.Minute)))
		_, err := c.Inject(sim.Calls{Verbs: []string{"list"}, Resource: "pods", Skip: 3, Times: 1}, sim.Before(func(sim.Call) {
			_, err := c.ClientFor("other").AppsV1().Deployments("default").Patch(t.Context(), "web", types.MergePatchType, []byte(`{"spec":{"replicas":1}}`), metav1.PatchOptions{})
			require.NoError(t, err)
			time.Sleep(time.Second)
		}))
		require.NoError(t, err)

		status, err := runners.Run(t.Context(), c.Client(), webOf(runners.Deployment, 5))

		require.NoError(t, err)
		require.Equal(t, 1, status.Expected)
	}, sim.WithNodes(1))
}

func TestADaemonSetMayLoseANode(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Script(sim.Image("v1"), kubeletsim.ReadyAfter(2*time.Minute)))
		status, err := runners.Run(t.Context(), c.Client(), webOf(runners.DaemonSet, 0), atPoll(3, func() { require.NoError(t, c.RemoveNode("node-1")) }))
		require.NoError(t, err)
		require.Equal(t, 2, status.Expected)
	}, sim.WithNodes(3))
}

func TestSlowButSteadyIsNoStall(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Script(sim.Labeled("app", "db"), kubeletsim.ReadyAfter(20*time.Second)))
		db := sim.StatefulSet("db", 5)
		db.Spec.MinReadySeconds = 40
		_, _, err := runners.RunObject(t.Context(), c.Client(), db, runners.WithStallTimeout(30*time.Second))
		require.NoError(t, err)
		require.EqualValues(t, 5, sim.Get[*appsv1.StatefulSet](c, "db").Status.AvailableReplicas)
	}, sim.WithNodes(1))
}

func TestAFailedWaitSaysWhatItLastSaw(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		ctx, client, big := t.Context(), c.Client(), runners.Ref{Kind: runners.Deployment, Name: "big"}
		_, _, err := runners.RunObject(ctx, client, sim.Deployment("big", 2, sim.Requests("cpu", "5")), runners.WithTimeout(time.Minute))
		require.ErrorIs(t, err, runners.ErrTimeout)
		require.ErrorContains(t, err, "after 1m0s: 1 of 2 ready, 1 waiting for a node; 1 × Unschedulable: 0/1 nodes are available: 1 Insufficient cpu.")

		_, err = runners.Wait(ctx, client, big, runners.WithTimeout(time.Hour), runners.WithStallTimeout(time.Hour))
		require.ErrorIs(t, err, runners.ErrProgressDeadline)
		_, err = runners.Scale(ctx, client, big, 1)
		require.NoError(t, err)

		orphan := webOf(runners.Deployment, 1)
		orphan.ServiceAccountName = "absent"
		short, cancel := context.WithTimeout(ctx, 5*time.Second+time.Millisecond)
		defer cancel()
		_, err = runners.Run(short, client, orphan)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.ErrorContains(t, err, `serviceaccount "absent" not found`)

		_, err = runners.Wait(ctx, client, orphan.Ref(), atPoll(1, func() { require.NoError(t, runners.Stop(ctx, client, orphan.Ref())) }))
		require.ErrorIs(t, err, runners.ErrDeleted)

		require.NoError(t, c.Script(sim.Labeled("app", "bad"), kubeletsim.NeverReady(), kubeletsim.ExitsAfter(time.Second, 3)))
		job := sim.Job("bad")
		job.Spec.BackoffLimit = ptr.To[int32](2)
		_, status, err := runners.RunObject(ctx, client, job)
		require.ErrorIs(t, err, runners.ErrFailed)
		require.ErrorContains(t, err, "BackoffLimitExceeded")
		require.Equal(t, 3, status.Inactive)

		pod := sim.Pod("bad")
		pod.Spec.RestartPolicy = corev1.RestartPolicyNever
		pod, err = runners.RunPod(ctx, client, pod)
		require.ErrorIs(t, err, runners.ErrFailed)
		require.ErrorContains(t, err, "exited with 3")
		require.Equal(t, "node-1", pod.Spec.NodeName)
		require.Equal(t, corev1.PodFailed, pod.Status.Phase)
	}, sim.WithNodes(1))
}

func TestCSVKeepsTextAsText(t *testing.T) {
	const formula = "=SUM(1,2)\n\"x\""
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		c.Client().PrependReactor("list", "pods", func(clienttesting.Action) (bool, runtime.Object, error) {
			pods := c.Pods()
			for i := range pods {
				pods[i].Status = corev1.PodStatus{Reason: formula}
			}
			return true, &corev1.PodList{Items: pods}, nil
		})
		var out bytes.Buffer
		rows := runners.WithCSV(&out)
		for _, name := range []string{"a", "b"} {
			_, err := runners.StartPods(t.Context(), c.Client(), sim.Pod(name), 1, rows, runners.WithTimeout(time.Second))
			require.ErrorIs(t, err, runners.ErrTimeout)
		}
		records, err := csv.NewReader(&out).ReadAll()
		require.NoError(t, err)
		require.Len(t, records, 5)
		require.Equal(t, "'"+formula+" (1)", records[4][13])

		reader, closed := io.Pipe()
		require.NoError(t, reader.Close())
		_, err = runners.RunPod(t.Context(), c.Client(), sim.Pod("c"), runners.WithCSV(closed))
		require.ErrorIs(t, err, io.ErrClosedPipe)
	})
}

func TestBadArgumentsMakeNoCalls(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		ctx, client, w := t.Context(), c.Client(), webOf(runners.Deployment, 1)
		cancelled, cancel := context.WithCancel(ctx)
		cancel()
		second := func(_ runners.StartupStatus, err error) error { return err }
		run := func(edit func(*runners.Workload)) error {
			w := w
			edit(&w)
			return second(runners.Run(ctx, client, w))
		}
		for want, err := range map[string]error{
			"not one of":             run(func(w *runners.Workload) { w.Kind = "" }),
			"name must not be empty": run(func(w *runners.Workload) { w.Name = "" }),
			`the namespace "a/b"`:    run(func(w *runners.Workload) { w.Namespace = "a/b" }),
			"has no image":           run(func(w *runners.Workload) { w.Image = "" }),
			"(-1) must not":          run(func(w *runners.Workload) { w.Replicas = -1 }),
			"disagree": run(func(w *runners.Workload) {
				w.Labels, w.Selector = map[string]string{"a": "1"}, map[string]string{"a": "2"}
			}),
			"client must not be nil": second(runners.Run(ctx, (*kubernetes.Clientset)(nil), w)),
			"canceled":               second(runners.Run(cancelled, client, w)),
			"must be positive":       second(runners.Run(ctx, client, w, runners.WithPollInterval(0))),
			"limit on restarts":      second(runners.Run(ctx, client, w, runners.WithMaxRestarts(-1))),
			"object must not be nil": third(runners.RunObject(ctx, client, (*appsv1.Deployment)(nil))),
			"*v1.Pod is not":         third(runners.RunObject(ctx, client, sim.Pod("a"))),
			"(-2) must not":          second(runners.Scale(ctx, client, w.Ref(), -2)),
			"(-3) must not":          second(runners.StartPods(ctx, client, sim.Pod("a"), -3)),
			"pod must not be nil":    second(runners.StartPods(ctx, client, nil, 1)),
			"no controller":          second(runners.Roll(ctx, client, runners.Rollout{})),
			"kind":                   runners.Stop(ctx, client, runners.Ref{}),
		} {
			require.ErrorContains(t, err, want)
		}
		require.Empty(t, client.Actions())
	})
}

func TestRunObjectNamesWhatItCreated(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		web := sim.Deployment("web", 2, sim.Requests("cpu", "5"))
		web.Namespace, web.Name, web.GenerateName = "", "", "web-"
		ref, _, err := runners.RunObject(t.Context(), c.Client(), web, runners.WithTimeout(time.Minute))
		require.ErrorIs(t, err, runners.ErrTimeout)
		require.Equal(t, runners.Ref{Kind: runners.Deployment, Namespace: "default", Name: sim.List[*appsv1.Deployment](c)[0].Name}, ref)

		web.Name = ref.Name
		ref, _, err = runners.RunObject(t.Context(), c.Client(), web)
		require.Error(t, err)
		require.Zero(t, ref, "a clean-up must not stop somebody else's workload")
	}, sim.WithNodes(1))
}

func third(_ runners.Ref, _ runners.StartupStatus, err error) error { return err }

func TestTheLoggerHearsOfWrites(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		var log strings.Builder
		_, _, err := runners.RunObject(t.Context(), c.Client(), sim.Deployment("web", 1), runners.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		require.NoError(t, err)
		require.Contains(t, log.String(), `msg=created workload="deployment default/web"`)
	}, sim.WithNodes(1))
}
