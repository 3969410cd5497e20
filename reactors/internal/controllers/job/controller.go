// Package job is the Job controller.
//
// A pod carries a finalizer until its end is counted in the Job's status, so the
// pods that have been counted are never read again.
package job

import (
	"cmp"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/jobstate"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
	"github.com/fakecluster/fakecluster/reactors/internal/defaults"
)

const (
	actor = "job-controller"
	// batchPeriod is how long the controller gathers changes to pods before it acts on them.
	batchPeriod = time.Second
)

type controller struct {
	workload.Controller
	jobs    store.View[*batchv1.Job]
	tallies map[store.Key]*tally   // of the unfinished Jobs
	orphans *loop.Queue[store.Key] // pods whose finalizer no Job will remove
}

// Start adds the controller to e. It reacts to a change of a Job after about delay.
func Start(e *engine.Engine, delay time.Duration) {
	c := &controller{jobs: store.ViewOf[*batchv1.Job](e.Store), tallies: map[store.Key]*tally{}}
	c.Controller = workload.NewController(e, actor, delay, func(job *batchv1.Job) *metav1.LabelSelector { return job.Spec.Selector },
		func(key store.Key) { c.Queue.Retry(key, c.sync(key)) })
	c.orphans = loop.NewRetryQueue(e.Loop, "pods of no Job", delay, c.syncOrphan)
	c.jobs.OnChange(c.jobChanged)
	c.Pods.OnChange(c.podChanged)
}

func (c *controller) jobChanged(old, job *batchv1.Job, entry *store.Entry) {
	key := store.KeyOf(cmp.Or(job, old))
	switch {
	case job == nil || jobstate.End(job) != nil:
		delete(c.tallies, key)
		c.Queue.Forget(key)
		c.Queue.Retry(key, nil)
		if old != nil && (job == nil || entry.Writer != actor && jobstate.End(old) == nil) {
			for _, pod := range c.Pods.ControlledBy(old) {
				c.noteOrphan(pod)
			}
		}
	case entry.Writer != actor:
		if t := c.tallies[key]; t != nil {
			t.review = true
		}
		c.Queue.Add(key)
	}
}

func (c *controller) podChanged(old, pod *corev1.Pod, entry *store.Entry) {
	foreign := entry.Writer != actor
	if t, key := c.tallyOf(old); t != nil {
		t.count(old, -1)
		// A deletion is seen at once, so that how the pod then exits does not race with the batch.
		if foreign && old.DeletionTimestamp == nil && pod != nil && pod.DeletionTimestamp != nil {
			c.Queue.Add(key)
		}
		c.batch(key)
	}
	if pod == nil {
		return
	}
	if t, key := c.tallyOf(pod); t != nil {
		t.count(pod, +1)
		t.review = t.review || foreign && (old == nil || !sameIdentity(old, pod))
		c.batch(key)
		return
	}
	if !entry.Fixture || old != nil || pod.DeletionTimestamp != nil { // a fixture's missing owner causes no clean-up
		c.noteOrphan(pod)
	}
	if workload.Orphan(pod) && (old == nil || !sameIdentity(old, pod)) {
		for _, key := range c.Selectors.Selecting(pod.Namespace, pod.Labels) {
			if t := c.tallies[key]; t != nil {
				t.review = true
				c.batch(key)
			}
		}
	}
}

func (c *controller) batch(key store.Key) { c.Queue.AddAt(key, c.Engine.Loop.Now().Add(batchPeriod)) }

// tallyOf returns the tally that counts the pod, if any does, and the key of its Job.
func (c *controller) tallyOf(pod *corev1.Pod) (*tally, store.Key) {
	if pod != nil && len(c.tallies) > 0 {
		key, ok := workload.ControllerKey(pod, "Job")
		if t := c.tallies[key]; ok && t != nil && t.owner == store.ControllerUID(pod) {
			return t, key
		}
	}
	return nil, store.Key{}
}

// sameIdentity reports whether two versions of a pod belong to the same Job and index.
func sameIdentity(a, b *corev1.Pod) bool {
	return store.ControllerUID(a) == store.ControllerUID(b) && store.SameLabels(a.Labels, b.Labels) && indexOf(a) == indexOf(b)
}

func managedElsewhere(job *batchv1.Job) bool {
	return ptr.Deref(job.Spec.ManagedBy, batchv1.JobControllerName) != batchv1.JobControllerName
}

// get returns a Job to run. A fixture gets the selector and labels that creating it would have.
func (c *controller) get(key store.Key) (job *batchv1.Job, ok bool) {
	entry := c.jobs.Entry(key)
	if entry == nil {
		return nil, false
	}
	if job = entry.Object.(*batchv1.Job); managedElsewhere(job) || jobstate.End(job) != nil {
		return nil, false
	}
	if !entry.Fixture {
		return job, true
	}
	if job = defaults.Copy(job); job.Spec.Selector == nil {
		status := job.Status
		defaults.OnCreate(job, job.CreationTimestamp)
		job.Status = status
	}
	return job, workload.Valid(c.Engine, job)
}

func (c *controller) sync(key store.Key) error {
	job, ok := c.get(key)
	if !ok {
		delete(c.tallies, key)
		return nil
	}
	t := c.tallies[key]
	if t == nil {
		t = newTally(job.UID, c.Pods.ControlledBy(job))
		c.tallies[key] = t
	}
	if t.review {
		if err := c.claim(job); err != nil {
			return err
		}
	}
	return newPass(c, job, t).run()
}
