package validation

import (
	"fmt"
	"maps"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/reactors/internal/defaults"
)

const (
	manyIndexes            = 100_000 // more may not fit in a Job's status
	mostAtOnceOfMany       = 10_000  // of more than manyIndexes, how many may run or fail
	longestJobManager      = 63
	requiresIndexedMessage = "requires indexed completion mode"
)

var jobRules = &rules[*batchv1.Job]{
	create:   newJob,
	update:   func(job, old *batchv1.Job) field.ErrorList { return append(newJob(job), jobChange(job, old)...) },
	status:   jobStatus,
	warnings: jobWarnings(specPath, func(job *batchv1.Job) *batchv1.JobSpec { return &job.Spec }),
}

func newJob(job *batchv1.Job) field.ErrorList {
	pods := podSet{job.Spec.Selector, &job.Spec.Template}
	errs := slices.Concat(generatedJobSelector(job), jobSpec(&job.Spec, specPath), pods.requireSelector(), pods.checkSelector(""), pods.checkMatch())
	if completions := ptr.Deref(job.Spec.Completions, 0); isIndexedJob(&job.Spec) && completions > 0 {
		if host := fmt.Sprintf("%s-%d", job.Name, completions-1); len(utilvalidation.IsDNS1123Label(host)) > 0 {
			errs = append(errs, field.Invalid(objectNamePath, job.Name, "will not able to create pod with invalid DNS label: "+host))
		}
	}
	return errs
}

func isIndexedJob(spec *batchv1.JobSpec) bool {
	return ptr.Deref(spec.CompletionMode, "") == batchv1.IndexedCompletion
}

func generatedJobSelector(job *batchv1.Job) (errs field.ErrorList) {
	if *job.Spec.ManualSelector || job.Spec.Selector == nil {
		return nil
	}
	generated, given := defaults.JobLabels(job), job.Spec.Template.Labels
	for _, key := range slices.Sorted(maps.Keys(generated)) {
		path, detail := workloadTemplatePath.Child("metadata", "labels").Key(key), "must be '"+generated[key]+"'"
		if value, ok := given[key]; !ok {
			errs = append(errs, field.Required(path, detail))
		} else if value != generated[key] {
			errs = append(errs, field.Invalid(path, given, detail))
		}
	}
	if selector, err := metav1.LabelSelectorAsSelector(job.Spec.Selector); err == nil && !selector.Matches(labels.Set(generated)) {
		errs = append(errs, field.Invalid(workloadSelectorPath, job.Spec.Selector, "`selector` not auto-generated"))
	}
	return errs
}

// jobSpec checks all but the selector. The spec of a template has no defaults.
func jobSpec(spec *batchv1.JobSpec, path *field.Path) field.ErrorList {
	errs := slices.Concat(notNegativeIfSet(spec.Parallelism, path, "parallelism"), notNegativeIfSet(spec.Completions, path, "completions"),
		notNegativeIfSet(spec.ActiveDeadlineSeconds, path, "activeDeadlineSeconds"), notNegativeIfSet(spec.BackoffLimit, path, "backoffLimit"),
		notNegativeIfSet(spec.TTLSecondsAfterFinished, path, "ttlSecondsAfterFinished"),
		notNegativeIfSet(spec.BackoffLimitPerIndex, path, "backoffLimitPerIndex"), notNegativeIfSet(spec.MaxFailedIndexes, path, "maxFailedIndexes"))
	if spec.MaxFailedIndexes != nil && spec.BackoffLimitPerIndex == nil {
		errs = append(errs, field.Required(path.Child("backoffLimitPerIndex"), "when maxFailedIndexes is specified"))
	}
	if manager := spec.ManagedBy; manager != nil {
		errs = append(errs, utilvalidation.IsDomainPrefixedPath(path.Child("managedBy"), *manager)...)
		if len(*manager) > longestJobManager {
			errs = append(errs, field.TooLong(path.Child("managedBy"), "", longestJobManager))
		}
	}
	if isIndexedJob(spec) {
		errs = append(errs, indexedJob(spec, path)...)
	} else {
		errs = append(errs, nonIndexedJob(spec, path)...)
	}
	return slices.Concat(errs, podFailurePolicy(spec, path.Child("podFailurePolicy", "rules")), podReplacementPolicy(spec, path.Child("podReplacementPolicy")),
		podTemplate(&spec.Template, path.Child("template")), jobRestartPolicy(spec, path.Child("template", "spec", "restartPolicy")))
}

func nonIndexedJob(spec *batchv1.JobSpec, path *field.Path) field.ErrorList {
	errs := supportedValue(ptr.Deref(spec.CompletionMode, batchv1.NonIndexedCompletion), path.Child("completionMode"), batchv1.NonIndexedCompletion, batchv1.IndexedCompletion)
	if spec.BackoffLimitPerIndex != nil {
		errs = append(errs, field.Invalid(path.Child("backoffLimitPerIndex"), *spec.BackoffLimitPerIndex, requiresIndexedMessage))
	}
	if spec.MaxFailedIndexes != nil {
		errs = append(errs, field.Invalid(path.Child("maxFailedIndexes"), *spec.MaxFailedIndexes, requiresIndexedMessage))
	}
	if spec.SuccessPolicy != nil {
		errs = append(errs, field.Invalid(path.Child("successPolicy"), internalJSON(spec.SuccessPolicy), requiresIndexedMessage))
	}
	return errs
}

func indexedJob(spec *batchv1.JobSpec, path *field.Path) (errs field.ErrorList) {
	atMost := func(n *int32, name string, limit int32, bound string) {
		if n != nil && *n > limit {
			errs = append(errs, field.Invalid(path.Child(name), *n, "must be less than or equal to "+bound))
		}
	}
	if spec.Completions == nil {
		errs = append(errs, field.Required(path.Child("completions"), "when completion mode is Indexed"))
	} else {
		atMost(spec.MaxFailedIndexes, "maxFailedIndexes", *spec.Completions, "completions")
	}
	atMost(spec.Parallelism, "parallelism", manyIndexes, fmt.Sprint(manyIndexes, " when completion mode is Indexed"))
	atMost(spec.MaxFailedIndexes, "maxFailedIndexes", manyIndexes, fmt.Sprint(manyIndexes))
	if ptr.Deref(spec.Completions, 0) > manyIndexes && spec.BackoffLimitPerIndex != nil {
		if spec.MaxFailedIndexes == nil {
			errs = append(errs, field.Required(path.Child("maxFailedIndexes"), fmt.Sprint("must be specified when completions is above ", manyIndexes)))
		}
		bound := fmt.Sprintf("%d when completions are above %d and used with backoff limit per index", mostAtOnceOfMany, manyIndexes)
		atMost(spec.Parallelism, "parallelism", mostAtOnceOfMany, bound)
		atMost(spec.MaxFailedIndexes, "maxFailedIndexes", mostAtOnceOfMany, bound)
	}
	return append(errs, jobSuccessPolicy(spec, path.Child("successPolicy", "rules"))...)
}

func podReplacementPolicy(spec *batchv1.JobSpec, path *field.Path) field.ErrorList {
	policy := ptr.Deref(spec.PodReplacementPolicy, batchv1.Failed)
	if spec.PodFailurePolicy != nil {
		return supportedValue(policy, path, batchv1.Failed)
	}
	return supportedValue(policy, path, batchv1.Failed, batchv1.TerminatingOrFailed)
}

func jobRestartPolicy(spec *batchv1.JobSpec, path *field.Path) field.ErrorList {
	policy := spec.Template.Spec.RestartPolicy
	switch {
	case policy == corev1.RestartPolicyAlways: // the default, so probably not given
		return field.ErrorList{field.Required(path, `valid values: "OnFailure", "Never"`)}
	case policy == corev1.RestartPolicyOnFailure && spec.PodFailurePolicy != nil:
		return field.ErrorList{field.Invalid(path, policy, `only "Never" is supported when podFailurePolicy is specified`)}
	}
	return supportedValue(policy, path, corev1.RestartPolicyOnFailure, corev1.RestartPolicyNever)
}

func jobChange(job, old *batchv1.Job) field.ErrorList {
	spec, before := &job.Spec, &old.Spec
	template := &before.Template
	if *before.Suspend && old.Status.StartTime == nil {
		template = withPlacementOf(&spec.Template, template)
	}
	return slices.Concat(completionsChange(spec, before),
		apivalidation.ValidateImmutableField(spec.Selector, before.Selector, workloadSelectorPath),
		apivalidation.ValidateImmutableField(&spec.Template, template, workloadTemplatePath),
		apivalidation.ValidateImmutableField(spec.CompletionMode, before.CompletionMode, specPath.Child("completionMode")),
		immutableStruct(spec.PodFailurePolicy, before.PodFailurePolicy, specPath.Child("podFailurePolicy"), apivalidation.FieldImmutableErrorMsg),
		apivalidation.ValidateImmutableField(spec.BackoffLimitPerIndex, before.BackoffLimitPerIndex, specPath.Child("backoffLimitPerIndex")),
		apivalidation.ValidateImmutableField(spec.ManagedBy, before.ManagedBy, specPath.Child("managedBy")),
		immutableStruct(spec.SuccessPolicy, before.SuccessPolicy, specPath.Child("successPolicy"), apivalidation.FieldImmutableErrorMsg))
}

func completionsChange(spec, old *batchv1.JobSpec) field.ErrorList {
	path := specPath.Child("completions")
	switch {
	case !isIndexedJob(spec):
		return apivalidation.ValidateImmutableField(spec.Completions, old.Completions, path)
	case spec.Completions == nil || ptr.Equal(spec.Completions, old.Completions) || ptr.Equal(spec.Completions, spec.Parallelism):
		return nil
	}
	return field.ErrorList{field.Invalid(path, spec.Completions, "can only be modified in tandem with spec.parallelism")}
}

// withPlacementOf returns the old template with all that may change before a suspended Job first starts.
func withPlacementOf(template, old *corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	result, spec := *old, &template.Spec
	result.Labels, result.Annotations = template.Labels, template.Annotations
	result.Spec.NodeSelector, result.Spec.Tolerations, result.Spec.SchedulingGates = spec.NodeSelector, spec.Tolerations, spec.SchedulingGates
	affinity := ptr.Deref(old.Spec.Affinity, corev1.Affinity{})
	affinity.NodeAffinity = ptr.Deref(spec.Affinity, corev1.Affinity{}).NodeAffinity
	if result.Spec.Affinity = &affinity; spec.Affinity == nil && affinity == (corev1.Affinity{}) {
		result.Spec.Affinity = nil
	}
	return &result
}

// jobWarnings serves a kind that has a Job's spec at path.
func jobWarnings[T any, P objectPointer[T]](path *field.Path, specOf func(P) *batchv1.JobSpec) func(obj, old P) []string {
	common := workloadWarnings(path.Child("template"), func(obj P) *corev1.PodTemplateSpec { return &specOf(obj).Template })
	return func(obj, old P) []string {
		warnings, spec := common(obj, old), specOf(obj)
		if (old == nil || obj.GetGeneration() != old.GetGeneration()) && isIndexedJob(spec) &&
			ptr.Deref(spec.Completions, 0) > manyIndexes && ptr.Deref(spec.Parallelism, 0) > mostAtOnceOfMany {
			warnings = append(warnings, path.String()+": In Indexed Jobs with a number of completions higher than 10^5 and a parallelism higher than 10^4, "+
				"Kubernetes might not be able to track completedIndexes when a big number of indexes fail")
		}
		return warnings
	}
}
