package runners_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/runners"
	"github.com/fakecluster/fakecluster/sim"
)

func TestStartupPutsEachPodInOneCount(t *testing.T) {
	onNode := sim.OnNode("n")
	crashing := sim.Pod("crashing", sim.Unready, onNode)
	crashing.Status.InitContainerStatuses = []corev1.ContainerStatus{{RestartCount: 1}}
	crashing.Status.ContainerStatuses[0].RestartCount = 2
	crashing.Status.ContainerStatuses[0].State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
	pods := []corev1.Pod{
		*sim.Pod("ready", sim.Ready, onNode), *crashing, *sim.Pod("waiting", sim.Pending), {}, *sim.Pod("pending", sim.Pending, onNode),
		*sim.Pod("done", sim.Succeeded, onNode), *sim.Pod("failed", sim.Failed, onNode), *sim.Pod("leaving", sim.Terminating, onNode),
		{Status: corev1.PodStatus{Phase: corev1.PodUnknown}},
	}

	status := runners.Startup(pods, 7)

	require.Equal(t, runners.StartupStatus{
		Expected: 7, Created: 6, Ready: 1, RunningNotReady: 1, Waiting: 2, Pending: 1, Inactive: 2, Terminating: 1, Unknown: 1,
		Restarts: 3, RestartNodes: []string{"n"}, Reasons: map[string]int{"CrashLoopBackOff": 1, "ContainerCreating": 1},
	}, status)
	require.Equal(t, "1 of 7 ready, 1 not created, 1 running but not ready, 2 waiting for a node, 1 pending on a node, 2 inactive, "+
		"1 terminating, 1 unknown, 3 restarts on n; 1 × ContainerCreating; 1 × CrashLoopBackOff", status.String())
}

func TestOldFaultEmptyPhaseFallsInNoCount(t *testing.T) {
	status := runners.Startup([]corev1.Pod{{}, {Spec: corev1.PodSpec{NodeName: "n"}}}, 2)

	require.Equal(t, runners.StartupStatus{Expected: 2, Created: 2, Waiting: 1, Pending: 1}, status)
}

func TestStartupNamesTheContainerInTrouble(t *testing.T) {
	var pod corev1.Pod
	for _, reason := range []string{"ContainerCreating", "ImagePullBackOff"} {
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses,
			corev1.ContainerStatus{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}})
	}

	require.Equal(t, map[string]int{"ImagePullBackOff": 1}, runners.Startup([]corev1.Pod{pod}, 1).Reasons)
}
