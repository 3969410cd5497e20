package kubeletsim

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/store"
)

const (
	evicted       = "Evicted"
	evictionGrace = time.Second
)

// evict stops a pod for want of a resource, whatever its grace period.
func (k *kubelets) evict(entry *store.Entry, node *corev1.Node, message string) {
	if w := k.workerFor(entry, node); w.rejection == nil {
		w.warning(nil, evicted, message)
		w.stopPod(failure{}, evictionGrace)
		w.stop.eviction = message
		for i := range w.containers {
			c := &w.containers[i]
			c.grace = min(c.grace, w.now.Add(evictionGrace).Sub(c.signalledAt))
		}
	}
	pod, now := entry.Object.(*corev1.Pod), k.engine.Loop.Now()
	if k.replacesEvicted(pod) {
		k.podQueue.Forget(entry) // it may be starting, which is work
		k.podQueue.AddDeadline(entry, now)
		return
	}
	k.podQueue.AddAt(entry, now)
	if owner := store.ControllerUID(pod); owner != "" && k.evictedAt[owner].IsZero() {
		if len(k.evictedAt) == maxRejected {
			clear(k.evictedAt)
		}
		k.evictedAt[owner] = now.Truncate(time.Second).Add(time.Second)
	}
}

// replacesEvicted reports whether the pod was made after its controller lost one to pressure.
// Such pods can be evicted for ever, so what befalls them is a deadline.
func (k *kubelets) replacesEvicted(pod *corev1.Pod) bool {
	since, lost := k.evictedAt[store.ControllerUID(pod)]
	return lost && !pod.CreationTimestamp.Time.Before(since)
}

// markEvicted completes the terminal status of an evicted pod. One whose containers exit 0 has Succeeded, and gets no reason.
func (w *worker) markEvicted(status *corev1.PodStatus) {
	if status.Phase == corev1.PodFailed {
		status.Reason, status.Message = evicted, w.stop.eviction
	}
	status.Conditions = slices.DeleteFunc(slices.Clone(status.Conditions), func(c condition) bool { return c.Type == corev1.DisruptionTarget })
	status.Conditions = slices.Insert(status.Conditions, 0, condition{
		Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: corev1.PodReasonTerminationByKubelet, Message: w.stop.eviction,
		ObservedGeneration: w.pod.Generation, LastTransitionTime: w.engine.Timestamp(),
	})
}
