package kubeletsim

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/store"
)

// Crash has the pod's running containers exit with code 1 now, and reports whether it has any.
// The caller holds the engine's lock.
func (k *kubelets) Crash(key store.Key) (crashed bool) {
	entry := k.pods.Entry(key)
	if s := k.static[key]; s != nil && s.mirror == entry {
		entry = s.entry
	}
	if entry == nil || entry.Held {
		return false
	}
	pod, now := entry.Object.(*corev1.Pod), k.engine.Loop.Now()
	node := k.nodes.Get(store.Key{Name: pod.Spec.NodeName})
	if node == nil && !entry.Fixture {
		return false
	}
	if k.workers[entry] == nil && pod.Status.Phase == corev1.PodRunning && pod.Spec.NodeName != "" { // it has only just been handed over
		k.workerFor(entry, node)
	}
	w := k.workers[entry]
	if w == nil {
		return false
	}
	for i := range w.containers {
		if c := &w.containers[i]; c.state == running && w.naturalEnding(c).at.After(now) {
			c.crashedAt, crashed = now, true
		}
	}
	if crashed {
		k.podQueue.Add(entry)
	}
	return crashed
}
