package workload

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
)

// ForEachNamespace returns a queue that calls furnish with namespaces that are not being deleted. It does so about
// delay after one is created, and at once for one that is a fixture or that the cluster comes with.
func ForEachNamespace(e *engine.Engine, actor string, delay time.Duration, furnish func(namespace string) error) *loop.Queue[string] {
	namespaces := store.ViewOf[*corev1.Namespace](e.Store)
	var queue *loop.Queue[string]
	queue = loop.NewQueue(e.Loop, actor, delay, func(name string) {
		var err error
		if ns := namespaces.Get(store.Key{Name: name}); ns != nil && ns.DeletionTimestamp == nil {
			err = furnish(name)
		}
		if err != nil && (apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)) {
			err = nil // a fixture's odd name or phase will not mend, and the trace shows it
		}
		queue.Retry(name, err)
	})
	namespaces.OnChange(func(old, ns *corev1.Namespace, entry *store.Entry) {
		switch {
		case old != nil:
		case entry.Fixture || entry.Simulated:
			queue.AddAt(ns.Name, e.Loop.Now())
		default:
			queue.Add(ns.Name)
		}
	})
	return queue
}
