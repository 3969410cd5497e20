package conformance

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

// podState notes whether a pod is there, and what deletion has done to it.
func (s *session) podState(name string) {
	pod, err := s.pods().Get(s.ctx, name, getOpts)
	if err != nil {
		s.notef("  %s is gone", name)
		return
	}
	s.notef("  %s: terminating %t, grace %d, generation %d", name, pod.DeletionTimestamp != nil, ptr.Deref(pod.DeletionGracePeriodSeconds, -1), pod.Generation)
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.DisruptionTarget {
			s.notef("    %s=%s %s at %d: %s", c.Type, c.Status, c.Reason, c.ObservedGeneration, c.Message)
		}
	}
}

func podDeletion(s *session) {
	try := func(label, name string, opts metav1.DeleteOptions) {
		s.answer(label, s.pods().Delete(s.ctx, name, opts))
		s.podState(name)
	}
	s.addPod("a", "a", corev1.PodRunning, corev1.ConditionTrue)
	try("running", "a", deleteOpts)
	first := must(s.pods().Get(s.ctx, "a", getOpts)).DeletionTimestamp
	try("longer grace", "a", *metav1.NewDeleteOptions(60))
	try("shorter grace", "a", *metav1.NewDeleteOptions(20))
	s.notef("  deadline moved by %s", must(s.pods().Get(s.ctx, "a", getOpts)).DeletionTimestamp.Sub(first.Time))
	try("negative grace", "a", *metav1.NewDeleteOptions(-5))
	try("no grace", "a", *metav1.NewDeleteOptions(0))

	must(s.pods().Create(s.ctx, newPod("unbound", "a", ""), createOpts))
	try("unbound", "unbound", *metav1.NewDeleteOptions(60))
	s.addPod("done", "a", corev1.PodSucceeded, corev1.ConditionFalse)
	try("finished", "done", deleteOpts)

	held := newPod("held", "a", s.absentNode())
	held.Finalizers = []string{"example.com/hold"}
	must(s.pods().Create(s.ctx, held, createOpts))
	try("with a finalizer", "held", deleteOpts)
	s.answer("release within grace", errOf(s.pods().Patch(s.ctx, "held", types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), patchOpts)))
	s.podState("held")

	held.Name = "forced"
	must(s.pods().Create(s.ctx, held, createOpts))
	try("with a finalizer and no grace", "forced", *metav1.NewDeleteOptions(0))
	s.answer("release", errOf(s.pods().Patch(s.ctx, "forced", types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), patchOpts)))
	s.podState("forced")
}

func binding(s *session) {
	bind := func(label, name string, change func(*corev1.Binding)) {
		b := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: s.ns}, Target: corev1.ObjectReference{Kind: "Node", Name: s.absentNode()}}
		change(b)
		s.answer(label, s.pods().Bind(s.ctx, b, createOpts))
	}
	pod := newPod("p", "a", "")
	pod.Spec.SchedulerName = "other"
	must(s.pods().Create(s.ctx, pod, createOpts))
	s.settle()
	bind("absent pod", "q", func(*corev1.Binding) {})
	bind("no target", "p", func(b *corev1.Binding) { b.Target.Name = "" })
	bind("other kind", "p", func(b *corev1.Binding) { b.Target.Kind = "Pod" })
	bind("other UID", "p", func(b *corev1.Binding) { b.UID = otherUID })
	bind("bind", "p", func(b *corev1.Binding) { b.Annotations = map[string]string{"a": "b"} })
	bound := must(s.pods().Get(s.ctx, "p", getOpts))
	s.notef("  node %s, annotations %v, generation %d", bound.Spec.NodeName, bound.Annotations, bound.Generation)
	show(s, "  status", bound.Status)
	bind("again", "p", func(*corev1.Binding) {})
	check(s.pods().Delete(s.ctx, "p", deleteOpts))
	bind("terminating", "p", func(*corev1.Binding) {})

	pod.Name, pod.Spec.SchedulingGates = "gated", []corev1.PodSchedulingGate{{Name: "example.com/gate"}}
	must(s.pods().Create(s.ctx, pod, createOpts))
	bind("gated", "gated", func(*corev1.Binding) {})
}
