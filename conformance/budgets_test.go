package conformance

import (
	"encoding/json"
	"fmt"
	"regexp"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

var budgetScenarios = []scenario{
	{"budget-replicationcontroller", func(s *session) { budgetOverSet(s.replicating(replicationControllerKind)) }},
	{"budget-replicaset", func(s *session) { budgetOverSet(s.replicating(replicaSetKind)) }},
	{"budget-statefulset", budgetOverStatefulSet},
	{"budget-several-owners", budgetSeveralOwners},
	{"budget-custom", budgetOverCustom},
	{"budget-custom-no-scale", budgetOverCustomWithoutScale},
	{"budget-job", budgetOverJob},
	{"budget-lost-owners", budgetLostOwners},
	{"budget-disrupted-pods", budgetDisruptedPods},
	{"budget-stale-condition", budgetStaleCondition},
	{"budget-overlap", budgetOverlap},
}

func (s *session) noteBudget(label, name string) {
	s.settle()
	s.notef("%s", label)
	s.budgetState(name)
}

func budgetOverSet(r replicator) {
	r.add("web", 4)
	r.addBudget(newBudget("web", "web", "", "30%"))
	r.noteBudget("none is ready", "web")
	r.makeReady("1", everyPod)
	r.noteBudget("all are", "web")
	r.resize("web", 7)
	r.noteBudget("scaled up", "web")
	r.resize("web", 0)
	r.noteBudget("scaled to nothing", "web")
}

func budgetOverStatefulSet(s *session) {
	set := &appsv1.StatefulSet{ObjectMeta: named("web"), Spec: appsv1.StatefulSetSpec{
		Replicas: ptr.To[int32](3), Selector: &metav1.LabelSelector{MatchLabels: app("web")}, Template: template("web"),
	}}
	set.Spec.Template.Spec.SchedulerName = nobody
	must(s.client.AppsV1().StatefulSets(s.ns).Create(s.ctx, set, createOpts))
	s.addBudget(newBudget("web", "web", "50%", ""))
	for i := range 3 {
		s.makeReady("1", 1)
		s.noteBudget(fmt.Sprint(i+1, " ready"), "web")
	}
}

func budgetSeveralOwners(s *session) {
	inTier := func(rs *appsv1.ReplicaSet) { rs.Spec.Template.Labels["tier"] = "front" }
	s.replicating(replicaSetKind).add("set", 2, inTier)
	s.replicating(replicationControllerKind).add("legacy", 3, inTier)
	s.addWeb(4, withBounds("2", "0"), func(d *appsv1.Deployment) { d.Spec.Template.Labels["tier"] = "front" })
	for _, pod := range s.activePods(listOpts) {
		s.readySince(pod.Name, time.Now())
	}
	budget := newBudget("front", "", "", "2")
	budget.Spec.Selector.MatchLabels = map[string]string{"tier": "front"}
	s.addBudget(budget)
	s.noteBudget("three owners", "front")
	s.patchWeb(withImage("2"))
	s.noteBudget("one has two sets", "front")
	s.addUnscheduledPod("bare", "bare")
	s.readySince("bare", time.Now())
	s.mergeIntoPod("bare", `{"metadata":{"labels":{"tier":"front"}}}`)
	s.noteBudget("and a bare pod", "front")
	s.events("PodDisruptionBudget", "front")
}

func (s *session) addOwnedPods(appName string, n int, owner metav1.OwnerReference) {
	for i := range n {
		name := fmt.Sprint(appName, i)
		s.addUnscheduledPod(name, appName, owner)
		s.readySince(name, time.Now())
	}
}

// awaitKnownKind waits for the controller manager, which looks for new kinds every 30 s.
func (s *session) awaitKnownKind(owner metav1.OwnerReference) {
	s.addOwnedPods("probe", 1, owner)
	s.addBudget(newBudget("probe", "probe", "", "1"))
	unknown := regexp.MustCompile("no matches for|could not find|unable to")
	s.awaitSlowly("the kind to be known", func() bool {
		s.mergeIntoPod("probe0", fmt.Sprintf(`{"metadata":{"annotations":{"touched":%q}}}`, time.Now()))
		conditions := must(s.budgets().Get(s.ctx, "probe", getOpts)).Status.Conditions
		return len(conditions) > 0 && !unknown.MatchString(conditions[0].Message)
	})
}

func budgetOverCustom(s *session) {
	client := s.defineWidgets(nil)
	add := func(name, spec string) metav1.OwnerReference {
		widget := must(client.Create(s.ctx, s.widget(name, []byte(spec)), createOpts))
		return controlledBy(widget, widget.GroupVersionKind())
	}
	owner := add("web", `{"size":4}`)
	s.awaitKnownKind(owner)
	s.addOwnedPods("web", 3, owner)
	s.addBudget(newBudget("web", "web", "", "2"))
	s.noteBudget("three of four", "web")
	must(client.Patch(s.ctx, "web", types.MergePatchType, []byte(`{"spec":{"size":7}}`), patchOpts))
	s.noteBudget("scaled up, and no pod has changed", "web")
	s.mergeIntoPod("web0", `{"metadata":{"annotations":{"touched":"yes"}}}`)
	s.noteBudget("one has", "web")
	must(client.Patch(s.ctx, "web", types.MergePatchType, []byte(`{"spec":{"size":2}}`), patchOpts))
	check(s.pods().Delete(s.ctx, "web2", deleteOpts))
	s.noteBudget("scaled down", "web")

	s.addOwnedPods("unsized", 1, add("unsized", `{"color":"red"}`))
	s.addBudget(newBudget("unsized", "unsized", "", "1"))
	s.noteBudget("an owner that gives no size", "unsized")

	s.replicating(replicaSetKind).add("set", 2, func(rs *appsv1.ReplicaSet) { rs.OwnerReferences = []metav1.OwnerReference{add("above", `{"size":9}`)} })
	s.addBudget(newBudget("set", "set", "", "1"))
	s.noteBudget("a ReplicaSet with a custom owner", "set")
}

func budgetOverCustomWithoutScale(s *session) {
	client := s.defineWidgets(edits{"spec.versions.0.subresources": []byte(`{"status":{}}`)})
	widget := must(client.Create(s.ctx, s.widget("web", []byte(`{"size":4}`)), createOpts))
	owner := controlledBy(widget, widget.GroupVersionKind())
	s.awaitKnownKind(owner)
	s.addOwnedPods("web", 2, owner)
	s.noteUnscalable()
}

// noteUnscalable notes a budget over web that needs a scale, and then one that does not.
func (s *session) noteUnscalable() {
	s.addBudget(newBudget("web", "web", "50%", ""))
	s.noteBudget("a percentage", "web")
	s.events("PodDisruptionBudget", "web")
	for _, limit := range []string{`1`, `"10%"`} {
		must(s.budgets().Patch(s.ctx, "web", types.MergePatchType, []byte(`{"spec":{"minAvailable":`+limit+`}}`), patchOpts))
		s.noteBudget("minAvailable "+limit, "web")
	}
}

func budgetOverJob(s *session) {
	job := &batchv1.Job{ObjectMeta: named("web"), Spec: batchv1.JobSpec{Parallelism: ptr.To[int32](2), Template: template("web")}}
	job.Spec.Template.Spec.SchedulerName, job.Spec.Template.Spec.RestartPolicy = nobody, corev1.RestartPolicyNever
	must(s.client.BatchV1().Jobs(s.ns).Create(s.ctx, job, createOpts))
	s.await("its pods", func() bool { return len(s.podsOf("web")) == 2 })
	s.makeReady("1", everyPod)
	s.noteUnscalable()
}

// budgetLostOwners has pods that are terminating, which the garbage collector leaves alone.
func budgetLostOwners(s *session) {
	for _, c := range []struct{ name, apiVersion, kind string }{
		{"unknown-kind", "absent.example.com/v1", "Thing"}, {"unknown-version", "apps/v9", "Thing"},
		{"no-set", "apps/v1", "ReplicaSet"}, {"no-map", "v1", "ConfigMap"},
	} {
		s.addReadyPods(c.name, c.name)
		check(s.pods().Delete(s.ctx, c.name, deleteOpts))
		lost := metav1.OwnerReference{APIVersion: c.apiVersion, Kind: c.kind, Name: "lost", UID: otherUID, Controller: ptr.To(true)}
		s.mergeIntoPod(c.name, fmt.Sprintf(`{"metadata":{"ownerReferences":[%s]}}`, must(json.Marshal(lost))))
		s.addBudget(newBudget(c.name, c.name, "", "1"))
		s.budgetState(c.name)
		s.events("PodDisruptionBudget", c.name)
	}
}

func budgetDisruptedPods(s *session) {
	for _, name := range []string{"fresh", "expiring", "expired", "untouched"} {
		s.addUnscheduledPod(name, "web")
		s.readySince(name, time.Now())
	}
	s.addBudget(newBudget("web", "web", "1", ""))
	ago := func(d time.Duration) metav1.Time { return metav1.NewTime(time.Now().Add(-d)) }
	disrupted := map[string]metav1.Time{"fresh": ago(0), "expiring": ago(112 * time.Second), "expired": ago(time.Hour), "gone": ago(0)}
	must(s.budgets().Patch(s.ctx, "web", types.MergePatchType, fmt.Appendf(nil, `{"status":{"disruptedPods":%s}}`, must(json.Marshal(disrupted))), patchOpts, "status"))
	s.noteBudget("four evictions", "web")
	s.await("two minutes to pass", func() bool { return len(must(s.budgets().Get(s.ctx, "web", getOpts)).Status.DisruptedPods) == 1 })
	s.noteBudget("another has expired", "web")
	for _, name := range []string{"fresh", "expiring", "expired"} {
		s.notef("%s", name)
		s.events("Pod", name)
	}
}

func budgetStaleCondition(s *session) {
	names := []string{"stale", "expiring", "fresh", "by-kubelet", "failed", "terminating"}
	for _, name := range names {
		s.addPod(name, "web", corev1.PodRunning, corev1.ConditionTrue)
	}
	check(s.pods().Delete(s.ctx, "terminating", deleteOpts))
	mark := func(name string, phase corev1.PodPhase, reason string, age time.Duration) {
		s.mergeIntoPod(name, fmt.Sprintf(`{"status":%s}`, must(json.Marshal(corev1.PodStatus{Phase: phase, Conditions: []corev1.PodCondition{{
			Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: reason, Message: "going", LastTransitionTime: metav1.NewTime(time.Now().Add(-age)),
		}}}))), "status")
	}
	mark("stale", corev1.PodRunning, "EvictionByEvictionAPI", time.Hour)
	mark("expiring", corev1.PodRunning, corev1.PodReasonPreemptionByScheduler, 112*time.Second)
	mark("fresh", corev1.PodRunning, "EvictionByEvictionAPI", 0)
	mark("by-kubelet", corev1.PodRunning, corev1.PodReasonTerminationByKubelet, time.Hour)
	mark("failed", corev1.PodFailed, "EvictionByEvictionAPI", time.Hour)
	mark("terminating", corev1.PodRunning, "EvictionByEvictionAPI", time.Hour)
	conditions := func(name string) []corev1.PodCondition {
		return must(s.pods().Get(s.ctx, name, getOpts)).Status.Conditions
	}
	s.settle()
	for _, name := range names {
		show(s, name, conditions(name))
	}
	s.await("two minutes to pass", func() bool { return conditions("expiring")[0].Status == corev1.ConditionFalse })
	show(s, "expired", conditions("expiring"))
}

func budgetOverlap(s *session) {
	for _, budget := range []*policyv1.PodDisruptionBudget{newBudget("twin-a", "web", "1", ""), newBudget("twin-b", "web", "1", "")} {
		s.addBudget(budget)
	}
	s.addUnscheduledPod("web", "web")
	s.settle()
	s.events("Pod", "web")
	for i, line := range s.lines {
		s.lines[i] = regexp.MustCompile(`twin-[ab]`).ReplaceAllString(line, "EITHER")
	}
}
