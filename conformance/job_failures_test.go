package conformance

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

func jobBackoffLimit(s *session) {
	j := s.startJob("work", s.lingering()+"completions: 2, parallelism: 2, backoffLimit: 1")
	noteHistory := j.history()
	j.exit(j.pending(), 1)
	j.state("one failure")
	j.exit(j.pending(), 1)
	j.state("two")
	j.reap()
	noteHistory()
	j.end("failed")
}

func jobBackoffDelays(s *session) {
	j := s.createJob("work", "completions: 2, backoffLimit: 20")
	for _, seconds := range []time.Duration{10, 20, 40, 80, 160, 320, 600, 600} {
		j.backOff(seconds * time.Second)
	}
	j.exit(j.pending(), 0)
	j.quietJobs()
	s.notef("after a success")
	j.backOff(10 * time.Second)
}

// jobBackoffCounts has the status of a Job that backs off while other pods are active.
func jobBackoffCounts(s *session) {
	later := time.Now().Add(time.Hour)
	j := s.startJob("unready", "completions: 2, parallelism: 2")
	j.exitAt(j.pending(), 1, later)
	j.state("backing off")

	j = s.startJob("ready", "completions: 2, parallelism: 2")
	pod := j.run(j.pending())
	j.quietJobs()
	j.exitAt(j.pending(), 1, later)
	j.state("backing off")
	j.exitAt(pod, 0, later.Add(time.Minute))
	j.pending()
	j.state("a later success ends the back-off")
}

func jobOnFailure(s *session) {
	restarted := func(j jobRun, n int32) {
		j.write(j.pending(), corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{{Name: "main", RestartCount: n}}})
	}
	const onFailure = "template: {spec: {restartPolicy: OnFailure}}, "
	j := s.startJob("work", onFailure+"parallelism: 2, backoffLimit: 3")
	restarted(j, 2)
	j.state("two restarts")
	restarted(j, 1)
	j.end("and one of another pod")
	j = s.startJob("strict", onFailure+"backoffLimit: 0")
	restarted(j, 1)
	j.end("one restart")
}

func jobDeadline(s *session) {
	j := s.createJob("work", "activeDeadlineSeconds: 10, completions: 3, parallelism: 2")
	j.exit(j.pending(), 0)
	s.await("the deadline", func() bool { return len(j.get().Status.Conditions) > 0 })
	j.end("past its deadline")
	status := j.get().Status
	s.notef("after %s", status.Conditions[0].LastTransitionTime.Sub(status.StartTime.Time).Truncate(5*time.Second))
}

func jobDeadlineSuspended(s *session) {
	j := s.startJob("work", "activeDeadlineSeconds: 3600")
	j.patch("suspend: true, activeDeadlineSeconds: 1")
	time.Sleep(2 * time.Second)
	j.state("suspended past its deadline")
	j.patch("suspend: false")
	j.end("resumed")
}

func jobPolicyExitCodes(s *session) {
	j := s.startJob("work", `backoffLimit: 2, podFailurePolicy: {rules: [
		{action: Ignore, onExitCodes: {operator: In, values: [1, 2]}},
		{action: Count, onExitCodes: {containerName: main, operator: In, values: [2, 3]}},
		{action: FailJob, onExitCodes: {operator: NotIn, values: [4]}}]}`)
	j.exit(j.pending(), 2)
	j.state("ignored")
	j.exit(j.pending(), 3)
	j.state("counted")
	j.exit(j.pending(), 4)
	j.state("no rule matches")
	j.exit(j.pending(), 5)
	j.end("fatal")

	j = s.startJob("init", `template: {spec: {initContainers: [{name: first, image: a}]}},
		podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {containerName: first, operator: In, values: [7]}}]}`)
	j.exit(j.pending(), 7)
	j.state("another container")
	j.write(j.pending(), corev1.PodStatus{Phase: corev1.PodFailed, InitContainerStatuses: []corev1.ContainerStatus{{
		Name: "first", State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 7}},
	}}})
	j.end("the init container")
}

func jobPolicyConditions(s *session) {
	j := s.startJob("work", `parallelism: 2, podFailurePolicy: {rules: [
		{action: Ignore, onPodConditions: [{type: DisruptionTarget}]},
		{action: FailJob, onPodConditions: [{type: Other}, {type: Configured, status: "False"}]}]}`)
	j.exit(j.pending(), 137, corev1.PodCondition{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue})
	j.state("disrupted")
	j.exit(j.pending(), 1, corev1.PodCondition{Type: "Configured", Status: corev1.ConditionTrue})
	j.state("another status")
	j.exit(j.pending(), 1, corev1.PodCondition{Type: "Configured", Status: corev1.ConditionFalse})
	j.end("fatal")
}
