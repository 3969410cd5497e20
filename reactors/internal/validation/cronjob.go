package validation

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// longestCronJobName leaves room for the suffix of its Jobs' names.
const longestCronJobName = 52

var jobTemplateSpecPath = specPath.Child("jobTemplate", "spec")

var cronJobRules = &rules[*batchv1.CronJob]{
	create: func(cronJob *batchv1.CronJob) field.ErrorList {
		spec := &cronJob.Spec
		errs := slices.Concat(cronSchedule(spec.Schedule), notNegativeIfSet(spec.StartingDeadlineSeconds, specPath, "startingDeadlineSeconds"),
			cronTimeZone(spec.TimeZone),
			supportedValue(spec.ConcurrencyPolicy, specPath.Child("concurrencyPolicy"), batchv1.AllowConcurrent, batchv1.ForbidConcurrent, batchv1.ReplaceConcurrent),
			jobTemplate(&spec.JobTemplate.Spec), notNegativeIfSet(spec.SuccessfulJobsHistoryLimit, specPath, "successfulJobsHistoryLimit"),
			notNegativeIfSet(spec.FailedJobsHistoryLimit, specPath, "failedJobsHistoryLimit"))
		if len(cronJob.Name) > longestCronJobName {
			errs = append(errs, field.Invalid(objectNamePath, cronJob.Name, fmt.Sprintf("must be no more than %d characters", longestCronJobName)))
		}
		return errs
	},
	warnings: jobWarnings(jobTemplateSpecPath, func(cronJob *batchv1.CronJob) *batchv1.JobSpec { return &cronJob.Spec.JobTemplate.Spec }),
}

func jobTemplate(spec *batchv1.JobSpec) field.ErrorList {
	errs := jobSpec(spec, jobTemplateSpecPath)
	if spec.Selector != nil {
		errs = append(errs, field.Invalid(jobTemplateSpecPath.Child("selector"), spec.Selector, "`selector` will be auto-generated"))
	}
	if ptr.Deref(spec.ManualSelector, false) {
		errs = append(errs, field.NotSupported(jobTemplateSpecPath.Child("manualSelector"), true, []string{"nil", "false"}))
	}
	return errs
}

func cronSchedule(schedule string) (errs field.ErrorList) {
	path, hasZone := specPath.Child("schedule"), strings.Contains(schedule, "TZ")
	if schedule == "" {
		return field.ErrorList{field.Required(path, "")}
	}
	if !hasZone || strings.Contains(schedule, " ") { // the parser panics on a zone that nothing follows
		if _, err := cron.ParseStandard(schedule); err != nil {
			errs = append(errs, field.Invalid(path, schedule, err.Error()))
		}
	}
	if hasZone {
		errs = append(errs, field.Invalid(path, schedule, "cannot use TZ or CRON_TZ in schedule, use timeZone field instead"))
	}
	return errs
}

var timeZonePart = regexp.MustCompile(`^[\w.+][\w.+-]{0,13}$`)

func cronTimeZone(zone *string) (errs field.ErrorList) {
	path := specPath.Child("timeZone")
	switch {
	case zone == nil:
		return nil
	case *zone == "":
		return field.ErrorList{field.Invalid(path, "", "timeZone must be nil or non-empty string")}
	case strings.EqualFold(*zone, "Local"):
		errs = append(errs, field.Invalid(path, *zone, "timeZone must be an explicit time zone as defined in https://www.iana.org/time-zones"))
	}
	if !isTimeZone(*zone) {
		errs = append(errs, field.Invalid(path, *zone, "unknown time zone "+*zone))
	}
	return errs
}

// isTimeZone asks the host's database. A host that has none accepts any well-formed name.
func isTimeZone(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if part == "." || part == ".." || !timeZonePart.MatchString(part) {
			return false
		}
	}
	if _, err := time.LoadLocation(name); err == nil {
		return true
	}
	_, err := time.LoadLocation("Etc/UTC")
	return err != nil
}
