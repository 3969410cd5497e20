package disruption

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/forecast"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

// staleAt returns when a pod's DisruptionTarget condition will have outlived the deletion
// that it announced. The kubelet's never does, since a kubelet may take any time to stop a pod.
func staleAt(pod *corev1.Pod) (at time.Time, ok bool) {
	if pod == nil || !podstate.Active(pod) {
		return at, false
	}
	c := podstate.Condition(pod, corev1.DisruptionTarget)
	if c == nil || c.Status != corev1.ConditionTrue || c.Reason == corev1.PodReasonTerminationByKubelet {
		return at, false
	}
	return c.LastTransitionTime.Add(forecast.DisruptionTimeout), true
}

func (c *controller) targetChanged(old, pod *corev1.Pod, entry *store.Entry) {
	if _, ok := staleAt(pod); ok && !entry.Held {
		c.targets.Add(store.KeyOf(pod))
	} else if _, ok := staleAt(old); ok {
		c.targets.Forget(store.KeyOf(old))
	}
}

func (c *controller) clearTarget(key store.Key) {
	pod := c.pods.Get(key)
	switch at, ok := staleAt(pod); {
	case !ok:
	case at.After(c.engine.Loop.Now()):
		c.targets.AddDeadline(key, at)
	default:
		cleared, _ := podstate.WithCondition(pod, corev1.PodCondition{
			Type: corev1.DisruptionTarget, Status: corev1.ConditionFalse, ObservedGeneration: pod.Generation,
		}, c.engine.Timestamp())
		c.client.UpdateStatus(cleared)
	}
}
