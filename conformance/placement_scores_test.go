package conformance

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

var rankingScenarios = []scenario{
	placing("score-least-allocated", func(s *site) {
		s.zones("", "")
		s.put("b", needs("cpu", "2", "memory", "4Gi"))
		s.weigh("half full", "b", needs("cpu", "1", "memory", "2Gi"))
		s.host("c", hostRoom("cpu", "32", "memory", "64Gi"))
		s.put("c", needs("cpu", "4", "memory", "8Gi"))
		s.choose("a small pod", needs("cpu", "100m", "memory", "200Mi"))
		s.choose("a large pod", needs("cpu", "2", "memory", "4Gi"))
	}),
	placing("score-no-requests", func(s *site) {
		s.host("a", hostRoom("cpu", "1", "memory", "2000Mi"))
		s.host("b", hostRoom("cpu", "1", "memory", "2000Mi"))
		s.put("a", needs("cpu", "150m", "memory", "300Mi"))
		s.put("b")
		s.choose("one container counts for a little")
		s.put("b", plusContainer(), plusContainer())
		s.weigh("four count for more", "b")
	}),
	placing("score-balanced", func(s *site) {
		s.zones("", "")
		s.put("a", needs("cpu", "2", "memory", "0"))
		s.put("b", needs("cpu", "0", "memory", "4Gi"))
		s.weigh("memory evens out a", "b", needs("cpu", "0", "memory", "3Gi"))
		s.weigh("cpu evens out b", "a", needs("cpu", "1", "memory", "0"))
	}),
	placing("score-balanced-best-effort", func(s *site) {
		s.zones("", "")
		s.put("a", needs("cpu", "3", "memory", "0"))
		s.put("b", needs("cpu", "2", "memory", "4Gi"))
		s.choose("balance does not matter to it")
		s.choose("as it does to the smallest request", needs("cpu", "1m"))
	}),
	placing("score-extended-resources", func(s *site) {
		s.host("a", hostRoom(oneGPU, "1", "ephemeral-storage", "1Gi"))
		s.host("b", hostRoom(oneGPU, "8", "ephemeral-storage", "100Gi"))
		s.put("b", needs("cpu", "200m", "memory", "400Mi"))
		s.choose("they are not scored", needs(oneGPU, "1", "ephemeral-storage", "1Gi", "cpu", "1", "memory", "2Gi"))
	}),
	placing("score-taints", func(s *site) {
		shy := func(key string) nodeEdit { return hostTaint(key, "", corev1.TaintEffectPreferNoSchedule) }
		s.host("a")
		s.host("b", shy("x"))
		s.host("c", shy("x"), shy("y"), shy("z"))
		s.weigh("one taint of three", "b")
		s.weigh("one of two", "b", bearingKey("z"))
		s.weigh("one of one", "b", amongRoles("a", "b"))
		s.weigh("tolerated", "b", bearingKey("x"))
		s.choose("tolerated for another effect", leaning(1, "b"), amongRoles("a", "b"),
			bearing(corev1.Toleration{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}))
	}),
	placing("score-node-affinity", func(s *site) {
		s.zones("", "", "")
		s.put("c", needs("cpu", "3", "memory", "6Gi"))
		s.choose("the heavier term", leaning(10, "a"), leaning(20, "b"))
		s.choose("terms add up", leaning(15, "a"), leaning(20, "b"), leaning(15, "a"))
		s.choose("the least weight beats an empty node", leaning(1, "c"))
		s.choose("unless it is little beside another", leaning(100, "b", "c"), leaning(1, "c"))
		s.choose("a node that is ruled out sets no scale", leaning(100, "a"), leaning(1, "c"), amongRoles("b", "c"))
	}),
	placing("score-pod-affinity", func(s *site) {
		s.zones("east", "west", "north")
		s.putWeb("a", "a", "a", "b", "b")
		s.weigh("each pod counts", "b", drawnTo("web", byZone, 5))
		s.weigh("the whole scale", "c", drawnTo("web", byZone, 5))
		s.weigh("anti-affinity", "b", drawnTo("web", byHost, -5))
		s.choose("the heavier wins", drawnTo("web", byZone, 10), drawnTo("web", byHost, -11))
	}),
	placing("score-affinity-of-residents", func(s *site) {
		s.zones("", "", "")
		s.put("a", drawnTo("web", byHost, 3), drawnTo("db", byHost, -1), drawnTo("cache", byHost, -1))
		s.put("b", nearApp("web", byHost), nearApp("queue", byHost), drawnTo("db", byHost, -2))
		s.put("c", drawnTo("cache", byHost, -2))
		s.choose("repelled", isApp("db"))
		s.choose("repelled from others", isApp("cache"))
		s.choose("drawn by a required term", isApp("queue"))
		s.weigh("a required term weighs 1", "b", isApp("web"))
	}),
	placing("score-images", func(s *site) {
		s.host("a", hostImage(900, "example.com/large:1", "example.com/alias:latest"), hostImage(20, "example.com/tiny:1"), hostImage(5000, "example.com/huge:1"))
		s.host("b")
		s.weigh("large", "b", runsImage("example.com/large:1"))
		s.weigh("no tag means latest", "b", runsImage("example.com/alias"))
		s.weigh("another tag", "b", runsImage("example.com/large:2"))
		s.weigh("tiny", "b", runsImage("example.com/tiny:1"))
		s.weigh("huge", "b", runsImage("example.com/huge:1"))
		s.weigh("one container of two", "b", plusInit(runsImage("example.com/large:1")))
	}),
	placing("score-weights", func(s *site) {
		s.host("a", hostTaint("shy", "", corev1.TaintEffectPreferNoSchedule), hostImage(5000, "example.com/huge:1"))
		s.host("b")
		s.put("a", isApp("db"), needs("cpu", "400m", "memory", "800Mi"))
		s.putWeb("b")
		image, affinity, spread := runsImage("example.com/huge:1"), drawnTo("db", byHost, 1), spreadOver(byHost, 1, scheduleAnyway)
		s.choose("a taint against node affinity", leaning(1, "a"))
		s.choose("against pod affinity and an image", affinity, image)
		s.choose("against both affinities", leaning(1, "a"), affinity)
		s.choose("against spreading and node affinity", leaning(1, "a"), spread)
		s.choose("node affinity against an image", bearingKey("shy"), leaning(1, "b"), image)
		s.choose("against spreading", bearingKey("shy"), leaning(1, "b"), spread)
		s.choose("against spreading and an image", bearingKey("shy"), leaning(1, "b"), spread, image)
	}),
}

// choose notes where a pod would go. No two nodes may tie for it.
func (s *site) choose(label string, edits ...podEdit) {
	text, _ := s.offer(edits...)
	s.notef("%s: %s", label, text)
}

// weigh measures how far a node trails the best: it notes where a pod would go as
// node affinity gives that node a lead of more and more points. None may make a tie.
func (s *site) weigh(label, trailing string, edits ...podEdit) {
	var choices []string
	for _, weight := range []int32{2, 9, 19, 31, 47, 71, 97} {
		text, _ := s.offer(append(edits, leaning(weight, trailing), leaning(100-weight, s.roles...))...)
		choices = append(choices, fmt.Sprintf("+%d %s", 2*weight, text))
	}
	s.notef("%s, with points for %s: %s", label, trailing, strings.Join(choices, ", "))
}
