package conformance

import (
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

// queueScenarios are about which pods the scheduler takes up, and when.
var queueScenarios = []scenario{
	placing("priority-order", func(s *site) {
		s.host("a")
		classes := s.client.SchedulingV1().PriorityClasses()
		for i, name := range []string{"low", "middle", "high"} {
			class := &schedulingv1.PriorityClass{ObjectMeta: named(s.ns + "-" + name), Value: int32(i + 1), PreemptionPolicy: ptr.To(corev1.PreemptNever)}
			must(classes.Create(s.ctx, class, createOpts))
			s.t.Cleanup(func() { _ = classes.Delete(s.ctx, class.Name, deleteOpts) })
		}
		holder := s.put("a", needs("cpu", "4"))
		for _, name := range []string{"low", "high", "middle"} {
			s.keep(name, needs("cpu", "4"), func(p *corev1.Pod) { p.Spec.PriorityClassName = s.ns + "-" + name })
		}
		s.settle() // past every back-off
		s.remove(holder)
		s.lands("high", "room for one")
	}),
	placing("gates", func(s *site) {
		s.zones("", "")
		s.keep("gated", func(p *corev1.Pod) {
			p.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/one"}, {Name: "example.com/two"}}
		}, needs("cpu", "4"))
		s.try("it holds no room", needs("cpu", "4"))
		s.patchPod("gated", `{"spec":{"schedulingGates":[{"name":"example.com/two"}],"nodeSelector":{"role":"b"}}}`)
		s.catchUp()
		s.placement("gated")
		s.events("Pod", "gated")
		s.patchPod("gated", `{"spec":{"schedulingGates":null}}`)
		s.lands("gated", "the last gate goes")
	}),
	placing("other-scheduler", func(s *site) {
		s.zones("", "")
		foreign := func(p *corev1.Pod) { p.Spec.SchedulerName = "other" }
		s.submit("foreign", foreign, needs("cpu", "4"))
		s.try("it holds no room", needs("cpu", "4"))
		s.placement("foreign")
		s.events("Pod", "foreign")
		check(s.pods().Bind(s.ctx, &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: "foreign", Namespace: s.ns}, Target: corev1.ObjectReference{Name: s.hostName("a")}}, createOpts))
		s.stale = true
		s.try("until it is bound", needs("cpu", "4"))
	}),
	placing("wake-node-label", func(s *site) {
		s.zones("", "")
		s.keep("selector", selecting("disk", "ssd"))
		s.patchHost("b", `{"metadata":{"labels":{"disk":"ssd"}}}`)
		s.lands("selector", "a label")
		s.keep("spread", spreadOver("rack", 1))
		s.patchHost("a", `{"metadata":{"labels":{"rack":"1"}}}`)
		s.lands("spread", "a topology label")
	}),
	placing("wake-taint", func(s *site) {
		s.host("a", hostTaint("k", "", corev1.TaintEffectNoSchedule))
		s.keep("learns")
		tolerate := `[{"op":"add","path":"/spec/tolerations/-","value":{"key":"k","operator":"Exists"}}]`
		must(s.pods().Patch(s.ctx, "learns", types.JSONPatchType, []byte(tolerate), patchOpts))
		s.lands("learns", "a toleration")
		s.keep("waits")
		s.patchHost("a", `{"spec":{"taints":null}}`)
		s.lands("waits", "the taint goes")
	}),
	placing("wake-capacity", func(s *site) {
		s.host("a", hostRoom("pods", "1"))
		s.keep("large", needs("cpu", "6"))
		s.patchHost("a", `{"status":{"capacity":{"cpu":"8"},"allocatable":{"cpu":"8"}}}`, "status")
		s.lands("large", "more cpu")
		s.keep("second")
		s.patchHost("a", `{"status":{"capacity":{"pods":"2"},"allocatable":{"pods":"2"}}}`, "status")
		s.lands("second", "more pods")
	}),
	placing("wake-new-node", func(s *site) {
		s.keep("first", isApp("web"))
		s.host("a")
		s.lands("first", "the first node")
		s.keep("averse", awayFromApp("web", byHost))
		s.host("b")
		s.lands("averse", "another node")
	}),
	placing("wake-node-deleted", func(s *site) {
		s.host("a", hostLabel(byZone, "east"))
		s.host("b", hostLabel(byZone, "west"), hostCordon)
		s.putWeb("a")
		s.keep("spread", spreadOver(byZone, 1))
		check(s.client.CoreV1().Nodes().Delete(s.ctx, s.hostName("b"), deleteOpts))
		s.lands("spread", "the empty zone goes")
	}),
	placing("wake-pod-deleted", func(s *site) {
		s.host("a")
		wake := func(name string, obstacle podEdit, edits ...podEdit) {
			resident := s.put("a", obstacle)
			s.keep(name, edits...)
			s.remove(resident)
			s.lands(name, "a deletion")
		}
		wake("port", takesPort(80), takesPort(80))
		wake("averse", isApp("db"), awayFromApp("db", byHost))
		// The deletion of a pod whose own anti-affinity kept another out wakes nobody in 1.34: that takes the periodic retry.
	}),
	placing("wake-pod-finished", func(s *site) {
		s.host("a")
		job := s.put("a", needs("cpu", "4"), func(p *corev1.Pod) { p.Spec.RestartPolicy = corev1.RestartPolicyNever })
		s.keep("next", needs("cpu", "4"))
		s.finish(job, corev1.PodSucceeded)
		s.lands("next", "the other has finished")
	}),
	placing("wake-pod-relabelled", func(s *site) {
		s.host("a")
		resident := s.put("a", isApp("db"), awayFromApp("web", byHost))
		s.keep("averse", awayFromApp("db", byHost))
		s.patchPod(resident, `{"metadata":{"labels":{"app":"queue"}}}`)
		s.lands("averse", "the other loses a label")
		s.keep("fond", nearApp("cache", byHost))
		s.patchPod(resident, `{"metadata":{"labels":{"app":"cache"}}}`)
		s.lands("fond", "the other gains one")
	}),
	placing("wake-pod-arrived", func(s *site) {
		s.zones("", "")
		s.keep("fond", nearApp("db", byHost))
		s.keep("db", isApp("db"), amongRoles("b"))
		s.lands("fond", "the other is scheduled")
		s.putWeb("a")
		s.put("b", takesPort(80))
		s.keep("spread", spreadOver(byHost, 1), takesPort(80))
		s.putWeb("b")
		s.lands("spread", "the skew is evened")
	}),
}
