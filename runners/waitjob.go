package runners

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
)

// A JobFilter picks the Jobs of a namespace, but for those that are being deleted.
type JobFilter struct {
	Namespace string // "default" if empty
	Selector  string // if set, a label selector such as "app=report"
	CronJob   string // if set, the name of the CronJob that made them
}

// WaitForJobComplete waits until a Job is Complete. If it fails instead, the error wraps [ErrFailed], and if it
// is deleted, [ErrDeleted], as when its ttlSecondsAfterFinished is shorter than a poll.
// It returns the Job as last seen, even on error.
func WaitForJobComplete(ctx context.Context, c kubernetes.Interface, namespace, name string, opts ...Option) (*batchv1.Job, error) {
	return waitForJobEnd(ctx, c, orDefault(namespace), name, batchv1.JobComplete, opts)
}

// WaitForJobFailed is [WaitForJobComplete] for a Job that should fail. If it completes, the error wraps [ErrUnexpected].
func WaitForJobFailed(ctx context.Context, c kubernetes.Interface, namespace, name string, opts ...Option) (*batchv1.Job, error) {
	return waitForJobEnd(ctx, c, orDefault(namespace), name, batchv1.JobFailed, opts)
}

func waitForJobEnd(ctx context.Context, c kubernetes.Interface, namespace, name string, want batchv1.JobConditionType, opts []Option) (last *batchv1.Job, err error) {
	config, err := configFor(c, opts, namespace, name)
	if err != nil {
		return nil, err
	}
	err = config.clear(ctx, func(ctx context.Context) (string, error) {
		job, err := c.BatchV1().Jobs(namespace).Get(ctx, name, metav1.GetOptions{})
		if last != nil && gone(last, job, err) {
			return "", ErrDeleted
		} else if err != nil {
			return "", err
		}
		last = job
		switch end := jobEnd(job); {
		case end == nil:
			return "it has not finished: " + describeJob(job), nil
		case end.Type == want:
			return "", nil
		case end.Type == batchv1.JobFailed:
			return "", jobFailure(end)
		}
		return "", fmt.Errorf("%w: it is Complete", ErrUnexpected)
	})
	return last, during(err, "wait for job %s/%s to be %s", namespace, name, want)
}

// WaitForJobReplaced waits until a Job is gone or being deleted and has a successor, which it returns:
// a Job of the same name, or a later one of the same controller, as a CronJob makes under the policy Replace.
func WaitForJobReplaced(ctx context.Context, c kubernetes.Interface, previous *batchv1.Job, opts ...Option) (successor *batchv1.Job, err error) {
	if previous == nil || previous.UID == "" {
		return nil, errors.New("runners: the Job to be replaced must have a UID: pass one that the cluster returned")
	}
	owner := metav1.GetControllerOfNoCopy(previous)
	err = JobFilter{Namespace: previous.Namespace}.wait(ctx, c, opts, "to replace "+previous.Name, func(jobs []batchv1.Job) string {
		if slices.ContainsFunc(jobs, func(job batchv1.Job) bool { return job.UID == previous.UID }) {
			return "it is still there"
		}
		for i := range jobs {
			job, controller := &jobs[i], metav1.GetControllerOfNoCopy(&jobs[i])
			if job.Name == previous.Name || owner != nil && controller != nil && controller.UID == owner.UID && compareJobs(*job, *previous) > 0 {
				successor = job
				return ""
			}
		}
		return "it is gone, and has no successor"
	})
	return successor, err
}

// WaitForAnyJobFinished waits until one of the Jobs is Complete or Failed, and returns the oldest that is.
func WaitForAnyJobFinished(ctx context.Context, c kubernetes.Interface, filter JobFilter, opts ...Option) (finished *batchv1.Job, err error) {
	err = filter.wait(ctx, c, opts, "to finish", func(jobs []batchv1.Job) string {
		for i := range jobs {
			if jobEnd(&jobs[i]) != nil {
				finished = &jobs[i]
				return ""
			}
		}
		if len(jobs) == 0 {
			return "there are none"
		}
		return fmt.Sprintf("none of %d has finished; the oldest, %s, has %s", len(jobs), jobs[0].Name, describeJob(&jobs[0]))
	})
	return finished, err
}

// WaitForJobsAtLeast waits until there are n of the Jobs or more, finished or not.
// It returns those that it last saw, oldest first, even on error.
func WaitForJobsAtLeast(ctx context.Context, c kubernetes.Interface, filter JobFilter, n int, opts ...Option) (seen []batchv1.Job, err error) {
	if n < 0 {
		return nil, fmt.Errorf("runners: the number of Jobs (%d) must not be negative", n)
	}
	err = filter.wait(ctx, c, opts, fmt.Sprintf("to number %d", n), func(jobs []batchv1.Job) string {
		if seen = jobs; len(jobs) < n {
			return fmt.Sprintf("there are only %d", len(jobs))
		}
		return ""
	})
	return seen, err
}

// wait lists the Jobs, oldest first, until they leave no obstacle.
func (f JobFilter) wait(ctx context.Context, c kubernetes.Interface, opts []Option, aim string, obstacle func([]batchv1.Job) string) error {
	config, err := configFor(c, opts, f.Namespace)
	if err != nil {
		return err
	}
	if _, err := labels.Parse(f.Selector); err != nil {
		return fmt.Errorf("runners: the selector of Jobs: %w", err)
	}
	namespace := orDefault(f.Namespace)
	return during(config.clear(ctx, func(ctx context.Context) (string, error) {
		list, err := c.BatchV1().Jobs(namespace).List(ctx, metav1.ListOptions{LabelSelector: f.Selector})
		if err != nil {
			return "", err
		}
		jobs := slices.DeleteFunc(list.Items, func(job batchv1.Job) bool {
			owner := metav1.GetControllerOfNoCopy(&job)
			return job.DeletionTimestamp != nil || f.CronJob != "" && (owner == nil || owner.Kind != "CronJob" || owner.Name != f.CronJob)
		})
		slices.SortFunc(jobs, compareJobs)
		return obstacle(jobs), nil
	}), "wait for jobs in %s %s", namespace, aim)
}

// compareJobs orders by age and then by name, in which a CronJob's have their scheduled time.
func compareJobs(a, b batchv1.Job) int {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), strings.Compare(a.Name, b.Name))
}

// jobEnd returns the condition that says how a Job ended, or nil.
func jobEnd(job *batchv1.Job) *batchv1.JobCondition {
	for i, c := range job.Status.Conditions {
		if (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed) && c.Status == corev1.ConditionTrue {
			return &job.Status.Conditions[i]
		}
	}
	return nil
}

func jobFailure(end *batchv1.JobCondition) error {
	return fmt.Errorf("%w: %s: %s", ErrFailed, end.Reason, end.Message)
}

func describeJob(job *batchv1.Job) string {
	text := fmt.Sprintf("%d pods active, %d succeeded, %d failed", job.Status.Active, job.Status.Succeeded, job.Status.Failed)
	if ptr.Deref(job.Spec.Suspend, false) {
		text += ", and is suspended"
	}
	return text
}
