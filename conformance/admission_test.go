package conformance

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

func defaults(s *session) {
	show(s, "plain pod", must(s.pods().Create(s.ctx, newPod("plain", "a", s.absentNode()), createOpts)))

	pod := newPod("rich", "a", s.absentNode())
	pod.Spec.HostNetwork, pod.Spec.AutomountServiceAccountToken = true, ptr.To(false)
	pod.Spec.Tolerations = []corev1.Toleration{{Key: corev1.TaintNodeNotReady, Operator: corev1.TolerationOpExists}}
	limits := corev1.ResourceRequirements{Limits: resources("cpu", "1", "memory", "1Gi")}
	pod.Spec.InitContainers = []corev1.Container{{Name: "init", Image: "example.com:5000/init", Resources: limits}}
	main := &pod.Spec.Containers[0]
	main.Resources, main.Ports = limits, []corev1.ContainerPort{{ContainerPort: 80}}
	main.ReadinessProbe = &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Port: intstr.FromInt32(80)}}}
	main.Env = []corev1.EnvVar{{Name: "A", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.name"}}}}
	pod.Spec.Volumes = []corev1.Volume{
		{Name: "a"},
		{Name: "b", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "b"}}},
		{Name: "c", VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: "c"}}}},
		{Name: "d", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/d"}}},
	}
	show(s, "rich pod", must(s.pods().Create(s.ctx, pod, createOpts)))

	whole := newPod("whole", "a", s.absentNode())
	whole.Spec.Resources = &corev1.ResourceRequirements{Limits: resources("cpu", "2", "memory", "1Gi")}
	for _, requests := range []corev1.ResourceList{nil, resources("cpu", "1", "ephemeral-storage", "1Gi")} {
		whole.Spec.Containers[0].Resources.Requests = requests
		created := must(s.pods().Create(s.ctx, whole, metav1.CreateOptions{DryRun: dryRun}))
		show(s, "pod-level limits, "+string(created.Status.QOSClass), created.Spec.Resources)
	}

	gated := newPod("gated", "a", "")
	gated.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/gate"}}
	show(s, "gated pod", must(s.pods().Create(s.ctx, gated, createOpts)).Status)

	d := newDeployment("d", 0)
	d.Spec.Replicas = nil
	show(s, "deployment", must(s.deployments().Create(s.ctx, d, createOpts)))
	show(s, "daemonset", must(s.client.AppsV1().DaemonSets(s.ns).Create(s.ctx, newDaemonSet("ds"), createOpts)))
	show(s, "namespace", must(s.client.CoreV1().Namespaces().Get(s.ctx, s.ns, getOpts)))
	node := &corev1.Node{ObjectMeta: named("n"), Status: corev1.NodeStatus{Capacity: resources("cpu", "1")}}
	show(s, "node", must(s.client.CoreV1().Nodes().Create(s.ctx, node, metav1.CreateOptions{DryRun: dryRun})))
	for _, name := range []string{"system-cluster-critical", "system-node-critical"} {
		class := must(s.client.SchedulingV1().PriorityClasses().Get(s.ctx, name, getOpts))
		s.notef("%s %d %s", class.Name, class.Value, *class.PreemptionPolicy)
	}
}

func validation(s *session) {
	pod := func(label string, change func(*corev1.PodSpec)) {
		p := newPod("p", "a", "")
		change(&p.Spec)
		s.answer(label, errOf(s.pods().Create(s.ctx, p, createOpts)))
	}
	pod("no containers", func(p *corev1.PodSpec) { p.Containers = nil })
	pod("no name or image", func(p *corev1.PodSpec) { p.Containers = []corev1.Container{{}} })
	pod("same name twice", func(p *corev1.PodSpec) { p.Containers = append(p.Containers, p.Containers[0]) })
	pod("negative request", func(p *corev1.PodSpec) { p.Containers[0].Resources.Requests = resources("cpu", "-1") })
	pod("request over limit", func(p *corev1.PodSpec) {
		p.Containers[0].Resources = corev1.ResourceRequirements{Requests: resources("cpu", "2"), Limits: resources("cpu", "1")}
	})
	pod("toleration operator", func(p *corev1.PodSpec) { p.Tolerations = []corev1.Toleration{{Key: "a", Operator: "exists"}} })
	pod("no selector terms", requires())
	misspelt := newPod("p", "a", "")
	misspelt.Spec.Containers[0].Resources.Requests = resources("cpus", "1")
	s.code("unknown resource", errOf(s.pods().Create(s.ctx, misspelt, createOpts)))
	pod("restart policy", func(p *corev1.PodSpec) { p.RestartPolicy = "Sometimes" })

	deployment := func(label string, change func(*appsv1.DeploymentSpec)) {
		d := newDeployment("d", 1)
		change(&d.Spec)
		s.answer(label, errOf(s.deployments().Create(s.ctx, d, createOpts)))
	}
	deployment("negative replicas", func(d *appsv1.DeploymentSpec) { d.Replicas = ptr.To[int32](-1) })
	deployment("no selector", func(d *appsv1.DeploymentSpec) { d.Selector = nil })
	deployment("empty selector", func(d *appsv1.DeploymentSpec) { d.Selector = &metav1.LabelSelector{} })
	deployment("other labels", func(d *appsv1.DeploymentSpec) { d.Template.Labels = app("other") })
	deployment("never restarts", func(d *appsv1.DeploymentSpec) { d.Template.Spec.RestartPolicy = corev1.RestartPolicyNever })
	deployment("no containers", func(d *appsv1.DeploymentSpec) { d.Template.Spec.Containers = nil })
	deployment("unknown strategy", func(d *appsv1.DeploymentSpec) { d.Strategy.Type = "Other" })
	deployment("no room to roll", func(d *appsv1.DeploymentSpec) {
		d.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: &intstr.IntOrString{}, MaxUnavailable: &intstr.IntOrString{}}
	})

	budget := func(label, minAvailable, maxUnavailable string) {
		s.code(label, errOf(s.budgets().Create(s.ctx, newBudget("b", "a", minAvailable, maxUnavailable), createOpts)))
	}
	budget("both limits", "1", "1")
	budget("negative limit", "-1", "")
	budget("over 100%", "101%", "")
	budget("not a percentage", "", "half")

	must(s.deployments().Create(s.ctx, newDeployment("d", 0), createOpts))
	relabel := `{"spec":{"selector":{"matchLabels":{"app":"e"}},"template":{"metadata":{"labels":{"app":"e"}}}}}`
	s.answer("change a selector", errOf(s.deployments().Patch(s.ctx, "d", types.MergePatchType, []byte(relabel), patchOpts)))
	must(s.pods().Create(s.ctx, newPod("p", "a", s.absentNode()), createOpts))
	s.code("move a pod", errOf(s.pods().Patch(s.ctx, "p", types.MergePatchType, []byte(`{"spec":{"nodeName":"other"}}`), patchOpts)))
}

func admission(s *session) {
	class := &schedulingv1.PriorityClass{ObjectMeta: named(s.ns), Value: 7}
	must(s.client.SchedulingV1().PriorityClasses().Create(s.ctx, class, createOpts))
	s.t.Cleanup(func() { _ = s.client.SchedulingV1().PriorityClasses().Delete(s.ctx, s.ns, deleteOpts) })
	account := &corev1.ServiceAccount{
		ObjectMeta: named("quiet"), AutomountServiceAccountToken: ptr.To(false),
		ImagePullSecrets: []corev1.LocalObjectReference{{Name: "pull"}},
	}
	must(s.client.CoreV1().ServiceAccounts(s.ns).Create(s.ctx, account, createOpts))
	s.settle()

	try := func(label string, change func(*corev1.PodSpec)) {
		pod := newPod("p", "a", s.absentNode())
		change(&pod.Spec)
		pod, err := s.pods().Create(s.ctx, pod, metav1.CreateOptions{DryRun: dryRun})
		s.answer(label, err)
		if err == nil {
			s.notef("  priority %d, %d volumes, %d tolerations, pull secrets %v", *pod.Spec.Priority, len(pod.Spec.Volumes), len(pod.Spec.Tolerations), pod.Spec.ImagePullSecrets)
		}
	}
	try("absent account", func(p *corev1.PodSpec) { p.ServiceAccountName = "absent" })
	try("account", func(p *corev1.PodSpec) { p.ServiceAccountName = "quiet" })
	try("absent class", func(p *corev1.PodSpec) { p.PriorityClassName = "absent" })
	try("class", func(p *corev1.PodSpec) { p.PriorityClassName = s.ns })
	try("priority without a class", func(p *corev1.PodSpec) { p.Priority = ptr.To[int32](5) })
	try("tolerates everything", func(p *corev1.PodSpec) { p.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}} })

	fresh := s.ns + "-fresh"
	must(s.client.CoreV1().Namespaces().Create(s.ctx, &corev1.Namespace{ObjectMeta: named(fresh)}, createOpts))
	s.t.Cleanup(func() { _ = s.client.CoreV1().Namespaces().Delete(s.ctx, fresh, deleteOpts) })
	s.answer("a pod in a new namespace", errOf(s.client.CoreV1().Pods(fresh).Create(s.ctx, newPod("p", "a", s.absentNode()), createOpts)))
	s.answer("delete the default namespace", s.client.CoreV1().Namespaces().Delete(s.ctx, "default", metav1.DeleteOptions{DryRun: dryRun}))
}
