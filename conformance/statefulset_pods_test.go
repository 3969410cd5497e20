package conformance

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

func statefulIdentity(s *session) {
	r := statefulOf(s).create(1, func(sts *appsv1.StatefulSet) {
		sts.Annotations, sts.Labels = map[string]string{"team": "a"}, map[string]string{"only": "the-set"}
		t := &sts.Spec.Template
		t.Labels["tier"], t.Annotations = "data", map[string]string{"note": "<kept>"}
		t.Spec.Hostname, t.Spec.Subdomain = "ignored", "ignored"
		t.Spec.Containers[0].Resources.Requests = resources("cpu", "0.5")
	})
	r.state("created")
	show(s, "status", r.get().Status)
	pod := s.podsOf("db")[0]
	show(s, "its pod", corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: corev1.PodSpec{Hostname: pod.Spec.Hostname, Subdomain: pod.Spec.Subdomain}})
	s.noteRevision()
	r.start("db-0")
	unlabel := `{"metadata":{"labels":{"statefulset.kubernetes.io/pod-name":null,"apps.kubernetes.io/pod-index":null}}}`
	must(s.pods().Patch(s.ctx, "db-0", types.MergePatchType, []byte(unlabel), patchOpts))
	r.state("its labels taken off")
	show(s, "labels", s.podsOf("db")[0].Labels)
	s.events("StatefulSet", "db", "SuccessfulCreate", "SuccessfulUpdate")
}

func statefulOrdered(s *session) {
	r := statefulOf(s).create(3)
	r.state("created")
	r.sicken("db-0")
	r.state("running, not ready")
	r.start("db-0")
	r.state("the first is ready")
	r.sicken("db-0")
	r.start("db-1")
	r.state("the second is ready, the first no longer")
	r.start("db-0")
	r.drive(3)
	check(s.pods().Delete(s.ctx, "db-0", deleteOpts))
	r.remove("db-2")
	r.state("the first terminating, the last gone")
	s.notef("%v", r.drive(3))
	r.state("whole again")
	r.noteEvents()
}

func statefulOrderedScaleDown(s *session) {
	r := statefulOf(s).create(5)
	s.notef("%v", r.drive(5))
	r.sicken("db-0")
	r.state("the first is unready")
	r.scale(1)
	r.state("which holds a scale-down")
	r.sicken("db-2", "db-4")
	r.start("db-0")
	r.state("so do two unready pods that are to go")
	r.start("db-2")
	r.state("but not one")
	r.sicken("db-1")
	r.remove("db-4")
	r.state("nor one further down")
	s.notef("%v", r.drive(1))
	r.scale(0)
	s.notef("%v", r.drive(0))
	r.state("none")
}

func statefulParallel(s *session) {
	r := statefulOf(s).create(4, inParallel)
	r.state("created")
	r.start("db-2")
	r.remove("db-1")
	r.scale(2)
	r.state("scaled down while unready")
	r.scale(5)
	r.state("scaled up past terminating pods")
	r.drive(5)
	r.state("ready")
}

func statefulOrdinals(s *session) {
	r := statefulOf(s).create(3, func(sts *appsv1.StatefulSet) { sts.Spec.Ordinals = &appsv1.StatefulSetOrdinals{Start: 8} })
	s.notef("%v", r.drive(3))
	r.patch(`{"spec":{"ordinals":{"start":10}}}`)
	s.notef("moved up: %v", r.drive(3))
	r.patch(`{"spec":{"updateStrategy":{"rollingUpdate":{"partition":2}}}}`)
	r.patch(withImage("2"))
	s.notef("a partition counts from the start: %v", r.drive(1))
	r.state("partitioned")
	r.patch(`{"spec":{"ordinals":null}}`)
	s.notef("moved down: %v", r.drive(1))
	r.state("from zero")
}

func statefulMinReady(s *session) {
	r := statefulOf(s).create(2, func(sts *appsv1.StatefulSet) { sts.Spec.MinReadySeconds = 5 })
	r.state("created")
	start := time.Now()
	r.start("db-0")
	s.await("a ready pod", func() bool { return r.get().Status.ReadyReplicas == 1 })
	s.notef("ready: %d available, %d pods", r.get().Status.AvailableReplicas, len(s.podsOf("db")))
	s.between("the second pod", start, 3.9, 12, func() bool { return len(s.podsOf("db")) == 2 })
	r.state("available")
	r.patch(`{"spec":{"minReadySeconds":3600}}`)
	s.await("no available pod", func() bool { return r.get().Status.AvailableReplicas == 0 })
	r.patch(`{"spec":{"minReadySeconds":0}}`)
	r.state("no wait")
}

func statefulFinishedPods(s *session) {
	r := statefulOf(s).create(3)
	r.drive(3)
	first := s.podsOf("db")[1].UID
	s.markPods(corev1.PodFailed, corev1.ConditionFalse, "db-1")
	r.state("one failed")
	s.notef("  replaced: %t", s.podsOf("db")[1].UID != first)
	s.markPods(corev1.PodSucceeded, corev1.ConditionFalse, "db-2")
	r.state("one succeeded, behind one that is not ready")
	r.start("db-1")
	r.state("its turn")
	s.events("StatefulSet", "db", "SuccessfulCreate", "SuccessfulDelete", "RecreatingFailedPod", "RecreatingTerminatedPod")
}

func statefulAdoption(s *session) {
	s.addReadyPods("db", "db-0", "db-7", "db-x", "other-1")
	s.addPod("db-1", "db", corev1.PodFailed, corev1.ConditionFalse)
	r := statefulOf(s).create(2, func(sts *appsv1.StatefulSet) { sts.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType })
	r.state("adopted by name")
	r.start("db-1")
	r.state("the surplus goes")
	r.remove("db-7")
	relabel := func(value string) {
		must(s.pods().Patch(s.ctx, "db-0", types.MergePatchType, []byte(`{"metadata":{"labels":{"app":"`+value+`"}}}`), patchOpts))
	}
	relabel("other")
	r.state("released")
	relabel("db")
	r.state("adopted again")
	r.patch(`{"spec":{"updateStrategy":{"type":"RollingUpdate"}}}`)
	r.state("a pod of no revision is out of date")
}

func statefulNameTaken(s *session) {
	s.addReadyPods("other", "db-1")
	r := statefulOf(s).create(5, inParallel)
	r.state("a name is taken")
	r.noteEvents()
	r.remove("db-1")
	s.await("all pods", func() bool { return len(s.podsOf("db")) == 5 })
	r.state("freed")
}

func statefulFailedCreate(s *session) {
	r := statefulOf(s).create(3, inParallel, func(sts *appsv1.StatefulSet) { sts.Spec.Template.Spec.ServiceAccountName = "late" })
	r.state("no account")
	r.noteEvents()
	must(s.client.CoreV1().ServiceAccounts(s.ns).Create(s.ctx, &corev1.ServiceAccount{ObjectMeta: named("late")}, createOpts))
	s.await("pods", func() bool { return len(s.podsOf("db")) == 3 })
	r.state("with the account")
}

func statefulDeletion(s *session) {
	r := statefulOf(s).create(2)
	r.drive(2)
	check(r.sets.Delete(s.ctx, "db", metav1.DeleteOptions{PropagationPolicy: ptr.To(metav1.DeletePropagationOrphan)}))
	s.await("its end", func() bool { return errOf(r.sets.Get(s.ctx, "db", getOpts)) != nil })
	s.noteHistory()
	r.create(2, func(sts *appsv1.StatefulSet) { sts.Finalizers = []string{"example.com/hold"} })
	r.state("made again over its orphans")
	s.noteHistory()
	check(r.sets.Delete(s.ctx, "db", deleteOpts))
	s.settle()
	r.remove("db-1")
	r.state("terminating, it replaces nothing")
	r.patch(`{"metadata":{"finalizers":null}}`)
	s.await("no history", func() bool { return len(s.controllerRevisions()) == 0 })
}
