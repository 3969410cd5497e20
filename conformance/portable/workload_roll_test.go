package portable

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/fakecluster/fakecluster/runners"
)

// workloadRollout starts four pods of "old", and returns the roll to "new".
func (b *bed) workloadRollout() runners.Rollout {
	b.addNode("a")
	b.workloadRun(b.workload(runners.ReplicationController, "old", 4))
	obj, err := b.workload(runners.ReplicationController, "new", 0).Object()
	require.NoError(b.t, err)
	next := obj.(*corev1.ReplicationController)
	next.Spec.Replicas = nil
	return runners.Rollout{From: "old", To: next}
}

// A workloadCensus is the pods at one moment.
type workloadCensus struct{ old, next, ready, all int }

// workloadFollow runs f, and returns a census for each change of a pod and, by stage, for each hook's start.
// It ends the hooks, which must have no node, in the phase given.
func (b *bed) workloadFollow(phase corev1.PodPhase, f func()) (history []workloadCensus, hooks map[string][]workloadCensus) {
	pods := b.client.CoreV1().Pods(b.ns)
	list, err := pods.List(b.ctx, metav1.ListOptions{})
	require.NoError(b.t, err)
	watcher, err := pods.Watch(b.ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion})
	require.NoError(b.t, err)
	known := map[string]corev1.Pod{}
	for _, pod := range list.Items {
		known[pod.Name] = pod
	}
	hooks = map[string][]workloadCensus{}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for event := range watcher.ResultChan() {
			pod, ok := event.Object.(*corev1.Pod)
			if !ok {
				return
			}
			if known[pod.Name] = *pod; event.Type == watch.Deleted {
				delete(known, pod.Name)
			}
			history = append(history, workloadCount(known))
			if pod.Labels["app"] == "hook" && event.Type == watch.Added {
				stage := strings.Split(pod.Name, "-")[1]
				hooks[stage] = append(hooks[stage], history[len(history)-1])
				b.workloadSetStatus(pod.Name, func(s *corev1.PodStatus) { s.Phase = phase })
			}
		}
	}()
	defer func() { watcher.Stop(); <-ended }()
	f()
	return history, hooks
}

func workloadCount(pods map[string]corev1.Pod) (c workloadCensus) {
	for _, pod := range pods {
		s := runners.Startup([]corev1.Pod{pod}, 0)
		switch pod.Labels["app"] {
		case "old":
			c.old += s.Created
		case "new":
			c.next += s.Created
		default:
			continue
		}
		c.ready, c.all = c.ready+s.Ready, c.all+1
	}
	return c
}

func (b *bed) workloadHook(policy runners.FailurePolicy) *runners.Hook {
	pod := b.workloadPod("hook")
	pod.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/hold"}}
	return &runners.Hook{Pod: pod, OnFailure: policy}
}

func TestWorkloadRollKeepsItsBoundsAndRunsHooks(t *testing.T) {
	for name, test := range map[string]struct {
		surge, unavailable intstr.IntOrString
		most, leastReady   int
		oldBetween         int
	}{
		"default":     {most: 5, leastReady: 4, oldBetween: 4},
		"percentages": {surge: intstr.FromString("30%"), unavailable: intstr.FromString("30%"), most: 6, leastReady: 3, oldBetween: 4},
		"no surge":    {unavailable: intstr.FromString("1%"), most: 4, leastReady: 3, oldBetween: 3},
		"recreate":    {most: 4},
	} {
		t.Run(name, func(t *testing.T) {
			everywhere(t, func(t *testing.T, b *bed) {
				rollout, hook := b.workloadRollout(), b.workloadHook(runners.AbortOnFailure)
				rollout.Recreate, rollout.MaxSurge, rollout.MaxUnavailable = name == "recreate", test.surge, test.unavailable
				rollout.Before, rollout.Between, rollout.After = hook, hook, hook

				history, hooks := b.workloadFollow(corev1.PodSucceeded, func() {
					status, err := runners.Roll(b.ctx, b.client, rollout, workloadOptions()...)
					require.NoError(t, err)
					require.Equal(t, runners.StartupStatus{Expected: 4, Created: 4, Ready: 4}, status)
				})

				for _, c := range history {
					require.LessOrEqual(t, c.old+c.next, test.most)
					require.GreaterOrEqual(t, c.ready, test.leastReady)
					require.False(t, rollout.Recreate && c.next > 0 && c.all > c.next, "an old pod beside a new one")
				}
				require.Equal(t, []workloadCensus{{old: 4, ready: 4, all: 4}}, hooks["before"])
				between, after := hooks["between"][0], hooks["after"][0]
				require.Equal(t, []int{test.oldBetween, min(test.oldBetween, 1)}, []int{between.old, between.next})
				require.Equal(t, []int{0, 4, 4}, []int{after.old, after.next, after.ready})
			})
		})
	}
}

func TestWorkloadRollResumes(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bed) {
		rollout := b.workloadRollout()
		rollout.Before, rollout.After = b.workloadHook(runners.AbortOnFailure), b.workloadHook(runners.AbortOnFailure)

		_, hooks := b.workloadFollow(corev1.PodFailed, func() {
			_, err := runners.Roll(b.ctx, b.client, rollout, workloadOptions()...)
			require.ErrorIs(t, err, runners.ErrFailed)
		})
		require.Len(t, hooks["before"], 1)
		require.Empty(t, b.workloadPods("app=new"))

		_, hooks = b.workloadFollow(corev1.PodSucceeded, func() {
			ctx, cancel := context.WithCancel(b.ctx)
			defer cancel()
			_, err := runners.Roll(ctx, b.client, rollout, workloadOptions(workloadOnce(workloadHas(2), cancel))...)
			require.ErrorIs(t, err, context.Canceled)
			for range 2 {
				status, err := runners.Roll(b.ctx, b.client, rollout, workloadOptions()...)
				require.NoError(t, err)
				require.Equal(t, 4, status.Ready)
			}
		})
		require.Len(t, hooks["before"], 1)
		require.Len(t, hooks["after"], 1)

		rollout.To.Spec.Template.Spec.Containers[0].Image = "another"
		_, err := runners.Roll(b.ctx, b.client, rollout, runners.WithTimeout(time.Minute))
		require.True(t, apierrors.IsAlreadyExists(err), "%v", err)
	})
}
