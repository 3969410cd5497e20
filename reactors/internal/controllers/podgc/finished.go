package podgc

import (
	"cmp"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

const (
	finishedPods = "finished pods"
	threshold    = 12_500
)

func (c *controller) countFinished(old, pod *corev1.Pod, held bool) {
	if old != nil && podstate.Finished(old) {
		c.finished--
	}
	if pod != nil && podstate.Finished(pod) {
		if c.finished++; c.finished > threshold && !held {
			c.trims.AddDeadline(finishedPods, c.nextLook())
		}
	}
}

// trim deletes the finished pods beyond the threshold: evicted ones first, then the oldest.
// Fixtures that are still as they came do not count.
func (c *controller) trim(key string) {
	pods := slices.DeleteFunc(c.pods.List(store.Query{}), func(pod *corev1.Pod) bool {
		return !podstate.Finished(pod) || c.pods.Entry(store.KeyOf(pod)).Held
	})
	rank := func(pod *corev1.Pod) int {
		if pod.Status.Phase == corev1.PodFailed && pod.Status.Reason == "Evicted" {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(pods, func(a, b *corev1.Pod) int {
		return cmp.Or(rank(a)-rank(b), a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	var errs []error
	for _, pod := range pods[:max(len(pods)-threshold, 0)] {
		errs = append(errs, c.collect(pod))
	}
	c.trims.Retry(key, errors.Join(errs...))
}
