package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/quota"
)

// RetryEarly syncs the keys that are backing off when something appears that admission may have lacked,
// or a quota has more room. Their own retries are deadlines, so Settle would miss the one that succeeds.
func RetryEarly(e *engine.Engine, queue *loop.Queue[store.Key]) {
	retry := func(c store.Change) {
		if !mayAdmitMore(c) {
			return
		}
		keys := queue.Failing()
		slices.SortFunc(keys, store.Key.Compare)
		for _, key := range keys {
			if namespace := c.Object().GetNamespace(); namespace == "" || namespace == key.Namespace {
				queue.Add(key)
			}
		}
	}
	for _, needed := range [...]*kinds.Resource{
		kinds.For[*corev1.ServiceAccount](), kinds.For[*schedulingv1.PriorityClass](), kinds.For[*corev1.LimitRange](), kinds.For[*corev1.ResourceQuota](),
	} {
		e.Store.Table(needed).Subscribe(retry)
	}
}

func mayAdmitMore(c store.Change) bool {
	if _, isQuota := c.Object().(*corev1.ResourceQuota); !isQuota {
		return c.Old == nil
	}
	if c.Old == nil || c.New == nil {
		return c.New == nil
	}
	before, after := c.Old.(*corev1.ResourceQuota).Status, c.New.(*corev1.ResourceQuota).Status
	for name, used := range before.Used {
		if used.Cmp(after.Used[name]) > 0 {
			return true
		}
	}
	return len(after.Used) > len(before.Used) || !quota.Equal(before.Hard, after.Hard)
}
