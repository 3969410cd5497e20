package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
)

// retryEarly syncs the keys that are backing off when something appears that admission may have
// lacked. Their own retries are deadlines, so Settle would miss the one that succeeds.
func retryEarly(e *engine.Engine, queue *loop.Queue[store.Key]) {
	for _, needed := range []*kinds.Resource{kinds.For[*corev1.ServiceAccount](), kinds.For[*schedulingv1.PriorityClass]()} {
		e.Store.Table(needed).Subscribe(func(c store.Change) {
			if c.Old != nil {
				return
			}
			for _, key := range slices.SortedFunc(queue.Failing(), store.Key.Compare) {
				if namespace := c.New.GetNamespace(); namespace == "" || namespace == key.Namespace {
					queue.Add(key)
				}
			}
		})
	}
}
