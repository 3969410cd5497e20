package dump

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

// Revive takes the pods of a dump that has just been stored. It warns of those that would not be replaced.
// Those that were on their way, to a node or out, go on once nodes or pods change: until then the dump stands still.
func Revive(e *engine.Engine, keys []store.Key) {
	pods, nodes := store.ViewOf[*corev1.Pod](e.Store), store.ViewOf[*corev1.Node](e.Store)
	var underWay []*store.Entry
	for _, key := range keys {
		entry := pods.Entry(key)
		if entry == nil {
			continue
		}
		pod := entry.Object.(*corev1.Pod)
		if why := whyUnreplaced(e.Store, pod); why != "" {
			e.WarnAbout(pod, "metadata.ownerReferences", why+", so a pod that is evicted or deleted is not replaced")
		}
		if node := pod.Spec.NodeName; node != "" && !podstate.Finished(pod) && nodes.Get(store.Key{Name: node}) == nil {
			e.Warn(engine.Warning{Object: "Node " + node, Message: "is not in the dump, though pods are on it: they stay there, and it cannot be drained"})
		}
		// One that has outstayed its grace period is stuck.
		if podstate.Active(pod) && pod.Spec.NodeName == "" || pod.DeletionTimestamp != nil && !pod.DeletionTimestamp.Time.Before(e.Timestamp().Time) {
			underWay = append(underWay, entry)
		}
	}
	if len(underWay) > 0 {
		releaseOnChange(e, underWay)
	}
}

func releaseOnChange(e *engine.Engine, waiting []*store.Entry) {
	pods := store.ViewOf[*corev1.Pod](e.Store)
	queue := loop.NewQueue(e.Loop, "pods of a dump", 0, func(string) {
		entries := waiting
		waiting = nil
		for _, entry := range entries {
			if !entry.Removed() {
				pods.Release(entry)
			}
		}
	})
	store.ViewOf[*corev1.Node](e.Store).OnChange(func(old, node *corev1.Node, _ *store.Entry) {
		if waiting != nil && (old == nil || node == nil || !store.SameLabels(old.Labels, node.Labels) ||
			!kinds.Equal(&old.Spec, &node.Spec) || !kinds.Equal(&old.Status.Allocatable, &node.Status.Allocatable)) {
			queue.Add("all")
		}
	})
	pods.OnChange(func(old, pod *corev1.Pod, entry *store.Entry) {
		if waiting != nil && entry.Dumped && old != nil && podstate.Active(old) && (pod == nil || !podstate.Active(pod) || !kinds.Equal(&old.Spec, &pod.Spec)) {
			queue.Add("all")
		}
	})
}
