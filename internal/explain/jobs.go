package explain

import (
	"cmp"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/jobstate"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

// job is nil for one whose pods are at work.
func (x *Explainer) job(w *workload, job *batchv1.Job) *cause {
	var failures []*corev1.Pod
	var causes []*cause
	for _, pod := range w.pods {
		if pod.Status.Phase == corev1.PodFailed {
			failures = append(failures, pod)
		}
		causes = append(causes, x.replica(pod))
	}
	if c := jobstate.Condition(job, batchv1.JobFailed, batchv1.JobFailureTarget); c != nil {
		f := about(job, "JobFailed", "has failed: "+cmp.Or(c.Message, c.Reason, "its status does not say why"))
		causes = nil
		for _, pod := range failures {
			exit := failed(pod)
			causes = append(causes, x.dueTo(about(pod, "Failed", "has failed"), exit.root(unless("mend that, and create the Job again"))))
		}
		return cmp.Or(x.dueTo(f, causes...), f.root(unless("create the Job again")))
	}
	f := about(job, "Unavailable", w.state)
	switch {
	case ptr.Deref(job.Spec.Suspend, false):
		return about(job, "Suspended", "is suspended").root(unless("set spec.suspend to false"))
	case ptr.Deref(job.Spec.Parallelism, 1) == 0:
		return about(job, "Suspended", "has a parallelism of 0").root(unless("raise it"))
	case slices.ContainsFunc(w.pods, podstate.Active):
		return x.dueTo(f, append(causes, x.refused(w))...)
	}
	if c := cmp.Or(x.controllerOf(w), x.refused(w)); c != nil || len(failures) == 0 || x.kubelets == nil {
		return x.dueTo(f, cmp.Or(c, x.atWork(w)))
	}
	backOff := of(job, "BackOff", "it backs off before its next pod")
	if next := x.start(failures[0], true); !next.outlook.Helps {
		return x.dueTo(f, x.dueTo(backOff, next))
	}
	return x.dueTo(f, backOff.root(in(jobstate.Backoff(len(failures)))))
}

func (x *Explainer) cronJob(cronJob *batchv1.CronJob) *cause {
	if ptr.Deref(cronJob.Spec.Suspend, false) {
		return about(cronJob, "Suspended", "is suspended").root(unless("set spec.suspend to false"))
	}
	jobs := store.Sort(store.ViewOf[*batchv1.Job](x.engine.Store).ControlledBy(cronJob))
	if len(jobs) == 0 {
		return x.dueTo(about(cronJob, "Unavailable", "has made no Job"), x.stopped("cronjob-controller"))
	}
	return x.dueTo(about(cronJob, "Unavailable", "has trouble with its latest Job"), x.object(jobs[len(jobs)-1]))
}
