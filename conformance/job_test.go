package conformance

import (
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

var jobScenarios = []scenario{
	{"job-writes", jobWrites},
	{"job-holds-namespace", jobHoldsItsNamespace},
	{"job-on-a-node", jobOnANode},
	{"job-parallelism", jobParallelism},
	{"job-work-queue", jobWorkQueue},
	{"job-nothing-to-do", jobNothingToDo},
	{"job-suspend", jobSuspend},
	{"job-deleted-pod", jobDeletedPod},
	{"job-replacement-policy", jobReplacementPolicy},
	{"job-deletion", jobDeletion},
	{"job-adoption", jobAdoption},
	{"job-managed-by", jobManagedBy},
	{"job-failed-create", jobFailedCreate},
	{"job-ttl", jobTTL},
	{"job-backoff-limit", jobBackoffLimit},
	{"job-backoff-delays", jobBackoffDelays},
	{"job-backoff-counts", jobBackoffCounts},
	{"job-on-failure", jobOnFailure},
	{"job-deadline", jobDeadline},
	{"job-deadline-suspended", jobDeadlineSuspended},
	{"job-policy-exit-codes", jobPolicyExitCodes},
	{"job-policy-conditions", jobPolicyConditions},
	{"job-indexed", jobIndexed},
	{"job-indexed-strays", jobIndexedStrays},
	{"job-indexed-elastic", jobIndexedElastic},
	{"job-indexed-backoff", jobIndexedBackoff},
	{"job-indexed-delays", jobIndexedDelays},
	{"job-indexed-policy", jobIndexedPolicy},
	{"job-success-policy", jobSuccessPolicy},
	{"job-success-count", jobSuccessCount},
	{"cronjob-run", cronJobRun},
	{"cronjob-on-time", cronJobOnTime},
	{"cronjob-allow", cronJobAllow},
	{"cronjob-forbid", cronJobForbid},
	{"cronjob-replace", cronJobReplace},
	{"cronjob-missed", cronJobMissed},
	{"cronjob-history", cronJobHistory},
	{"cronjob-zones", cronJobZones},
	{"cronjob-strays", cronJobStrays},
}

func jobWrites(s *session) {
	j := jobRun{s, "work"}
	noteHistory := j.history()
	s.createJob("work", "")
	j.quietJobs()
	pod := j.podsOf("work")[0]
	show(s, "its pod", corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta})
	j.run(pod.Name)
	j.quietJobs()
	j.exit(pod.Name, 0)
	noteHistory()
	j.end("complete")
}

func jobOnANode(s *session) {
	j := s.createJob("work", "completions: 5, parallelism: 2, template: {spec: {nodeName: "+s.addNode("a", "8")+"}}")
	s.awaitSlowly("completion", func() bool { return j.get().Status.CompletionTime != nil })
	j.end("complete")
}

func jobParallelism(s *session) {
	j := s.startJob("work", "completions: 4, parallelism: 3")
	first := j.run(j.pending())
	j.patch("parallelism: 1")
	j.state("narrowed, keeping the ready pod")
	j.patch("parallelism: 9")
	j.state("wider than its completions")
	j.exit(first, 0)
	j.state("one done")
	for range 3 {
		j.exit(j.pending(), 0)
	}
	j.end("all done")
}

func jobWorkQueue(s *session) {
	j := s.startJob("work", "parallelism: 3")
	j.exit(j.pending(), 1)
	j.state("a failure is replaced")
	j.exit(j.pending(), 0)
	j.state("a success is not")
	j.patch("parallelism: 1")
	j.exit(j.pending(), 1)
	j.state("and nor is a failure after it")
	j.exit(j.pending(), 1)
	j.end("the last has ended")
}

func jobNothingToDo(s *session) {
	s.createJob("none", "completions: 0").end("no completions")
	s.createJob("held", "completions: 0, suspend: true").end("no completions, suspended")
	s.createJob("idle", "parallelism: 0").end("no parallelism")
	s.createJob("late", "activeDeadlineSeconds: 0").end("no time")
}

func jobSuspend(s *session) {
	j := s.startJob("work", s.lingering()+"suspend: true, completions: 2, parallelism: 2")
	j.patch("suspend: false")
	j.state("resumed")
	started := j.get().Status.StartTime
	j.exit(j.pending(), 0)
	j.run(j.pending())
	j.patch("suspend: true")
	j.state("suspended again")
	j.reap()
	time.Sleep(time.Second)
	j.patch("suspend: false")
	j.end("resumed again")
	s.notef("started anew: %t", started.Before(j.get().Status.StartTime))
}

func jobDeletedPod(s *session) {
	j := s.startJob("work", s.lingering())
	pod := j.run(j.pending())
	check(s.pods().EvictV1(s.ctx, &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: pod, Namespace: s.ns}}))
	j.state("evicted")
	j.pending()
	j.state("replaced after a back-off")
	j.exit(j.pending(), 0)
	j.state("done, but for the terminating pod")
	j.reap()
	j.end("that has gone")
}

func jobReplacementPolicy(s *session) {
	j := s.startJob("work", s.lingering()+"podReplacementPolicy: Failed")
	check(s.pods().Delete(s.ctx, j.pending(), deleteOpts))
	j.state("deleted")
	j.reap()
	j.state("ended")
	pod := j.pending()
	check(s.pods().Delete(s.ctx, pod, deleteOpts))
	j.exit(pod, 0)
	j.end("deleted, and succeeded all the same")
}

func jobDeletion(s *session) {
	for i, policy := range []metav1.DeletionPropagation{metav1.DeletePropagationBackground, metav1.DeletePropagationForeground, metav1.DeletePropagationOrphan} {
		j := s.startJob("work"+string(rune('a'+i)), "parallelism: 2")
		j.delete(policy)
		s.await("the Job to go", func() bool { return errOf(s.jobs().Get(s.ctx, j.name, getOpts)) != nil })
		j.quietJobs()
		s.notef("deleted: %s", policy)
		j.notePods()
	}
	stray := newPod("stray", "stray", s.absentNode())
	stray.Finalizers = []string{batchv1.JobTrackingFinalizer}
	must(s.pods().Create(s.ctx, stray, createOpts))
	s.quietJobs()
	s.notef("a pod that never had a Job")
	jobRun{s, "stray"}.notePods()
}

func jobAdoption(s *session) {
	s.addPod("done", "work", corev1.PodSucceeded, corev1.ConditionFalse)
	s.addPod("busy", "work", corev1.PodRunning, corev1.ConditionTrue)
	j := s.startJob("work", "manualSelector: true, selector: {matchLabels: {app: work}}, completions: 3")
	must(s.pods().Patch(s.ctx, "busy", types.MergePatchType, []byte(`{"metadata":{"labels":{"app":"other"}}}`), patchOpts))
	j.state("one relabelled")
	jobRun{s, "other"}.notePods()
	must(s.pods().Patch(s.ctx, "busy", types.MergePatchType, []byte(`{"metadata":{"labels":{"app":"work"}}}`), patchOpts))
	j.end("and back")
}

func jobManagedBy(s *session) {
	s.createJob("ours", "managedBy: kubernetes.io/job-controller").end("the built-in controller's")
	j := s.createJob("theirs", "managedBy: example.com/other")
	pod := newPod("theirs", "theirs", s.absentNode())
	pod.Finalizers = []string{batchv1.JobTrackingFinalizer}
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(j.get(), batchv1.SchemeGroupVersion.WithKind("Job"))}
	must(s.pods().Create(s.ctx, pod, createOpts))
	j.exit("theirs", 0)
	j.end("another's")
	j.delete(metav1.DeletePropagationBackground)
	s.await("its pod to go", s.podGone("theirs"))
}

func jobFailedCreate(s *session) {
	j := s.createJob("work", "template: {spec: {serviceAccountName: late}}")
	j.end("no account")
	must(s.client.CoreV1().ServiceAccounts(s.ns).Create(s.ctx, &corev1.ServiceAccount{ObjectMeta: named("late")}, createOpts))
	j.pending()
	j.state("with the account")
}

func jobTTL(s *session) {
	gone := func(j jobRun) {
		s.await("the Job to go", func() bool { return errOf(s.jobs().Get(s.ctx, j.name, getOpts)) != nil })
		s.notef("%s has gone, and left %d pods", j.name, len(s.podsOf(j.name)))
	}
	j := s.startJob("failing", "ttlSecondsAfterFinished: 0, backoffLimit: 0")
	j.exit(j.pending(), 1)
	gone(j)

	j = s.startJob("work", "ttlSecondsAfterFinished: 3600, template: {metadata: {finalizers: [example.com/hold]}}")
	pod := j.pending()
	j.exit(pod, 0)
	j.state("kept")
	j.patch("ttlSecondsAfterFinished: 10")
	s.await("deletion", func() bool { return j.get().DeletionTimestamp != nil })
	job := j.get()
	s.notef("deleted after %s with %v", job.DeletionTimestamp.Sub(job.Status.CompletionTime.Time).Truncate(5*time.Second), job.Finalizers)
	must(s.pods().Patch(s.ctx, pod, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), patchOpts))
	gone(j)
}
