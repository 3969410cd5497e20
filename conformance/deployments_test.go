package conformance

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

var deploymentScenarios = []scenario{
	{"deployment-rounding", rollingBy(7, "30%", "30%")},
	{"deployment-no-surge", rollingBy(3, "0", "1")},
	{"deployment-no-unavailable", rollingBy(3, "1", "0")},
	{"deployment-rounds-to-nothing", rollingBy(2, "0", "10%")},
	{"deployment-all-at-once", rollingBy(3, "100%", "100%")},
	{"deployment-rollover", deploymentRollover},
	{"deployment-unhealthy-first", deploymentUnhealthyFirst},
	{"deployment-proportional", deploymentProportional},
	{"deployment-proportional-annotations", deploymentProportionalAnnotations},
	{"deployment-stale-size", deploymentStaleSize},
	{"deployment-recreate-waits", deploymentRecreateWaits},
	{"deployment-recreate-failed-pod", deploymentRecreateFailedPod},
	{"deployment-min-ready", deploymentMinReady},
	{"deployment-pause", deploymentPause},
	{"deployment-deadline", deploymentDeadline},
	{"deployment-no-deadline", deploymentNoDeadline},
	{"deployment-replica-failure", deploymentReplicaFailure},
	{"deployment-create-error", deploymentCreateError},
	{"deployment-first-writes", deploymentFirstWrites},
	{"deployment-adoption", deploymentAdoption},
	{"deployment-undo", deploymentUndo},
	{"deployment-rollback-annotation", deploymentRollbackAnnotation},
	{"deployment-annotations", deploymentAnnotations},
	{"deployment-history", deploymentHistory},
	{"deployment-collision", deploymentCollision},
	{"deployment-deletion", deploymentDeletion},
}

// addWeb creates a Deployment whose pods nobody schedules.
func (s *session) addWeb(replicas int32, changes ...func(*appsv1.Deployment)) {
	d := newDeployment("web", replicas)
	d.Spec.Template.Spec.SchedulerName = nobody
	for _, change := range changes {
		change(d)
	}
	must(s.deployments().Create(s.ctx, d, createOpts))
	s.settle()
}

func withBounds(surge, unavailable string) func(*appsv1.Deployment) {
	return func(d *appsv1.Deployment) {
		d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: ptr.To(intstr.Parse(surge)), MaxUnavailable: ptr.To(intstr.Parse(unavailable))}
	}
}

func (s *session) web() *appsv1.Deployment { return must(s.deployments().Get(s.ctx, "web", getOpts)) }

func hasTag(spec *corev1.PodSpec, tag string) bool {
	return strings.HasSuffix(spec.Containers[0].Image, ":"+tag)
}

func (s *session) setOf(tag string) *appsv1.ReplicaSet {
	sets := must(s.replicaSets().List(s.ctx, listOpts)).Items
	return &sets[slices.IndexFunc(sets, func(rs appsv1.ReplicaSet) bool { return hasTag(&rs.Spec.Template.Spec, tag) })]
}

// makeReady makes up to n more pods of an image ready, one at a time.
func (s *session) makeReady(tag string, n int) {
	made := 0
	for _, pod := range s.activePods(ofApp("web")) {
		if made < n && hasTag(&pod.Spec, tag) && pod.Status.Phase == corev1.PodPending {
			s.readySince(pod.Name, time.Now().Add(-time.Hour))
			made++
		}
	}
	s.settle()
}

const everyPod = 1000

// begunState is webState for a rollout whose new set has just got its pods. Whether that
// counts as progress depends on whether a real controller saw the set while it was empty.
func (s *session) begunState(label string) {
	from := len(s.lines)
	s.webState(label)
	for i := from; i < len(s.lines); i++ {
		s.lines[i] = createdOrUpdated.ReplaceAllString(s.lines[i], "created or updated")
	}
}

var createdOrUpdated = regexp.MustCompile(`(NewReplicaSetCreated|ReplicaSetUpdated): .*`)

func rollingBy(replicas int32, surge, unavailable string) func(*session) {
	return func(s *session) {
		s.addWeb(replicas, withBounds(surge, unavailable))
		s.makeReady("1", everyPod)
		s.patchWeb(withImage("2"))
		s.begunState("begun")
		s.events("Deployment", "web")
		for range replicas {
			if s.makeReady("2", 1); s.web().Status.UpdatedReplicas == replicas {
				break
			}
			s.webState("one more is ready")
		}
		s.makeReady("2", everyPod)
		s.webState("all are ready")
	}
}

func deploymentRollover(s *session) {
	s.addWeb(6, withBounds("2", "1"))
	s.makeReady("1", everyPod)
	s.patchWeb(withImage("2"))
	s.makeReady("2", 1)
	s.webState("under way")
	s.patchWeb(withImage("3"))
	s.begunState("rolled over")
	s.makeReady("3", everyPod)
	s.webState("the oldest shrinks first")
	s.patchWeb(withImage("1"))
	s.webState("back to the first")
}

func deploymentUnhealthyFirst(s *session) {
	s.addWeb(6, withBounds("1", "1"))
	s.makeReady("1", 3)
	s.patchWeb(withImage("2"))
	s.webState("half of the old pods are not ready")
	s.makeReady("2", everyPod)
	s.webState("two new ones are")
	s.makeReady("2", everyPod)
	s.webState("four")
}

func deploymentProportional(s *session) {
	s.addWeb(10, withBounds("3", "2"))
	s.makeReady("1", everyPod)
	s.patchWeb(withImage("2"))
	s.patchWeb(`{"spec":{"paused":true}}`)
	for _, replicas := range []int{15, 16, 7, 1, 0, 4} {
		s.patchWeb(fmt.Sprintf(`{"spec":{"replicas":%d}}`, replicas))
		s.webState(fmt.Sprint("scaled to ", replicas))
		if replicas == 16 { // a real cluster combines similar events from the tenth on
			s.events("Deployment", "web")
		}
	}
}

func deploymentProportionalAnnotations(s *session) {
	s.addWeb(10, withBounds("3", "2"))
	s.makeReady("1", everyPod)
	s.patchWeb(withImage("2"))
	s.patchWeb(`{"spec":{"paused":true}}`)
	s.patchWeb(`{"spec":{"strategy":{"rollingUpdate":{"maxSurge":8}}}}`)
	s.webState("more surge, while paused")
	s.patchWeb(`{"spec":{"strategy":{"type":"Recreate","rollingUpdate":null}}}`)
	s.patchWeb(`{"spec":{"replicas":5}}`)
	s.webState("scaled as Recreate")
	s.patchReplicaSet(s.setOf("1").Name, `{"metadata":{"annotations":{"deployment.kubernetes.io/max-replicas":"100"}}}`)
	s.patchReplicaSet(s.setOf("2").Name, `{"metadata":{"annotations":{"deployment.kubernetes.io/max-replicas":null}}}`)
	s.patchWeb(`{"spec":{"replicas":30,"strategy":{"type":"RollingUpdate"}}}`)
	s.webState("scaled with one annotation wrong and one missing")
}

// deploymentStaleSize has a set of the right size that says that it was sized for another count.
func deploymentStaleSize(s *session) {
	s.addWeb(2)
	s.patchReplicaSet(s.setOf("1").Name, `{"spec":{"replicas":5}}`)
	s.webState("its set scaled by hand")
	s.patchReplicaSet(s.setOf("1").Name, `{"metadata":{"annotations":{"deployment.kubernetes.io/desired-replicas":"7"}}}`)
	s.patchWeb(withImage("2"))
	s.webState("a new template")
	s.patchWeb(`{"spec":{"replicas":3}}`)
	s.webState("scaled")
}

func (s *session) addRecreatedWeb() []corev1.Pod {
	s.addWeb(2, func(d *appsv1.Deployment) {
		d.Spec.Strategy.Type, d.Spec.Template.Spec.NodeName = appsv1.RecreateDeploymentStrategyType, s.absentNode()
	})
	s.makeReady("1", everyPod)
	return s.podsOf("web")
}

func (s *session) removePods(pods ...corev1.Pod) {
	for _, pod := range pods {
		check(s.pods().Delete(s.ctx, pod.Name, *metav1.NewDeleteOptions(0)))
	}
	s.settle()
}

func deploymentRecreateWaits(s *session) {
	pods := s.addRecreatedWeb()
	s.patchWeb(withImage("2"))
	s.webState("two are terminating")
	s.removePods(pods[0])
	s.patchWeb(`{"spec":{"replicas":3}}`)
	s.webState("one is, and it is scaled")
	s.removePods(pods[1])
	s.webState("none is")
	s.events("Deployment", "web")
}

func deploymentRecreateFailedPod(s *session) {
	s.setStatus(s.addRecreatedWeb()[0].Name, corev1.PodFailed, corev1.ConditionFalse)
	s.settle()
	pods := s.activePods(listOpts)
	s.patchWeb(withImage("2"))
	s.removePods(pods...)
	s.webState("only a failed pod is left")
	s.patchWeb(`{"metadata":{"labels":{"touched":"yes"}}}`)
	s.webState("its next sync")
}

func deploymentMinReady(s *session) {
	s.addWeb(1, func(d *appsv1.Deployment) { d.Spec.MinReadySeconds = 6 })
	s.makeReady("1", everyPod)
	s.patchWeb(withImage("2"))
	for _, pod := range s.podsOf("web") {
		if hasTag(&pod.Spec, "2") {
			s.readySince(pod.Name, time.Now())
		}
	}
	s.await("two ready pods", func() bool { return s.web().Status.ReadyReplicas == 2 })
	s.webState("the new pod is ready")
	s.await("one pod", func() bool { return s.web().Status.Replicas == 1 })
	s.patchWeb(`{"spec":{"minReadySeconds":1}}`)
	s.webState("it is available")
	s.notef("minReadySeconds: old %d, new %d", s.setOf("1").Spec.MinReadySeconds, s.setOf("2").Spec.MinReadySeconds)
}

func deploymentPause(s *session) {
	s.addWeb(2, withBounds("1", "0"), func(d *appsv1.Deployment) { d.Spec.Paused = true })
	s.webState("created paused")
	s.patchWeb(`{"spec":{"paused":false}}`)
	s.makeReady("1", everyPod)
	s.patchWeb(withImage("2"))
	s.patchWeb(`{"spec":{"paused":true}}`)
	s.makeReady("2", everyPod)
	s.webState("paused under way")
	s.patchWeb(`{"spec":{"paused":false}}`)
	s.webState("resumed")
	s.patchWeb(`{"spec":{"paused":true}}`)
	s.patchWeb(`{"spec":{"paused":false}}`)
	s.webState("resumed with nothing to do")
}

func deploymentDeadline(s *session) {
	s.addWeb(2, func(d *appsv1.Deployment) { d.Spec.ProgressDeadlineSeconds = ptr.To[int32](2) })
	s.await("the deadline", func() bool {
		return slices.ContainsFunc(s.web().Status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Reason == "ProgressDeadlineExceeded" })
	})
	s.webState("past its deadline")
	s.patchWeb(`{"spec":{"paused":true}}`)
	s.webState("paused")
	s.patchWeb(`{"spec":{"paused":false,"progressDeadlineSeconds":600}}`)
	s.webState("resumed, with more time")
	s.makeReady("1", 1)
	s.webState("one is ready")
	s.makeReady("1", 1)
	s.patchWeb(`{"spec":{"progressDeadlineSeconds":1}}`)
	s.setStatus(s.podsOf("web")[0].Name, corev1.PodRunning, corev1.ConditionFalse)
	time.Sleep(3 * time.Second)
	s.webState("complete, and then short of a pod")
}

func deploymentNoDeadline(s *session) {
	s.addWeb(1, func(d *appsv1.Deployment) { d.Spec.ProgressDeadlineSeconds = ptr.To[int32](1<<31 - 1) })
	s.webState("created")
	s.patchWeb(`{"spec":{"paused":true}}`)
	s.webState("paused")
	s.patchWeb(`{"spec":{"paused":false,"progressDeadlineSeconds":600}}`)
	s.webState("given a deadline")
	s.patchWeb(`{"spec":{"progressDeadlineSeconds":2147483647}}`)
	s.webState("and none again")
}

func withAccount(tag, account string) string {
	return strings.Replace(withImage(tag), `"containers"`, `"serviceAccountName":"`+account+`","containers"`, 1)
}

func deploymentReplicaFailure(s *session) {
	s.addWeb(2, withBounds("1", "0"), func(d *appsv1.Deployment) { d.Spec.Template.Spec.ServiceAccountName = "first" })
	s.patchWeb(withAccount("2", "second"))
	s.webState("both sets fail")
	s.patchWeb(`{"spec":{"paused":true,"replicas":0}}`)
	s.webState("paused, with nothing wanted")
	s.patchWeb(`{"spec":{"paused":false}}`)
	s.webState("resumed")
}

// deploymentCreateError has annotations that leave no room for those of a ReplicaSet.
func deploymentCreateError(s *session) {
	s.addWeb(1, func(d *appsv1.Deployment) { d.Annotations = map[string]string{"big": strings.Repeat("x", 256<<10-60)} })
	show(s, "refused", s.web().Status)
	s.events("Deployment", "web")
	s.patchWeb(`{"metadata":{"annotations":{"big":null}}}`)
	s.webState("mended")
}

// deploymentFirstWrites notes the versions of a new Deployment, up to the first with a full status.
func deploymentFirstWrites(s *session) {
	w := must(s.deployments().Watch(s.ctx, listOpts))
	defer w.Stop()
	s.addWeb(0)
	for event := range w.ResultChan() {
		d := event.Object.(*appsv1.Deployment)
		if show(s, fmt.Sprint(event.Type, " ", d.Annotations), d.Status); d.Status.ObservedGeneration > 0 {
			return
		}
	}
}

func deploymentDeletion(s *session) {
	s.addWeb(2, func(d *appsv1.Deployment) { d.Finalizers = []string{"example.com/hold"} })
	check(s.deployments().Delete(s.ctx, "web", deleteOpts))
	s.patchWeb(withImage("2"))
	s.patchWeb(`{"spec":{"replicas":3}}`)
	s.makeReady("1", everyPod)
	s.webState("changed while held by a finalizer")
	must(s.deployments().Patch(s.ctx, "web", types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), patchOpts))
	s.notePodOwners("let go")
}
