package job

import (
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/jobstate"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

// A backoff is the failures since the last success, of a Job or of one index.
type backoff struct {
	failures int
	latest   time.Time
}

// until returns when the next pod may be made.
func (b backoff) until() time.Time {
	if b.failures == 0 {
		return time.Time{}
	}
	return b.latest.Add(jobstate.Backoff(b.failures))
}

// after returns the back-off once more pods have ended.
func (b backoff) after(succeeded, failed []*corev1.Pod) backoff {
	var success, latest time.Time
	for _, pod := range succeeded {
		b, success = backoff{}, later(success, endOf(pod))
	}
	for _, pod := range failed {
		if end := endOf(pod); end.After(success) {
			latest = later(latest, end)
			b = backoff{b.failures + 1, latest}
		}
	}
	return b
}

// indexBackoff returns the back-off of an index whose latest pod has failed.
func indexBackoff(pod *corev1.Pod) backoff {
	counted, ignored := earlierFailures(pod)
	return backoff{counted + ignored + 1, endOf(pod)}
}

// earlierFailures returns how many pods of its index had failed before this one was made.
func earlierFailures(pod *corev1.Pod) (counted, ignored int) {
	return numberIn(pod, batchv1.JobIndexFailureCountAnnotation, 0), numberIn(pod, batchv1.JobIndexIgnoredFailureCountAnnotation, 0)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// endOf returns the best evidence of when a pod ended.
func endOf(pod *corev1.Pod) time.Time {
	if end := containersEnd(pod); !end.IsZero() {
		return end
	}
	if ready := podstate.Condition(pod, corev1.PodReady); ready != nil && ready.Status == corev1.ConditionFalse && !ready.LastTransitionTime.IsZero() {
		return ready.LastTransitionTime.Time
	}
	if pod.DeletionTimestamp != nil {
		return workload.AddSeconds(pod.DeletionTimestamp.Time, -ptr.Deref(pod.DeletionGracePeriodSeconds, 0))
	}
	return pod.CreationTimestamp.Time
}

// containersEnd returns when the last container or sidecar ended, or zero unless all have.
func containersEnd(pod *corev1.Pod) (end time.Time) {
	statuses := slices.Clip(pod.Status.ContainerStatuses)
	for _, status := range pod.Status.InitContainerStatuses {
		if podstate.HasSidecar(pod, status.Name) {
			statuses = append(statuses, status)
		}
	}
	for i := range statuses {
		exit := statuses[i].State.Terminated
		if exit == nil || exit.FinishedAt.IsZero() {
			return time.Time{}
		}
		end = later(end, exit.FinishedAt.Time)
	}
	return end
}
