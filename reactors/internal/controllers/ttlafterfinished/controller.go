// Package ttlafterfinished deletes a Job, and first its pods, once it has been
// finished for its ttlSecondsAfterFinished.
package ttlafterfinished

import (
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/jobstate"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

const actor = "ttl-after-finished-controller"

type controller struct {
	loop   *loop.Loop
	client engine.Client
	queue  *loop.Queue[*store.Entry]
}

// Start adds the controller to e. It reacts to a change after about delay.
func Start(e *engine.Engine, delay time.Duration) {
	c := &controller{loop: e.Loop, client: e.Client(actor)}
	c.queue = loop.NewRetryQueue(e.Loop, actor, delay, c.sync)
	store.ViewOf[*batchv1.Job](e.Store).OnChange(func(_, job *batchv1.Job, entry *store.Entry) {
		if _, ok := expiry(job); ok {
			c.queue.Add(entry)
			return
		}
		c.queue.Forget(entry)
		c.queue.Retry(entry, nil)
	})
}

func expiry(job *batchv1.Job) (at time.Time, ok bool) {
	if job == nil || job.Spec.TTLSecondsAfterFinished == nil || job.DeletionTimestamp != nil {
		return at, false
	}
	end := jobstate.End(job)
	if end == nil || end.LastTransitionTime.IsZero() {
		return at, false
	}
	return workload.AddSeconds(end.LastTransitionTime.Time, int64(*job.Spec.TTLSecondsAfterFinished)), true
}

func (c *controller) sync(entry *store.Entry) error {
	job := entry.Object.(*batchv1.Job)
	if at, _ := expiry(job); at.After(c.loop.Now()) {
		c.queue.AddDeadline(entry, at)
		return nil
	}
	return c.client.Delete(job, metav1.DeleteOptions{PropagationPolicy: ptr.To(metav1.DeletePropagationForeground)})
}
