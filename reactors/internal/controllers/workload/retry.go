package workload

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
)

// A Retry syncs a key again after a failure, with a work queue's usual back-off.
// Those retries are deadlines. So that Settle does not miss the one that would
// succeed, it also retries when something appears that admission may have lacked.
type Retry struct {
	loop     *loop.Loop
	queue    *loop.Queue[store.Key]
	failures map[store.Key]int
}

func newRetry(e *engine.Engine, queue *loop.Queue[store.Key]) *Retry {
	r := &Retry{loop: e.Loop, queue: queue, failures: map[store.Key]int{}}
	for _, needed := range []*kinds.Resource{kinds.For[*corev1.ServiceAccount](), kinds.For[*schedulingv1.PriorityClass]()} {
		e.Store.Table(needed).Subscribe(r.wake)
	}
	return r
}

// Done notes how a sync ended.
func (r *Retry) Done(key store.Key, err error) {
	if err == nil {
		delete(r.failures, key)
		return
	}
	wait := min(5*time.Millisecond<<min(r.failures[key], 20), 1000*time.Second)
	r.failures[key]++
	r.queue.AddDeadline(key, r.loop.Now().Add(wait))
}

func (r *Retry) wake(c store.Change) {
	if c.Old != nil || len(r.failures) == 0 {
		return
	}
	for _, key := range slices.SortedFunc(maps.Keys(r.failures), store.Key.Compare) {
		if namespace := c.New.GetNamespace(); namespace == "" || namespace == key.Namespace {
			r.queue.Add(key)
		}
	}
}
