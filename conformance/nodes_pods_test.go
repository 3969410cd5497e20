package conformance

import (
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// The kubelets here are stopped, so that an evicted pod stays to be looked at.

func taintTolerations(s *session) {
	node := s.addZone("a", 1)[0]
	s.placePod("none", node)
	s.placePod("partly", node, tolerating("x"))
	s.placePod("zero", node, tolerating("x", 0), tolerating("y"))
	s.placePod("negative", node, tolerating("x", -5), tolerating("y"))
	s.placePod("least", node, tolerating("x", 600), tolerating("y", 6), tolerating("z", 1))
	s.placePod("first-short", node, tolerating("", 12), tolerating("x", 1), tolerating("y", 1))
	s.placePod("first-endless", node, tolerating(""), tolerating("x", 1))
	s.placePod("endless", node, tolerating("x"), tolerating("y"))
	s.placePod("longest", node, tolerating("", math.MaxInt64))
	s.placePod("deleted", node)
	s.placePod("finished", node)
	s.awaitPodsReady()
	s.silence(node)
	check(s.pods().Delete(s.ctx, "deleted", deleteOpts))
	s.setStatus("finished", corev1.PodSucceeded, corev1.ConditionFalse)
	tainted := s.setTaints(node, "x", "y")
	for _, name := range []string{"none", "partly", "zero", "negative"} {
		s.between(name, tainted, 0, 4, s.podTerminating(name))
	}
	s.between("finished", tainted, 0, 4, s.podGone("finished"))
	s.between("least", tainted, 5, 9, s.podTerminating("least"))
	s.between("first-short", tainted, 11, 15, s.podTerminating("first-short"))
	s.noteFates("in the end")
}

func taintChanges(s *session) {
	node := s.addZone("a", 1)[0]
	s.placePod("shorter", node, tolerating("x", 10), tolerating("y", 1))
	s.placePod("longer", node, tolerating("x", 10), tolerating("y", 600))
	s.placePod("endless", node, tolerating("x", 10), tolerating("y"))
	s.placePod("intolerant", node, tolerating("x", 10))
	s.placePod("reprieved", node, tolerating("", 15))
	s.awaitPodsReady()
	s.silence(node)
	tainted := s.setTaints(node, "x")
	sleepUntil(tainted, 3)
	s.between("intolerant, of a second taint", s.setTaints(node, "x", "y"), 0, 3, s.podTerminating("intolerant"))
	sleepUntil(tainted, 6)
	s.setTaints(node, "y")
	s.between("shorter", tainted, 9, 12, s.podTerminating("shorter"))
	s.between("longer", tainted, 9, 12, s.podTerminating("longer"))
	s.setTaints(node)
	sleepUntil(tainted, 16)
	s.noteFates("with no taints")
	s.between("reprieved, from a new taint", s.setTaints(node, "y"), 14, 18, s.podTerminating("reprieved"))
}

func taintPodChanges(s *session) {
	node := s.addZone("a", 1)[0]
	s.silence(node)
	sleepUntil(s.setTaints(node, "x"), 4)
	arrived := time.Now()
	s.placePod("intolerant", node)
	for _, name := range []string{"plain", "shortened", "lengthened", "endless", "removed"} {
		s.placePod(name, node, tolerating("x", 8))
	}
	s.placePod("limited", node, tolerating("x"))
	s.between("intolerant", arrived, 0, 3, s.podTerminating("intolerant"))
	sleepUntil(arrived, 3)
	for _, change := range [][2]string{{"shortened", "1"}, {"lengthened", "600"}, {"endless", "null"}, {"limited", "10"}} {
		patch := `[{"op":"add","path":"/spec/tolerations/0/tolerationSeconds","value":` + change[1] + `}]`
		must(s.pods().Patch(s.ctx, change[0], types.JSONPatchType, []byte(patch), patchOpts))
	}
	check(s.pods().Delete(s.ctx, "removed", *metav1.NewDeleteOptions(0)))
	for _, name := range []string{"shortened", "plain", "lengthened"} {
		s.between(name, arrived, 7, 11, s.podTerminating(name))
	}
	s.between("limited", arrived, 12, 16, s.podTerminating("limited"))
	s.noteFates("in the end")
	s.notef("removed:")
	s.events("Pod", "removed", "TaintManagerEviction")
}

// holdPods gives pods a finalizer, so that they can be looked at once they are collected.
func (s *session) holdPods(names ...string) {
	for _, name := range names {
		patch := func(finalizers string) error {
			return errOf(s.pods().Patch(s.ctx, name, types.MergePatchType, []byte(`{"metadata":{"finalizers":`+finalizers+`}}`), patchOpts))
		}
		check(patch(`["example.com/hold"]`))
		s.t.Cleanup(func() { _ = patch("null") })
	}
}

func collectDeletedNode(s *session) {
	nodes := s.addZone("a", 2)
	for _, name := range []string{"plain", "held", "finished", "deleted"} {
		s.placePod(name, nodes[0])
	}
	s.awaitPodsReady()
	s.holdPods("held", "finished", "deleted")
	s.silence(nodes[0])
	s.setStatus("finished", corev1.PodSucceeded, corev1.ConditionFalse)
	check(s.pods().Delete(s.ctx, "deleted", deleteOpts))
	check(s.nodes().Delete(s.ctx, nodes[0], deleteOpts))
	s.between("collected", time.Now(), 39, 85, s.podGone("plain"))
	s.noteFates("what finalizers keep")
}

func collectAbsentNode(s *session) {
	start := time.Now()
	s.placePod("early", s.absentNode())
	s.placePod("expected", s.ns+"-tardy")
	sleepUntil(start, 30)
	s.placePod("late", s.absentNode())
	s.holdPods("late")
	s.createNode("tardy", nil, corev1.NodeSpec{})
	at := s.between("early", start, 39, 85, s.podGone("early"))
	s.between("late, with it", at, 0, 3, s.podTerminating("late"))
	s.noteFates("in the end")
}

func collectOutOfService(s *session) {
	nodes := s.addZone("a", 3)
	s.placePod("plain", nodes[0])
	s.placePod("held", nodes[0])
	s.placePod("tolerant", nodes[0], tolerating(""))
	s.placePod("on-ready-node", nodes[1])
	s.awaitPodsReady()
	s.holdPods("held")
	s.silence(nodes[:2]...)
	s.post(corev1.NodeReady, corev1.ConditionFalse, nodes[0])
	s.setTaints(nodes[1], corev1.TaintNodeOutOfService)
	tainted := s.setTaints(nodes[0], corev1.TaintNodeOutOfService)
	s.between("collected", tainted, 0, 25, s.podGone("plain"))
	sleepUntil(tainted, 25)
	for _, pod := range must(s.pods().List(s.ctx, listOpts)).Items {
		s.notef("%s: %s, terminating: %t", pod.Name, pod.Status.Phase, pod.DeletionTimestamp != nil)
	}
	s.post(corev1.NodeReady, corev1.ConditionTrue, nodes[1])
	check(s.pods().Delete(s.ctx, "tolerant", deleteOpts))
	s.between("tolerant, once deleted", time.Now(), 0, 25, s.podGone("tolerant"))
}

func collectUnscheduled(s *session) {
	s.placePod("deleted", "")
	s.placePod("waiting", "")
	s.holdPods("deleted")
	check(s.pods().Delete(s.ctx, "deleted", deleteOpts))
	s.between("failed", time.Now(), 0, 25, func() bool { return must(s.pods().Get(s.ctx, "deleted", getOpts)).Status.Phase == corev1.PodFailed })
	s.noteFates("in the end")
}
