package job

import (
	"cmp"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
)

// record counts the pods that have ended, in three steps so that none is lost or counted
// twice: it lists them in the status, removes their finalizers, and moves them to the counts.
func (p *pass) record() (err error) {
	p.status.Active, p.status.Ready, p.status.Terminating = p.active, ptr.To(p.ready), ptr.To(p.terminating)
	p.countListed()
	released := slices.DeleteFunc(p.ended, func(pod *corev1.Pod) bool { return !p.releases(pod) })
	for _, pod := range released {
		p.list(pod)
	}
	if p.indexed() {
		p.status.Succeeded, p.status.CompletedIndexes = int32(p.succeeded), p.doneIndexes.String()
	}
	if p.perIndex() {
		p.status.FailedIndexes = ptr.To(p.failedIndexes.String())
	}
	if p.verdict != nil {
		p.set(p.verdict)
	}
	p.write()
	p.tally.backoff = p.backoff
	for _, pod := range released {
		err = cmp.Or(err, p.untrack(store.KeyOf(pod)))
	}
	p.countListed()
	if listed := p.status.UncountedTerminatedPods; p.verdict != nil && p.terminating == 0 && len(listed.Succeeded)+len(listed.Failed) == 0 && err == nil {
		p.finish()
	} else {
		p.write()
	}
	return err
}

// releases reports whether the pod's finalizer can go.
func (p *pass) releases(pod *corev1.Pod) bool {
	return tracked(pod) && (p.verdict != nil || p.job.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded ||
		p.hasFailed(pod) && p.predecessors[indexOf(pod)] != pod)
}

// list notes in the status how a pod ended. One that a failing Job cuts short has failed too.
func (p *pass) list(pod *corev1.Pod) {
	switch listed := p.status.UncountedTerminatedPods; {
	case !p.isNews(pod):
	case pod.Status.Phase == corev1.PodSucceeded:
		if !p.indexed() {
			listed.Succeeded = append(listed.Succeeded, pod.UID)
		}
	case (p.hasFailed(pod) || p.verdict != nil && p.verdict.Type == batchv1.JobFailureTarget) && !p.ignores(pod):
		listed.Failed = append(listed.Failed, pod.UID)
	}
}

// countListed moves to the counts the listed pods that have lost their finalizer.
func (p *pass) countListed() {
	move := func(uids *[]types.UID, count *int32) {
		before := len(*uids)
		*uids = slices.DeleteFunc(*uids, func(uid types.UID) bool { return !p.tally.tracks(uid) })
		if *count += int32(before - len(*uids)); len(*uids) == 0 {
			*uids = nil
		}
	}
	move(&p.status.UncountedTerminatedPods.Succeeded, &p.status.Succeeded)
	move(&p.status.UncountedTerminatedPods.Failed, &p.status.Failed)
}

// finish turns the verdict into the last condition.
func (p *pass) finish() {
	if p.verdict.Type == batchv1.JobFailureTarget {
		p.set(p.condition(batchv1.JobFailed, p.verdict.Reason, p.verdict.Message))
		p.write()
		p.Client.Warning(p.job, p.verdict.Reason, p.verdict.Message)
		return
	}
	p.set(p.condition(batchv1.JobComplete, p.verdict.Reason, p.verdict.Message))
	p.status.CompletionTime = ptr.To(p.Engine.Timestamp())
	p.write()
	if p.job.Spec.Completions != nil && p.status.Succeeded > *p.job.Spec.Completions {
		p.Client.Warning(p.job, "TooManySucceededPods", "Too many succeeded pods running after completion count reached")
	}
	p.Client.Normal(p.job, "Completed", "Job completed")
}

func (p *pass) write() {
	if stored := p.jobs.Get(store.KeyOf(p.job)); !kinds.Equal(&stored.Status, &p.status) {
		next := *stored
		next.Status = *p.status.DeepCopy()
		p.Client.UpdateStatus(&next)
	}
}
