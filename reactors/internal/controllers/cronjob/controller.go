// Package cronjob is the CronJob controller. Its schedules are deadlines, so settling does not wait for them.
package cronjob

import (
	"cmp"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/jobstate"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
	"github.com/fakecluster/fakecluster/reactors/internal/defaults"
)

const actor = "cronjob-controller"

type controller struct {
	engine   *engine.Engine
	client   engine.Client
	cronJobs store.View[*batchv1.CronJob]
	jobs     store.View[*batchv1.Job]
	queue    *loop.Queue[store.Key]
	zones    map[string]*time.Location // those that have been read from the host
	// arrivals has when each dumped CronJob came. Its shifted times do not fit its schedule, so no earlier run counts as missed.
	arrivals map[store.Key]time.Time
	families map[store.Key]*family // a missing one is rebuilt by the next sync
}

// Start adds the controller to e. It reacts to a change after about delay.
func Start(e *engine.Engine, delay time.Duration) {
	c := &controller{engine: e, client: e.Client(actor), cronJobs: store.ViewOf[*batchv1.CronJob](e.Store), jobs: store.ViewOf[*batchv1.Job](e.Store)}
	c.arrivals, c.families = map[store.Key]time.Time{}, map[store.Key]*family{}
	c.queue = loop.NewRetryQueue(e.Loop, actor, delay, c.sync)
	workload.RetryEarly(e, c.queue)
	c.cronJobs.OnChange(c.cronJobChanged)
	c.jobs.OnChange(c.jobChanged)
}

func (c *controller) cronJobChanged(old, cronJob *batchv1.CronJob, entry *store.Entry) {
	key := store.KeyOf(cmp.Or(cronJob, old))
	if cronJob == nil || entry.Writer != actor {
		delete(c.families, key)
	}
	if cronJob == nil {
		delete(c.arrivals, key)
		c.queue.Forget(key)
		c.queue.Retry(key, nil)
		return
	}
	if old == nil && entry.Dumped {
		c.arrivals[key] = c.engine.Loop.Now()
	}
	if entry.Writer == actor {
		return
	}
	// As in a real cluster, a new schedule is first looked at when it is next due.
	if old != nil && (old.Spec.Schedule != cronJob.Spec.Schedule || !ptr.Equal(old.Spec.TimeZone, cronJob.Spec.TimeZone)) {
		if s, problem := c.scheduleOf(cronJob); problem == nil && c.wakeFor(cronJob, s) {
			return
		}
	}
	c.queue.Add(key)
}

func (c *controller) jobChanged(old, job *batchv1.Job, _ *store.Entry) {
	running := old != nil && job != nil && store.ControllerUID(old) == store.ControllerUID(job) && jobstate.End(job) == nil
	if running && jobstate.End(old) == nil && kinds.Equal(old.OwnerReferences, job.OwnerReferences) {
		return
	}
	for _, version := range [...]*batchv1.Job{old, job} {
		if version == nil {
			continue
		}
		key, ok := workload.ControllerKey(version, "CronJob")
		if f := c.families[key]; ok && f != nil {
			f.news[version.UID] = version.Name
		}
		if ok && !running {
			c.queue.Add(key)
		}
	}
}

// get returns a CronJob to run. A fixture's schedule and zone may be bad, as they may in an old cluster.
func (c *controller) get(key store.Key) (cronJob *batchv1.CronJob, ok bool) {
	entry := c.cronJobs.Entry(key)
	if entry == nil {
		return nil, false
	}
	if cronJob = entry.Object.(*batchv1.CronJob); !entry.Fixture {
		return cronJob, true
	}
	cronJob = defaults.Copy(cronJob)
	rest := *cronJob
	rest.Spec.Schedule, rest.Spec.TimeZone = "@daily", nil
	return cronJob, workload.Valid(c.engine, &rest)
}

func (c *controller) sync(key store.Key) error {
	cronJob, ok := c.get(key)
	if !ok {
		return nil
	}
	if c.families[key] == nil {
		c.families[key] = newFamily(cronJob, c.jobs.ControlledBy(cronJob))
	}
	p := &pass{controller: c, family: c.families[key], cronJob: cronJob, status: cronJob.Status}
	children, others := p.takeNews()
	err := p.trimHistory()
	p.follow(children, others)
	err = cmp.Or(p.startDueRun(), err)
	p.status.Active = p.active.list()
	if !sameStatus(&p.status, &cronJob.Status) {
		next := *c.cronJobs.Get(key)
		next.Status = p.status
		c.client.UpdateStatus(&next)
	}
	return err
}

func sameStatus(a, b *batchv1.CronJobStatus) bool {
	return sameList(a.Active, b.Active) && a.LastScheduleTime.Equal(b.LastScheduleTime) && a.LastSuccessfulTime.Equal(b.LastSuccessfulTime)
}

// sameList does not read a list that is shared.
func sameList(a, b []corev1.ObjectReference) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0] || slices.Equal(a, b))
}
