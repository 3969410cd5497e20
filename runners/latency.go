package runners

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// StartupLatency says how long pods took over each stage of their start.
type StartupLatency struct {
	Schedule   Percentiles // from creation to a node
	Initialize Percentiles // from then until the init containers are done
	Start      Percentiles // from then until the last container has started
	Ready      Percentiles // from then until the pod is Ready
	Total      Percentiles // from creation until the pod is Ready
}

// Percentiles are by nearest rank, so each is a time that some pod took. All are zero if Count is.
type Percentiles struct {
	Count              int // the pods that have passed the stage
	P50, P90, P99, Max time.Duration
}

// String returns the percentiles as one line.
func (p Percentiles) String() string {
	return fmt.Sprintf("p50 %s, p90 %s, p99 %s, max %s, of %d", p.P50, p.P90, p.P99, p.Max, p.Count)
}

// Latency measures pods by the timestamps in their status, which are whole seconds. It does not
// change them, and their order does not matter.
//
// A pod with restarts counts only for Schedule, since it no longer shows its first start.
// A stage that seems to end before it began, because clocks differ, took no time.
func Latency(pods []corev1.Pod) StartupLatency {
	var schedule, initialize, start, ready, total spans
	for i := range pods {
		pod := &pods[i]
		created, scheduled := pod.CreationTimestamp.Time, trueSince(pod, corev1.PodScheduled)
		schedule.add(created, scheduled)
		if slices.ContainsFunc(allContainerStatuses(pod), func(c corev1.ContainerStatus) bool { return c.RestartCount > 0 }) {
			continue
		}
		initialized, started, readied := trueSince(pod, corev1.PodInitialized), lastStart(pod), trueSince(pod, corev1.PodReady)
		initialize.add(scheduled, initialized)
		start.add(initialized, started)
		ready.add(started, readied)
		total.add(created, readied)
	}
	return StartupLatency{schedule.percentiles(), initialize.percentiles(), start.percentiles(), ready.percentiles(), total.percentiles()}
}

func trueSince(pod *corev1.Pod, condition corev1.PodConditionType) time.Time {
	for _, c := range pod.Status.Conditions {
		if c.Type == condition && c.Status == corev1.ConditionTrue {
			return c.LastTransitionTime.Time
		}
	}
	return time.Time{}
}

// lastStart is zero until every container has started.
func lastStart(pod *corev1.Pod) (last time.Time) {
	if len(pod.Status.ContainerStatuses) < len(pod.Spec.Containers) {
		return time.Time{}
	}
	for i := range pod.Status.ContainerStatuses {
		var started time.Time
		if state := pod.Status.ContainerStatuses[i].State; state.Running != nil {
			started = state.Running.StartedAt.Time
		} else if state.Terminated != nil {
			started = state.Terminated.StartedAt.Time
		}
		if started.IsZero() {
			return time.Time{}
		}
		if started.After(last) {
			last = started
		}
	}
	return last
}

type spans []time.Duration

func (s *spans) add(from, to time.Time) {
	if !from.IsZero() && !to.IsZero() {
		*s = append(*s, max(to.Sub(from), 0))
	}
}

func (s *spans) percentiles() Percentiles {
	sorted := slices.Sorted(slices.Values(*s))
	if len(sorted) == 0 {
		return Percentiles{}
	}
	rank := func(percent int) time.Duration { return sorted[(len(sorted)*percent+99)/100-1] }
	return Percentiles{Count: len(sorted), P50: rank(50), P90: rank(90), P99: rank(99), Max: rank(100)}
}
