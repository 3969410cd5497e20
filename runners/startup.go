package runners

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// StartupStatus says how far a set of pods has got. Every pod is in exactly one of
// the counts from Ready to Unknown.
type StartupStatus struct {
	Expected int
	// Created counts the pods that are neither inactive nor terminating. It can exceed Expected.
	Created int

	Ready           int
	RunningNotReady int
	Waiting         int // pending, for a node
	Pending         int // pending, on a node
	Inactive        int // succeeded or failed
	Terminating     int // deleted, whatever the phase
	Unknown         int

	// Restarts counts those of all containers, init containers and sidecars too.
	Restarts int
	// Reasons counts the created pods that are not Ready, by what their status says holds them up.
	Reasons map[string]int
}

// Startup counts pods. It does not change them, and their order does not matter.
func Startup(pods []corev1.Pod, expected int) StartupStatus {
	s := StartupStatus{Expected: expected}
	for i := range pods {
		s.add(&pods[i])
	}
	s.Created = len(pods) - s.Inactive - s.Terminating
	return s
}

func (s *StartupStatus) add(pod *corev1.Pod) {
	containers := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	for i := range containers {
		s.Restarts += int(containers[i].RestartCount)
	}
	switch phase := pod.Status.Phase; {
	case pod.DeletionTimestamp != nil:
		s.Terminating++
		return
	case phase == corev1.PodSucceeded || phase == corev1.PodFailed:
		s.Inactive++
		return
	case phase == corev1.PodRunning && slices.ContainsFunc(pod.Status.Conditions, isReady):
		s.Ready++
		return
	case phase == corev1.PodRunning:
		s.RunningNotReady++
	case phase != corev1.PodPending && phase != "":
		s.Unknown++
	case pod.Spec.NodeName == "":
		s.Waiting++
	default:
		s.Pending++
	}
	if reason := holdUp(pod, containers); reason != "" {
		if s.Reasons == nil {
			s.Reasons = map[string]int{}
		}
		s.Reasons[reason]++
	}
}

func isReady(c corev1.PodCondition) bool {
	return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
}

func holdUp(pod *corev1.Pod, containers []corev1.ContainerStatus) string {
	for i := range containers {
		if waiting := containers[i].State.Waiting; waiting != nil && waiting.Reason != "" {
			return waiting.Reason
		}
	}
	for _, c := range pod.Status.Conditions {
		if c.Status == corev1.ConditionFalse && (c.Type == corev1.PodScheduled || c.Type == corev1.PodReady) && c.Reason != "" {
			return strings.TrimSuffix(c.Reason+": "+c.Message, ": ")
		}
	}
	return ""
}

// String returns the counts that are not zero, and the reasons, as one line.
func (s StartupStatus) String() string {
	text := fmt.Sprintf("%d of %d ready", s.Ready, s.Expected)
	for _, part := range []struct {
		count int
		label string
	}{
		{s.Expected - s.Created, "not created"}, {s.RunningNotReady, "running but not ready"}, {s.Waiting, "waiting for a node"},
		{s.Pending, "pending on a node"}, {s.Inactive, "inactive"}, {s.Terminating, "terminating"}, {s.Unknown, "unknown"}, {s.Restarts, "restarts"},
	} {
		if part.count > 0 {
			text += fmt.Sprintf(", %d %s", part.count, part.label)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(s.Reasons)) {
		text += fmt.Sprintf("; %d × %s", s.Reasons[reason], reason)
	}
	return text
}
