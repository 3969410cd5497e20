package runners_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	clienttesting "k8s.io/client-go/testing"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/runners"
	"github.com/fakecluster/fakecluster/sim"
)

// threeToRoll starts three pods, and returns a roll of them and the stages of the hooks that start.
func threeToRoll(t *testing.T, c *sim.Cluster) (runners.Rollout, *[]string) {
	_, err := runners.Run(t.Context(), c.Client(), webOf(runners.ReplicationController, 3))
	require.NoError(t, err)
	obj, err := runners.Workload{Kind: runners.ReplicationController, Name: "next", Replicas: 3, Image: "v2"}.Object()
	require.NoError(t, err)
	var stages []string
	require.NoError(t, c.Script(sim.Labeled("app", "hook"), kubeletsim.ExitsAfter(time.Second, 0)))
	require.NoError(t, c.Admit(reactors.Validating("count", func(r *reactors.Request[*corev1.Pod]) error {
		if r.Operation == admissionv1.Create && r.Object.Labels["app"] == "hook" {
			stages = append(stages, strings.Split(r.Object.Name, "-")[1])
		}
		return nil
	})))
	return runners.Rollout{From: "web", To: obj.(*corev1.ReplicationController)}, &stages
}

func TestARollGoesOnAfterAnInterruptionAtAnyCall(t *testing.T) {
	for _, recreate := range []bool{false, true} {
		for calls, finished := 1, false; !finished; calls++ {
			sim.Test(t, func(t *testing.T, c *sim.Cluster) {
				finished = true // unless the test gets to its end
				rollout, stages := threeToRoll(t, c)
				hook, poll := &runners.Hook{Pod: sim.Pod("hook")}, runners.WithPollInterval(5*time.Second)
				rollout.Recreate, rollout.Before, rollout.Between, rollout.After = recreate, hook, hook, hook
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				left, dying := calls, c.ClientFor("dying")
				dying.PrependReactor("*", "*", func(clienttesting.Action) (bool, runtime.Object, error) {
					if left--; left < 0 {
						cancel()
					}
					return left < 0, nil, ctx.Err()
				})

				_, interrupted := runners.Roll(ctx, dying, rollout, poll)
				status, err := runners.Roll(t.Context(), c.Client(), rollout, poll)

				require.NoError(t, err, "after %d calls", calls)
				require.Equal(t, 3, status.Ready)
				require.Empty(t, c.Pods(sim.Image("v1"), sim.Ready))
				require.Equal(t, []string{"before", "between", "after"}, *stages)
				finished = interrupted == nil
			}, sim.WithNodes(1))
		}
	}
}

func TestARollOutlastsLostReplies(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		rollout, stages := threeToRoll(t, c)
		rollout.Before = &runners.Hook{Pod: sim.Pod("hook")}
		given := rollout.To.DeepCopy()
		_, err := c.Inject(sim.Calls{Verbs: []string{"create"}}, sim.LostReply())
		require.NoError(t, err)
		_, err = c.Inject(sim.Calls{Verbs: []string{"patch"}, Chance: 0.5}, sim.LostReply())
		require.NoError(t, err)

		_, err = runners.Roll(t.Context(), c.Client(), rollout)

		require.NoError(t, err)
		require.Equal(t, []string{"before"}, *stages)
		require.Equal(t, given, rollout.To)
	}, sim.WithNodes(1))
}

func TestAFailedHookFollowsItsPolicy(t *testing.T) {
	for policy, want := range map[runners.FailurePolicy]struct {
		err   error
		tries int
	}{runners.AbortOnFailure: {runners.ErrFailed, 1}, runners.IgnoreFailure: {nil, 1}, runners.RetryOnFailure: {nil, 4}} {
		sim.Test(t, func(t *testing.T, c *sim.Cluster) {
			rollout, stages := threeToRoll(t, c)
			rollout.Before = &runners.Hook{Pod: sim.Pod("hook"), OnFailure: policy}
			require.NoError(t, c.Script(sim.Labeled("app", "hook"), kubeletsim.ExitsAfter(time.Second, 1)))
			mend := time.AfterFunc(18*time.Second, func() { _ = c.Script(sim.Labeled("app", "hook"), kubeletsim.ExitsAfter(time.Second, 0)) })
			defer mend.Stop()

			_, err := runners.Roll(t.Context(), c.Client(), rollout)

			require.ErrorIs(t, err, want.err)
			require.Len(t, *stages, want.tries)
		}, sim.WithNodes(1))
	}
}

func TestARollToABadImageKeepsTheOldPods(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		rollout, _ := threeToRoll(t, c)
		rollout.MaxUnavailable = intstr.FromInt32(1)
		require.NoError(t, c.Script(sim.Image("v2"), kubeletsim.Unpullable()))

		_, err := runners.Roll(t.Context(), c.Client(), rollout)

		require.ErrorIs(t, err, runners.ErrNoProgress)
		require.ErrorContains(t, err, "2 pods of web are left")
		require.Len(t, c.Pods(sim.Ready), 2)
	}, sim.WithNodes(1))
}

func TestABadRolloutWritesNothing(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		good, _ := threeToRoll(t, c)
		for want, edit := range map[string]func(*runners.Rollout){
			"not found":      func(r *runners.Rollout) { r.From = "absent" },
			"to itself":      func(r *runners.Rollout) { r.From = "next" },
			"negative":       func(r *runners.Rollout) { r.MaxSurge = intstr.FromInt32(-1) },
			"percentage":     func(r *runners.Rollout) { r.MaxSurge = intstr.FromString("few") },
			"do not apply":   func(r *runners.Rollout) { r.Recreate, r.MaxSurge = true, intstr.FromInt32(1) },
			"needs a pod":    func(r *runners.Rollout) { r.After = &runners.Hook{} },
			"would adopt":    func(r *runners.Rollout) { r.After = &runners.Hook{Pod: sim.Pod("web")} },
			"failure policy": func(r *runners.Rollout) { r.After = &runners.Hook{Pod: sim.Pod("hook"), OnFailure: 7} },
		} {
			rollout := good
			edit(&rollout)
			_, err := runners.Roll(t.Context(), c.Client(), rollout)
			require.ErrorContains(t, err, want)
		}
		require.Len(t, sim.List[*corev1.ReplicationController](c), 1)
	}, sim.WithNodes(1))
}
