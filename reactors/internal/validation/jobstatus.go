package validation

import (
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/jobstate"
)

func jobStatus(job, old *batchv1.Job) field.ErrorList {
	return slices.Concat(jobConditions(job, old), jobTimes(job, old), jobCounts(job, old), uncountedPods(job), jobStatusIndexes(job, old))
}

func jobConditions(job, old *batchv1.Job) (errs field.ErrorList) {
	complete, failed := jobstate.Is(job, batchv1.JobComplete), jobstate.Is(job, batchv1.JobFailed)
	succeeding, failing := jobstate.Is(job, batchv1.JobSuccessCriteriaMet), jobstate.Is(job, batchv1.JobFailureTarget)
	for _, rule := range []struct {
		broken bool
		detail string
	}{
		{complete && failed, "cannot set Complete=True and Failed=true conditions"},
		{complete && failing, "cannot set Complete=True and FailureTarget=true conditions"},
		{failed && !failing, "cannot set Failed=True condition without the FailureTarget=true condition"},
		{complete && !succeeding, "cannot set Complete=True condition without the SuccessCriteriaMet=true condition"},
		{succeeding && failed, "cannot set SuccessCriteriaMet=True and Failed=true conditions"},
		{succeeding && failing, "cannot set SuccessCriteriaMet=True and FailureTarget=true conditions"},
		{complete && !succeeding && job.Spec.SuccessPolicy != nil, "cannot set Complete=True for Job with SuccessPolicy unless SuccessCriteriaMet=True"},
		{!failed && jobstate.Is(old, batchv1.JobFailed), "cannot disable the terminal Failed=True condition"},
		{!complete && jobstate.Is(old, batchv1.JobComplete), "cannot disable the terminal Complete=True condition"},
		{!failing && jobstate.Is(old, batchv1.JobFailureTarget), "cannot disable the terminal FailureTarget=True condition"},
		{!succeeding && jobstate.Is(old, batchv1.JobSuccessCriteriaMet), "cannot disable the SuccessCriteriaMet=True condition"},
	} {
		if rule.broken {
			errs = append(errs, field.Invalid(workloadStatusPath.Child("conditions"), field.OmitValueType{}, rule.detail))
		}
	}
	return errs
}

func jobTimes(job, old *batchv1.Job) (errs field.ErrorList) {
	start, startPath := job.Status.StartTime, workloadStatusPath.Child("startTime")
	end, endPath := job.Status.CompletionTime, workloadStatusPath.Child("completionTime")
	switch complete := jobstate.Is(job, batchv1.JobComplete); {
	case complete && end == nil:
		errs = append(errs, field.Required(endPath, "completionTime is required for Complete jobs"))
	case !complete && end != nil:
		errs = append(errs, field.Invalid(endPath, end, "cannot set completionTime when there is no Complete=True condition"))
	}
	if start != nil && end != nil && end.Unix() < start.Unix() {
		errs = append(errs, field.Invalid(endPath, end, "must be equal to or after `startTime`"))
	}
	if before := old.Status.CompletionTime; before != nil && end != nil && end.Unix() != before.Unix() {
		errs = append(errs, field.Invalid(endPath, end, apivalidation.FieldImmutableErrorMsg))
	}
	suspended := ptr.Deref(job.Spec.Suspend, false)
	neverStarts := suspended && ptr.Deref(job.Spec.Completions, 1) == 0
	if start == nil && jobstate.End(job) != nil && !neverStarts {
		errs = append(errs, field.Required(startPath, "startTime is required for finished job"))
	}
	if before := old.Status.StartTime; before != nil && !suspended && (start == nil || start.Unix() != before.Unix()) {
		errs = append(errs, field.Required(startPath, "startTime cannot be removed for unsuspended job"))
	}
	return errs
}

func jobCounts(job, old *batchv1.Job) field.ErrorList {
	s, finished := &job.Status, jobstate.End(job) != nil
	active, succeeded, failed := statusCount{"active", s.Active}, statusCount{"succeeded", s.Succeeded}, statusCount{"failed", s.Failed}
	ready, terminating := statusCount{"ready", ptr.Deref(s.Ready, 0)}, statusCount{"terminating", ptr.Deref(s.Terminating, 0)}
	elastic := isIndexedJob(&job.Spec) && ptr.Equal(job.Spec.Completions, job.Spec.Parallelism) // it may have been scaled down
	errs := statusCounts(active, succeeded, failed, ready, terminating)
	refuse := func(broken bool, c statusCount, detail string) {
		if broken {
			errs = append(errs, field.Invalid(workloadStatusPath.Child(c.name), c.value, detail))
		}
	}
	refuse(finished && active.value > 0, active, "active>0 is invalid for finished job")
	refuse(finished && terminating.value > 0, terminating, "terminating>0 is invalid for finished job")
	refuse(s.Ready != nil && ready.value > active.value, ready, "cannot set more ready pods than active")
	refuse(s.Failed < old.Status.Failed, failed, "cannot decrease the failed counter")
	refuse(s.Succeeded < old.Status.Succeeded && !elastic, succeeded, "cannot decrease the succeeded counter")
	return errs
}

func uncountedPods(job *batchv1.Job) (errs field.ErrorList) {
	pods, path := job.Status.UncountedTerminatedPods, workloadStatusPath.Child("uncountedTerminatedPods")
	if pods == nil {
		return nil
	}
	seen := sets.New[types.UID]()
	check := func(uids []types.UID, path *field.Path) {
		for i, uid := range uids {
			if uid == "" {
				errs = append(errs, field.Invalid(path.Index(i), uid, "must not be empty"))
			} else if seen.Has(uid) {
				errs = append(errs, field.Duplicate(path.Index(i), uid))
			}
			seen.Insert(uid)
		}
	}
	check(pods.Succeeded, path.Child("succeeded"))
	check(pods.Failed, path.Child("failed"))
	if len(seen) > 0 && jobstate.End(job) != nil {
		errs = append(errs, field.Invalid(path, internalJSON(pods), "must be empty for finished job"))
	}
	return errs
}

// jobStatusIndexes checks only a list that changed, as the Job may have been scaled down since it was written.
func jobStatusIndexes(job, old *batchv1.Job) (errs field.ErrorList) {
	s, failedPath := &job.Status, workloadStatusPath.Child("failedIndexes")
	if s.CompletedIndexes != "" && !isIndexedJob(&job.Spec) {
		errs = append(errs, field.Invalid(workloadStatusPath.Child("completedIndexes"), s.CompletedIndexes, "cannot set non-empty completedIndexes when non-indexed completion mode"))
	}
	if s.FailedIndexes != nil && job.Spec.BackoffLimitPerIndex == nil {
		errs = append(errs, field.Invalid(failedPath, *s.FailedIndexes, "cannot set non-null failedIndexes when backoffLimitPerIndex is null"))
	}
	if job.Spec.Completions == nil {
		return errs
	}
	completed, completedErrs := jobIndexes(s.CompletedIndexes, *job.Spec.Completions, workloadStatusPath, "completedIndexes")
	if s.CompletedIndexes != old.Status.CompletedIndexes {
		errs = append(errs, completedErrs...)
	}
	failed, failedErrs := jobIndexes(ptr.Deref(s.FailedIndexes, ""), *job.Spec.Completions, workloadStatusPath, "failedIndexes")
	if job.Spec.BackoffLimitPerIndex != nil && !ptr.Equal(s.FailedIndexes, old.Status.FailedIndexes) {
		errs = append(errs, failedErrs...)
	}
	if index, ok := completed.overlap(failed); ok {
		errs = append(errs, field.Invalid(failedPath, *s.FailedIndexes, fmt.Sprint("failedIndexes and completedIndexes overlap at index: ", index)))
	}
	return errs
}
