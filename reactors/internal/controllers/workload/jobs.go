package workload

import (
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
)

// JobCondition returns the first condition of the Job that is true and has one of the types, or nil.
func JobCondition(job *batchv1.Job, types ...batchv1.JobConditionType) *batchv1.JobCondition {
	for i, c := range job.Status.Conditions {
		for _, wanted := range types {
			if c.Type == wanted && c.Status == corev1.ConditionTrue {
				return &job.Status.Conditions[i]
			}
		}
	}
	return nil
}

// JobEnd returns the condition with which the Job has finished, or nil.
func JobEnd(job *batchv1.Job) *batchv1.JobCondition {
	return JobCondition(job, batchv1.JobComplete, batchv1.JobFailed)
}

// AddSeconds returns a time that many seconds after t, for numbers that would overflow a Duration too.
func AddSeconds(t time.Time, seconds int64) time.Time {
	const ages = 1 << 40
	return time.Unix(t.Unix()+max(-ages, min(seconds, ages)), int64(t.Nanosecond())).In(t.Location())
}
