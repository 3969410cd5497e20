package conformance

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const excludeDisruption = "node.kubernetes.io/exclude-disruption"

// evicting counts the nodes that have a NoExecute taint.
func (s *session) evicting() (n int) {
	for _, node := range must(s.nodes().List(s.ctx, listOpts)).Items {
		if slices.ContainsFunc(node.Spec.Taints, isNoExecute) {
			n++
		}
	}
	return n
}

func (s *session) awaitEvicting(n int, start time.Time, from, to float64) time.Time {
	return s.between(fmt.Sprint(n, " tainted"), start, from, to, func() bool { return s.evicting() == n })
}

// fail has nodes report that they are not ready. They stay so for 50 s.
func (s *session) fail(names ...string) time.Time {
	s.silence(names...)
	return s.post(corev1.NodeReady, corev1.ConditionFalse, names...)
}

func zoneRate(s *session) {
	nodes := s.addZone("a", 6)
	at := s.awaitEvicting(1, s.fail(nodes[:3]...), 0, 7)
	s.awaitEvicting(3, s.awaitEvicting(2, at, 8, 12), 8, 12)
}

func zonePartial(s *session) {
	nodes := s.addZone("a", 5)
	sleepUntil(s.fail(nodes[:3]...), 18)
	s.notef("three of five have failed: %d tainted", s.evicting())
	at := s.awaitEvicting(1, s.post(corev1.NodeReady, corev1.ConditionTrue, nodes[0]), 9, 17)
	s.awaitEvicting(2, at, 8, 12)
	sleepUntil(s.post(corev1.NodeReady, corev1.ConditionFalse, nodes[:3]...), 13)
	s.notef("three again: %d tainted", s.evicting())
}

func zoneLarge(s *session) {
	nodes := s.addZone("a", 51)
	sleepUntil(s.silence(nodes[:29]...), 2)
	s.addZone("b", 1) // to be at the start of a period again
	at := s.awaitEvicting(1, s.post(corev1.NodeReady, corev1.ConditionFalse, nodes[:29]...), 0, 7)
	sleepUntil(at, 92) // polling so many nodes is slow
	s.awaitEvicting(2, at, 95, 105)
}

func zoneFull(s *session) {
	s.addZone("a", 1)
	failing := append(s.addZone("b", 3), s.addZone("c", 1)...)
	at := s.awaitEvicting(2, s.fail(failing...), 0, 7)
	s.awaitEvicting(4, s.awaitEvicting(3, at, 8, 12), 8, 12)
}

func zoneAll(s *session) {
	a, b := s.addZone("a", 1)[0], s.addZone("b", 1)[0]
	s.awaitEvicting(1, s.fail(a), 0, 7)
	sleepUntil(s.awaitEvicting(0, s.fail(b), 0, 7), 12)
	s.notef("all have failed: %s; %s", s.taints(a), s.taints(b))
	back := s.post(corev1.NodeReady, corev1.ConditionTrue, b)
	s.awaitEvicting(1, back, 9, 17)
	s.between("the grace period has started again", back, 48, 60, s.hasTaint(a, "unreachable"))
}

func zoneExcluded(s *session) {
	s.addZone("a", 1)
	failing := s.addZone("a", 3, excludeDisruption)
	s.awaitEvicting(2, s.awaitEvicting(1, s.fail(failing...), 0, 7), 8, 12)
	s.awaitEvicting(0, s.post(corev1.NodeReady, corev1.ConditionTrue, failing...), 0, 7)
	s.notef("in a zone where no node counts:")
	s.awaitEvicting(1, s.fail(s.addZone("b", 2, excludeDisruption)...), 0, 7)
	// A real controller takes one of them each period, by chance, whether it has its taint or not.
	s.awaitSlowly("the other", func() bool { return s.evicting() == 2 })
	s.notef("2 tainted in the end")
}
