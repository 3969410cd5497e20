package conformance

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

var replicaScenarios = slices.Concat(
	ofBothKinds("counts", replicasCounts),
	ofBothKinds("claims", replicasClaims),
	ofBothKinds("finished-pods", replicasFinishedPods),
	ofBothKinds("failure", replicasFailure),
	ofBothKinds("min-ready", replicasMinReady),
	ofBothKinds("deletion", replicasDeletion),
	ofBothKinds("terminating-namespace", replicasTerminatingNamespace),
	ofBothKinds("order", replicasOrder),
	ofBothKinds("order-by-time", replicasOrderByTime),
	ofBothKinds("order-by-node", replicasOrderByNode),
	[]scenario{{"replicationcontroller-new-selector", replicatorNewSelector}, {"replicaset-order-small-step", replicaSetSmallStep}},
	deploymentScenarios, budgetScenarios,
)

// A replicator is a session about ReplicaSets or about ReplicationControllers.
type replicator struct {
	*session
	kind schema.GroupVersionKind
	sets objectClient
}

var (
	replicaSetKind            = appsv1.SchemeGroupVersion.WithKind("ReplicaSet")
	replicationControllerKind = corev1.SchemeGroupVersion.WithKind("ReplicationController")
)

func (s *session) replicating(kind schema.GroupVersionKind) replicator {
	return replicator{s, kind, s.objectClient(kind, false)}
}

func ofBothKinds(topic string, run func(replicator)) (both []scenario) {
	for _, kind := range []schema.GroupVersionKind{replicaSetKind, replicationControllerKind} {
		both = append(both, scenario{strings.ToLower(kind.Kind) + "-" + topic, func(s *session) { run(s.replicating(kind)) }})
	}
	return both
}

// nobody is a scheduler that does not exist, so that the scenario alone writes its pods' status.
const nobody = "nobody"

// add creates a set whose pods nobody schedules.
func (r replicator) add(name string, replicas int32, changes ...func(*appsv1.ReplicaSet)) {
	rs := newReplicaSet(name, replicas)
	rs.Spec.Template.Spec.SchedulerName = nobody
	for _, change := range changes {
		change(rs)
	}
	rs.SetGroupVersionKind(r.kind)
	object := must(json.Marshal(rs))
	if r.kind == replicationControllerKind {
		object = edited(object, edits{"spec.selector": must(json.Marshal(rs.Spec.Selector.MatchLabels))})
	}
	must(r.sets.create(object, patchOpts))
}

func (r replicator) patch(name, patch string) {
	must(r.sets.patch(name, types.MergePatchType, []byte(patch), "", patchOpts))
}

func (r replicator) resize(name string, replicas int) {
	r.patch(name, fmt.Sprintf(`{"spec":{"replicas":%d}}`, replicas))
}

func (r replicator) status(name string) appsv1.ReplicaSetStatus {
	var set struct{ Status appsv1.ReplicaSetStatus }
	check(json.Unmarshal(must(r.sets.get(name)), &set))
	return set.Status
}

func (r replicator) state(label string) {
	r.settle()
	show(r.session, label, r.status("web"))
}

// activePods returns the pods that count as replicas, by name.
func (s *session) activePods(opts metav1.ListOptions) []corev1.Pod {
	return slices.DeleteFunc(must(s.pods().List(s.ctx, opts)).Items, func(pod corev1.Pod) bool {
		return pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
	})
}

func (s *session) mergeIntoPod(name, patch string, subresource ...string) {
	must(s.pods().Patch(s.ctx, name, types.MergePatchType, []byte(patch), patchOpts, subresource...))
}

// readySince says that a pod is running, and has been Ready since then.
func (s *session) readySince(name string, since time.Time) {
	s.mergeIntoPod(name, fmt.Sprintf(`{"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True","lastTransitionTime":%s}]}}`,
		must(json.Marshal(metav1.NewTime(since)))), "status")
}

func (s *session) addUnscheduledPod(name, appName string, owners ...metav1.OwnerReference) {
	pod := newPod(name, appName, "")
	pod.Spec.SchedulerName, pod.OwnerReferences = nobody, owners
	must(s.pods().Create(s.ctx, pod, createOpts))
}

func controlledBy(owner metav1.Object, kind schema.GroupVersionKind) metav1.OwnerReference {
	return *metav1.NewControllerRef(owner, kind)
}

// addMapOwner creates an owner that does nothing.
func (s *session) addMapOwner(name string) metav1.OwnerReference {
	return controlledBy(must(s.configMaps().Create(s.ctx, &corev1.ConfigMap{ObjectMeta: named(name)}, createOpts)), corev1.SchemeGroupVersion.WithKind("ConfigMap"))
}

func ownersOf(obj metav1.Object) (names []string) {
	for _, ref := range obj.GetOwnerReferences() {
		names = append(names, fmt.Sprintf("%s/%s controller=%t", ref.Kind, ref.Name, ptr.Deref(ref.Controller, false)))
	}
	slices.Sort(names)
	return names
}

func (s *session) notePodOwners(label string) {
	s.settle()
	s.notef("%s", label)
	var lines []string
	for _, pod := range must(s.pods().List(s.ctx, listOpts)).Items {
		lines = append(lines, s.normalise(fmt.Sprintf("  %s %s %v terminating=%t %v", pod.Name, pod.Status.Phase, pod.Labels, pod.DeletionTimestamp != nil, ownersOf(&pod))))
	}
	slices.Sort(lines)
	s.lines = append(s.lines, lines...)
}

func replicasCounts(r replicator) {
	r.add("web", 3, func(rs *appsv1.ReplicaSet) { rs.Spec.Template.Annotations = map[string]string{"team": "a"} })
	r.state("created")
	pods := r.podsOf("web")
	show(r.session, "a pod", corev1.PodTemplateSpec{ObjectMeta: pods[0].ObjectMeta})
	r.readySince(pods[0].Name, time.Now())
	check(r.pods().Delete(r.ctx, pods[1].Name, deleteOpts))
	r.state("one ready, one deleted")
	r.patch("web", `{"spec":{"replicas":4,"template":{"metadata":{"labels":{"more":"labels"}}}}}`)
	r.state("one more, with a new label")
	r.resize("web", 0)
	r.state("none")
	r.events(r.kind.Kind, "web")
}

func replicasClaims(r replicator) {
	other := r.addMapOwner("other")
	r.addUnscheduledPod("taken", "web", other)
	other.Controller = nil
	r.addUnscheduledPod("shared", "web", other)
	r.addUnscheduledPod("stray", "web")
	r.addUnscheduledPod("done", "web")
	r.setStatus("done", corev1.PodSucceeded, corev1.ConditionFalse)
	r.addPod("leaving", "web", corev1.PodRunning, corev1.ConditionTrue)
	check(r.pods().Delete(r.ctx, "leaving", deleteOpts))
	r.readySince("shared", time.Now())
	r.settle()
	r.add("web", 2)
	r.notePodOwners("created")
	r.mergeIntoPod("stray", `{"metadata":{"labels":{"app":"other"}}}`)
	r.notePodOwners("one relabelled")
	r.readySince("taken", time.Now())
	r.mergeIntoPod("taken", `{"metadata":{"ownerReferences":null}}`)
	r.notePodOwners("another's pod orphaned")
	r.mergeIntoPod("taken", `{"metadata":{"ownerReferences":null}}`)
	r.notePodOwners("its own pod orphaned")
}

func replicasFinishedPods(r replicator) {
	r.add("web", 2)
	r.settle()
	pods := r.podsOf("web")
	r.setStatus(pods[0].Name, corev1.PodFailed, corev1.ConditionFalse)
	r.setStatus(pods[1].Name, corev1.PodSucceeded, corev1.ConditionFalse)
	r.state("one failed, one succeeded")
	r.mergeIntoPod(pods[0].Name, `{"metadata":{"labels":{"app":"other"}}}`)
	r.mergeIntoPod(r.activePods(listOpts)[0].Name, `{"metadata":{"labels":{"app":"other"}}}`)
	r.notePodOwners("a failed and an active pod relabelled")
	r.resize("web", 0)
	r.notePodOwners("scaled to nothing")
}

func replicasFailure(r replicator) {
	r.add("web", 5, func(rs *appsv1.ReplicaSet) { rs.Spec.Template.Spec.ServiceAccountName = "first" })
	r.state("no account")
	r.patch("web", `{"spec":{"template":{"spec":{"serviceAccountName":"second"}}}}`)
	r.state("another that is missing")
	r.resize("web", 0)
	r.state("nothing wanted")
	r.resize("web", 2)
	r.state("wanted again")
	r.patch("web", `{"spec":{"template":{"spec":{"serviceAccountName":"default"}}}}`)
	r.state("mended")
	r.events(r.kind.Kind, "web")
}

func replicasMinReady(r replicator) {
	r.add("web", 3, func(rs *appsv1.ReplicaSet) { rs.Spec.MinReadySeconds = 6 })
	r.settle()
	pods := r.podsOf("web")
	r.readySince(pods[0].Name, time.Now().Add(-time.Hour))
	r.readySince(pods[1].Name, time.Time{})
	r.state("ready for an hour, and since nobody knows when")
	start := time.Now()
	r.readySince(pods[2].Name, start)
	r.await("a third ready pod", func() bool { return r.status("web").ReadyReplicas == 3 })
	show(r.session, "just ready", r.status("web"))
	r.await("it to be available", func() bool { return r.status("web").AvailableReplicas == 2 })
	r.notef("it took at least 5 s: %t", time.Since(start) >= 5*time.Second)
	r.patch("web", `{"spec":{"minReadySeconds":0}}`)
	r.state("no minimum")
}

func replicasDeletion(r replicator) {
	r.add("web", 3, func(rs *appsv1.ReplicaSet) { rs.Finalizers = []string{"example.com/hold"} })
	r.settle()
	check(r.sets.delete("web", metav1.DeleteOptions{PropagationPolicy: ptr.To(metav1.DeletePropagationBackground)}))
	r.state("held by a finalizer")
	pods := r.podsOf("web")
	check(r.pods().Delete(r.ctx, pods[0].Name, deleteOpts))
	r.mergeIntoPod(pods[1].Name, `{"metadata":{"labels":{"app":"other"}}}`)
	r.addUnscheduledPod("stray", "web")
	r.notePodOwners("one deleted, one relabelled and one stray")
	show(r.session, "its status", r.status("web"))
	r.patch("web", `{"metadata":{"finalizers":null}}`)
	r.notePodOwners("let go")
	r.add("web", 2)
	r.settle()
	check(r.sets.delete("web", deleteOpts))
	r.notePodOwners("another, deleted with the default policy")
}

func replicasTerminatingNamespace(r replicator) {
	r.add("web", 0)
	r.settle()
	check(r.client.CoreV1().Namespaces().Delete(r.ctx, r.ns, deleteOpts))
	time.Sleep(time.Second) // admission has heard of it, and its content has not begun to go
	r.resize("web", 2)
	r.await("a sync", func() bool { return r.status("web").ObservedGeneration == 2 })
	show(r.session, "refused", r.status("web"))
}

func replicatorNewSelector(s *session) {
	r := s.replicating(replicationControllerKind)
	r.add("web", 2)
	r.addUnscheduledPod("stray", "next")
	r.notePodOwners("created")
	r.patch("web", `{"spec":{"selector":{"app":"next"},"template":{"metadata":{"labels":{"app":"next"}}}}}`)
	r.notePodOwners("with another selector")
	show(s, "its status", r.status("web"))
}
