// Package safety holds the invariants of props, one to a file. They read the trace's shared
// objects, keep running counts, and share no logic with the components that they judge.
//
// Each keeps its state from the entries alone, since the store may be ahead of them in a batch.
package safety

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
)

// follow calls f with each object of a kind, as if it were added as a fixture now, and then
// with each write to one. old is nil for a creation, and now for a removal.
func follow[T kinds.Object](e *engine.Engine, f func(write *trace.Entry, old, now T)) {
	resource := kinds.For[T]()
	if e.Store.LenOf(resource) > 0 {
		for _, obj := range store.ViewOf[T](e.Store).List(store.Query{}) {
			f(&trace.Entry{Cause: trace.Cause{Verb: trace.Add}, Time: e.Loop.Now(), Resource: resource, New: obj}, *new(T), obj)
		}
	}
	e.Trace.Subscribe(func(write *trace.Entry) {
		if write.Resource == resource && write.Revision != 0 {
			old, _ := write.Old.(T)
			now, _ := write.New.(T)
			f(write, old, now)
		}
	})
}

// staged reports whether a write of a pod sets the scene, past the API's rules, and so is not judged.
// Through the API only a binding gives a pod its node, and only a subresource writes its status.
func staged(write *trace.Entry) bool {
	return write.Verb == trace.Add || write.Verb == trace.Update && write.Subresource == ""
}

func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}
