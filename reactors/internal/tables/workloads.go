package tables

import (
	"cmp"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/jobstate"
)

var templateColumns = wide("Containers", "Images", "Selector")

var workloadLayouts = []layout{
	define(deployment, name, text("Ready", "Up-to-date", "Available", "Age"), templateColumns),
	define(replicaSet, name, integer("Desired", "Current", "Ready"), text("Age"), templateColumns),
	define(replicationController, name, integer("Desired", "Current", "Ready"), text("Age"), templateColumns),
	define(daemonSet, name, integer("Desired", "Current", "Ready", "Up-to-date", "Available"), text("Node Selector", "Age"), templateColumns),
	define(statefulSet, name, text("Ready", "Age"), wide("Containers", "Images")),
	define(controllerRevision, name, text("Controller", "Revision", "Age")),
	define(job, name, text("Status", "Completions", "Duration", "Age"), templateColumns),
	define(cronJob, name, text("Schedule", "Timezone"), boolean("Suspend"), integer("Active"), text("Last Schedule", "Age"), templateColumns),
	define(budget, name, text("Min Available", "Max Unavailable"), integer("Allowed Disruptions"), text("Age")),
}

// withTemplate adds the cells of templateColumns.
func withTemplate(template *corev1.PodTemplateSpec, selector string, cells ...any) []any {
	return append(cells, containerNames(&template.Spec), images(&template.Spec), selector)
}

func deployment(d *appsv1.Deployment, now clock) []any {
	return withTemplate(&d.Spec.Template, metav1.FormatLabelSelector(d.Spec.Selector),
		d.Name, ratio(d.Status.ReadyReplicas, ptr.Deref(d.Spec.Replicas, 1)), int64(d.Status.UpdatedReplicas), int64(d.Status.AvailableReplicas), now.age(d))
}

func replicaSet(r *appsv1.ReplicaSet, now clock) []any {
	return withTemplate(&r.Spec.Template, metav1.FormatLabelSelector(r.Spec.Selector),
		r.Name, int64(ptr.Deref(r.Spec.Replicas, 1)), int64(r.Status.Replicas), int64(r.Status.ReadyReplicas), now.age(r))
}

func replicationController(r *corev1.ReplicationController, now clock) []any {
	return withTemplate(cmp.Or(r.Spec.Template, &corev1.PodTemplateSpec{}), labels.FormatLabels(r.Spec.Selector),
		r.Name, int64(ptr.Deref(r.Spec.Replicas, 1)), int64(r.Status.Replicas), int64(r.Status.ReadyReplicas), now.age(r))
}

func daemonSet(d *appsv1.DaemonSet, now clock) []any {
	s := &d.Status
	return withTemplate(&d.Spec.Template, metav1.FormatLabelSelector(d.Spec.Selector),
		d.Name, int64(s.DesiredNumberScheduled), int64(s.CurrentNumberScheduled), int64(s.NumberReady), int64(s.UpdatedNumberScheduled),
		int64(s.NumberAvailable), labels.FormatLabels(d.Spec.Template.Spec.NodeSelector), now.age(d))
}

func statefulSet(s *appsv1.StatefulSet, now clock) []any {
	spec := &s.Spec.Template.Spec
	return []any{s.Name, ratio(s.Status.ReadyReplicas, ptr.Deref(s.Spec.Replicas, 1)), now.age(s), containerNames(spec), images(spec)}
}

func controllerRevision(r *appsv1.ControllerRevision, now clock) []any {
	controller := none
	if owner := metav1.GetControllerOf(r); owner != nil {
		controller = strings.ToLower(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind().String()) + "/" + owner.Name
	}
	return []any{r.Name, controller, r.Revision, now.age(r)}
}

func job(j *batchv1.Job, now clock) []any {
	completions := ratio(j.Status.Succeeded, ptr.Deref(j.Spec.Completions, 1))
	if parallelism := ptr.Deref(j.Spec.Parallelism, 1); j.Spec.Completions == nil && parallelism > 1 {
		completions += fmt.Sprintf(" of %d", parallelism)
	}
	took, end := "", now
	if j.Status.CompletionTime != nil {
		end = clock(j.Status.CompletionTime.Time)
	}
	if j.Status.StartTime != nil {
		took = end.since(j.Status.StartTime.Time)
	}
	return withTemplate(&j.Spec.Template, metav1.FormatLabelSelector(j.Spec.Selector), j.Name, jobStatus(j), completions, took, now.age(j))
}

func jobStatus(j *batchv1.Job) string {
	firstTrue := func(types ...batchv1.JobConditionType) string {
		for _, t := range types {
			if jobstate.Is(j, t) {
				return string(t)
			}
		}
		return ""
	}
	finished := firstTrue(batchv1.JobComplete, batchv1.JobFailed)
	if finished == "" && j.DeletionTimestamp != nil {
		return "Terminating"
	}
	return cmp.Or(finished, firstTrue(batchv1.JobSuspended, batchv1.JobFailureTarget, batchv1.JobSuccessCriteriaMet), "Running")
}

func cronJob(c *batchv1.CronJob, now clock) []any {
	last, spec := none, &c.Spec.JobTemplate.Spec
	if c.Status.LastScheduleTime != nil {
		last = now.since(c.Status.LastScheduleTime.Time)
	}
	return withTemplate(&spec.Template, metav1.FormatLabelSelector(spec.Selector),
		c.Name, c.Spec.Schedule, orElse(c.Spec.TimeZone, none), titled(ptr.Deref(c.Spec.Suspend, false)), int64(len(c.Status.Active)), last, now.age(c))
}

func budget(b *policyv1.PodDisruptionBudget, now clock) []any {
	limit := func(value *intstr.IntOrString) string {
		if value == nil {
			return "N/A"
		}
		return value.String()
	}
	return []any{b.Name, limit(b.Spec.MinAvailable), limit(b.Spec.MaxUnavailable), int64(b.Status.DisruptionsAllowed), now.age(b)}
}
