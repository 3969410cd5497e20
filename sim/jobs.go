package sim

import (
	"maps"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Job returns a Job that runs one pod like those of [Deployment], with the restart policy
// Never. Unless a script says otherwise, the pod succeeds ten seconds after it starts.
// [Cluster.Settle] does not wait for that: use [Cluster.Advance].
func Job(name string, opts ...ObjectOption) *batchv1.Job {
	b := newBlueprint("Job", name, opts)
	return &batchv1.Job{ObjectMeta: b.meta, Spec: b.jobSpec()}
}

// CronJob returns a CronJob that makes Jobs like those of [Job] on a schedule, such as
// "*/5 * * * *" or "@hourly", in UTC. [Cluster.Settle] does not wait for the next run.
func CronJob(name, schedule string, opts ...ObjectOption) *batchv1.CronJob {
	b := newBlueprint("CronJob", name, opts)
	template := batchv1.JobTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: maps.Clone(b.meta.Labels)}, Spec: b.jobSpec()}
	return &batchv1.CronJob{ObjectMeta: b.meta, Spec: batchv1.CronJobSpec{Schedule: schedule, JobTemplate: template}}
}

func (b *blueprint) jobSpec() batchv1.JobSpec {
	spec := batchv1.JobSpec{Template: b.template()}
	spec.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	return spec
}
