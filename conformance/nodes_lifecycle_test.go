package conformance

import (
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

func (s *session) noteNodeConditions(name string) {
	node := s.node(name)
	for _, c := range node.Status.Conditions {
		s.notef("  %s=%s %s: %s", c.Type, c.Status, c.Reason, c.Message)
	}
}

func nodeOutage(s *session) {
	node := s.addZone("a", 2)[0]
	s.placePod("default", node)
	s.placePod("brief", node, tolerating(corev1.TaintNodeUnreachable, 5))
	s.placePod("deleted", node)
	s.awaitPodsReady()
	stopped := s.silence(node)
	check(s.pods().Delete(s.ctx, "deleted", deleteOpts))
	s.placePod("late", node)
	lost := s.between("unreachable", stopped, 40, 60, s.hasTaint(node, "unreachable:NoSchedule"))
	tainted := s.between("NoExecute", lost, 0, 3, s.hasTaint(node, "unreachable:NoExecute"))
	s.noteNodeConditions(node)
	s.between("brief is evicted", tainted, 3, 8, s.podTerminating("brief"))
	s.noteFates("while it is lost")
	s.noteNodeEvents(node, "node-controller")
	s.startKubelet(node)
	s.between("no taints", time.Now(), 0, 25, func() bool { return s.taints(node) == "" })
	s.await("the terminating pods to go", func() bool { return s.podGone("brief")() && s.podGone("deleted")() })
	time.Sleep(2 * time.Second)
	for _, name := range []string{"default", "brief"} {
		s.notef("%s:", name)
		s.events("Pod", name, "TaintManagerEviction")
	}
}

func nodeShortOutage(s *session) {
	nodes := s.addZone("a", 3)
	stopped := s.silence(nodes[:2]...)
	sleepUntil(stopped, 22)
	s.startKubelet(nodes[0])
	posted := s.post(corev1.NodeReady, corev1.ConditionTrue, nodes[1])
	s.between("unreachable after a status was posted", posted, 55, 62, s.hasTaint(nodes[1], "unreachable"))
	s.notef("taints of the node that came back: %q", s.taints(nodes[0]))
	s.noteNodeEvents(nodes[0], "node-controller")
}

func nodeNeverPosted(s *session) {
	node := s.addZone("a", 2)[0]
	stopped := s.silence(node)
	must(s.nodes().Patch(s.ctx, node, types.MergePatchType, []byte(`{"status":{"conditions":null}}`), patchOpts, "status"))
	s.between("NoExecute", stopped, 50, 70, s.hasTaint(node, "unreachable:NoExecute"))
	s.settle()
	s.noteNodeConditions(node)
	s.noteNodeEvents(node, "node-controller")
}

func nodeNotReady(s *session) {
	node := s.addZone("a", 2)[0]
	s.placePod("web", node)
	s.awaitPodsReady()
	s.silence(node)
	posted := s.post(corev1.NodeReady, corev1.ConditionFalse, node)
	s.between("NoExecute", posted, 0, 7, s.hasTaint(node, "not-ready:NoExecute"))
	s.noteFates("not ready")
	s.notef("taints: %s", s.taints(node))
	s.between("put back", s.setTaints(node), 0, 13, s.hasTaint(node, "not-ready:NoExecute"))
	s.between("swapped", posted, 48, 65, func() bool { return s.taints(node) == "unreachable:NoExecute unreachable:NoSchedule" })
	s.noteFates("unreachable")
	posted = s.post(corev1.NodeReady, corev1.ConditionFalse, node)
	s.between("swapped back", posted, 0, 7, func() bool { return s.taints(node) == "not-ready:NoExecute not-ready:NoSchedule" })
	posted = s.post(corev1.NodeReady, corev1.ConditionTrue, node)
	s.between("no taints", posted, 0, 7, func() bool { return s.taints(node) == "" })
	s.noteFates("ready")
	s.noteNodeEvents(node, "node-controller")
}

func nodeConditionTaints(s *session) {
	node := s.addZone("a", 1)[0]
	s.silence(node)
	conditions := []corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure, corev1.NodeNetworkUnavailable, "Other"}
	for _, status := range []corev1.ConditionStatus{corev1.ConditionTrue, corev1.ConditionUnknown} {
		for _, condition := range conditions {
			s.post(condition, status, node)
		}
		s.settle()
		s.notef("all %s: %q", status, s.taints(node))
	}
	tainted := s.setTaints(node, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable, corev1.TaintNodeDiskPressure)
	s.between("a ready node loses NoExecute taints", tainted, 0, 13, func() bool { return !s.hasTaint(node, "not-ready")() && !s.hasTaint(node, "unreachable")() })
	s.notef("left: %s", s.taints(node))
}

func nodeLabelsAndEvents(s *session) {
	node := s.addZone("a", 1)[0]
	s.silence(node)
	for _, labels := range []string{
		`{"kubernetes.io/os":"windows","kubernetes.io/arch":"arm64"}`,
		`{"beta.kubernetes.io/os":"linux","beta.kubernetes.io/arch":null}`,
		`{"kubernetes.io/os":null,"kubernetes.io/arch":""}`,
	} {
		s.patchNode(node, `{"metadata":{"labels":`+labels+`}}`)
		now := s.node(node).Labels
		s.notef("%s: os %q %q, arch %q %q", labels, now[corev1.LabelOSStable], now["beta.kubernetes.io/os"], now[corev1.LabelArchStable], now["beta.kubernetes.io/arch"])
	}
	check(s.nodes().Delete(s.ctx, node, deleteOpts))
	s.between("a second event", time.Now(), 0, 7, func() bool { return len(s.nodeEvents(node, "node-controller")) > 1 })
	s.noteNodeEvents(node, "node-controller")
}

func nodeCIDRs(s *session) {
	allocated := func(name string) netip.Prefix {
		s.await("a pod CIDR", func() bool { return s.node(name).Spec.PodCIDR != "" })
		spec := s.node(name).Spec
		cidr := netip.MustParsePrefix(spec.PodCIDR)
		s.notef("%s: a /%d, in the range: %t, listed: %t", name, cidr.Bits(),
			netip.MustParsePrefix("10.128.0.0/9").Contains(cidr.Addr()), slices.Equal(spec.PodCIDRs, []string{spec.PodCIDR}))
		return cidr
	}
	after := func(cidr netip.Prefix) netip.Prefix {
		address := cidr.Addr()
		for range 256 {
			address = address.Next()
		}
		return netip.PrefixFrom(address, 24)
	}
	bring := func(name, cidr string) string {
		name = s.createNode(name, nil, corev1.NodeSpec{PodCIDR: cidr})
		s.settle()
		s.notef("%s keeps its own: %t", name, s.node(name).Spec.PodCIDR == cidr)
		return name
	}
	first := s.createNode("a", nil, corev1.NodeSpec{})
	cidr := allocated(first)
	bring("own", after(cidr).String())
	bring("outside", "192.168.0.0/24")
	check(s.nodes().Delete(s.ctx, first, deleteOpts))
	s.notef("the next free one in turn: %t", allocated(s.createNode("b", nil, corev1.NodeSpec{})) == after(after(cidr)))

	all, starved := bring("all", "10.128.0.0/9"), s.createNode("c", nil, corev1.NodeSpec{})
	s.await("an event", func() bool { return len(s.nodeEvents(starved, "cidrAllocator")) > 0 })
	s.notef("with none left: %q", s.node(starved).Spec.PodCIDR)
	s.noteNodeEvents(starved, "cidrAllocator")
	check(s.nodes().Delete(s.ctx, all, deleteOpts))
	allocated(starved)
}
