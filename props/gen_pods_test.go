package props

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/fakecluster/fakecluster/props/internal/model"
)

// genPodShares requires that each label is given to at least one pod in a hundred.
func genPodShares(t *testing.T, n int, pods *rapid.Generator[*corev1.Pod], labels func(*corev1.Pod) map[string]bool) {
	counts := genCounts{}
	for seed := range n {
		counts.add(labels(pods.Example(seed)))
	}
	counts.atLeast(t, n, 1)
}

func TestReachablePodsFitTheirSpecsAndCoverALife(t *testing.T) {
	genPodShares(t, 400, ReachablePods(), func(pod *corev1.Pod) map[string]bool {
		status, ready := pod.Status, model.Condition(pod, corev1.PodReady).Status == corev1.ConditionTrue
		var main, first corev1.ContainerStatus
		if len(status.ContainerStatuses) > 0 {
			require.NotEmpty(t, pod.Spec.NodeName)
			require.Len(t, status.ContainerStatuses, len(pod.Spec.Containers))
			require.Len(t, status.InitContainerStatuses, len(pod.Spec.InitContainers))
			main = status.ContainerStatuses[slices.IndexFunc(status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.Name == "main" })]
		}
		if len(status.InitContainerStatuses) > 0 {
			first = status.InitContainerStatuses[0]
		}
		waitsFor := func(reason string) bool { return main.State.Waiting != nil && main.State.Waiting.Reason == reason }
		return map[string]bool{
			"ready": ready, "unready": status.Phase == corev1.PodRunning && !ready, "terminating and ready": pod.DeletionTimestamp != nil && ready,
			"succeeded": status.Phase == corev1.PodSucceeded, "failed": status.Phase == corev1.PodFailed, "evicted": status.Reason == "Evicted",
			"unschedulable": model.Condition(pod, corev1.PodScheduled).Reason == corev1.PodReasonUnschedulable,
			"initialising":  model.Condition(pod, corev1.PodInitialized).Status == corev1.ConditionFalse,
			"restarted":     main.RestartCount > 0, "backing off": waitsFor("CrashLoopBackOff"), "init restarted": first.RestartCount > 0,
			"restarted beside a sidecar": main.RestartCount > 0 && first.Name == "sidecar" && first.State.Running != nil,
		}
	})
}

func TestArbitraryPodsAreOdd(t *testing.T) {
	genPodShares(t, 3000, ArbitraryPods(), func(pod *corev1.Pod) map[string]bool {
		status, ready := pod.Status, model.Condition(pod, corev1.PodReady).Status == corev1.ConditionTrue
		some := func(is func(corev1.ContainerState) bool) bool {
			return slices.ContainsFunc(status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return is(c.State) })
		}
		return map[string]bool{
			"no phase": status.Phase == "", "strange phase": status.Phase == "Nonsense", "no conditions": len(status.Conditions) == 0,
			"failed and ready": status.Phase == corev1.PodFailed && ready, "running on no node": status.Phase == corev1.PodRunning && pod.Spec.NodeName == "",
			"ready and not": ready && slices.ContainsFunc(status.Conditions, func(c corev1.PodCondition) bool {
				return c.Type == corev1.PodReady && c.Status == corev1.ConditionFalse
			}),
			"no state":   some(func(s corev1.ContainerState) bool { return s == corev1.ContainerState{} }),
			"two states": some(func(s corev1.ContainerState) bool { return s.Running != nil && s.Terminated != nil }),
		}
	})
}
