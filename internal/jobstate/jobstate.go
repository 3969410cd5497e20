// Package jobstate reads the parts of a Job's status that several components share.
package jobstate

import (
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
)

// Condition returns the first condition of the Job that is true and has one of the types, or nil.
func Condition(job *batchv1.Job, types ...batchv1.JobConditionType) *batchv1.JobCondition {
	for i, c := range job.Status.Conditions {
		if c.Status == corev1.ConditionTrue && slices.Contains(types, c.Type) {
			return &job.Status.Conditions[i]
		}
	}
	return nil
}

// Is reports whether the Job's condition of that type is true.
func Is(job *batchv1.Job, conditionType batchv1.JobConditionType) bool {
	return Condition(job, conditionType) != nil
}

// End returns the condition with which the Job has finished, or nil.
func End(job *batchv1.Job) *batchv1.JobCondition {
	return Condition(job, batchv1.JobComplete, batchv1.JobFailed)
}

// Backoff returns how long a Job waits for its next pod after one or more failures in a row.
func Backoff(failures int) time.Duration {
	return min(10*time.Second<<min(failures-1, 6), 10*time.Minute)
}
