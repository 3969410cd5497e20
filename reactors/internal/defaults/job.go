package defaults

import (
	"math"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

var jobRules = &rules[*batchv1.Job]{
	defaults: func(job *batchv1.Job) {
		spec := &job.Spec
		if spec.Parallelism == nil {
			pointTo(&spec.Completions, 1)
		}
		pointTo(&spec.Parallelism, 1)
		if spec.BackoffLimitPerIndex != nil {
			pointTo(&spec.BackoffLimit, math.MaxInt32)
		}
		pointTo(&spec.BackoffLimit, 6)
		if spec.PodFailurePolicy != nil {
			pointTo(&spec.PodReplacementPolicy, batchv1.Failed)
		}
		pointTo(&spec.PodReplacementPolicy, batchv1.TerminatingOrFailed)
		pointTo(&spec.CompletionMode, batchv1.NonIndexedCompletion)
		pointTo(&spec.Suspend, false)
		pointTo(&spec.ManualSelector, false)
		jobPods(spec)
		inheritJobLabels(job)
	},
	create: func(job *batchv1.Job, _ metav1.Time) {
		if !*job.Spec.ManualSelector {
			generateJobSelector(job)
		}
		if len(job.Name) <= validation.LabelValueMaxLength { // a longer one is refused, for the template's labels alone
			inheritJobLabels(job)
		}
	},
}

var cronJobRules = &rules[*batchv1.CronJob]{
	defaults: func(cronJob *batchv1.CronJob) {
		spec := &cronJob.Spec
		set(&spec.ConcurrencyPolicy, batchv1.AllowConcurrent)
		pointTo(&spec.Suspend, false)
		pointTo(&spec.SuccessfulJobsHistoryLimit, 3)
		pointTo(&spec.FailedJobsHistoryLimit, 1)
		jobPods(&spec.JobTemplate.Spec)
	},
}

// jobPods sets the only defaults that a template for a Job gets too.
func jobPods(spec *batchv1.JobSpec) {
	podSpec(&spec.Template.Spec)
	if spec.PodFailurePolicy == nil {
		return
	}
	for _, rule := range spec.PodFailurePolicy.Rules {
		for i := range rule.OnPodConditions {
			set(&rule.OnPodConditions[i].Status, corev1.ConditionTrue)
		}
	}
}

// inheritJobLabels gives a Job without labels those of its template. The two share
// one map, so that such a Job also gets the labels that are generated later.
func inheritJobLabels(job *batchv1.Job) {
	if len(job.Labels) == 0 {
		job.Labels = job.Spec.Template.Labels
	}
}

// generateJobSelector overwrites nothing: validation refuses the values that differ.
func generateJobSelector(job *batchv1.Job) {
	for key, value := range JobLabels(job) {
		addLabelIfAbsent(&job.Spec.Template.Labels, key, value)
	}
	pointTo(&job.Spec.Selector, metav1.LabelSelector{})
	addLabelIfAbsent(&job.Spec.Selector.MatchLabels, batchv1.ControllerUidLabel, string(job.UID))
}

func addLabelIfAbsent(labels *map[string]string, key, value string) {
	if *labels == nil {
		*labels = map[string]string{}
	}
	if _, ok := (*labels)[key]; !ok {
		(*labels)[key] = value
	}
}

// JobLabels returns the labels that mark the pods of a Job without a manual selector.
func JobLabels(job *batchv1.Job) map[string]string {
	return map[string]string{
		batchv1.ControllerUidLabel: string(job.UID), "controller-uid": string(job.UID),
		batchv1.JobNameLabel: job.Name, "job-name": job.Name,
	}
}
