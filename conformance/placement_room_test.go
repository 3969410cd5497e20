package conformance

import (
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/types"
)

// roomScenarios are about resources and host ports.
var roomScenarios = []scenario{
	placing("cpu", func(s *site) {
		s.host("a")
		s.host("b", hostRoom("cpu", "2"))
		s.put("a", needs("cpu", "2500m"))
		s.try("exactly what a has left", needs("cpu", "1500m"))
		s.try("a millicore more", needs("cpu", "1501m"))
		s.try("a fraction of a millicore more", needs("cpu", "1500100u"))
		s.try("more than either has left", needs("cpu", "2001m"))
		s.try("more than either has", needs("cpu", "5"))
		s.try("two containers", needs("cpu", "1"), plusContainer(needs("cpu", "1")))
		s.try("a limit alone", func(p *corev1.Pod) { p.Spec.Containers[0].Resources.Limits = resources("cpu", "2") })
		s.try("a small request under a large limit", needs("cpu", "1"), func(p *corev1.Pod) { p.Spec.Containers[0].Resources.Limits = resources("cpu", "64") })
	}),
	placing("memory", func(s *site) {
		s.host("a")
		s.host("b", hostRoom("memory", "2G"))
		s.put("a", needs("memory", "7Gi"))
		s.try("exactly what a has left", needs("memory", "1Gi"))
		s.try("a byte more", needs("memory", "1073741825"))
		s.try("2Gi is more than 2G", needs("memory", "2Gi"))
		s.try("with too much cpu", needs("memory", "1500Mi", "cpu", "5"))
	}),
	placing("ephemeral-storage", func(s *site) {
		s.host("a", hostRoom("ephemeral-storage", "10Gi"))
		s.host("b")
		s.put("a", needs("ephemeral-storage", "6Gi"))
		s.try("none")
		s.try("what is left", needs("ephemeral-storage", "4Gi"))
		s.try("more", needs("ephemeral-storage", "5Gi"))
		s.try("more than there is", needs("ephemeral-storage", "11Gi"))
	}),
	placing("pod-count", func(s *site) {
		s.host("a", hostRoom("pods", "1"))
		s.host("b", hostRoom("pods", "2"))
		s.put("a")
		s.put("b")
		s.try("one place left")
		s.put("b")
		s.try("none left")
		s.try("and too much cpu", needs("cpu", "5"))
	}),
	placing("huge-pages", func(s *site) {
		s.host("a", hostRoom("hugepages-2Mi", "100Mi"))
		s.host("b", hostRoom("hugepages-1Gi", "2Gi"))
		s.put("a", needs("hugepages-2Mi", "60Mi", "cpu", "1"))
		s.try("small pages", needs("hugepages-2Mi", "40Mi", "cpu", "1"))
		s.try("too many", needs("hugepages-2Mi", "42Mi", "cpu", "1"))
		s.try("large pages", needs("hugepages-1Gi", "2Gi", "cpu", "1"))
		s.try("both sizes", needs("hugepages-2Mi", "2Mi", "hugepages-1Gi", "1Gi", "cpu", "1"))
	}),
	placing("extended-resource", func(s *site) {
		s.host("a")
		s.keep("first", needs(oneGPU, "1"))
		patch := `[{"op":"add","path":"/status/capacity/example.com~1gpu","value":"4"},{"op":"add","path":"/status/allocatable/example.com~1gpu","value":"4"}]`
		must(s.client.CoreV1().Nodes().Patch(s.ctx, s.hostName("a"), types.JSONPatchType, []byte(patch), patchOpts, "status"))
		s.lands("first", "a JSON patch")
		s.try("the rest", needs(oneGPU, "2"), plusContainer(needs(oneGPU, "1")))
		s.try("too much together", needs(oneGPU, "2"), plusContainer(needs(oneGPU, "2")))
		s.try("none of an unknown one", needs("example.com/other", "0"))
	}),
	placing("overfull-node", func(s *site) {
		s.host("a", hostRoom(oneGPU, "2"))
		s.awaitRunning(s.put("a", needs("cpu", "3", oneGPU, "2")))
		s.patchHost("a", `{"status":{"capacity":{"cpu":"2","example.com/gpu":"1"},"allocatable":{"cpu":"2","example.com/gpu":"1"}}}`, "status")
		s.try("nothing")
		s.try("memory alone", needs("memory", "1Gi"))
		s.try("zero of what is overdrawn", needs("cpu", "0", oneGPU, "0", "memory", "1Gi"))
		s.try("a millicore", needs("cpu", "1m"))
	}),
	placing("init-containers", func(s *site) {
		s.cpuLadder()
		s.try("larger than the rest", needs("cpu", "1"), plusInit(needs("cpu", "3")))
		s.try("smaller than the rest", needs("cpu", "1"), plusContainer(needs("cpu", "1")), plusInit(needs("cpu", "1")))
		s.try("two do not add up", plusInit(needs("cpu", "2")), plusInit(needs("cpu", "2")))
		s.try("each resource has its own peak", plusInit(needs("cpu", "3")), plusInit(needs("memory", "9Gi")))
		s.put("c", plusInit(needs("cpu", "2")))
		s.try("a resident's counts for good", needs("cpu", "3"))
	}),
	placing("sidecars", func(s *site) {
		s.cpuLadder()
		s.try("adds to the containers", needs("cpu", "2"), plusSidecar(needs("cpu", "1")))
		s.try("adds to a later init container", plusSidecar(needs("cpu", "1")), plusInit(needs("cpu", "3")))
		s.try("but not to an earlier one", plusInit(needs("cpu", "3")), plusSidecar(needs("cpu", "1")))
		s.try("two add up", needs("cpu", "1"), plusSidecar(needs("cpu", "2")), plusSidecar(needs("cpu", "2")))
	}),
	placing("overhead", func(s *site) {
		classes, overhead := s.client.NodeV1().RuntimeClasses(), resources("cpu", "1")
		must(classes.Create(s.ctx, &nodev1.RuntimeClass{ObjectMeta: named(s.ns), Handler: "runc", Overhead: &nodev1.Overhead{PodFixed: overhead}}, createOpts))
		s.t.Cleanup(func() { _ = classes.Delete(s.ctx, s.ns, deleteOpts) })
		sandboxed := func(p *corev1.Pod) { p.Spec.RuntimeClassName, p.Spec.Overhead = &s.ns, overhead }
		s.cpuLadder()
		s.try("adds to the containers", sandboxed, needs("cpu", "2"))
		s.try("adds to an init container", sandboxed, plusInit(needs("cpu", "3")))
		s.try("adds to the pod's own request", sandboxed, podNeeds("cpu", "4"))
		s.put("a", sandboxed)
		s.try("a resident's counts", needs("cpu", "2"))
	}),
	placing("pod-level-requests", func(s *site) {
		s.cpuLadder()
		s.try("alone", podNeeds("cpu", "3"))
		s.try("in place of the containers'", podNeeds("cpu", "3"), needs("cpu", "2"))
		s.try("for another resource", podNeeds("memory", "1Gi"), needs("cpu", "4"))
		s.try("too much", podNeeds("memory", "9Gi"))
		s.put("c", podNeeds("cpu", "2"), needs("cpu", "1"))
		s.try("a resident's counts", needs("cpu", "3"))
	}),
	placing("finished-pods", func(s *site) {
		s.zones("", "", "")
		holder := []podEdit{isApp("holder"), needs("cpu", "4"), takesPort(80), func(p *corev1.Pod) { p.Spec.RestartPolicy = corev1.RestartPolicyNever }}
		onA, onB := s.put("a", holder...), s.put("b", holder...)
		s.put("c", holder...)
		s.try("while they run", needs("cpu", "1"))
		s.finish(onA, corev1.PodSucceeded)
		s.finish(onB, corev1.PodFailed)
		s.try("cpu", needs("cpu", "4"))
		s.try("port", takesPort(80))
		s.try("affinity", nearApp("holder", byHost))
	}),
	placing("terminating-pods", func(s *site) {
		s.keepFromKWOK("a")
		s.zones("", "")
		leaving := s.putTerminating("a", isApp("leaving"), needs("cpu", "4"), takesPort(80), awayFromApp("web", byHost))
		s.try("cpu", needs("cpu", "1"))
		s.try("port", takesPort(80))
		s.try("affinity", nearApp("leaving", byHost))
		s.try("anti-affinity", awayFromApp("leaving", byHost))
		s.try("its anti-affinity", isApp("web"))
		s.remove(leaving)
		s.try("once it is gone", isApp("web"), needs("cpu", "4"), takesPort(80))
	}),
	placing("host-ports", func(s *site) {
		s.zones("", "")
		s.put("a", takesPort(80))
		s.put("b", listensOn("", 53, corev1.ProtocolUDP))
		s.try("taken on a", takesPort(80))
		s.try("another port", takesPort(81))
		s.try("another protocol", listensOn("", 80, corev1.ProtocolSCTP), takesPort(53))
		s.try("one taken on each", takesPort(80), plusContainer(listensOn("", 53, corev1.ProtocolUDP)))
	}),
	placing("host-ips", func(s *site) {
		s.zones("", "", "")
		s.put("a", listensOn("10.0.0.1", 80, ""))
		s.put("b", listensOn("0.0.0.0", 80, ""))
		s.put("c", listensOn("::", 80, ""))
		s.try("the same address", listensOn("10.0.0.1", 80, ""))
		s.try("another address", listensOn("10.0.0.2", 80, ""))
		s.try("the IPv6 wildcard", listensOn("::", 80, ""))
		s.try("no address", takesPort(80))
	}),
	placing("host-network", func(s *site) {
		exposes := func(p *corev1.Pod) { p.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80}} }
		onHost := func(p *corev1.Pod) { p.Spec.HostNetwork = true }
		s.zones("", "")
		s.put("a", exposes, onHost)
		s.put("b", exposes)
		s.try("a container port", exposes)
		s.try("on the host's network", exposes, onHost)
		s.try("there without ports", onHost)
		s.try("a host port", takesPort(80))
	}),
	placing("sidecar-ports", func(s *site) {
		s.zones("", "", "")
		s.put("a", plusSidecar(takesPort(80)))
		s.put("b", plusInit(takesPort(80)))
		s.try("a container's", takesPort(80))
		s.try("a sidecar's", plusSidecar(takesPort(80)))
		s.try("an init container's", plusInit(takesPort(80)))
	}),
}

// cpuLadder adds a, b and c, with 2, 3 and 4 CPUs.
func (s *site) cpuLadder() {
	s.host("a", hostRoom("cpu", "2"))
	s.host("b", hostRoom("cpu", "3"))
	s.host("c")
}

func podNeeds(pairs ...string) podEdit {
	return func(p *corev1.Pod) { p.Spec.Resources = &corev1.ResourceRequirements{Requests: resources(pairs...)} }
}
