package conformance

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

func (s *session) podsOf(appName string) []corev1.Pod {
	return must(s.pods().List(s.ctx, ofApp(appName))).Items
}

func (s *session) patchReplicaSet(name, patch string) {
	must(s.replicaSets().Patch(s.ctx, name, types.MergePatchType, []byte(patch), patchOpts))
	s.settle()
}

func replicaSetLifecycle(s *session) {
	s.addNode("a", "8")
	must(s.replicaSets().Create(s.ctx, newReplicaSet("web", 3), createOpts))
	s.settle()
	status := func(label string) { show(s, label, must(s.replicaSets().Get(s.ctx, "web", getOpts)).Status) }
	status("created")
	pod := s.podsOf("web")[0]
	show(s, "a pod", corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta})
	check(s.pods().Delete(s.ctx, pod.Name, deleteOpts))
	s.settle()
	status("a pod deleted")
	s.patchReplicaSet("web", `{"spec":{"replicas":5,"template":{"spec":{"nodeSelector":{"role":"absent"}}}}}`)
	status("two more that cannot run")
	s.patchReplicaSet("web", `{"spec":{"replicas":3}}`)
	status("scaled down, unbound pods first")
	s.patchReplicaSet("web", `{"spec":{"template":{"metadata":{"labels":{"more":"labels"}}}}}`)
	status("the template has a new label")
	s.events("ReplicaSet", "web")
}

func replicaSetAdoption(s *session) {
	s.addReadyPods("web", "stray")
	must(s.replicaSets().Create(s.ctx, newReplicaSet("web", 1), createOpts))
	state := func(label string) {
		s.settle()
		show(s, label, must(s.pods().Get(s.ctx, "stray", getOpts)).OwnerReferences)
		s.notef("  %d pods match", len(s.podsOf("web")))
	}
	relabel := func(value string) {
		must(s.pods().Patch(s.ctx, "stray", types.MergePatchType, []byte(`{"metadata":{"labels":{"app":"`+value+`"}}}`), patchOpts))
	}
	state("adopted")
	relabel("other")
	state("released")
	relabel("web")
	state("adopted again")
}

func replicaSetFailedCreate(s *session) {
	d := newDeployment("web", 2)
	d.Spec.Template.Spec.ServiceAccountName = "late"
	must(s.deployments().Create(s.ctx, d, createOpts))
	s.settle()
	rs := must(s.replicaSets().List(s.ctx, listOpts)).Items[0]
	show(s, "no account", rs.Status.Conditions)
	s.events("ReplicaSet", rs.Name, "FailedCreate")
	s.webState("its deployment")
	must(s.client.CoreV1().ServiceAccounts(s.ns).Create(s.ctx, &corev1.ServiceAccount{ObjectMeta: named("late")}, createOpts))
	s.await("pods", func() bool { return len(s.podsOf("web")) == 2 })
	s.settle()
	s.webState("with the account")
}

func (s *session) patchWeb(patch string) {
	must(s.deployments().Patch(s.ctx, "web", types.StrategicMergePatchType, []byte(patch), patchOpts))
	s.settle()
}

func withImage(tag string) string {
	return `{"spec":{"template":{"spec":{"containers":[{"name":"main","image":"example.com/app:` + tag + `"}]}}}}`
}

func (s *session) webState(label string) {
	d := must(s.deployments().Get(s.ctx, "web", getOpts))
	st := d.Status
	s.notef("%s: generation %d observed %d, %d replicas, %d updated, %d ready, %d available, %d unavailable, %v", label,
		d.Generation, st.ObservedGeneration, st.Replicas, st.UpdatedReplicas, st.ReadyReplicas, st.AvailableReplicas, st.UnavailableReplicas, d.Annotations)
	var lines []string
	for _, c := range st.Conditions {
		lines = append(lines, fmt.Sprintf("  %s=%s %s: %s", c.Type, c.Status, c.Reason, c.Message))
	}
	for _, rs := range must(s.replicaSets().List(s.ctx, ofApp("web"))).Items {
		lines = append(lines, fmt.Sprintf("  set of %s: %d replicas, %v", rs.Spec.Template.Spec.Containers[0].Image, *rs.Spec.Replicas, rs.Annotations))
	}
	slices.Sort(lines)
	s.lines = append(s.lines, lines...)
}

func deploymentRollout(s *session) {
	s.addNode("a", "8")
	d := newDeployment("web", 2)
	d.Annotations = map[string]string{"team": "a", corev1.LastAppliedConfigAnnotation: "{}"}
	must(s.deployments().Create(s.ctx, d, createOpts))
	s.settle()
	s.webState("created")
	rs := must(s.replicaSets().List(s.ctx, listOpts)).Items[0]
	rs.Status = appsv1.ReplicaSetStatus{}
	show(s, "its set", rs)
	s.patchWeb(withImage("2"))
	s.webState("rolled")
	s.events("Deployment", "web")
	s.patchWeb(`{"spec":{"replicas":3}}`)
	s.webState("scaled")
	s.patchWeb(withImage("1"))
	s.webState("rolled back")
	s.patchWeb(`{"spec":{"paused":true}}`)
	s.patchWeb(withImage("3"))
	s.patchWeb(`{"spec":{"replicas":1}}`)
	s.webState("changed and scaled while paused")
	s.patchWeb(`{"spec":{"paused":false,"revisionHistoryLimit":1}}`)
	s.webState("resumed, with a short history")
}

// deploymentStuck rolls to pods that cannot be placed, which holds the rollout at its bounds.
func deploymentStuck(s *session) {
	s.addNode("a", "8")
	must(s.deployments().Create(s.ctx, newDeployment("web", 10), createOpts))
	s.settle()
	s.patchWeb(`{"spec":{"template":{"spec":{"nodeSelector":{"role":"absent"},"containers":[{"name":"main","image":"example.com/app:2"}]}}}}`)
	s.webState("stuck")
	s.patchWeb(`{"spec":{"replicas":15}}`)
	s.webState("scaled up while stuck")
	s.patchWeb(`{"spec":{"progressDeadlineSeconds":3}}`)
	s.await("the deadline", func() bool {
		return slices.ContainsFunc(must(s.deployments().Get(s.ctx, "web", getOpts)).Status.Conditions,
			func(c appsv1.DeploymentCondition) bool { return c.Reason == "ProgressDeadlineExceeded" })
	})
	s.webState("past its deadline")
	s.patchWeb(`{"spec":{"progressDeadlineSeconds":600,"template":{"spec":{"nodeSelector":null,"containers":[{"name":"main","image":"example.com/app:3"}]}}}}`)
	s.settle()
	s.webState("mended")
}

func deploymentRecreate(s *session) {
	s.addNode("a", "8")
	d := newDeployment("web", 2)
	d.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
	must(s.deployments().Create(s.ctx, d, createOpts))
	s.settle()
	s.patchWeb(withImage("2"))
	s.webState("recreated")
	s.events("Deployment", "web")
}

func daemonSetNodes(s *session) {
	a := s.addNode("a", "8")
	s.addNode("b", "8", corev1.Taint{Key: "dedicated", Effect: corev1.TaintEffectNoSchedule})
	sets := s.client.AppsV1().DaemonSets(s.ns)
	state := func(label string) {
		s.settle()
		show(s, label, must(sets.Get(s.ctx, "agent", getOpts)).Status)
		var placed []string
		for _, pod := range s.podsOf("agent") {
			placed = append(placed, pod.Spec.NodeName+" "+pod.Spec.Containers[0].Image+" "+pod.Labels["pod-template-generation"])
		}
		slices.Sort(placed)
		s.notef("  on %s", strings.Join(placed, ", "))
	}
	patch := func(patch string) {
		must(sets.Patch(s.ctx, "agent", types.StrategicMergePatchType, []byte(patch), patchOpts))
	}

	must(sets.Create(s.ctx, newDaemonSet("agent"), createOpts))
	state("created")
	pod := s.podsOf("agent")[0]
	show(s, "a pod", corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: corev1.PodSpec{Affinity: pod.Spec.Affinity, Tolerations: pod.Spec.Tolerations}})
	c := s.addNode("c", "8")
	state("a new node")
	s.patchNode(a, `{"spec":{"unschedulable":true}}`)
	check(s.pods().Delete(s.ctx, pod.Name, deleteOpts))
	state("its pod deleted from a cordoned node")
	patch(withImage("2"))
	state("rolled")
	s.patchNode(c, `{"spec":{"taints":[{"key":"late","effect":"NoSchedule"}]}}`)
	state("a node tainted after its pod came")
	patch(`{"spec":{"revisionHistoryLimit":9}}`)
	state("its next sync")
	patch(`{"spec":{"template":{"spec":{"nodeSelector":{"role":"a"}}}}}`)
	state("narrowed to one node")
	s.events("DaemonSet", "agent", "SuccessfulCreate", "SuccessfulDelete")
}

func defaultServiceAccount(s *session) {
	accounts := s.client.CoreV1().ServiceAccounts(s.ns)
	first := must(accounts.Get(s.ctx, "default", getOpts))
	show(s, "default", first)
	check(accounts.Delete(s.ctx, "default", deleteOpts))
	s.settle()
	s.notef("replaced: %t", must(accounts.Get(s.ctx, "default", getOpts)).UID != first.UID)
}

func garbageCollection(s *session) {
	s.addNode("a", "8")
	for _, policy := range []metav1.DeletionPropagation{metav1.DeletePropagationBackground, metav1.DeletePropagationForeground, metav1.DeletePropagationOrphan} {
		name := strings.ToLower(string(policy))
		must(s.deployments().Create(s.ctx, newDeployment(name, 2), createOpts))
		s.settle()
		check(s.deployments().Delete(s.ctx, name, metav1.DeleteOptions{PropagationPolicy: &policy}))
		s.settle()
		s.answer(name, errOf(s.deployments().Get(s.ctx, name, getOpts)))
		s.notef("  %d pods", len(s.podsOf(name)))
		for _, rs := range must(s.replicaSets().List(s.ctx, ofApp(name))).Items {
			s.notef("  a set with %d owners", len(rs.OwnerReferences))
		}
	}

	add := func(name string, finalizers []string, owners ...metav1.OwnerReference) metav1.OwnerReference {
		m := metav1.ObjectMeta{Name: name, Labels: app("tree"), Finalizers: finalizers, OwnerReferences: owners}
		uid := must(s.configMaps().Create(s.ctx, &corev1.ConfigMap{ObjectMeta: m}, createOpts)).UID
		return metav1.OwnerReference{APIVersion: "v1", Kind: "ConfigMap", Name: name, UID: uid, BlockOwnerDeletion: ptr.To(true)}
	}
	tree := func(label string) {
		s.settle()
		s.notef("%s", label)
		for _, m := range must(s.configMaps().List(s.ctx, ofApp("tree"))).Items {
			s.notef("  %s: %d owners, terminating %t %v", m.Name, len(m.OwnerReferences), m.DeletionTimestamp != nil, m.Finalizers)
		}
	}
	a, b := add("a", nil), add("b", nil)
	add("held", []string{"example.com/hold"}, add("shared", nil, a, b))
	add("dangling", nil, metav1.OwnerReference{APIVersion: "v1", Kind: "ConfigMap", Name: "a", UID: otherUID})
	add("foreign", nil, metav1.OwnerReference{APIVersion: "example.com/v1", Kind: "Thing", Name: "a", UID: "1"})
	role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: s.ns, OwnerReferences: []metav1.OwnerReference{a}}}
	must(s.client.RbacV1().ClusterRoles().Create(s.ctx, role, createOpts))
	tree("created")
	check(s.configMaps().Delete(s.ctx, "a", deleteOpts))
	tree("one of two owners deleted")
	check(s.configMaps().Delete(s.ctx, "b", metav1.DeleteOptions{PropagationPolicy: ptr.To(metav1.DeletePropagationForeground)}))
	tree("the other deleted in the foreground")
	must(s.configMaps().Patch(s.ctx, "held", types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), patchOpts))
	tree("the leaf released")
	s.answer("a cluster-scoped object outlives its namespaced owner", s.client.RbacV1().ClusterRoles().Delete(s.ctx, s.ns, deleteOpts))
}
