package conformance

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

func daemonTolerations(s *session) {
	r := daemonOn(s, "a").create(func(ds *appsv1.DaemonSet) {
		ds.Spec.Template.Spec.HostNetwork = true
		ds.Spec.Template.Spec.Tolerations = []corev1.Toleration{
			{Key: corev1.TaintNodeUnreachable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: ptr.To[int64](5)},
			{Key: corev1.TaintNodeDiskPressure, Operator: corev1.TolerationOpExists},
			{Key: corev1.TaintNodePIDPressure, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
			{Key: "own", Value: "value"},
		}
	})
	r.state("created")
	show(s, "tolerations", s.podsOf("agent")[0].Spec.Tolerations)
}

func daemonEligibility(s *session) {
	r := daemonOn(s, "abc").create(func(ds *appsv1.DaemonSet) {
		term := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: "role", Operator: corev1.NodeSelectorOpNotIn, Values: []string{"c"}}}}
		ds.Spec.Template.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution:  &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}},
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{Weight: 1, Preference: term}},
		}}
		ds.Spec.Template.Spec.Containers[0].Resources.Requests = resources("cpu", "100")
	})
	r.state("by affinity, whatever the room")
	show(s, "affinity", r.byNode()["a"][0].Spec.Affinity)
	r.label(s.ns+"-c", "role", "null")
	r.label(s.ns+"-a", "scenario", "null")
	r.state("two nodes relabelled")
	check(s.nodes().Delete(s.ctx, s.ns+"-b", deleteOpts))
	r.state("a node deleted")
	r.patch(`{"spec":{"revisionHistoryLimit":9}}`)
	r.state("the next sync")
	r.patch(`{"spec":{"template":{"spec":{"nodeName":"` + s.ns + `-a","nodeSelector":null,"containers":[{"name":"main","resources":null}]}}}}`)
	r.state("a template that names a node")
}

func daemonTaints(s *session) {
	r := daemonOn(s, "abc").create(updatedOnDelete).start(3)
	r.state("created")
	r.taint("a", "PreferNoSchedule")
	r.taint("b", "NoSchedule")
	r.taint("c", "NoExecute")
	r.state("tainted")
	check(s.pods().Delete(s.ctx, r.podOn("b"), deleteOpts))
	r.state("the misscheduled pod deleted")
	r.patch(`{"spec":{"template":{"spec":{"tolerations":[{"key":"dedicated","operator":"Exists"}]}}}}`)
	r.state("tolerated")
}

// twin creates an orphan like the pod on a node.
func (r daemonRun) twin(name, letter string, change func(*corev1.Pod)) {
	first := r.byNode()[letter][0]
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: first.Labels}, Spec: first.Spec}
	change(pod)
	must(r.pods().Create(r.ctx, pod, createOpts))
}

func daemonDuplicates(s *session) {
	r := daemonOn(s, "a").create().start(1)
	r.twin("younger", "a", func(*corev1.Pod) {})
	r.state("a younger twin")
	s.notef("  it stays: %t", r.podOn("a") == "younger")
	r.twin("bound", "a", func(pod *corev1.Pod) { pod.Spec.NodeName = s.ns + "-a" })
	r.state("a younger twin that is bound")
	s.notef("  it stays: %t", r.podOn("a") == "bound")
}

func daemonAdoption(s *session) {
	r := daemonOn(s, "a").create().start(1)
	first := r.podOn("a")
	must(s.pods().Patch(s.ctx, first, types.MergePatchType, []byte(`{"metadata":{"labels":{"app":"other"}}}`), patchOpts))
	r.state("released")
	s.notef("  of %s", ownersInBrief(must(s.pods().Get(s.ctx, first, getOpts))))
	second := r.start(1).podOn("a")
	recreate := func(label string) {
		check(r.sets.Delete(s.ctx, "agent", metav1.DeleteOptions{PropagationPolicy: ptr.To(metav1.DeletePropagationOrphan)}))
		s.await("its end", func() bool { return errOf(r.sets.Get(s.ctx, "agent", getOpts)) != nil })
		r.create().state(label)
		s.notef("  the same pod: %t, of %s", r.podOn("a") == second, ownersInBrief(&r.byNode()["a"][0]))
		s.noteHistory()
	}
	recreate("made again over its orphans")
	must(s.pods().Patch(s.ctx, second, types.MergePatchType, []byte(`{"metadata":{"labels":{"controller-revision-hash":null}}}`), patchOpts))
	recreate("a pod with no hash")
	must(s.pods().Patch(s.ctx, second, types.MergePatchType, []byte(`{"metadata":{"labels":{"pod-template-generation":null}}}`), patchOpts))
	r.state("nor a generation")
}

func daemonFinishedPods(s *session) {
	r := daemonOn(s, "a").create()
	var last time.Time
	finish := func(phase corev1.PodPhase, from, to float64) {
		name := r.podOn("a")
		s.markPods(phase, corev1.ConditionFalse, name)
		last = s.between("a replacement of a pod that "+string(phase), last, from, to, func() bool {
			pods := s.podsOf("agent")
			return len(pods) == 1 && pods[0].Name != name
		})
	}
	last = time.Now()
	finish(corev1.PodFailed, 0, 0.9)
	finish(corev1.PodFailed, 0.6, 1.9)
	finish(corev1.PodFailed, 1.6, 3.5)
	finish(corev1.PodSucceeded, 0, 0.9)
	r.start(1)
	finish(corev1.PodFailed, 2.5, 6)
	r.patch(`{"spec":{"revisionHistoryLimit":9}}`)
	r.state("a new generation")
	last = time.Now()
	finish(corev1.PodFailed, 0, 0.9)
	s.settle()
	s.events("DaemonSet", "agent", "FailedDaemonPod", "SucceededDaemonPod")
}

func daemonTerminatingPods(s *session) {
	r := daemonOn(s, "a")
	s.stopKubelet(s.ns + "-a")
	s.settle()
	r.create(scheduledAsUsual).start(1)
	first := r.podOn("a")
	check(s.pods().Delete(s.ctx, first, deleteOpts))
	r.state("terminating")
	s.markPods(corev1.PodFailed, corev1.ConditionFalse, first)
	r.state("and finished")
	r.patch(`{"spec":{"updateStrategy":{"rollingUpdate":{"maxUnavailable":0,"maxSurge":1}}}}`)
	for _, pod := range s.podsOf("agent") {
		check(s.pods().Delete(s.ctx, pod.Name, deleteOpts))
	}
	r.state("with a surge, it does not wait")
}

func scheduledAsUsual(ds *appsv1.DaemonSet) { ds.Spec.Template.Spec.SchedulerName = "" }

func daemonTaintsRunning(s *session) {
	r := daemonOn(s, "abc").create(scheduledAsUsual)
	r.taint("b", "NoSchedule")
	r.state("NoSchedule")
	r.taint("c", "NoExecute")
	r.state("NoExecute")
	r.label(s.ns+"-b", "scenario", "null")
	r.state("the misscheduled pod's node relabelled")
	r.taint("c", "PreferNoSchedule")
	r.state("a taint eased")
}

func daemonFailedCreate(s *session) {
	r := daemonOn(s, "ab").create().start(2)
	r.patch(`{"spec":{"template":{"spec":{"serviceAccountName":"late"}}}}`)
	r.tally("no account")
	s.events("DaemonSet", "agent", "FailedCreate")
	must(s.client.CoreV1().ServiceAccounts(s.ns).Create(s.ctx, &corev1.ServiceAccount{ObjectMeta: named("late")}, createOpts))
	s.await("pods", func() bool { return len(s.podsOf("agent")) == 2 })
	r.tally("with the account")
}
