package runners

import (
	"cmp"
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
	// RestartNodes are the nodes of the pods with restarts, sorted.
	RestartNodes []string
	// Reasons counts the created pods that are not Ready, by what their status says holds them up.
	Reasons map[string]int
}

// Startup counts pods. It does not change them, and their order does not matter.
func Startup(pods []corev1.Pod, expected int) StartupStatus {
	s := StartupStatus{Expected: expected}
	for i := range pods {
		s.add(&pods[i])
	}
	slices.Sort(s.RestartNodes)
	s.RestartNodes = slices.Compact(s.RestartNodes)
	s.Created = len(pods) - s.Inactive - s.Terminating
	return s
}

func allContainerStatuses(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

func (s *StartupStatus) add(pod *corev1.Pod) {
	containers := allContainerStatuses(pod)
	for i := range containers {
		if restarts := int(containers[i].RestartCount); restarts > 0 {
			s.Restarts += restarts
			if pod.Spec.NodeName != "" {
				s.RestartNodes = append(s.RestartNodes, pod.Spec.NodeName)
			}
		}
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

// holdUp prefers a container that is in trouble to one that only waits its turn.
func holdUp(pod *corev1.Pod, containers []corev1.ContainerStatus) string {
	routine := ""
	for i := range containers {
		switch waiting := containers[i].State.Waiting; {
		case waiting == nil || waiting.Reason == "":
		case waiting.Reason == "ContainerCreating" || waiting.Reason == "PodInitializing":
			routine = cmp.Or(routine, waiting.Reason)
		default:
			return waiting.Reason
		}
	}
	if routine != "" {
		return routine
	}
	for _, c := range pod.Status.Conditions {
		if c.Status == corev1.ConditionFalse && (c.Type == corev1.PodScheduled || c.Type == corev1.PodReady) && c.Reason != "" {
			return strings.TrimSuffix(c.Reason+": "+c.Message, ": ")
		}
	}
	return pod.Status.Reason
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
	if len(s.RestartNodes) > 0 {
		text += " on " + firstFew(s.RestartNodes)
	}
	for _, reason := range slices.Sorted(maps.Keys(s.Reasons)) {
		text += fmt.Sprintf("; %d × %s", s.Reasons[reason], reason)
	}
	return text
}

// firstFew joins as many items as a message has room for.
func firstFew[T any](items []T) string {
	const room = 10
	var texts []string
	for _, item := range items[:min(len(items), room)] {
		texts = append(texts, fmt.Sprint(item))
	}
	if len(items) > room {
		texts = append(texts, fmt.Sprintf("and %d more", len(items)-room))
	}
	return strings.Join(texts, ", ")
}
