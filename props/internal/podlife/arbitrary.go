package podlife

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"pgregory.net/rapid"

	"github.com/fakecluster/fakecluster/props/internal/draw"
	"github.com/fakecluster/fakecluster/props/internal/shape"
)

// Arbitrary draws a pod whose status has no regard for its spec or for itself.
func Arbitrary(t *rapid.T) *corev1.Pod {
	w := shape.New(shape.Pod, podName, 1)
	w.Namespace = metav1.NamespaceDefault
	if draw.Roll(t).Chance(30) {
		w.AddSidecar()
	}
	if draw.Roll(t).Chance(30) {
		w.AddInit()
	}
	pod := w.Pod(podName)
	if draw.Roll(t).Chance(70) {
		pod.Spec.NodeName = nodeName
	}
	if draw.Roll(t).Chance(15) {
		pod.DeletionTimestamp = ptr.To(metav1.Date(2000, time.January, 1, 0, 1, 0, 0, time.UTC))
	}
	pod.Status = corev1.PodStatus{
		Phase: draw.Pick(draw.Roll(t), "", corev1.PodPending, corev1.PodPending, corev1.PodRunning, corev1.PodRunning, corev1.PodRunning,
			corev1.PodSucceeded, corev1.PodFailed, corev1.PodUnknown, "Nonsense"),
		Reason:                draw.Pick(draw.Roll(t), "", "", "", "", "", "", "Evicted", "NodeLost"),
		Conditions:            draw.List(t, draw.Length{Most: 4, First: 80, Next: 60}, condition),
		InitContainerStatuses: containerStatuses(t, 40, "init", "sidecar", "stranger"),
		ContainerStatuses:     containerStatuses(t, 70, "main", "main", "stranger", ""),
	}
	return pod
}

func condition(t *rapid.T) corev1.PodCondition {
	return corev1.PodCondition{
		Type: draw.Pick(draw.Roll(t), corev1.PodReady, corev1.PodReady, corev1.PodReady, corev1.PodScheduled, corev1.PodScheduled,
			corev1.PodInitialized, corev1.ContainersReady, corev1.DisruptionTarget, ""),
		Status: draw.Pick(draw.Roll(t), corev1.ConditionTrue, corev1.ConditionTrue, corev1.ConditionTrue, corev1.ConditionFalse, corev1.ConditionFalse, corev1.ConditionUnknown, ""),
		Reason: draw.Pick(draw.Roll(t), "", "", "", corev1.PodReasonUnschedulable, corev1.PodReasonSchedulingGated, "PodCompleted"),
	}
}

func containerStatuses(t *rapid.T, percent int, names ...string) []corev1.ContainerStatus {
	return draw.List(t, draw.Length{Most: 3, First: percent, Next: 30}, func(t *rapid.T) corev1.ContainerStatus {
		return corev1.ContainerStatus{
			Name: draw.Pick(draw.Roll(t), names...), Ready: draw.Roll(t).Chance(50), Started: draw.Pick(draw.Roll(t), nil, ptr.To(true), ptr.To(false)),
			RestartCount: draw.Pick[int32](draw.Roll(t), 0, 0, 1, 5), State: state(t, 40), LastTerminationState: state(t, 10),
		}
	})
}

// state has each of the three states with a chance of so many percent, so it may have none or all.
func state(t *rapid.T, percent int) (s corev1.ContainerState) {
	if draw.Roll(t).Chance(percent) {
		s.Running = &corev1.ContainerStateRunning{}
	}
	if reason := draw.Pick(draw.Roll(t), "", "CrashLoopBackOff", "ContainerCreating", "PodInitializing", "ImagePullBackOff"); draw.Roll(t).Chance(percent) {
		s.Waiting = &corev1.ContainerStateWaiting{Reason: reason}
	}
	if code := draw.Pick[int32](draw.Roll(t), 0, 1, 137); draw.Roll(t).Chance(percent) {
		s.Terminated = &corev1.ContainerStateTerminated{ExitCode: code}
	}
	return s
}
