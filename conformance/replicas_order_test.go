package conformance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// adoptAll creates a set that wants exactly the pods that there are.
func (r replicator) adoptAll(name string, owners ...metav1.OwnerReference) {
	r.settle()
	n := int32(len(r.podsOf(name)))
	r.add(name, n, func(rs *appsv1.ReplicaSet) { rs.OwnerReferences = owners })
	r.await("adoption", func() bool { return r.status(name).Replicas == n })
}

// shrink scales a set down, and returns the pods that went.
func (r replicator) shrink(name string, by int) []corev1.Pod {
	before := r.activePods(ofApp(name))
	r.resize(name, len(before)-by)
	r.await("a scale-down", func() bool { return int(r.status(name).Replicas) == len(before)-by })
	after := r.activePods(ofApp(name))
	return slices.DeleteFunc(before, func(pod corev1.Pod) bool {
		return slices.ContainsFunc(after, func(kept corev1.Pod) bool { return kept.UID == pod.UID })
	})
}

func (r replicator) noteRemovals(name string) {
	for range r.activePods(ofApp(name)) {
		r.notef("removed %s", r.shrink(name, 1)[0].Name)
	}
}

func replicasOrder(r replicator) {
	since := time.Now().Add(-time.Hour)
	cost := func(name, value string) {
		r.mergeIntoPod(name, `{"metadata":{"annotations":{"`+corev1.PodDeletionCost+`":"`+value+`"}}}`)
	}
	for _, name := range []string{"plain", "cheap", "dear", "restarted", "restarted-more", "sidecar-restarted"} {
		pod := newPod(name, "web", r.absentNode())
		pod.Spec.InitContainers = []corev1.Container{
			{Name: "init", Image: "example.com/app:1"}, {Name: "sidecar", Image: "example.com/app:1", RestartPolicy: ptr.To(corev1.ContainerRestartPolicyAlways)},
		}
		must(r.pods().Create(r.ctx, pod, createOpts))
		r.readySince(name, since)
	}
	restarts := func(name, list, container string, n int) {
		r.mergeIntoPod(name, fmt.Sprintf(`{"status":{%q:[{"name":%q,"restartCount":%d}]}}`, list, container, n), "status")
	}
	restarts("restarted", "containerStatuses", "main", 1)
	restarts("restarted-more", "containerStatuses", "main", 2)
	restarts("sidecar-restarted", "initContainerStatuses", "sidecar", 5)
	restarts("plain", "initContainerStatuses", "init", 9)
	cost("cheap", "-5")
	cost("dear", "5")
	r.addPod("unready", "web", corev1.PodRunning, corev1.ConditionFalse)
	cost("unready", "100")
	r.addPod("unknown", "web", corev1.PodUnknown, corev1.ConditionFalse)
	r.addPod("pending-ready", "web", corev1.PodPending, corev1.ConditionTrue)
	r.addPod("pending", "web", corev1.PodPending, corev1.ConditionFalse)
	r.addUnscheduledPod("unassigned-ready", "web")
	r.readySince("unassigned-ready", since)
	r.addUnscheduledPod("unassigned", "web")
	r.adoptAll("web")
	r.noteRemovals("web")
}

func replicasOrderByTime(r replicator) {
	const day = 24 * time.Hour
	r.addUnscheduledPod("early", "aged")
	start := time.Now()
	add := func(name, appName string, since time.Time) {
		r.addUnscheduledPod(name, appName)
		r.readySince(name, since)
	}
	add("for-an-hour", "web", start.Add(-time.Hour))
	add("for-a-day", "web", start.Add(-day))
	add("for-a-minute", "web", start.Add(-time.Minute))
	add("undated", "web", time.Time{})
	r.adoptAll("web")
	r.noteRemovals("web")

	for i := range 6 { // all between 2^52 and 2^53 ns
		add(fmt.Sprint("p", i), "alike", start.Add(-time.Duration(60+5*i)*day))
	}
	r.adoptAll("alike")
	var gone []corev1.Pod
	for range 6 {
		gone = append(gone, r.shrink("alike", 1)...)
	}
	r.notef("within a power of two, by UID: %t", slices.IsSortedFunc(gone, func(a, b corev1.Pod) int { return cmp.Compare(a.UID, b.UID) }))

	time.Sleep(time.Until(start.Add(15 * time.Second)))
	r.addUnscheduledPod("late", "aged")
	r.adoptAll("aged")
	r.noteRemovals("aged")
}

// crowd puts ready pods on absent nodes, a letter for each, and each ready for half as long as the one before.
func (r replicator) crowd(appName, nodes string) {
	for i, node := range strings.Split(nodes, "") {
		name := fmt.Sprint(appName, "-", i, "-on-", node)
		must(r.pods().Create(r.ctx, newPod(name, appName, r.absentNode()+node), createOpts))
		r.readySince(name, time.Now().Add(-time.Hour<<max(0, 10-2*i)))
	}
}

func replicasOrderByNode(r replicator) {
	r.crowd("bare", "aab")
	r.adoptAll("bare")
	r.noteRemovals("bare")

	owner := r.addMapOwner("owner")
	r.crowd("web", "cbba")
	r.crowd("sibling", "ccc")
	r.crowd("stranger", "aaaaa")
	r.adoptAll("sibling", owner)
	r.adoptAll("web", owner)
	r.noteRemovals("web")
}

// replicaSetSmallStep shows that one scale-down counts the pods on each node once.
func replicaSetSmallStep(s *session) {
	r := s.replicating(replicaSetKind)
	r.crowd("web", strings.Repeat("a", 18)+strings.Repeat("b", 17)+strings.Repeat("c", 16))
	r.adoptAll("web", r.addMapOwner("owner"))
	for _, by := range []int{3, 2, 2} {
		var nodes []string
		for _, pod := range r.shrink("web", by) {
			nodes = append(nodes, pod.Spec.NodeName)
		}
		r.notef("removed from %v", nodes)
	}
}
