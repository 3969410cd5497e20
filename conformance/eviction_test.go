package conformance

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	policyv1beta1 "k8s.io/api/policy/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

func (s *session) addReadyPods(appName string, names ...string) {
	for _, name := range names {
		s.addPod(name, appName, corev1.PodRunning, corev1.ConditionTrue)
	}
}

func (s *session) addBudget(budget *policyv1.PodDisruptionBudget) {
	must(s.budgets().Create(s.ctx, budget, createOpts))
	s.settle()
}

func (s *session) evict(label, name string, opts *metav1.DeleteOptions) {
	eviction := &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: s.ns}, DeleteOptions: opts}
	s.answer(label, s.pods().EvictV1(s.ctx, eviction))
	s.podState(name)
}

func (s *session) budgetState(name string) {
	st := must(s.budgets().Get(s.ctx, name, getOpts)).Status
	line := fmt.Sprintf("  budget %s: allows %d, healthy %d, desired %d, expected %d, observed %d, disrupted %v", name,
		st.DisruptionsAllowed, st.CurrentHealthy, st.DesiredHealthy, st.ExpectedPods, st.ObservedGeneration, slices.Sorted(maps.Keys(st.DisruptedPods)))
	for _, c := range st.Conditions {
		line += fmt.Sprintf(", %s=%s %s %q at %d", c.Type, c.Status, c.Reason, c.Message, c.ObservedGeneration)
	}
	s.notef("%s", line)
}

func evictionClients(s *session) {
	s.addReadyPods("free", "a", "b", "c", "d")
	s.addReadyPods("held", "held")
	s.addBudget(newBudget("held", "held", "1", ""))
	meta := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name, Namespace: s.ns} }
	for _, c := range []struct {
		pod   string
		evict func(name string) error
	}{
		{"a", func(name string) error { return s.pods().EvictV1(s.ctx, &policyv1.Eviction{ObjectMeta: meta(name)}) }},
		{"b", func(name string) error {
			return s.pods().EvictV1beta1(s.ctx, &policyv1beta1.Eviction{ObjectMeta: meta(name)})
		}},
		{"c", func(name string) error {
			return s.client.PolicyV1().Evictions(s.ns).Evict(s.ctx, &policyv1.Eviction{ObjectMeta: meta(name)})
		}},
		{"d", func(name string) error {
			return s.client.PolicyV1beta1().Evictions(s.ns).Evict(s.ctx, &policyv1beta1.Eviction{ObjectMeta: meta(name)})
		}},
	} {
		s.answer("free", c.evict(c.pod))
		s.podState(c.pod)
		s.answer("held", c.evict("held"))
		s.answer("absent", c.evict("absent"))
	}
}

func evictionOptions(s *session) {
	s.addReadyPods("web", "a", "b", "c", "d")
	s.addReadyPods("free", "free")
	s.addBudget(newBudget("web", "web", "0", ""))
	s.evict("dry run", "a", &metav1.DeleteOptions{DryRun: dryRun})
	s.budgetState("web")
	s.evict("grace", "a", metav1.NewDeleteOptions(7))
	s.evict("again, with less grace", "a", metav1.NewDeleteOptions(3))
	s.evict("no grace", "b", metav1.NewDeleteOptions(0))
	s.evict("own UID", "c", metav1.NewPreconditionDeleteOptions(string(must(s.pods().Get(s.ctx, "c", getOpts)).UID)))
	s.settle()
	s.budgetState("web")
	s.evict("other UID, no budget", "free", metav1.NewPreconditionDeleteOptions(string(otherUID)))
	s.evict("other version, no budget", "free", metav1.NewRVDeletionPrecondition("1"))
	s.evict("own version, no budget", "free", metav1.NewRVDeletionPrecondition(must(s.pods().Get(s.ctx, "free", getOpts)).ResourceVersion))
	s.evict("other UID", "d", metav1.NewPreconditionDeleteOptions(string(otherUID)))
	s.settle()
	s.budgetState("web")
	s.answer("other namespace", s.pods().EvictV1(s.ctx, &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: "d", Namespace: "default"}}))
}

func evictionBudget(s *session) {
	s.addReadyPods("web", "a", "b", "c")
	s.addBudget(newBudget("web", "web", "2", ""))
	s.budgetState("web")
	s.evict("first", "a", nil)
	s.settle()
	s.budgetState("web")
	s.evict("second", "b", nil)
	s.evict("second, dry run", "b", &metav1.DeleteOptions{DryRun: dryRun})
	s.evict("first again", "a", nil)
	s.addReadyPods("web", "d")
	s.settle()
	s.evict("second, once replaced", "b", nil)

	s.addPod("pending", "web", corev1.PodPending, corev1.ConditionFalse)
	s.addPod("succeeded", "web", corev1.PodSucceeded, corev1.ConditionFalse)
	s.addPod("failed", "web", corev1.PodFailed, corev1.ConditionFalse)
	s.settle()
	s.budgetState("web")
	for _, name := range []string{"pending", "succeeded", "failed"} {
		s.evict(name, name, nil)
	}
	s.answer("delete ignores the budget", s.pods().Delete(s.ctx, "c", deleteOpts))
	s.settle()
	s.budgetState("web")
}

func evictionUnhealthy(s *session) {
	s.addReadyPods("web", "ready")
	for _, name := range []string{"a", "b", "c"} {
		s.addPod(name, "web", corev1.PodRunning, corev1.ConditionFalse)
	}
	s.addBudget(newBudget("web", "web", "2", ""))
	respec := func(spec string) {
		must(s.budgets().Patch(s.ctx, "web", types.MergePatchType, []byte(`{"spec":`+spec+`}`), patchOpts))
		s.settle()
		s.budgetState("web")
	}
	s.evict("unready, budget broken", "a", nil)
	respec(`{"minAvailable":1}`)
	s.evict("unready, budget just met", "a", nil)
	respec(`{"minAvailable":2,"unhealthyPodEvictionPolicy":"AlwaysAllow"}`)
	s.evict("unready, AlwaysAllow", "b", nil)
	s.evict("ready, AlwaysAllow", "ready", nil)

	s.addPod("lone", "lone", corev1.PodRunning, corev1.ConditionFalse)
	s.addBudget(newBudget("lone", "lone", "0", ""))
	s.evict("unready, nothing desired", "lone", nil)
}

func evictionBudgetMatching(s *session) {
	s.addReadyPods("twice", "twice")
	s.addPod("pending", "twice", corev1.PodPending, corev1.ConditionFalse)
	s.addBudget(newBudget("one", "twice", "0", ""))
	s.addBudget(newBudget("two", "twice", "0", ""))
	s.evict("two budgets", "twice", nil)
	s.evict("two budgets, pending", "pending", nil)

	s.addReadyPods("web", "a", "b")
	elsewhere := s.client.PolicyV1().PodDisruptionBudgets("default")
	must(elsewhere.Create(s.ctx, newBudget(s.ns, "web", "9", ""), createOpts))
	s.t.Cleanup(func() { _ = elsewhere.Delete(s.ctx, s.ns, deleteOpts) })
	none := newBudget("none", "", "9", "")
	none.Spec.Selector = nil
	s.addBudget(none)
	s.budgetState("none")
	s.evict("no selector, and a budget in another namespace", "a", nil)

	all := newBudget("all", "", "9", "")
	all.Spec.Selector = &metav1.LabelSelector{}
	s.addBudget(all)
	s.budgetState("all")
	s.evict("empty selector", "b", nil)
}

func evictionTerminatingNamespace(s *session) {
	s.addReadyPods("web", "a")
	namespaces := s.client.CoreV1().Namespaces()
	s.answer("delete the namespace", namespaces.Delete(s.ctx, s.ns, deleteOpts))
	ns := must(namespaces.Get(s.ctx, s.ns, getOpts))
	s.notef("  %s, terminating %t, finalizers %v", ns.Status.Phase, ns.DeletionTimestamp != nil, ns.Spec.Finalizers)
	time.Sleep(2 * time.Second) // admission has heard of it, and its content has not begun to go
	s.evict("evict", "a", nil)
	s.answer("create", errOf(s.pods().Create(s.ctx, newPod("b", "web", ""), createOpts)))
	s.answer("delete again", namespaces.Delete(s.ctx, s.ns, deleteOpts))
}

func budgetArithmetic(s *session) {
	s.addNode("a", "8")
	must(s.deployments().Create(s.ctx, newDeployment("web", 7), createOpts))
	s.addReadyPods("bare", "a", "b")
	must(s.client.AppsV1().DaemonSets(s.ns).Create(s.ctx, newDaemonSet("agent"), createOpts))
	s.settle()

	budgets := []*policyv1.PodDisruptionBudget{
		newBudget("min-5", "web", "5", ""), newBudget("min-9", "web", "9", ""), newBudget("min-half", "web", "50%", ""),
		newBudget("max-0", "web", "", "0"), newBudget("max-9", "web", "", "9"), newBudget("max-tenth", "web", "", "10%"),
		newBudget("no-limit", "web", "", ""), newBudget("no-pods", "absent", "", "1"),
		newBudget("bare-min", "bare", "1", ""), newBudget("bare-max", "bare", "", "1"), newBudget("bare-half", "bare", "50%", ""),
		newBudget("daemon-max", "agent", "", "1"), newBudget("daemon-min", "agent", "0", ""),
	}
	for _, budget := range budgets {
		must(s.budgets().Create(s.ctx, budget, createOpts))
	}
	s.settle()
	for _, budget := range budgets {
		s.budgetState(budget.Name)
	}
	for _, name := range []string{"no-pods", "bare-max", "daemon-max"} {
		s.events("PodDisruptionBudget", name)
	}
}

func evictionBrokenBudget(s *session) {
	odd := newPod("odd", "odd", s.absentNode())
	owner := must(s.configMaps().Create(s.ctx, &corev1.ConfigMap{ObjectMeta: named("owner")}, createOpts))
	odd.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "owner", UID: owner.UID, Controller: ptr.To(true)}}
	must(s.pods().Create(s.ctx, odd, createOpts))
	s.setStatus("odd", corev1.PodRunning, corev1.ConditionTrue)
	s.addBudget(newBudget("odd-owner", "odd", "", "1"))
	s.budgetState("odd-owner")
	s.evict("under a budget that cannot be computed", "odd", nil)

	// The controller leaves the rest of such a budget's status as it finds it.
	status := policyv1.PodDisruptionBudgetStatus{ObservedGeneration: 1, DisruptedPods: map[string]metav1.Time{}}
	for _, disrupted := range []int{2000, 2001} {
		for i := range disrupted {
			status.DisruptedPods[fmt.Sprint("p", i)] = metav1.Now()
		}
		patch := must(json.Marshal(policyv1.PodDisruptionBudget{Status: status}))
		must(s.budgets().Patch(s.ctx, "odd-owner", types.MergePatchType, patch, patchOpts, "status"))
		s.evict(fmt.Sprint("with unconfirmed evictions: ", disrupted), "odd", nil)
	}
}

func budgetFollowsScale(s *session) {
	s.addNode("a", "8")
	must(s.deployments().Create(s.ctx, newDeployment("web", 4), createOpts))
	s.addBudget(newBudget("web", "web", "", "25%"))
	s.budgetState("web")
	s.patchWeb(`{"spec":{"replicas":9}}`)
	s.budgetState("web")
	s.patchWeb(`{"spec":{"template":{"spec":{"nodeSelector":{"role":"absent"}}}}}`)
	s.budgetState("web")
}
