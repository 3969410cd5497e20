package cronjob

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/jobstate"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

// manyMissed is how many missed runs go without a warning.
const manyMissed = 100

// A pass is one sync of a CronJob.
type pass struct {
	*controller
	*family
	cronJob *batchv1.CronJob
	status  batchv1.CronJobStatus // the next one, but for its list of active Jobs
}

func (p *pass) job(name string) *batchv1.Job {
	return p.jobs.Get(store.Key{Namespace: p.cronJob.Namespace, Name: name})
}

func (p *pass) deleteJob(job *batchv1.Job) error {
	if err := p.client.Delete(job, metav1.DeleteOptions{PropagationPolicy: ptr.To(metav1.DeletePropagationBackground)}); err != nil {
		p.client.Warning(p.cronJob, "FailedDelete", "Deleted job: "+err.Error())
		return err
	}
	p.active.remove(job.UID)
	p.news[job.UID] = job.Name // a finalizer may keep it, and it is then unexpected
	p.client.Normal(p.cronJob, "SuccessfulDelete", "Deleted job "+job.Name)
	return nil
}

// takeNews returns, by name, the CronJob's Jobs that may have changed, and those that are not, or no longer, its own.
func (p *pass) takeNews() (children []*batchv1.Job, others []corev1.ObjectReference) {
	for uid, name := range p.news {
		delete(p.succeeded, uid)
		delete(p.failed, uid)
		job := p.job(name)
		if job == nil || job.UID != uid || !p.controls(job) {
			others = append(others, corev1.ObjectReference{Name: name, UID: uid})
			continue
		}
		if children = append(children, job); jobstate.Condition(job, batchv1.JobComplete) != nil {
			p.succeeded[uid] = job
		}
		if jobstate.Condition(job, batchv1.JobFailed) != nil {
			p.failed[uid] = job
		}
	}
	p.news = map[types.UID]string{} // one that was cleared would cost its greatest size to read
	slices.SortFunc(others, func(a, b corev1.ObjectReference) int { return cmp.Compare(a.Name, b.Name) })
	return store.Sort(children), others
}

func (p *pass) controls(job *batchv1.Job) bool {
	key, ok := workload.ControllerKey(job, "CronJob")
	return ok && key.Name == p.cronJob.Name && metav1.IsControlledBy(job, p.cronJob)
}

// trimHistory deletes the finished Jobs beyond the limits, those that started earliest.
func (p *pass) trimHistory() (err error) {
	trim := func(finished map[types.UID]*batchv1.Job, limit int32) {
		if len(finished) <= int(limit) {
			return
		}
		for _, job := range slices.SortedFunc(maps.Values(finished), byStart)[:len(finished)-int(limit)] {
			if job.DeletionTimestamp == nil {
				err = cmp.Or(err, p.deleteJob(job))
			}
		}
	}
	trim(p.succeeded, *p.cronJob.Spec.SuccessfulJobsHistoryLimit)
	trim(p.failed, *p.cronJob.Spec.FailedJobsHistoryLimit)
	return err
}

// byStart puts last a Job that never started.
func byStart(a, b *batchv1.Job) int {
	never := metav1.Unix(1<<40, 0)
	return cmp.Or(ptr.Deref(a.Status.StartTime, never).Compare(ptr.Deref(b.Status.StartTime, never).Time), cmp.Compare(a.Name, b.Name))
}

// follow brings the status up to date with the news. What stays amiss is news to the next pass too.
func (p *pass) follow(children []*batchv1.Job, others []corev1.ObjectReference) {
	for _, job := range children {
		end, active := jobstate.End(job), p.active.has(job.UID)
		switch {
		case end == nil && !active:
			p.news[job.UID] = job.Name
			p.client.Warning(p.cronJob, "UnexpectedJob", "Saw a job that the controller did not create or forgot: "+job.Name)
		case end != nil && active:
			p.active.remove(job.UID)
			p.client.Normal(p.cronJob, "SawCompletedJob", fmt.Sprintf("Saw completed job: %s, condition: %s", job.Name, end.Type))
		}
		if done, last := job.Status.CompletionTime, p.status.LastSuccessfulTime; end != nil && end.Type == batchv1.JobComplete && (last == nil || last.Before(done)) {
			p.status.LastSuccessfulTime = done.DeepCopy()
		}
	}
	for _, ref := range others {
		switch {
		case !p.active.has(ref.UID):
		case p.job(ref.Name) != nil:
			p.news[ref.UID] = ref.Name
		default:
			p.active.remove(ref.UID)
			p.client.Normal(p.cronJob, "MissingJob", "Active job went missing: "+ref.Name)
		}
	}
}

// startDueRun makes the Job for the latest run that is due, if the CronJob allows it.
func (p *pass) startDueRun() error {
	spec, now := &p.cronJob.Spec, p.engine.Loop.Now()
	if p.cronJob.DeletionTimestamp != nil || *spec.Suspend {
		return nil
	}
	s, problem := p.scheduleOf(p.cronJob)
	if problem != nil {
		p.client.Record(p.cronJob, *problem)
		return nil
	}
	if strings.Contains(spec.Schedule, "TZ") {
		p.client.Warning(p.cronJob, "UnsupportedSchedule", fmt.Sprintf("CRON_TZ or TZ used in schedule %q is not officially supported, "+
			"see https://kubernetes.io/docs/concepts/workloads/controllers/cron-jobs/ for more details", spec.Schedule))
	}
	since := lastRun(p.cronJob)
	if arrival := p.arrivals[store.KeyOf(p.cronJob)]; arrival.After(since) && !s.isInterval() {
		since = arrival
	}
	if spec.StartingDeadlineSeconds != nil {
		if earliest := workload.AddSeconds(now, -*spec.StartingDeadlineSeconds); earliest.After(since) {
			since = earliest
		}
	}
	due, runs, err := s.latest(since, now)
	if err != nil {
		p.client.Warning(p.cronJob, "InvalidSchedule", fmt.Sprintf("invalid schedule: %s : %v", spec.Schedule, err))
		return nil
	}
	if p.wakeFor(p.cronJob, s); due.IsZero() {
		return nil
	}
	if runs > manyMissed {
		p.client.Warning(p.cronJob, "TooManyMissedTimes", "too many missed start times. Set or decrease .spec.startingDeadlineSeconds or check clock skew")
	}
	return p.start(due)
}

func (p *pass) start(due time.Time) error {
	name := fmt.Sprint(p.cronJob.Name, "-", due.Unix()/60)
	if p.active.hasName(name) {
		return nil
	}
	switch policy := p.cronJob.Spec.ConcurrencyPolicy; {
	case policy == batchv1.ForbidConcurrent && len(p.active.list()) > 0:
		p.client.Normal(p.cronJob, "JobAlreadyActive", "Not starting job because prior execution is running and concurrency policy is Forbid")
		return nil
	case policy == batchv1.ReplaceConcurrent:
		for _, ref := range p.active.list() {
			if job := p.job(ref.Name); job != nil {
				if err := p.deleteJob(job); err != nil {
					return err
				}
			}
		}
	}
	job := p.newJob(name, due)
	switch err := p.client.Create(job); {
	case err == nil:
		p.client.Normal(p.cronJob, "SuccessfulCreate", "Created job "+name)
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return err
	case !apierrors.IsAlreadyExists(err):
		p.client.Warning(p.cronJob, "FailedCreate", "Error creating job: "+err.Error())
		return err
	default:
		if job = p.job(name); job == nil || !metav1.IsControlledBy(job, p.cronJob) || p.active.has(job.UID) {
			return nil
		}
		p.news[job.UID] = name // it may have finished
		p.queue.Add(store.KeyOf(p.cronJob))
	}
	p.status.LastScheduleTime = ptr.To(metav1.Unix(due.Unix(), 0))
	p.active.add(corev1.ObjectReference{
		APIVersion: "batch/v1", Kind: "Job", Namespace: job.Namespace, Name: job.Name, UID: job.UID, ResourceVersion: job.ResourceVersion,
	})
	return nil
}

func (p *pass) newJob(name string, due time.Time) *batchv1.Job {
	template := &p.cronJob.Spec.JobTemplate
	job := &batchv1.Job{Spec: *template.Spec.DeepCopy(), ObjectMeta: metav1.ObjectMeta{
		Name: name, Namespace: p.cronJob.Namespace, Labels: maps.Clone(template.Labels), Annotations: maps.Clone(template.Annotations),
		OwnerReferences: []metav1.OwnerReference{workload.ControllerRef(p.cronJob)},
	}}
	metav1.SetMetaDataAnnotation(&job.ObjectMeta, batchv1.CronJobScheduledTimestampAnnotation, due.Format(time.RFC3339))
	return job
}
