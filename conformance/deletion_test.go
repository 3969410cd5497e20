package conformance

import (
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

var release = []byte(`{"metadata":{"finalizers":null}}`)

// defaultPolicies deletes an owner of each kind without saying what becomes of its dependent.
func defaultPolicies(s *session) {
	never := template("a")
	never.Spec.RestartPolicy = corev1.RestartPolicyNever
	jobSpec := batchv1.JobSpec{Suspend: ptr.To(true), Template: never}
	jobs, cronJobs, controllers := s.client.BatchV1().Jobs(s.ns), s.client.BatchV1().CronJobs(s.ns), s.client.CoreV1().ReplicationControllers(s.ns)
	try := func(apiVersion, kind string, owner metav1.Object, remove func() error) {
		ref := metav1.OwnerReference{APIVersion: apiVersion, Kind: kind, Name: owner.GetName(), UID: owner.GetUID()}
		must(s.configMaps().Create(s.ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: ref.Name, OwnerReferences: []metav1.OwnerReference{ref}}}, createOpts))
		s.settle()
		s.warnings.take()
		s.outcome(ref.Name, remove(), false)
		s.settle()
		dependent, err := s.configMaps().Get(s.ctx, ref.Name, getOpts)
		if s.answer("  its dependent", err); err == nil {
			s.notef("  has %d owners", len(dependent.OwnerReferences))
		}
	}
	try("apps/v1", "ReplicaSet", must(s.replicaSets().Create(s.ctx, newReplicaSet("replicaset", 0), createOpts)),
		func() error { return s.replicaSets().Delete(s.ctx, "replicaset", deleteOpts) })
	try("batch/v1", "Job", must(jobs.Create(s.ctx, &batchv1.Job{ObjectMeta: named("job"), Spec: jobSpec}, createOpts)),
		func() error { return jobs.Delete(s.ctx, "job", deleteOpts) })
	try("batch/v1", "Job", must(jobs.Create(s.ctx, &batchv1.Job{ObjectMeta: named("job-background"), Spec: jobSpec}, createOpts)), func() error {
		return jobs.Delete(s.ctx, "job-background", metav1.DeleteOptions{PropagationPolicy: ptr.To(metav1.DeletePropagationBackground)})
	})
	cronJob := &batchv1.CronJob{ObjectMeta: named("cronjob"), Spec: batchv1.CronJobSpec{Schedule: "@yearly", JobTemplate: batchv1.JobTemplateSpec{Spec: jobSpec}}}
	try("batch/v1", "CronJob", must(cronJobs.Create(s.ctx, cronJob, createOpts)), func() error { return cronJobs.Delete(s.ctx, "cronjob", deleteOpts) })
	controller := &corev1.ReplicationController{ObjectMeta: named("controller"), Spec: corev1.ReplicationControllerSpec{Replicas: ptr.To[int32](0), Template: ptr.To(template("c"))}}
	try("v1", "ReplicationController", must(controllers.Create(s.ctx, controller, createOpts)), func() error { return controllers.Delete(s.ctx, "controller", deleteOpts) })
	try("v1", "Secret", must(s.client.CoreV1().Secrets(s.ns).Create(s.ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "by-finalizer", Finalizers: []string{metav1.FinalizerOrphanDependents}}}, createOpts)),
		func() error { return s.client.CoreV1().Secrets(s.ns).Delete(s.ctx, "by-finalizer", deleteOpts) })
}

func (s *session) namespaceState() {
	ns, err := s.client.CoreV1().Namespaces().Get(s.ctx, s.ns, getOpts)
	if s.answer("the namespace", err); err == nil {
		s.notef("  %s, finalizers %v %v", ns.Status.Phase, ns.Finalizers, ns.Spec.Finalizers)
		for _, c := range ns.Status.Conditions {
			s.notef("  %s=%s %s: %s", c.Type, c.Status, c.Reason, c.Message)
		}
	}
}

func (s *session) awaitNamespace(what string, done func(*corev1.Namespace) bool) {
	s.awaitSlowly(what, func() bool {
		ns, err := s.client.CoreV1().Namespaces().Get(s.ctx, s.ns, getOpts)
		return err != nil || done(ns)
	})
	s.namespaceState()
}

func namespaceDeletion(s *session) {
	s.addSecrets("a")
	must(s.deployments().Create(s.ctx, newDeployment("d", 1), createOpts))
	must(s.configMaps().Create(s.ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "held", Finalizers: []string{"example.com/hold"}}}, createOpts))
	s.settle()
	check(s.client.CoreV1().Namespaces().Delete(s.ctx, s.ns, deleteOpts))
	time.Sleep(4 * time.Second)
	s.listSecrets("after four seconds", listOpts)
	s.namespaceState()
	s.answer("update meanwhile", errOf(s.configMaps().Patch(s.ctx, "held", types.MergePatchType, []byte(`{"data":{"a":"b"}}`), patchOpts)))
	time.Sleep(4 * time.Second)
	s.listSecrets("after eight", listOpts)
	s.notef("pods %d, deployments %d", len(must(s.pods().List(s.ctx, listOpts)).Items), len(must(s.deployments().List(s.ctx, listOpts)).Items))
	s.namespaceState()
	must(s.configMaps().Patch(s.ctx, "held", types.MergePatchType, release, patchOpts))
	s.awaitNamespace("its removal", func(*corev1.Namespace) bool { return false })
	s.answer("create afterwards", errOf(s.configMaps().Create(s.ctx, &corev1.ConfigMap{ObjectMeta: named("a")}, createOpts)))
}

func namespacePodsFirst(s *session) {
	pod := newPod("p", "a", "")
	pod.Finalizers = []string{"example.com/hold"}
	must(s.pods().Create(s.ctx, pod, createOpts))
	s.addSecrets("a")
	check(s.client.CoreV1().Namespaces().Delete(s.ctx, s.ns, deleteOpts))
	s.awaitNamespace("its conditions", func(ns *corev1.Namespace) bool { return len(ns.Status.Conditions) > 0 })
	s.listSecrets("while a pod remains", listOpts)
	must(s.pods().Patch(s.ctx, "p", types.MergePatchType, release, patchOpts))
	s.awaitNamespace("its removal", func(*corev1.Namespace) bool { return false })
}

func namespaceFinalize(s *session) {
	namespaces := s.client.CoreV1().Namespaces()
	finalize := func(label string, finalizers ...corev1.FinalizerName) {
		ns := must(namespaces.Get(s.ctx, s.ns, getOpts))
		ns.Spec.Finalizers = finalizers
		s.outcome(label, errOf(namespaces.Finalize(s.ctx, ns, updateOpts)), false)
	}
	finalize("a bare name", "mine")
	finalize("add one", corev1.FinalizerKubernetes, "example.com/mine")
	check(namespaces.Delete(s.ctx, s.ns, deleteOpts))
	s.awaitNamespace("it to be emptied", func(ns *corev1.Namespace) bool { return len(ns.Spec.Finalizers) == 1 })
	s.settle()
	finalize("remove the last")
	s.namespaceState()
}
