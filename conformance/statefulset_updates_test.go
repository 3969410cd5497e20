package conformance

import (
	appsv1 "k8s.io/api/apps/v1"
)

func statefulRollingUpdate(s *session) {
	r := statefulOf(s).create(3)
	r.drive(3)
	r.patch(`{"spec":{"updateStrategy":{"rollingUpdate":{"maxUnavailable":3}}}}`)
	show(s, "maxUnavailable is off", r.get().Spec.UpdateStrategy)
	r.patch(withImage("2"))
	r.state("a new image")
	r.remove("db-2")
	r.state("the last is replaced")
	r.start("db-2")
	r.state("and ready")
	s.notef("%v", r.drive(3))
	r.state("rolled")
	r.patch(`{"spec":{"replicas":4,"template":{"metadata":{"annotations":{"kubectl.kubernetes.io/restartedAt":"now"}}}}}`)
	s.notef("restarted and scaled up: %v", r.drive(4))
	r.patch(`{"spec":{"replicas":2,"template":{"metadata":{"annotations":null}}}}`)
	s.notef("changed and scaled down: %v", r.drive(2))
	r.state("done")
	s.noteHistory()
}

func statefulParallelUpdate(s *session) {
	r := statefulOf(s).create(3, inParallel)
	r.state("created")
	r.patch(withImage("2"))
	r.state("a new image, while none is ready")
	r.remove("db-2")
	r.state("the rollout waits for the new pod")
	r.start("db-2")
	r.state("but not for old ones")
	r.remove("db-0")
	r.state("one deleted out of turn")
	r.drive(3)
	r.state("rolled")
}

func statefulPartition(s *session) {
	r := statefulOf(s).create(3)
	r.drive(3)
	r.patch(`{"spec":{"updateStrategy":{"rollingUpdate":{"partition":7}}}}`)
	r.patch(withImage("2"))
	r.state("staged")
	r.patch(`{"spec":{"updateStrategy":{"rollingUpdate":{"partition":2}}}}`)
	s.notef("%v", r.drive(1))
	r.remove("db-0")
	r.state("a pod below the partition comes back as it was")
	r.scale(4)
	s.notef("%v", r.drive(2))
	r.patch(`{"spec":{"updateStrategy":{"rollingUpdate":{"partition":4}}}}`)
	r.remove("db-3")
	r.state("the partition raised, and a pod deleted")
	r.patch(`{"spec":{"updateStrategy":{"rollingUpdate":{"partition":0}}}}`)
	s.notef("%v", r.drive(4))
	r.state("rolled")
}

// statefulNoPartition has a strategy that names its type and so gets no partition.
func statefulNoPartition(s *session) {
	r := statefulOf(s).create(3, func(sts *appsv1.StatefulSet) {
		sts.Spec.UpdateStrategy.Type = appsv1.RollingUpdateStatefulSetStrategyType
	})
	r.drive(3)
	r.patch(withImage("2"))
	r.state("a new image")
	r.remove("db-0")
	r.state("the first deleted out of turn")
	r.start("db-0")
	r.remove("db-2")
	r.state("the last replaced")
	s.notef("%v", r.drive(3))
}

func statefulOnDelete(s *session) {
	r := statefulOf(s).create(2, func(sts *appsv1.StatefulSet) { sts.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType })
	r.drive(2)
	r.patch(withImage("2"))
	r.state("a new image")
	r.remove("db-0")
	r.drive(1)
	r.state("one deleted")
	r.remove("db-1")
	r.drive(2)
	r.state("both deleted")
	r.patch(`{"spec":{"updateStrategy":{"type":"RollingUpdate"}}}`)
	r.state("a rolling update")
}

func statefulStuck(s *session) {
	r := statefulOf(s).create(2)
	r.drive(2)
	r.patch(withImage("broken"))
	s.await("a deletion", s.podTerminating("db-1"))
	r.remove("db-1")
	r.state("the new pod does not start")
	r.patch(withImage("1"))
	r.state("undoing is not enough")
	r.remove("db-1")
	r.drive(2)
	r.state("the pod must be deleted too")
	s.noteHistory()
}

func statefulHistory(s *session) {
	r := statefulOf(s).create(1, func(sts *appsv1.StatefulSet) { sts.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType })
	r.drive(1)
	change := func(label, patch string) {
		r.patch(patch)
		r.state(label)
		s.noteHistory()
	}
	r.patch(`{"metadata":{"annotations":{"kubernetes.io/change-cause":"second"}}}`)
	change("second", withImage("2"))
	r.remove("db-0")
	r.drive(1)
	r.patch(`{"metadata":{"annotations":{"kubernetes.io/change-cause":"later"}}}`)
	change("third", withImage("3"))
	change("fourth", withImage("4"))
	change("fifth", withImage("5"))
	change("undone as kubectl does it", string(s.controllerRevisions()[2].Data.Raw))
	change("a limit of one, beside those in use", `{"spec":{"revisionHistoryLimit":1}}`)
	change("a negative limit", `{"spec":{"revisionHistoryLimit":-1}}`)
	change("a limit of none", `{"spec":{"revisionHistoryLimit":0}}`)
	check(s.revisionClient().Delete(s.ctx, r.get().Status.UpdateRevision, deleteOpts))
	s.settle()
	s.notef("the newest deleted")
	s.noteHistory()
	change("the next sync", `{"spec":{"minReadySeconds":1}}`)
}

func statefulCollision(s *session) {
	r := statefulOf(s).create(1)
	r.drive(1)
	first := s.controllerRevisions()[0]
	r.patch(withImage("2"))
	r.drive(1)
	s.settle()
	s.squat(first)
	s.settle()
	r.patch(withImage("1"))
	r.drive(1)
	r.state("its name was taken")
	s.notef("  %d collisions", *r.get().Status.CollisionCount)
	s.noteHistory()
}
