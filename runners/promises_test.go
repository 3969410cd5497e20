package runners_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/runners"
	"github.com/fakecluster/fakecluster/sim"
)

// podCreators are the ways to create the pod p-0.
var podCreators = map[string]func(context.Context, kubernetes.Interface, *corev1.Pod) error{
	"RunPod": func(ctx context.Context, c kubernetes.Interface, pod *corev1.Pod) error {
		pod.Name = "p-0"
		return errorOf(runners.RunPod(ctx, c, pod))
	},
	"StartPods": func(ctx context.Context, c kubernetes.Interface, pod *corev1.Pod) error {
		return errorOf(runners.StartPods(ctx, c, pod, 1))
	},
	"CreatePods": func(ctx context.Context, c kubernetes.Interface, pod *corev1.Pod) error {
		return errorOf(runners.CreatePods(ctx, c, []runners.PodBatch{{Count: 1, Strategy: runners.PodsLike(pod)}}))
	},
}

func TestEveryCreateBehavesAlike(t *testing.T) {
	for name, create := range podCreators {
		t.Run(name+" does not take another's object after a 429", func(t *testing.T) {
			sim.Test(t, func(t *testing.T, c *sim.Cluster) {
				first := sim.Calls{Verbs: []string{"create"}, Times: 1}
				injected(t, c, first, sim.Before(func(sim.Call) { require.NoError(t, c.Add(sim.Pod("p-0"))) }))
				injected(t, c, first, sim.Throttled(0))
				err := create(t.Context(), c.Client(), sim.Pod("p"))
				require.True(t, apierrors.IsAlreadyExists(err), "%v", err)
			}, sim.WithNodes(1))
		})
		t.Run(name+" waits for a new namespace's account", func(t *testing.T) {
			sim.Test(t, func(t *testing.T, c *sim.Cluster) {
				start, refusal := time.Now(), errors.New(`error looking up service account default/default: serviceaccount "default" not found`)
				c.Client().PrependReactor("create", "pods", func(clienttesting.Action) (bool, runtime.Object, error) {
					return time.Since(start) < 3*time.Second, nil, apierrors.NewForbidden(corev1.Resource("pods"), "p-0", refusal)
				})
				require.NoError(t, create(t.Context(), c.Client(), sim.Pod("p")))
			}, sim.WithNodes(1))
		})
		t.Run(name+" takes a pod that was read", func(t *testing.T) {
			sim.Test(t, func(t *testing.T, c *sim.Cluster) {
				require.NoError(t, c.Add(sim.Pod("p")))
				require.NoError(t, create(t.Context(), c.RESTClientset(), sim.Get[*corev1.Pod](c, "p")))
				require.Len(t, c.Pods(), 2)
			}, sim.WithNodes(1))
		})
	}
}

func TestARollTakesAnEditedCopyOfTheOldController(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, errorOf(runners.Run(t.Context(), c.Client(), webOf(runners.ReplicationController, 2))))
		next := sim.Get[*corev1.ReplicationController](c, "web")
		next.Name, next.Spec.Template.Spec.Containers[0].Image = "next", "v2"
		given := next.DeepCopy()
		require.NoError(t, errorOf(runners.Roll(t.Context(), c.RESTClientset(), runners.Rollout{From: "web", To: next})))
		require.Len(t, c.Pods(sim.Ready, sim.Image("v2")), 2)
		require.Equal(t, given, next)
	}, sim.WithNodes(1))
}

func TestABadNamespaceIsRefusedAtOnce(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		const bad = "a/b"
		ctx, client := t.Context(), c.RESTClientset()
		for i, err := range []error{
			errorOf(runners.WaitForJobComplete(ctx, client, bad, "a")), errorOf(runners.WaitForAnyJobFinished(ctx, client, runners.JobFilter{Namespace: bad})),
			errorOf(runners.WaitForDeploymentObserved(ctx, client, bad, "a")), runners.DeleteSecret(ctx, client, bad, "a"),
			errorOf(runners.WaitForEventAfter(ctx, client, bad, func(context.Context) error { return nil }, func(*corev1.Event) bool { return true })),
			errorOf(runners.CreatePods(ctx, client, []runners.PodBatch{{Namespace: bad, Count: 1, Strategy: runners.PodsLike(sim.Pod("p"))}})),
			errorOf(runners.ServiceAccountConfig(ctx, client, c.RESTConfig(), runners.ServiceAccount{Namespace: bad, Name: "a"})),
			errorOf(runners.NewMembers(client, c, bad, "db")),
		} {
			require.NotErrorIs(t, err, runners.ErrTimeout, "case %d", i)
			require.ErrorContains(t, err, `the namespace "a/b"`, "case %d", i)
		}
	})
}

func TestOneTimeoutCoversAllTheStepsOfSettingUp(t *testing.T) {
	brief := runners.WithTimeout(10 * time.Second)
	for name, setUp := range map[string]func(context.Context, kubernetes.Interface) error{
		"pods": func(ctx context.Context, c kubernetes.Interface) error {
			return errorOf(runners.CreatePods(ctx, c, []runners.PodBatch{{Count: 1, Strategy: runners.PodsLike(sim.Pod("p"))}}, brief))
		},
		"nodes": func(ctx context.Context, c kubernetes.Interface) error {
			prepared, err := runners.PrepareNodes(ctx, c, []runners.NodeStrategy{{Labels: map[string]string{"a": "b"}}}, brief)
			require.NotEmpty(t, prepared.Names)
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			sim.Test(t, func(t *testing.T, c *sim.Cluster) {
				injected(t, c, sim.Calls{Verbs: []string{"list"}, Times: 8}, sim.ServerError())
				injected(t, c, sim.Calls{Verbs: []string{"create", "patch"}}, sim.ServerError())
				start := time.Now()
				require.ErrorIs(t, setUp(t.Context(), c.Client()), runners.ErrTimeout)
				require.Equal(t, 10*time.Second, time.Since(start))
			}, sim.WithNodes(1))
		})
	}
}

func TestAJobDeletedLongBeforeItsTTLHasNotStarted(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		job := sim.Job("a")
		job.Spec.TTLSecondsAfterFinished = ptr.To[int32](3600)
		_, _, err := runners.RunObject(t.Context(), c.Client(), job, atPoll(2, func() {
			require.NoError(t, runners.Stop(t.Context(), c.Client(), runners.Ref{Kind: runners.Job, Name: "a"}))
		}))
		require.ErrorIs(t, err, runners.ErrDeleted)
	})
}

func TestScaleDoesNotPassOnAnEarlierGeneration(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		w := webOf(runners.Deployment, 1)
		require.NoError(t, errorOf(runners.Run(t.Context(), c.Client(), w)))
		time.Sleep(time.Minute)
		injected(t, c, sim.Calls{}, sim.StaleReads(5*time.Second))
		status, err := runners.Scale(t.Context(), c.Client(), w.Ref(), 3)
		require.NoError(t, err)
		require.Equal(t, 3, status.Ready)
	}, sim.WithNodes(1))
}

func TestEveryWaitTellsItsObjectFromASuccessor(t *testing.T) {
	members := func(c kubernetes.Interface) *runners.Members {
		db, _ := runners.NewMembers(c, nil, "", "web")
		return db
	}
	for name, row := range map[string]struct {
		kind runners.Kind
		wait func(context.Context, kubernetes.Interface) error
	}{
		"rollout": {runners.Deployment, func(ctx context.Context, c kubernetes.Interface) error {
			return errorOf(runners.WaitForDeploymentRollout(ctx, c, "", "web"))
		}},
		"scale": {runners.ReplicaSet, func(ctx context.Context, c kubernetes.Interface) error {
			return errorOf(runners.Scale(ctx, c, runners.Ref{Kind: runners.ReplicaSet, Name: "web"}, 2))
		}},
		"members":  {runners.StatefulSet, func(ctx context.Context, c kubernetes.Interface) error { return members(c).WaitUntilReady(ctx) }},
		"restart":  {runners.StatefulSet, func(ctx context.Context, c kubernetes.Interface) error { return members(c).Restart(ctx) }},
		"bring up": {runners.StatefulSet, func(ctx context.Context, c kubernetes.Interface) error { return members(c).BringUp(ctx, 3, nil) }},
	} {
		for _, again := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				sim.Test(t, func(t *testing.T, c *sim.Cluster) {
					w := webOf(row.kind, 1)
					first, _ := w.Object()
					require.NoError(t, errors.Join(c.Script(sim.Image("v1"), kubeletsim.NeverReady()), c.Add(first), c.Settle()))
					w.Image, w.Replicas = "v2", 2
					injected(t, c, sim.Calls{Caller: "waiter", Skip: 1, Times: 1}, sim.Before(func(sim.Call) {
						require.NoError(t, runners.Stop(t.Context(), c.Client(), w.Ref()))
						if again {
							require.NoError(t, errorOf(runners.Run(t.Context(), c.Client(), w)))
						}
					}))
					require.ErrorIs(t, row.wait(t.Context(), c.ClientFor("waiter")), runners.ErrDeleted)
					if require.NoError(t, c.Settle()); again {
						require.Len(t, c.Pods(sim.Ready), 2, "the successor is left alone")
					}
				}, sim.WithNodes(1))
			})
		}
	}
}

func TestARestartGoesOnAfterAKillAtAnyCall(t *testing.T) {
	for n, hit := 0, true; hit; n++ {
		hit = false
		withMembers(t, sim.StatefulSet("db", 2), func(t *testing.T, c *sim.Cluster, _ *runners.Members) {
			kill := injected(t, c, sim.Calls{Caller: "operator", Skip: n, Times: 1}, sim.Kill(time.Second))
			require.NoError(t, c.Launch(t.Context(), "operator", func(ctx context.Context, p *sim.Process) error {
				db, err := runners.NewMembers(p.Client(), nil, "", "db", runners.WithPollInterval(5*time.Second))
				return errors.Join(err, db.Restart(ctx))
			}))
			require.Len(t, c.Pods(sim.Ready), 2, "killed at call %d", n)
			require.Empty(t, sim.Get[*appsv1.StatefulSet](c, "db").Annotations)
			hit = kill.Hits() > 0
		})
	}
}

func TestMembersThatAreNotReadyCanBeRestarted(t *testing.T) {
	withMembers(t, sim.StatefulSet("db", 3), func(t *testing.T, c *sim.Cluster, db *runners.Members) {
		require.NoError(t, errors.Join(c.Script(sim.Labeled("app", "db"), kubeletsim.NeverReady()), c.CrashPods(sim.Labeled("app", "db"))))
		time.Sleep(time.Minute)
		require.Empty(t, c.Pods(sim.Ready))
		injected(t, c, sim.Calls{Verbs: []string{"patch"}, Skip: 1, Times: 1}, sim.Before(func(sim.Call) {
			require.NoError(t, c.Script(sim.Labeled("app", "db"), kubeletsim.Defaults()))
		}))
		require.NoError(t, db.Restart(t.Context()))
	})
}

func TestScalingAJobDoesNotCountEarlierSuccesses(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		job := sim.Job("a")
		job.Spec.Completions = ptr.To[int32](100)
		require.NoError(t, errors.Join(c.Script(sim.Labeled("app", "a"), kubeletsim.ExitsAfter(5*time.Second, 0)), c.Add(job)))
		time.Sleep(time.Minute)
		status, err := runners.Scale(t.Context(), c.Client(), runners.Ref{Kind: runners.Job, Name: "a"}, 5)
		require.NoError(t, err)
		require.GreaterOrEqual(t, status.Ready, 4, "the fifth may have succeeded since")
	}, sim.WithNodes(1))
}

func TestARollWhoseControllerIsDeletedSaysSo(t *testing.T) {
	for _, verb := range []string{"patch", "create"} { // as it notes a step, and as it starts a hook
		sim.Test(t, func(t *testing.T, c *sim.Cluster) {
			rollout, _ := threeToRoll(t, c)
			rollout.Between = &runners.Hook{Pod: sim.Pod("hook"), OnFailure: runners.RetryOnFailure}
			injected(t, c, sim.Calls{Caller: "roller", Verbs: []string{verb}, Skip: 1, Times: 1}, sim.Before(func(sim.Call) {
				require.NoError(t, runners.Stop(t.Context(), c.Client(), runners.Ref{Kind: runners.ReplicationController, Name: "next"}))
			}))
			require.ErrorIs(t, errorOf(runners.Roll(t.Context(), c.ClientFor("roller"), rollout)), runners.ErrDeleted, verb)
		}, sim.WithNodes(1))
	}
}

func TestSlowCallsOnASteppedClusterUseUpTheTimeout(t *testing.T) {
	c, err := sim.New()
	require.NoError(t, err)
	defer c.Close()
	injected(t, c, sim.Calls{Verbs: []string{"create"}}, sim.Latency(2*time.Second))
	pods, err := runners.CreatePods(t.Context(), c.Client(), []runners.PodBatch{{Count: 50, Strategy: runners.PodsLike(sim.Pod("p"))}},
		runners.WithClock(c.Clock()), runners.WithTimeout(5*time.Second), runners.WithConcurrency(1))
	require.ErrorIs(t, err, runners.ErrTimeout)
	require.Len(t, pods, 3)
}
