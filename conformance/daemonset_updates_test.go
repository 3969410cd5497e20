package conformance

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

func daemonMaxUnavailable(s *session) {
	r := daemonOn(s, "abcde").create(daemonLimits("30%", "0")).start(5)
	s.settle()
	r.patch(withImage("2"))
	r.tally("a new image")
	r.patch(withImage("3"))
	r.tally("another, which replaces unready pods at once")
	r.start(1).tally("one is ready")
	r.start(2).tally("three")
	r.start(2).tally("all")
}

func daemonMaxSurge(s *session) {
	r := daemonOn(s, "abc").create(daemonLimits("0", "50%")).start(3)
	s.settle()
	r.patch(withImage("2"))
	r.tally("a new image")
	r.patch(withImage("3"))
	r.tally("another")
	r.start(1).tally("one is ready")
	r.start(2).tally("all")
}

func daemonSurgeUnready(s *session) {
	r := daemonOn(s, "abc").create(daemonLimits("0", "1")).start(3)
	s.markPods(corev1.PodRunning, corev1.ConditionFalse, r.podOn("a"))
	s.settle()
	r.patch(withImage("2"))
	r.tally("an unready pod is replaced beside the surge")
	r.patch(withImage("1"))
	r.tally("undone")
	r.start(3).tally("ready")
	r.patch(withImage("2"))
	r.tally("done again")
	r.patch(`{"spec":{"updateStrategy":{"rollingUpdate":{"maxUnavailable":1,"maxSurge":0}}}}`)
	r.tally("no more surge")
}

func daemonMisscheduledUpdate(s *session) { rollMisscheduled(s, daemonLimits("3", "0")) }
func daemonMisscheduledSurge(s *session)  { rollMisscheduled(s, daemonLimits("0", "3")) }

func rollMisscheduled(s *session, strategy daemonEdit) {
	r := daemonOn(s, "abc").create(strategy).start(3)
	r.taint("c", "NoSchedule")
	r.patch(withImage("2"))
	r.state("a new image")
	r.start(3).state("ready")
}

func daemonMinReady(s *session) {
	r := daemonOn(s, "a").create(daemonLimits("0", "1")).start(1)
	r.patch(`{"spec":{"minReadySeconds":5}}`)
	s.await("an available pod", func() bool { st := r.get().Status; return st.ObservedGeneration == 2 && st.NumberAvailable == 1 })
	r.patch(withImage("2"))
	r.state("a new image")
	start := time.Now()
	r.start(1)
	s.between("the old pod's end", start, 3.9, 12, func() bool { return len(s.podsOf("agent")) == 1 })
	r.state("available")
}

func daemonOnDelete(s *session) {
	r := daemonOn(s, "ab").create(updatedOnDelete).start(2)
	r.patch(withImage("2"))
	r.state("a new image")
	check(s.pods().Delete(s.ctx, r.podOn("a"), deleteOpts))
	r.state("one deleted")
	r.patch(`{"spec":{"updateStrategy":{"type":"RollingUpdate"}}}`)
	r.state("a rolling update waits for it")
	r.start(1).state("and goes on")
}

func daemonHistory(s *session) {
	r := daemonOn(s, "a").create(updatedOnDelete, func(ds *appsv1.DaemonSet) {
		ds.Annotations, ds.Labels = map[string]string{"team": "a"}, map[string]string{"only": "the-set"}
	}).start(1)
	s.noteRevision()
	change := func(label, patch string) {
		r.patch(patch)
		r.state(label)
		s.noteHistory()
	}
	change("second", withImage("2"))
	change("third", withImage("3"))
	change("undone as kubectl does it", string(s.controllerRevisions()[0].Data.Raw))
	change("fourth", withImage("4"))
	change("a limit of two", `{"spec":{"revisionHistoryLimit":2}}`)
	change("a limit of none", `{"spec":{"revisionHistoryLimit":0}}`)
	check(s.pods().Delete(s.ctx, r.podOn("a"), deleteOpts))
	r.state("the old pod deleted")
	s.noteHistory()
	check(s.revisionClient().Delete(s.ctx, s.controllerRevisions()[0].Name, deleteOpts))
	r.state("the newest deleted")
	s.noteHistory()
}

func daemonCollision(s *session) {
	r := daemonOn(s, "a").create()
	first := s.controllerRevisions()[0]
	r.patch(withImage("2"))
	s.settle()
	s.squat(first)
	s.settle()
	r.patch(withImage("1"))
	r.state("its name was taken")
	s.notef("  %d collisions", *r.get().Status.CollisionCount)
	s.noteHistory()
}
