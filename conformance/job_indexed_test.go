package conformance

import (
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const indexed = "completionMode: Indexed, "

func jobIndexed(s *session) {
	j := s.startJob("work", indexed+`completions: 5, parallelism: 3, template: {spec: {hostname: mine,
		initContainers: [{name: first, image: a, env: [{name: A, value: b}]}, {name: own, image: a, env: [{name: JOB_COMPLETION_INDEX, value: x}]}]}}`)
	pod := must(s.pods().Get(s.ctx, j.pending(1), getOpts))
	show(s, "a pod", corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: corev1.PodSpec{Hostname: pod.Spec.Hostname}})
	for _, c := range append(pod.Spec.InitContainers, pod.Spec.Containers...) {
		show(s, c.Name, c.Env)
	}
	j.exit(j.pending(1), 0)
	j.exit(j.pending(2), 0)
	j.state("two done")
	j.exit(j.pending(0), 1)
	j.state("one failed")
	j.exit(j.pending(4), 0)
	j.exit(j.pending(0), 0)
	j.state("all but one")
	j.exit(j.pending(3), 0)
	j.end("complete")
	s.startJob(strings.Repeat("o", 60), indexed+"completions: 1")
}

func jobIndexedStrays(s *session) {
	j := s.startJob("work", indexed+"completions: 3, parallelism: 3")
	j.run(j.pending(0))
	job := j.get()
	for _, index := range []string{"0", "7", "x"} {
		pod := &corev1.Pod{ObjectMeta: job.Spec.Template.ObjectMeta, Spec: job.Spec.Template.Spec}
		pod.Name, pod.Annotations = "stray-"+index, map[string]string{batchv1.JobCompletionIndexAnnotation: index}
		pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(job, batchv1.SchemeGroupVersion.WithKind("Job"))}
		must(s.pods().Create(s.ctx, pod, createOpts))
	}
	j.end("a twin, and two with no index of the Job's")
}

func jobIndexedElastic(s *session) {
	j := s.startJob("work", indexed+"completions: 4, parallelism: 4")
	j.exit(j.pending(0), 0)
	j.exit(j.pending(2), 0)
	j.state("two done")
	j.patch("completions: 2, parallelism: 2")
	j.state("scaled down")
	j.patch("completions: 3, parallelism: 3")
	j.state("scaled up")
	j.patch("completions: 1, parallelism: 1")
	j.end("scaled down to what is done")
}

func jobIndexedBackoff(s *session) {
	j := s.startJob("work", indexed+"completions: 3, parallelism: 2, backoffLimitPerIndex: 1")
	j.exit(j.pending(0), 1)
	j.state("a first failure")
	j.exit(j.pending(0), 1)
	j.state("a second")
	j.exit(j.pending(1), 0)
	j.state("another succeeds")
	j.exit(j.pending(2), 0)
	j.end("all have ended")
}

func jobIndexedDelays(s *session) {
	j := s.startJob("work", indexed+"completions: 3, parallelism: 2, backoffLimitPerIndex: 5")
	j.backOff(10*time.Second, 0)
	j.quietJobs()
	j.backOff(20*time.Second, 0)
	j.backOff(10*time.Second, 1)
	j.quietJobs()
	j.exitAt(j.pending(0), 1, time.Now().Add(time.Hour))
	j.state("one index backs off")
	j.exit(j.pending(1), 0)
	j.state("the others go on")
}

func jobIndexedPolicy(s *session) {
	j := s.startJob("work", indexed+`completions: 4, parallelism: 3, backoffLimitPerIndex: 2, maxFailedIndexes: 1, podFailurePolicy: {rules: [
		{action: Ignore, onExitCodes: {operator: In, values: [1]}}, {action: FailIndex, onExitCodes: {operator: In, values: [2]}}]}`)
	j.exit(j.pending(0), 1)
	j.state("ignored")
	j.exit(j.pending(0), 3)
	j.state("counted")
	j.exit(j.pending(1), 2)
	j.state("an index fails at once")
	j.exit(j.pending(2), 2)
	j.end("one too many")
}

func jobSuccessPolicy(s *session) {
	j := s.startJob("work", s.lingering()+indexed+`completions: 4, parallelism: 4,
		successPolicy: {rules: [{succeededIndexes: "0,3"}, {succeededIndexes: "1-3", succeededCount: 2}]}`)
	j.exit(j.pending(0), 0)
	j.exit(j.pending(1), 0)
	j.state("no rule is met")
	noteHistory := j.history()
	j.exit(j.pending(2), 0)
	j.state("the second is")
	j.reap()
	noteHistory()
	j.end("complete")
}

func jobSuccessCount(s *session) {
	j := s.startJob("work", indexed+"completions: 3, parallelism: 3, podReplacementPolicy: Failed, successPolicy: {rules: [{succeededCount: 2}]}")
	j.exit(j.pending(2), 0)
	j.state("one")
	j.exit(j.pending(0), 0)
	j.end("two")
}

// The failed pod keeps its finalizer for a replacement that the namespace refuses, and the Job is not deleted before its pods are gone.
func jobHoldsItsNamespace(s *session) {
	s.createJob("work", "completionMode: Indexed, completions: 1, backoffLimitPerIndex: 1")
	s.await("a pod", func() bool { return len(s.podsOf("work")) == 1 })
	check(s.client.CoreV1().Namespaces().Delete(s.ctx, s.ns, deleteOpts))
	time.Sleep(time.Minute)
	for _, pod := range s.podsOf("work") {
		s.notef("a pod is %s, with %v", pod.Status.Phase, pod.Finalizers)
	}
	s.answer("delete the Job", s.jobs().Delete(s.ctx, "work", deleteOpts))
	s.awaitSlowly("the namespace's end", func() bool { return errOf(s.client.CoreV1().Namespaces().Get(s.ctx, s.ns, getOpts)) != nil })
}
