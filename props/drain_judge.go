package props

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
)

// A drainJudge reads the trace of a drain. Its fields and methods need the cluster's lock, unless they say otherwise.
type drainJudge struct {
	*stage
	residents map[types.UID]*resident
	names     map[store.Key]bool // of the residents
	// rounds counts, for each controller, how often in a row the drain has evicted what it put on the node.
	rounds map[types.UID]int
	// lastDeparture is the revision at which the latest pod left that had to.
	lastDeparture uint64
	lastChange    time.Time // of a budget, or of a pod on the node
	refusable     bool

	foreignCordon, cordoned bool
	deletedNode             bool
	taints                  []corev1.Taint // that the drain added
	evicting                types.UID      // the pod of the latest eviction
	tampering
}

// A resident is a pod that has been on the node.
type resident struct {
	came  uint64 // the revision; zero if it was there from the start
	round int
	// pinned is true if it was created with its nodeName, as its successor would be.
	pinned  bool
	deleted time.Time
}

func newDrainJudge(st *stage) *drainJudge {
	j := &drainJudge{
		stage: st, residents: map[types.UID]*resident{}, names: map[store.Key]bool{}, rounds: map[types.UID]int{}, lastChange: time.Now(),
		tampering: tampering{budgets: map[store.Key]*policyv1.PodDisruptionBudget{}, labels: map[types.UID]map[string]string{}, scales: map[types.UID]int32{}},
	}
	st.read(func() {
		for _, pod := range st.podsOnNode() {
			j.admit(pod, &resident{})
		}
		j.cordoned = st.storedNode().Spec.Unschedulable
		j.foreignCordon = j.cordoned
		st.engine.Trace.Subscribe(j.observe)
	})
	return j
}

func (j *drainJudge) admit(pod *corev1.Pod, r *resident) {
	j.residents[pod.UID], j.names[store.KeyOf(pod)] = r, true
	if j.mustLeave(pod) {
		j.cover(podHadToLeave)
	}
}

// begin is called whenever the function is.
func (j *drainJudge) begin() {
	clear(j.rounds)
	if j.noteRefusable(); j.foreignCordon {
		j.cover(cordonedBefore)
	}
}

func (j *drainJudge) observe(e *trace.Entry) {
	byCode := e.Actor == j.name
	switch {
	case e.Err != nil:
		if byCode && apierrors.HasStatusCause(e.Err, policyv1.DisruptionBudgetCause) {
			j.cover(evictionRefused)
		}
	case e.Verb == trace.Evict:
		j.evicting = e.Old.GetUID()
	case e.Revision == 0:
	case e.Resource.Kind == "Pod" && e.Resource.Group == "":
		old, _ := e.Old.(*corev1.Pod)
		now, _ := e.New.(*corev1.Pod)
		j.podWritten(e, old, now)
		if old != nil && (byCode || j.byOwnTaint(e, old)) {
			j.judgePodWrite(e, old, now)
		}
	case e.Resource.Kind == "Node" && e.Name == j.node:
		old, _ := e.Old.(*corev1.Node)
		if now, ok := e.New.(*corev1.Node); ok && old != nil {
			j.nodeWritten(byCode, old, now)
		} else if e.New == nil && byCode {
			j.judgeNodeDeletion()
		}
	case e.Resource.Kind == "PodDisruptionBudget":
		j.lastChange = e.Time
		j.budgetWritten(e, byCode)
	case e.Old != nil:
		j.ownerWritten(e, byCode)
	}
}

func (j *drainJudge) podWritten(e *trace.Entry, old, now *corev1.Pod) {
	switch {
	case now == nil && j.residents[old.UID] != nil:
		if j.lastChange = e.Time; !isExempt(old) {
			j.lastDeparture = e.Revision
		}
		if grace := old.DeletionGracePeriodSeconds; grace != nil && j.residents[old.UID].deleted.Add(5*time.Second).Before(e.Time) {
			j.cover(slowPod)
		}
	case now == nil:
	case j.residents[now.UID] != nil:
		if j.lastChange = e.Time; old.DeletionTimestamp == nil {
			j.residents[now.UID].deleted = e.Time
		}
	case now.Spec.NodeName == j.node:
		j.lastChange = e.Time
		j.cover(latePod)
		j.admit(now, &resident{came: e.Revision, round: j.rounds[store.ControllerUID(now)], pinned: old == nil && e.Simulated, deleted: e.Time})
		j.noteRefusable()
	case old == nil && j.names[store.KeyOf(now)]:
		j.cover(replacedPod)
	}
}

func (j *drainJudge) nodeWritten(byCode bool, old, now *corev1.Node) {
	if !byCode {
		if now.Spec.Unschedulable && !old.Spec.Unschedulable {
			j.cordoned, j.foreignCordon = true, true
		} else if !now.Spec.Unschedulable {
			j.foreignCordon = false
		}
		return
	}
	if now.Spec.Unschedulable != old.Spec.Unschedulable {
		if j.cordoned = now.Spec.Unschedulable; j.foreignCordon {
			j.fail(CordonUndone, "the drain uncordoned %s, which somebody else had cordoned", j.node)
		}
	}
	j.taints = slices.DeleteFunc(slices.Clone(now.Spec.Taints), func(t corev1.Taint) bool {
		same := func(other corev1.Taint) bool { return t.MatchTaint(&other) }
		return t.Effect == corev1.TaintEffectPreferNoSchedule || slices.ContainsFunc(old.Spec.Taints, same) && !slices.ContainsFunc(j.taints, same)
	})
}

// quietFrom returns the time after which nothing that is known of can move the drain on.
func (j *drainJudge) quietFrom() time.Time {
	times := []time.Time{j.lastChange, j.player.horizon()}
	for _, pod := range j.podsOnNode() {
		if pod.DeletionTimestamp != nil {
			times = append(times, pod.DeletionTimestamp.Time)
		}
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

func (j *drainJudge) judgeSuccess() {
	if j.storedNode() == nil && !j.deletedNode {
		return
	}
	var left []string
	for _, pod := range j.podsOnNode() {
		// A pod that came after the last one had left may have come after the last look.
		if j.mustLeave(pod) && j.residents[pod.UID].came <= j.lastDeparture {
			state := "still there"
			if pod.DeletionTimestamp != nil {
				state = "only terminating"
			}
			left = append(left, store.KeyOf(pod).String()+" is "+state)
		}
	}
	if len(left) > 0 {
		j.fail(PodsLeft, "the drain returned nil, but on %s, %s", j.node, strings.Join(left, ", and "))
	}
	if !j.cordoned && len(j.taints) == 0 && !j.deletedNode {
		j.fail(LeftSchedulable, "the drain returned nil, but %s still takes new pods", j.node)
	}
}

// mustLeave reports whether every drain tool would wait for a resident to go.
func (j *drainJudge) mustLeave(pod *corev1.Pod) bool {
	r, overdue := j.residents[pod.UID], pod.DeletionTimestamp != nil && !pod.DeletionTimestamp.After(j.engine.Loop.Now())
	return !isExempt(pod) && !podstate.Finished(pod) && !overdue && !r.pinned && !j.toleratesClosing(pod)
}
