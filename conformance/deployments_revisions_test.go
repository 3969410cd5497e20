package conformance

import (
	"encoding/json"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
)

func deploymentAdoption(s *session) {
	r := s.replicating(replicaSetKind)
	for name, tag := range map[string]string{"same": "1", "older": "0"} {
		r.add(name, 1, func(rs *appsv1.ReplicaSet) {
			rs.Labels, rs.Spec.Selector.MatchLabels, rs.Spec.Template.Labels = app("web"), app(name), app(name)
			if rs.Spec.Template.Spec.Containers[0].Image = "example.com/app:" + tag; tag == "1" {
				rs.Spec.Selector.MatchLabels, rs.Spec.Template.Labels = app("web"), app("web")
			}
		})
	}
	s.settle()
	s.makeReady("1", everyPod)
	state := func(label string) {
		s.begunState(label)
		for _, name := range []string{"same", "older"} {
			s.notef("  %s: %v", name, ownersOf(must(s.replicaSets().Get(s.ctx, name, getOpts))))
		}
	}
	s.addWeb(1)
	state("adopted")
	s.patchReplicaSet("same", `{"metadata":{"labels":{"app":"other"}}}`)
	state("released")
	s.events("Deployment", "web")
}

func withCause(tag string) string {
	return strings.Replace(withImage(tag), "{", `{"metadata":{"annotations":{"kubernetes.io/change-cause":"to `+tag+`"}},`, 1)
}

// deploymentUndo sends the patch that kubectl rollout undo does.
func deploymentUndo(s *session) {
	undo := func(tag string) {
		rs, annotations := s.setOf(tag), map[string]string{"deployment.kubernetes.io/revision": s.web().Annotations["deployment.kubernetes.io/revision"]}
		delete(rs.Spec.Template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
		for key, value := range rs.Annotations {
			if !strings.HasPrefix(key, "deployment.kubernetes.io/") {
				annotations[key] = value
			}
		}
		must(s.deployments().Patch(s.ctx, "web", types.JSONPatchType, fmt.Appendf(nil,
			`[{"op":"replace","path":"/spec/template","value":%s},{"op":"replace","path":"/metadata/annotations","value":%s}]`,
			must(json.Marshal(rs.Spec.Template)), must(json.Marshal(annotations))), patchOpts))
		s.settle()
		s.webState("undone to " + tag)
	}
	s.addWeb(1, withBounds("0", "1"))
	s.patchWeb(withCause("2"))
	s.patchWeb(withCause("3"))
	undo("2")
	undo("1")
	undo("2")
	s.patchReplicaSet(s.setOf("1").Name, `{"metadata":{"annotations":{"deployment.kubernetes.io/revision-history":"`+strings.Repeat("1", 1995)+`,2,3"}}}`)
	undo("1")
}

func deploymentRollbackAnnotation(s *session) {
	rollBack := func(revision string) {
		s.patchWeb(`{"metadata":{"annotations":{"deprecated.deployment.rollback.to":"` + revision + `"}}}`)
		s.webState("to revision " + revision)
	}
	s.addWeb(0)
	rollBack("0")
	s.patchWeb(withCause("2"))
	rollBack("9")
	rollBack("2")
	rollBack("0")
	rollBack("2")
	s.events("Deployment", "web")
}

func deploymentAnnotations(s *session) {
	s.addWeb(0, func(d *appsv1.Deployment) {
		d.Labels = map[string]string{"own": "label"}
		d.Annotations = map[string]string{"kept": "1", "changed": "1", "removed": "1", "deployment.kubernetes.io/revision": "7"}
	})
	s.webState("created")
	s.patchWeb(`{"metadata":{"annotations":{"changed":"2","removed":null,"added":""}}}`)
	s.webState("edited")
	s.patchWeb(withCause("2"))
	s.webState("rolled")
	show(s, "the labels of its set", s.setOf("2").Labels)
	s.patchReplicaSet(s.setOf("1").Name, `{"metadata":{"annotations":{"deployment.kubernetes.io/revision":"41"}}}`)
	s.webState("an old set has a later revision")
}

func deploymentHistory(s *session) {
	s.addWeb(1, withBounds("0", "1"))
	for _, tag := range []string{"2", "3", "1", "4"} {
		s.patchWeb(withImage(tag))
	}
	s.patchWeb(`{"spec":{"revisionHistoryLimit":2}}`)
	s.webState("not complete")
	s.makeReady("4", everyPod)
	s.webState("complete")
	s.patchWeb(`{"spec":{"revisionHistoryLimit":0,"paused":true}}`)
	s.webState("paused, with no history")
	check(s.replicaSets().Delete(s.ctx, s.setOf("4").Name, deleteOpts))
	s.settle()
	s.webState("its set deleted")
}

func deploymentCollision(s *session) {
	s.addWeb(1)
	name := s.setOf("1").Name
	check(s.deployments().Delete(s.ctx, "web", deleteOpts))
	s.settle()
	s.replicating(replicaSetKind).add(name, 0)
	s.addWeb(1)
	s.webState("its set's name is taken")
	show(s, "collisions", s.web().Status.CollisionCount)
	s.events("Deployment", "web")
}
