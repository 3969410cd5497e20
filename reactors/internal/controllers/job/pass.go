package job

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/jobstate"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

// A pass is one sync of a Job. As in a real cluster, it judges the pods as they
// were when it began, and counts its own creations and deletions as done.
type pass struct {
	*controller
	job   *batchv1.Job
	tally *tally
	now   time.Time

	status                     batchv1.JobStatus // the next one, but for the three counts below
	active, ready, terminating int32

	ended               []*corev1.Pod       // that still have the finalizer
	uncounted           sets.Set[types.UID] // pods that an earlier pass has listed in the status
	successes, failures []*corev1.Pod       // those of ended that are news
	succeeded, failed   int64               // in all, with the news
	doneIndexes         indexSet
	failedIndexes       indexSet
	predecessors        map[int]*corev1.Pod // by index, the pod whose failures the next must take over
	backoff             backoff
	verdict             *batchv1.JobCondition // FailureTarget or SuccessCriteriaMet, once the outcome is certain
}

func newPass(c *controller, job *batchv1.Job, t *tally) *pass {
	p := &pass{
		controller: c, job: job, tally: t, now: c.Engine.Loop.Now(), status: *job.Status.DeepCopy(),
		active: int32(len(t.active)), ready: t.ready, terminating: t.terminating, ended: t.ended.sorted(),
	}
	listed := cmp.Or(p.status.UncountedTerminatedPods, &batchv1.UncountedTerminatedPods{})
	p.status.UncountedTerminatedPods, p.uncounted = listed, sets.New(listed.Succeeded...).Insert(listed.Failed...)
	p.succeeded, p.failed = int64(p.status.Succeeded)+int64(len(listed.Succeeded)), int64(p.status.Failed)+int64(len(listed.Failed))
	for _, pod := range p.ended {
		switch {
		case !p.isNews(pod):
		case pod.Status.Phase == corev1.PodSucceeded:
			p.successes = append(p.successes, pod)
			p.succeeded++
		case p.hasFailed(pod):
			if p.failures = append(p.failures, pod); !p.ignores(pod) {
				p.failed++
			}
		}
	}
	p.backoff = t.backoff.after(p.successes, p.failures)
	if p.indexed() {
		p.readIndexes()
	}
	return p
}

func (p *pass) indexed() bool    { return *p.job.Spec.CompletionMode == batchv1.IndexedCompletion }
func (p *pass) perIndex() bool   { return p.job.Spec.BackoffLimitPerIndex != nil }
func (p *pass) suspended() bool  { return *p.job.Spec.Suspend }
func (p *pass) completions() int { return int(ptr.Deref(p.job.Spec.Completions, 0)) }

// waitsForEnd reports whether a terminating pod is neither counted nor replaced until it has finished.
func (p *pass) waitsForEnd() bool { return *p.job.Spec.PodReplacementPolicy == batchv1.Failed }

// inRange is false of a pod of an Indexed Job that has none of its indexes.
func (p *pass) inRange(pod *corev1.Pod) bool {
	return !p.indexed() || indexOf(pod) != noIndex && indexOf(pod) < p.completions()
}

func (p *pass) isNews(pod *corev1.Pod) bool { return !p.uncounted.Has(pod.UID) && p.inRange(pod) }

func (p *pass) hasFailed(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed || pod.DeletionTimestamp != nil && pod.Status.Phase != corev1.PodSucceeded && !p.waitsForEnd()
}

func (p *pass) ignores(pod *corev1.Pod) bool {
	action, _ := judge(p.job.Spec.PodFailurePolicy, pod)
	return action == batchv1.PodFailurePolicyActionIgnore
}

// readIndexes adds the news to the indexes that the status has.
func (p *pass) readIndexes() {
	var done, failed []span
	for _, pod := range p.successes {
		done = append(done, span{indexOf(pod), indexOf(pod)})
	}
	p.doneIndexes = parseIndexes(p.status.CompletedIndexes, p.completions()).with(done)
	if p.succeeded = int64(p.doneIndexes.size()); !p.perIndex() {
		return
	}
	for _, pod := range p.failures {
		action, _ := judge(p.job.Spec.PodFailurePolicy, pod)
		earlier, _ := earlierFailures(pod)
		if spent := earlier >= int(*p.job.Spec.BackoffLimitPerIndex); !p.doneIndexes.has(indexOf(pod)) &&
			(action == batchv1.PodFailurePolicyActionFailIndex || spent && action != batchv1.PodFailurePolicyActionIgnore) {
			failed = append(failed, span{indexOf(pod), indexOf(pod)})
		}
	}
	p.failedIndexes = parseIndexes(ptr.Deref(p.status.FailedIndexes, ""), p.completions()).with(failed)
	p.predecessors = map[int]*corev1.Pod{}
	for _, pod := range p.ended {
		index := indexOf(pod)
		if !p.isNews(pod) || p.tally.activeAt[index] > 0 || p.doneIndexes.has(index) || p.failedIndexes.has(index) {
			continue
		}
		if other := p.predecessors[index]; other == nil ||
			cmp.Or(cmp.Compare(indexBackoff(pod).failures, indexBackoff(other).failures), endOf(pod).Compare(endOf(other))) >= 0 {
			p.predecessors[index] = pod
		}
	}
}

func (p *pass) run() (err error) {
	if p.status.StartTime == nil && !p.suspended() {
		p.status.StartTime = ptr.To(p.Engine.Timestamp())
	}
	if p.verdict = cmp.Or(jobstate.Condition(p.job, batchv1.JobSuccessCriteriaMet, batchv1.JobFailureTarget), p.failure(), p.indexedOutcome()); p.verdict != nil {
		victims := p.tally.active.sorted()
		p.ended = append(p.ended, victims...)
		if err = p.deletePods(victims, false); err != nil {
			p.verdict, p.ended = nil, p.ended[:len(p.ended)-len(victims)]
		}
	} else {
		err = p.proceed()
	}
	// A real server refuses a status with more ready pods than active ones, so
	// a Job that has ready pods counts nothing until its back-off is over.
	if p.ready <= p.active {
		err = cmp.Or(p.record(), err)
	}
	if at, ok := p.deadline(); ok && at.After(p.now) && p.verdict == nil {
		p.Queue.AddDeadline(store.KeyOf(p.job), at)
	}
	return err
}

// proceed runs a Job whose outcome is open.
func (p *pass) proceed() (err error) {
	live := p.job.DeletionTimestamp == nil
	if live {
		err = p.resize()
	} else {
		p.ended = append(p.ended, p.tally.active.sorted()...)
	}
	if p.active == 0 && p.succeeded >= int64(ptr.Deref(p.job.Spec.Completions, 1)) {
		p.verdict = p.condition(batchv1.JobSuccessCriteriaMet, batchv1.JobReasonCompletionsReached, "Reached expected number of succeeded pods")
	} else if live {
		p.noteSuspension()
	}
	return err
}

func (p *pass) condition(conditionType batchv1.JobConditionType, reason, message string) *batchv1.JobCondition {
	now := p.Engine.Timestamp()
	return &batchv1.JobCondition{Type: conditionType, Status: corev1.ConditionTrue, Reason: reason, Message: message, LastProbeTime: now, LastTransitionTime: now}
}

// set gives the status the condition, and reports whether that is a change. One that is false is not added.
func (p *pass) set(c *batchv1.JobCondition) bool {
	i := slices.IndexFunc(p.status.Conditions, func(old batchv1.JobCondition) bool { return old.Type == c.Type })
	if i < 0 {
		if c.Status == corev1.ConditionTrue {
			p.status.Conditions = append(p.status.Conditions, *c)
		}
		return c.Status == corev1.ConditionTrue
	}
	old := &p.status.Conditions[i]
	changed := old.Status != c.Status || old.Reason != c.Reason || old.Message != c.Message
	if changed {
		*old = *c
	}
	return changed
}

func (p *pass) noteSuspension() {
	if p.suspended() {
		if p.set(p.condition(batchv1.JobSuspended, "JobSuspended", "Job suspended")) {
			p.Client.Normal(p.job, "Suspended", "Job suspended")
		}
		return
	}
	resumed := p.condition(batchv1.JobSuspended, "JobResumed", "Job resumed")
	if resumed.Status = corev1.ConditionFalse; p.set(resumed) {
		p.Client.Normal(p.job, "Resumed", "Job resumed")
		p.status.StartTime = ptr.To(p.Engine.Timestamp())
	}
}

func (p *pass) deadline() (at time.Time, ok bool) {
	if p.job.Spec.ActiveDeadlineSeconds == nil || p.status.StartTime == nil || p.suspended() {
		return at, false
	}
	return workload.AddSeconds(p.status.StartTime.Time, *p.job.Spec.ActiveDeadlineSeconds), true
}

// failure returns why any kind of Job must fail, or nil.
func (p *pass) failure() *batchv1.JobCondition {
	for _, pod := range p.failures {
		if action, why := judge(p.job.Spec.PodFailurePolicy, pod); action == batchv1.PodFailurePolicyActionFailJob {
			return p.condition(batchv1.JobFailureTarget, batchv1.JobReasonPodFailurePolicy, why)
		}
	}
	limit := int64(*p.job.Spec.BackoffLimit)
	if p.failed > limit || p.job.Spec.Template.Spec.RestartPolicy == corev1.RestartPolicyOnFailure && p.tally.restarts >= max(limit, 1) {
		return p.condition(batchv1.JobFailureTarget, batchv1.JobReasonBackoffLimitExceeded, "Job has reached the specified backoff limit")
	}
	if at, ok := p.deadline(); ok && !at.After(p.now) {
		return p.condition(batchv1.JobFailureTarget, batchv1.JobReasonDeadlineExceeded, "Job was active longer than specified deadline")
	}
	return nil
}

// indexedOutcome returns what the indexes that have ended decide, or nil.
func (p *pass) indexedOutcome() *batchv1.JobCondition {
	switch failed, most := p.failedIndexes.size(), p.job.Spec.MaxFailedIndexes; {
	case most != nil && failed > int(*most):
		return p.condition(batchv1.JobFailureTarget, batchv1.JobReasonMaxFailedIndexesExceeded, "Job has exceeded the specified maximal number of failed indexes")
	case failed > 0 && failed+p.doneIndexes.size() >= p.completions():
		return p.condition(batchv1.JobFailureTarget, batchv1.JobReasonFailedIndexes, "Job has failed indexes")
	}
	if rule := metRule(p.job.Spec.SuccessPolicy, p.completions(), p.doneIndexes); rule >= 0 {
		return p.condition(batchv1.JobSuccessCriteriaMet, batchv1.JobReasonSuccessPolicy, fmt.Sprint("Matched rules at index ", rule))
	}
	return nil
}
