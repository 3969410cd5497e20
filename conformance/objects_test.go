package conformance

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	typedappsv1 "k8s.io/client-go/kubernetes/typed/apps/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	typedpolicyv1 "k8s.io/client-go/kubernetes/typed/policy/v1"
	"k8s.io/utils/ptr"
)

// absentNode names a node with no kubelet, so that the scenario alone writes its
// pods' status. A real cluster deletes such pods 40 s after it first sees the name.
func (s *session) absentNode() string { return s.ns + "-absent" }

func (s *session) pods() typedcorev1.PodInterface { return s.client.CoreV1().Pods(s.ns) }
func (s *session) configMaps() typedcorev1.ConfigMapInterface {
	return s.client.CoreV1().ConfigMaps(s.ns)
}
func (s *session) deployments() typedappsv1.DeploymentInterface {
	return s.client.AppsV1().Deployments(s.ns)
}
func (s *session) replicaSets() typedappsv1.ReplicaSetInterface {
	return s.client.AppsV1().ReplicaSets(s.ns)
}
func (s *session) budgets() typedpolicyv1.PodDisruptionBudgetInterface {
	return s.client.PolicyV1().PodDisruptionBudgets(s.ns)
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }

func app(name string) map[string]string { return map[string]string{"app": name} }

func ofApp(name string) metav1.ListOptions { return metav1.ListOptions{LabelSelector: "app=" + name} }

func template(name string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: app(name)},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "example.com/app:1"}}},
	}
}

func newPod(name, appName, node string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: app(appName)}, Spec: template(appName).Spec}
	pod.Spec.NodeName = node
	return pod
}

func newDeployment(name string, replicas int32) *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: named(name), Spec: appsv1.DeploymentSpec{
		Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: app(name)}, Template: template(name),
	}}
}

func newReplicaSet(name string, replicas int32) *appsv1.ReplicaSet {
	return &appsv1.ReplicaSet{ObjectMeta: named(name), Spec: appsv1.ReplicaSetSpec{
		Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: app(name)}, Template: template(name),
	}}
}

func newDaemonSet(name string) *appsv1.DaemonSet {
	return &appsv1.DaemonSet{ObjectMeta: named(name), Spec: appsv1.DaemonSetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: app(name)}, Template: template(name),
	}}
}

// newBudget leaves out a limit that is empty.
func newBudget(name, appName, minAvailable, maxUnavailable string) *policyv1.PodDisruptionBudget {
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: named(name)}
	budget.Spec.Selector = &metav1.LabelSelector{MatchLabels: app(appName)}
	if minAvailable != "" {
		budget.Spec.MinAvailable = ptr.To(intstr.Parse(minAvailable))
	}
	if maxUnavailable != "" {
		budget.Spec.MaxUnavailable = ptr.To(intstr.Parse(maxUnavailable))
	}
	return budget
}

// resources takes names and quantities in turn.
func resources(pairs ...string) corev1.ResourceList {
	list := corev1.ResourceList{}
	for i := 0; i < len(pairs); i += 2 {
		list[corev1.ResourceName(pairs[i])] = resource.MustParse(pairs[i+1])
	}
	return list
}

// addNode creates the node NS-name, labelled role=name, and waits until it takes pods.
func (s *session) addNode(name, cpu string, taints ...corev1.Taint) string {
	capacity := resources("cpu", cpu, "memory", "8Gi", "pods", "20")
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: s.ns + "-" + name, Labels: map[string]string{"role": name}},
		Spec:       corev1.NodeSpec{Taints: taints},
		Status:     corev1.NodeStatus{Capacity: capacity, Allocatable: capacity},
	}
	nodes := s.client.CoreV1().Nodes()
	must(nodes.Create(s.ctx, node, createOpts))
	s.t.Cleanup(func() { _ = nodes.Delete(s.ctx, node.Name, deleteOpts) })
	s.await("a ready node", func() bool { return len(must(nodes.Get(s.ctx, node.Name, getOpts)).Spec.Taints) == len(taints) })
	return node.Name
}

func (s *session) patchNode(name, patch string) {
	must(s.client.CoreV1().Nodes().Patch(s.ctx, name, types.MergePatchType, []byte(patch), patchOpts))
	s.settle()
}

// addPod creates a pod on the absent node and gives it a status.
func (s *session) addPod(name, appName string, phase corev1.PodPhase, ready corev1.ConditionStatus) {
	must(s.pods().Create(s.ctx, newPod(name, appName, s.absentNode()), createOpts))
	s.setStatus(name, phase, ready)
}

func (s *session) setStatus(name string, phase corev1.PodPhase, ready corev1.ConditionStatus) {
	pod := must(s.pods().Get(s.ctx, name, getOpts))
	pod.Status.Phase = phase
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}
	must(s.pods().UpdateStatus(s.ctx, pod, updateOpts))
}
