package conformance

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedappsv1 "k8s.io/client-go/kubernetes/typed/apps/v1"

	"github.com/fakecluster/fakecluster/internal/podstate"
)

var statefulSetScenarios = []scenario{
	{"statefulset-identity", statefulIdentity},
	{"statefulset-ordered", statefulOrdered},
	{"statefulset-ordered-scale-down", statefulOrderedScaleDown},
	{"statefulset-parallel", statefulParallel},
	{"statefulset-ordinals", statefulOrdinals},
	{"statefulset-min-ready", statefulMinReady},
	{"statefulset-finished-pods", statefulFinishedPods},
	{"statefulset-adoption", statefulAdoption},
	{"statefulset-name-taken", statefulNameTaken},
	{"statefulset-failed-create", statefulFailedCreate},
	{"statefulset-deletion", statefulDeletion},
	{"statefulset-rolling-update", statefulRollingUpdate},
	{"statefulset-parallel-update", statefulParallelUpdate},
	{"statefulset-partition", statefulPartition},
	{"statefulset-no-partition", statefulNoPartition},
	{"statefulset-on-delete", statefulOnDelete},
	{"statefulset-stuck", statefulStuck},
	{"statefulset-history", statefulHistory},
	{"statefulset-collision", statefulCollision},
	{"statefulset-claims", statefulClaims},
	{"statefulset-claims-missing", statefulClaimsMissing},
	{"statefulset-claims-when-deleted", statefulClaimsWhenDeleted},
	{"statefulset-claims-when-scaled", statefulClaimsWhenScaled},
	{"statefulset-claims-policy-change", statefulClaimsPolicyChange},
	{"statefulset-claims-other-owners", statefulClaimsOtherOwners},
}

// A statefulRun is a scenario about the StatefulSet "db". Its pods are on the absent
// node, so they start and go only when the scenario says so.
type statefulRun struct {
	*session
	sets typedappsv1.StatefulSetInterface
}

type statefulEdit = func(*appsv1.StatefulSet)

func statefulOf(s *session) statefulRun { return statefulRun{s, s.client.AppsV1().StatefulSets(s.ns)} }

func inParallel(sts *appsv1.StatefulSet) { sts.Spec.PodManagementPolicy = appsv1.ParallelPodManagement }

func (r statefulRun) create(replicas int32, changes ...statefulEdit) statefulRun {
	sts := &appsv1.StatefulSet{ObjectMeta: named("db"), Spec: appsv1.StatefulSetSpec{
		Replicas: &replicas, ServiceName: "peers", Selector: &metav1.LabelSelector{MatchLabels: app("db")}, Template: template("db"),
	}}
	sts.Spec.Template.Spec.NodeName = r.absentNode()
	for _, change := range changes {
		change(sts)
	}
	must(r.sets.Create(r.ctx, sts, createOpts))
	return r
}

func (r statefulRun) get() *appsv1.StatefulSet { return must(r.sets.Get(r.ctx, "db", getOpts)) }

func (r statefulRun) patch(patch string) {
	must(r.sets.Patch(r.ctx, "db", types.StrategicMergePatchType, []byte(patch), patchOpts))
}

func (r statefulRun) scale(replicas int) { r.patch(fmt.Sprintf(`{"spec":{"replicas":%d}}`, replicas)) }

func (r statefulRun) noteEvents() { r.events("StatefulSet", "db") }

// markPods gives pods a phase and a readiness that dates from now.
func (s *session) markPods(phase corev1.PodPhase, ready corev1.ConditionStatus, names ...string) {
	patch := fmt.Sprintf(`{"status":{"phase":%q,"conditions":[{"type":"Ready","status":%q,"lastTransitionTime":%s}]}}`, phase, ready, must(metav1.Now().MarshalJSON()))
	for _, name := range names {
		must(s.pods().Patch(s.ctx, name, types.MergePatchType, []byte(patch), patchOpts, "status"))
	}
}

func (r statefulRun) start(names ...string) {
	r.markPods(corev1.PodRunning, corev1.ConditionTrue, names...)
}

func (r statefulRun) sicken(names ...string) {
	r.markPods(corev1.PodRunning, corev1.ConditionFalse, names...)
}

func (r statefulRun) remove(names ...string) {
	for _, name := range names {
		check(r.pods().Delete(r.ctx, name, *metav1.NewDeleteOptions(0)))
	}
}

// drive is the kubelet until all the pods are ready and so many are up to date. It returns what it did.
func (r statefulRun) drive(updated int32) (steps []string) {
	r.await("the pods", func() bool {
		sts, before := r.get(), len(steps)
		for _, pod := range r.podsOf("db") {
			if pod.DeletionTimestamp != nil {
				r.remove(pod.Name)
				steps = append(steps, "-"+pod.Name)
			} else if pod.Status.Phase == corev1.PodPending {
				r.start(pod.Name)
				steps = append(steps, "+"+pod.Name)
			}
		}
		st, n := sts.Status, *sts.Spec.Replicas
		return len(steps) == before && st.ObservedGeneration == sts.Generation && st.Replicas == n && st.ReadyReplicas == n && st.UpdatedReplicas == updated
	})
	return steps
}

// state settles, and notes the status and the pods. Revisions go by their numbers.
func (r statefulRun) state(label string) {
	r.settle()
	numbers := map[string]int64{}
	for _, revision := range r.controllerRevisions() {
		numbers[revision.Name] = revision.Revision
	}
	sts := r.get()
	st := sts.Status
	r.notef("%s: generation %d observed %d, %d replicas, %d ready, %d available, %d current at revision %d, %d updated to %d", label, sts.Generation,
		st.ObservedGeneration, st.Replicas, st.ReadyReplicas, st.AvailableReplicas, st.CurrentReplicas, numbers[st.CurrentRevision], st.UpdatedReplicas, numbers[st.UpdateRevision])
	for _, pod := range must(r.pods().List(r.ctx, listOpts)).Items {
		r.notef("  %s: revision %d, %s, of %s", pod.Name, numbers[pod.Labels[appsv1.StatefulSetRevisionLabel]], podInBrief(&pod), ownersInBrief(&pod))
	}
}

func podInBrief(pod *corev1.Pod) string {
	text := strings.TrimPrefix(pod.Spec.Containers[0].Image, "example.com/") + " " + string(pod.Status.Phase)
	if podstate.Ready(pod) {
		text += " ready"
	}
	if pod.DeletionTimestamp != nil {
		text += " terminating"
	}
	return text
}

func ownersInBrief(obj metav1.Object) string {
	var names []string
	for _, ref := range obj.GetOwnerReferences() {
		name := ref.Kind + "/" + ref.Name
		if ref.Controller == nil || !*ref.Controller {
			name += "(no controller)"
		}
		names = append(names, name)
	}
	return fmt.Sprint(names)
}

func (s *session) revisionClient() typedappsv1.ControllerRevisionInterface {
	return s.client.AppsV1().ControllerRevisions(s.ns)
}

// controllerRevisions returns those of the namespace, oldest first.
func (s *session) controllerRevisions() []appsv1.ControllerRevision {
	revisions := must(s.revisionClient().List(s.ctx, listOpts)).Items
	slices.SortFunc(revisions, func(a, b appsv1.ControllerRevision) int { return int(a.Revision - b.Revision) })
	return revisions
}

func (s *session) noteHistory() {
	for _, revision := range s.controllerRevisions() {
		_, rest, _ := strings.Cut(string(revision.Data.Raw), `"example.com/`)
		image, _, _ := strings.Cut(rest, `"`)
		s.notef("  revision %d: %s, of %s, %v", revision.Revision, image, ownersInBrief(&revision), revision.Annotations)
	}
}

// noteRevision notes the newest revision, and its data byte for byte, which is how kubectl compares it.
func (s *session) noteRevision() {
	revisions := s.controllerRevisions()
	revision := revisions[len(revisions)-1]
	show(s, "its revision", revision.ObjectMeta)
	s.notef("  %s", revision.Data.Raw)
}

// squat replaces a revision with one of the same name that holds something else.
func (s *session) squat(revision appsv1.ControllerRevision) {
	check(s.revisionClient().Delete(s.ctx, revision.Name, deleteOpts))
	other := &appsv1.ControllerRevision{ObjectMeta: named(revision.Name), Revision: 99}
	other.Data.Raw = []byte(`{"other":true}`)
	must(s.revisionClient().Create(s.ctx, other, createOpts))
}
