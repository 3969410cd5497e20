package kubeletsim

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Lingers returns a function that says whether a pod, which is being removed from the API while it runs,
// would still have a container running. It must be called before the kubelets hear of the removal.
func (k *kubelets) Lingers(pod *corev1.Pod) (stillRuns func() bool) {
	node, now := pod.Spec.NodeName, k.engine.Loop.Now()
	lastBeat, down := k.engine.Heartbeats.Silent(node)
	var until time.Time
	for _, w := range k.workers {
		if w.pod.UID != pod.UID {
			continue
		}
		for _, c := range w.containers {
			if c.state != running {
				continue
			}
			if c.signalledAt.IsZero() {
				c.signalledAt, c.grace = now, 0
			}
			until = latest(until, w.forcedEnding(&c, time.Time{}).at)
		}
	}
	return func() bool {
		if m := k.machines[node]; m != nil && !m.cutAt.IsZero() {
			return false
		}
		if last, silent := k.engine.Heartbeats.Silent(node); down {
			return silent && last.Equal(lastBeat)
		}
		return k.engine.Loop.Now().Before(until)
	}
}
