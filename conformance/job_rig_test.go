package conformance

import (
	"fmt"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedbatchv1 "k8s.io/client-go/kubernetes/typed/batch/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"
)

func (s *session) jobs() typedbatchv1.JobInterface { return s.client.BatchV1().Jobs(s.ns) }

// jobSpec reads the fields of a spec. No scheduler takes its pods, so the scenario alone decides their fate.
func jobSpec(name, fields string) batchv1.JobSpec {
	spec := batchv1.JobSpec{Template: template(name)}
	spec.Template.Spec.RestartPolicy, spec.Template.Spec.SchedulerName = corev1.RestartPolicyNever, "nobody"
	check(yaml.UnmarshalStrict([]byte("{"+fields+"}"), &spec))
	return spec
}

// A jobRun is a Job under a scenario's control.
type jobRun struct {
	*session
	name string
}

func (s *session) createJob(name, fields string) jobRun {
	must(s.jobs().Create(s.ctx, &batchv1.Job{ObjectMeta: named(name), Spec: jobSpec(name, fields)}, createOpts))
	return jobRun{s, name}
}

func (s *session) startJob(name, fields string) jobRun {
	j := s.createJob(name, fields)
	j.state(name + " created")
	return j
}

// lingering are the fields of a Job whose deleted pods stay until the scenario ends them.
func (s *session) lingering() string {
	return "template: {spec: {nodeName: " + s.absentNode() + "-work}}, "
}

func (j jobRun) get() *batchv1.Job { return must(j.jobs().Get(j.ctx, j.name, getOpts)) }

func (j jobRun) patch(spec string) {
	must(j.jobs().Patch(j.ctx, j.name, types.MergePatchType, must(yaml.YAMLToJSON([]byte("spec: {"+spec+"}"))), patchOpts))
}

// quietJobs settles until neither Jobs nor pods change: the controller takes a second over each step.
func (s *session) quietJobs() {
	versions := func() (all []string) {
		for _, job := range must(s.jobs().List(s.ctx, listOpts)).Items {
			all = append(all, job.ResourceVersion)
		}
		for _, pod := range must(s.pods().List(s.ctx, listOpts)).Items {
			all = append(all, pod.ResourceVersion)
		}
		return all
	}
	s.await("quiet", func() bool {
		before := versions()
		s.settle()
		return slices.Equal(before, versions())
	})
}

func (j jobRun) state(label string) {
	j.quietJobs()
	j.noteJobStatus(label, j.get().Status)
	j.notePods()
}

// end notes the last state, and the events.
func (j jobRun) end(label string) {
	j.state(label)
	j.events("Job", j.name)
}

func (s *session) noteJobStatus(label string, status batchv1.JobStatus) {
	conditions := status.Conditions
	status.Conditions = nil
	s.notef("%s: %s", label, must(yaml.YAMLToJSON(must(yaml.Marshal(status)))))
	for _, c := range conditions {
		s.notef("  %s=%s %s: %s (probed %t)", c.Type, c.Status, c.Reason, c.Message, !c.LastProbeTime.IsZero())
	}
}

func (j jobRun) notePods() {
	var lines []string
	for _, pod := range j.podsOf(j.name) {
		lines = append(lines, fmt.Sprintf("  pod %s %s, terminating %t, %d owners, %v %v",
			pod.GenerateName, pod.Status.Phase, pod.DeletionTimestamp != nil, len(pod.OwnerReferences), pod.Finalizers, pod.Annotations))
	}
	slices.Sort(lines)
	j.lines = append(j.lines, lines...)
}

// pending waits for a pod that is Pending and not deleted, with the index if one is given.
func (j jobRun) pending(index ...int) (name string) {
	j.await("a pending pod", func() bool {
		for _, pod := range j.podsOf(j.name) {
			if pod.Status.Phase == corev1.PodPending && pod.DeletionTimestamp == nil &&
				(index == nil || pod.Annotations[batchv1.JobCompletionIndexAnnotation] == fmt.Sprint(index[0])) {
				name = pod.Name
			}
		}
		return name != ""
	})
	return name
}

func (j jobRun) write(pod string, status corev1.PodStatus) {
	patch := must(yaml.YAMLToJSON(must(yaml.Marshal(map[string]corev1.PodStatus{"status": status}))))
	must(j.pods().Patch(j.ctx, pod, types.MergePatchType, patch, patchOpts, "status"))
}

func (j jobRun) run(pod string) string {
	j.write(pod, corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}})
	return pod
}

// exit ends a pod so long ago that no back-off is left.
func (j jobRun) exit(pod string, code int32, conditions ...corev1.PodCondition) {
	j.exitAt(pod, code, time.Now().Add(-time.Hour), conditions...)
}

func (j jobRun) exitAt(pod string, code int32, at time.Time, conditions ...corev1.PodCondition) {
	status := corev1.PodStatus{Phase: corev1.PodFailed, Conditions: conditions, ContainerStatuses: []corev1.ContainerStatus{{
		Name: "main", State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code, FinishedAt: metav1.NewTime(at)}},
	}}}
	if code == 0 {
		status.Phase = corev1.PodSucceeded
	}
	j.write(pod, status)
}

// reap does for the deleted pods what their kubelet would.
func (j jobRun) reap() {
	for _, pod := range j.podsOf(j.name) {
		if pod.DeletionTimestamp != nil {
			j.exit(pod.Name, 143)
			check(j.pods().Delete(j.ctx, pod.Name, *metav1.NewDeleteOptions(0)))
		}
	}
}

// backOff fails a pod, as of a little less than the expected wait ago, and notes the wait for the next.
func (j jobRun) backOff(expected time.Duration, index ...int) {
	ended := time.Now().Add(4*time.Second - expected).Truncate(time.Second)
	j.exitAt(j.pending(index...), 1, ended)
	next := must(j.pods().Get(j.ctx, j.pending(index...), getOpts))
	j.notef("replaced after %s", next.CreationTimestamp.Sub(ended).Truncate(5*time.Second))
}

// history returns a function that notes every status written from now until it is called.
func (j jobRun) history() func() {
	w := must(j.jobs().Watch(j.ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + j.name, ResourceVersion: must(j.jobs().List(j.ctx, listOpts)).ResourceVersion}))
	return func() {
		defer w.Stop()
		j.quietJobs()
		last := j.get().ResourceVersion
		for event := range w.ResultChan() {
			job := event.Object.(*batchv1.Job)
			j.noteJobStatus(strings.ToLower(string(event.Type)), job.Status)
			if job.ResourceVersion == last {
				return
			}
		}
	}
}

func (j jobRun) delete(policy metav1.DeletionPropagation) {
	check(j.jobs().Delete(j.ctx, j.name, metav1.DeleteOptions{PropagationPolicy: ptr.To(policy)}))
}
