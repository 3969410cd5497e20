package conformance

import (
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

func (s *session) schedule(name string, changes ...func(*corev1.PodSpec)) {
	pod := newPod(name, name, "")
	for _, change := range changes {
		change(&pod.Spec)
	}
	must(s.pods().Create(s.ctx, pod, createOpts))
	s.settle()
	s.placement(name)
}

func (s *session) placement(name string) {
	pod := must(s.pods().Get(s.ctx, name, getOpts))
	s.notef("%s: node %q", name, pod.Spec.NodeName)
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status != corev1.ConditionTrue {
			s.notef("  %s at %d, observed %d: %s", c.Reason, c.ObservedGeneration, pod.Status.ObservedGeneration, c.Message)
		}
	}
}

func asks(pairs ...string) func(*corev1.PodSpec) {
	return func(p *corev1.PodSpec) {
		p.Containers[0].Resources = corev1.ResourceRequirements{Requests: resources(pairs...), Limits: resources(pairs...)}
	}
}

func role(op corev1.NodeSelectorOperator, values ...string) corev1.NodeSelectorTerm {
	return labelTerm("role", op, values...)
}

func nodeNamed(name string) corev1.NodeSelectorTerm {
	return corev1.NodeSelectorTerm{MatchFields: []corev1.NodeSelectorRequirement{{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{name}}}}
}

func requires(terms ...corev1.NodeSelectorTerm) func(*corev1.PodSpec) {
	return func(p *corev1.PodSpec) {
		p.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: terms}}}
	}
}

func tolerates(key string) func(*corev1.PodSpec) {
	return func(p *corev1.PodSpec) {
		p.Tolerations = append(p.Tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists})
	}
}

func schedulerRefusals(s *session) {
	s.schedule("no-nodes")
	s.events("Pod", "no-nodes")
	check(s.pods().Delete(s.ctx, "no-nodes", deleteOpts))

	a := s.addNode("a", "2")
	s.addNode("b", "2", corev1.Taint{Key: "dedicated", Value: "db", Effect: corev1.TaintEffectNoSchedule})
	c := s.addNode("c", "2")
	s.patchNode(c, `{"spec":{"unschedulable":true}}`)
	show(s, "cordon", must(s.client.CoreV1().Nodes().Get(s.ctx, c, getOpts)).Spec)

	s.schedule("fits", asks("cpu", "1500m"))
	s.events("Pod", "fits", "Scheduled")
	s.schedule("no-room", asks("cpu", "1"))
	s.events("Pod", "no-room")
	s.schedule("never-room", asks("cpu", "3", "memory", "9Gi"))
	s.schedule("extended", asks("example.com/gpu", "1", "ephemeral-storage", "1Gi"))
	s.schedule("init", func(p *corev1.PodSpec) {
		p.InitContainers = []corev1.Container{{Name: "init", Image: "a", Resources: corev1.ResourceRequirements{Requests: resources("cpu", "1")}}}
	})
	s.schedule("selector", func(p *corev1.PodSpec) { p.NodeSelector = map[string]string{"role": "z"} })
	s.schedule("affinity", requires(role(corev1.NodeSelectorOpNotIn, "a")))
	s.schedule("by-name", requires(nodeNamed(a)), asks("cpu", "1"))
	s.schedule("by-absent-name", requires(nodeNamed("absent")))
	s.schedule("tolerant", tolerates("dedicated"), requires(role(corev1.NodeSelectorOpIn, "b")))
	s.schedule("past-cordon", tolerates(corev1.TaintNodeUnschedulable), requires(nodeNamed(c), role(corev1.NodeSelectorOpIn, "z")))

	polite := &schedulingv1.PriorityClass{ObjectMeta: named(s.ns), Value: 9, PreemptionPolicy: ptr.To(corev1.PreemptNever)}
	must(s.client.SchedulingV1().PriorityClasses().Create(s.ctx, polite, createOpts))
	s.t.Cleanup(func() { _ = s.client.SchedulingV1().PriorityClasses().Delete(s.ctx, s.ns, deleteOpts) })
	s.settle()
	s.schedule("polite", asks("cpu", "1"), func(p *corev1.PodSpec) { p.PriorityClassName = s.ns })
	s.schedule("critical", asks("cpu", "3"), func(p *corev1.PodSpec) { p.PriorityClassName = "system-node-critical" })
}

func schedulerWakes(s *session) {
	a := s.addNode("a", "2")
	s.schedule("first", asks("cpu", "2"))
	s.schedule("second", asks("cpu", "2"))
	placed := func(name string) {
		s.await(name, func() bool { return must(s.pods().Get(s.ctx, name, getOpts)).Spec.NodeName != "" })
		s.placement(name)
	}
	check(s.pods().Delete(s.ctx, "first", deleteOpts))
	placed("second")

	s.patchNode(a, `{"spec":{"unschedulable":true}}`)
	s.schedule("third")
	s.patchNode(a, `{"spec":{"unschedulable":false}}`)
	placed("third")

	s.schedule("fourth", asks("cpu", "1"))
	s.addNode("b", "2")
	placed("fourth")
}

func schedulerScores(s *session) {
	s.addNode("small", "2")
	s.addNode("large", "8")
	s.addNode("shy", "64", corev1.Taint{Key: "shy", Effect: corev1.TaintEffectPreferNoSchedule})
	s.schedule("emptiest", asks("cpu", "1", "memory", "2Gi"))
	s.schedule("prefers", asks("cpu", "100m"), func(p *corev1.PodSpec) {
		p.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{Weight: 1, Preference: role(corev1.NodeSelectorOpIn, "small")}},
		}}
	})
	s.schedule("tolerant", asks("cpu", "1"), tolerates("shy"))
	s.schedule("last-resort", asks("cpu", "16"))
}
