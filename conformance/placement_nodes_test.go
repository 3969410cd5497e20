package conformance

import (
	corev1 "k8s.io/api/core/v1"
)

// nodeFilterScenarios are about taints and node affinity, and about which filter speaks first.
var nodeFilterScenarios = []scenario{
	placing("taint-effects", func(s *site) {
		s.host("a", hostTaint("k", "v", corev1.TaintEffectNoSchedule))
		s.host("b", hostTaint("k", "v", corev1.TaintEffectNoExecute))
		s.try("no toleration")
		s.try("any effect", bearingKey("k"))
		for _, effect := range []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute, corev1.TaintEffectPreferNoSchedule} {
			s.try(string(effect), bearing(corev1.Toleration{Operator: corev1.TolerationOpExists, Effect: effect}))
		}
		s.host("c", hostTaint("k", "v", corev1.TaintEffectPreferNoSchedule))
		s.try("a mere preference")
	}),
	placing("taint-values", func(s *site) {
		s.host("a", hostTaint("k", "v", corev1.TaintEffectNoSchedule))
		s.host("b", hostTaint("k", "", corev1.TaintEffectNoSchedule))
		s.host("c", hostTaint("z", "1", corev1.TaintEffectNoSchedule), hostTaint("k", "v", corev1.TaintEffectNoSchedule))
		s.try("no toleration")
		s.try("one key of two", bearingKey("z"))
		s.try("a value", bearing(corev1.Toleration{Key: "k", Value: "v"}))
		s.try("no value", bearing(corev1.Toleration{Key: "k"}))
		s.try("any value", bearingKey("k"))
		s.try("both keys", bearingKey("k"), bearingKey("z"))
	}),
	placing("cordon", func(s *site) {
		s.host("a", hostCordon)
		s.host("b", hostTaint("k", "", corev1.TaintEffectNoSchedule), hostCordon)
		s.try("no toleration")
		s.try("of the cordon", bearingKey(corev1.TaintNodeUnschedulable))
		s.try("of another effect", bearing(corev1.Toleration{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute}))
		s.try("of everything", bearing(corev1.Toleration{Operator: corev1.TolerationOpExists}))
	}),
	placing("node-operators", func(s *site) {
		s.host("a", hostLabel("size", "2"))
		s.host("b", hostLabel("size", "10"))
		s.host("c", hostLabel("size", "large"))
		s.host("d")
		s.try("In", onlyOn(labelTerm("size", corev1.NodeSelectorOpIn, "2", "large")))
		s.try("NotIn", onlyOn(labelTerm("size", corev1.NodeSelectorOpNotIn, "2", "large")))
		s.try("Exists", onlyOn(labelTerm("size", corev1.NodeSelectorOpExists)))
		s.try("DoesNotExist", onlyOn(labelTerm("size", corev1.NodeSelectorOpDoesNotExist)))
		s.try("Gt", onlyOn(labelTerm("size", corev1.NodeSelectorOpGt, "2")))
		s.try("Lt", onlyOn(labelTerm("size", corev1.NodeSelectorOpLt, "10")))
		s.try("Gt a word", onlyOn(labelTerm("size", corev1.NodeSelectorOpGt, "small")))
	}),
	placing("node-terms", func(s *site) {
		s.zones("east", "east", "west")
		east, notA := labelTerm(byZone, corev1.NodeSelectorOpIn, "east"), role(corev1.NodeSelectorOpNotIn, "a")
		s.try("either term", onlyOn(east, notA))
		s.try("both expressions", onlyOn(bothTerms(east, notA)))
		s.try("with a selector", onlyOn(notA), selecting(byZone, "west"))
		s.try("against a selector", onlyOn(east), selecting(byZone, "west"))
		s.try("an empty term", onlyOn(corev1.NodeSelectorTerm{}))
		s.try("an empty term and another", onlyOn(corev1.NodeSelectorTerm{}, east))
	}),
	placing("node-names", func(s *site) {
		s.zones("", "", "")
		a, b, notA := nodeNamed(s.hostName("a")), nodeNamed(s.hostName("b")), nodeNamed(s.hostName("a"))
		notA.MatchFields[0].Operator = corev1.NodeSelectorOpNotIn
		s.try("either name", onlyOn(a, b))
		s.try("both names", onlyOn(bothTerms(a, b)))
		s.try("not a name", onlyOn(notA))
		s.try("a name and the wrong label", onlyOn(bothTerms(a, role(corev1.NodeSelectorOpIn, "b"))))
		s.try("names without room", onlyOn(a, b), needs("cpu", "5"))
		s.try("a name or a label, without room", onlyOn(a, role(corev1.NodeSelectorOpIn, "b")), needs("cpu", "5"))
		s.try("a name and an absent one, without room", onlyOn(a, nodeNamed("absent")), needs("cpu", "5"))
	}),
	placing("filter-order", func(s *site) {
		s.host("a", hostCordon, hostTaint("k", "", corev1.TaintEffectNoSchedule), hostLabel(byZone, "east"))
		s.put("a", isApp("db"), needs("cpu", "1"), takesPort(80), mounting(s.boundClaim("exclusive", exclusiveVolume)), awayFromApp("web", byHost))
		faults := []podEdit{
			selecting("role", "z"), takesPort(80), needs("cpu", "4"), mounting("exclusive"),
			mounting(s.boundClaim("pinned", volumeOn("role", "z"))), mounting(s.boundClaim("zonal", volumeLabel(byZone, "west"))),
			spreadOver("rack", 1), nearApp("absent", byHost), awayFromApp("db", byHost), isApp("web"),
		}
		s.try("every fault", faults...)
		s.try("past the cordon", append(faults, bearingKey(corev1.TaintNodeUnschedulable))...)
		for i := range faults {
			s.try("one fault fewer", append([]podEdit{bearing(corev1.Toleration{Operator: corev1.TolerationOpExists})}, faults[i:]...)...)
		}
	}),
	placing("mixed-reasons", func(s *site) {
		s.host("a", hostCordon)
		s.host("b", hostTaint("k", "v", corev1.TaintEffectNoSchedule))
		s.host("c", hostRoom("cpu", "1", "memory", "1Gi"))
		for _, role := range []string{"d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n", "o"} {
			s.host(role, hostLabel("spare", ""))
		}
		s.host("p")
		s.host("q")
		s.put("p", takesPort(80))
		s.put("q", takesPort(80))
		s.keep("refused", needs("cpu", "2", "memory", "2Gi"), takesPort(80), onlyOn(labelTerm("spare", corev1.NodeSelectorOpDoesNotExist)))
		s.eventsOf("refused", "FailedScheduling")
	}),
}
