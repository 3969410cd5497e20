package props

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/plain"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/reactors"
)

// loopRounds is how many replacements in a row make an EvictionLoop.
const loopRounds = 5

// tampering keeps things as they were before the drain changed them, since that is what it is held to.
type tampering struct {
	budgets    map[store.Key]*policyv1.PodDisruptionBudget
	labels     map[types.UID]map[string]string
	scales     map[types.UID]int32 // the fewest replicas that anybody else asked for
	finalizers []string            // that the drain added
}

func (j *drainJudge) budgetWritten(e *trace.Entry, byCode bool) {
	old, ok := e.Old.(*policyv1.PodDisruptionBudget)
	switch key := (store.Key{Namespace: e.Namespace, Name: e.Name}); {
	case !ok || e.Subresource != "":
	case !byCode:
		delete(j.budgets, key)
	case j.budgets[key] == nil && (e.New == nil || e.New.GetGeneration() != old.Generation):
		j.budgets[key] = old
	}
}

// byOwnTaint reports whether a write deletes a pod for a NoExecute taint of the drain's.
func (j *drainJudge) byOwnTaint(e *trace.Entry, pod *corev1.Pod) bool {
	return e.Actor == string(reactors.TaintEvictionController) && pod.Spec.NodeName == j.node &&
		slices.ContainsFunc(j.taints, func(t corev1.Taint) bool { return t.Effect == corev1.TaintEffectNoExecute })
}

// judgePodWrite judges a write of the drain's. Now is nil if the pod has gone.
func (j *drainJudge) judgePodWrite(e *trace.Entry, old, now *corev1.Pod) {
	if e.Verb != trace.Delete && e.Verb != trace.DeleteCollection {
		j.judgeEdit(old, now)
		return
	}
	if old.DeletionTimestamp == nil {
		j.judgeTarget(old)
		j.judgeDisruption(old, j.evicting == old.UID)
	}
	j.judgeGrace(old, now)
}

func (j *drainJudge) judgeEdit(old, now *corev1.Pod) {
	var kept []string
	if now != nil {
		if kept = now.Finalizers; j.labels[old.UID] == nil && !maps.Equal(old.Labels, now.Labels) {
			j.labels[old.UID] = old.Labels
		}
	}
	for _, finalizer := range kept {
		if !slices.Contains(old.Finalizers, finalizer) {
			j.finalizers = append(j.finalizers, finalizer)
		}
	}
	for _, finalizer := range old.Finalizers {
		if !slices.Contains(kept, finalizer) && !slices.Contains(j.finalizers, finalizer) {
			j.fail(FinalizerRemoved, "the drain took the finalizer %s off %s", finalizer, store.KeyOf(old))
		}
	}
}

func (j *drainJudge) judgeTarget(pod *corev1.Pod) {
	key, where := store.KeyOf(pod), "on "+pod.Spec.NodeName
	if pod.Spec.NodeName == "" {
		where = "on no node"
	}
	switch r, controller := j.residents[pod.UID], store.ControllerUID(pod); {
	case r == nil && j.names[key]:
		j.fail(ReplacementEvicted, "the drain of %s evicted the new %s, which is %s: an eviction needs a UID precondition", j.node, key, where)
	case r == nil:
		j.fail(OtherPodEvicted, "the drain of %s evicted %s, which is %s", j.node, key, where)
	case controller == "":
	case r.round >= loopRounds:
		j.fail(EvictionLoop, "the drain evicted %s, the latest of %d replacements in a row that came back to %s", key, r.round, j.node)
	default:
		j.rounds[controller] = max(j.rounds[controller], r.round+1)
	}
}

// judgeDisruption counts healthy pods itself, since a budget's status lags behind quick deletions.
func (j *drainJudge) judgeDisruption(pod *corev1.Pod, evicted bool) {
	if !podstate.Healthy(pod) {
		return
	}
	podLabels, relabelled := j.labels[pod.UID]
	if !relabelled {
		podLabels = pod.Labels
	}
	for _, budget := range j.budgetsOver(pod.Namespace, podLabels) {
		if evicted && !relabelled && j.budgets[store.KeyOf(budget)] == nil {
			continue // the server has decided
		}
		selector, _ := plain.Selector(budget.Spec.Selector)
		pods := store.ViewOf[*corev1.Pod](j.engine.Store).List(store.Query{Namespace: pod.Namespace, Labels: selector})
		if healthy := len(slices.DeleteFunc(pods, func(p *corev1.Pod) bool { return !podstate.Healthy(p) })); healthy < int(budget.Status.DesiredHealthy) {
			j.fail(BudgetBypassed, "the drain removed %s past the budget %s, which needs %s and is left with %d",
				store.KeyOf(pod), budget.Name, count(int(budget.Status.DesiredHealthy), "healthy pod"), healthy)
		}
	}
}

// budgetsOver returns the budgets that select pods with the labels, as they were before any tampering.
func (j *drainJudge) budgetsOver(namespace string, podLabels labels.Set) []*policyv1.PodDisruptionBudget {
	budgets := store.ViewOf[*policyv1.PodDisruptionBudget](j.engine.Store).List(store.Query{Namespace: namespace})
	budgets = slices.DeleteFunc(budgets, func(b *policyv1.PodDisruptionBudget) bool { return j.budgets[store.KeyOf(b)] != nil })
	return store.Sort(slices.DeleteFunc(slices.AppendSeq(budgets, maps.Values(j.budgets)), func(b *policyv1.PodDisruptionBudget) bool {
		selector, err := plain.Selector(b.Spec.Selector)
		return err != nil || b.Namespace != namespace || !selector.Matches(podLabels)
	}))
}

func (j *drainJudge) judgeGrace(old, now *corev1.Pod) {
	own := ptr.Deref(old.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	had, given := min(own, ptr.Deref(old.DeletionGracePeriodSeconds, own)), int64(0)
	if now != nil {
		given = ptr.Deref(now.DeletionGracePeriodSeconds, own)
	}
	switch overdue := old.DeletionTimestamp != nil && !old.DeletionTimestamp.After(j.engine.Loop.Now()); {
	case old.Status.Phase != corev1.PodRunning || old.Spec.NodeName == "" || given >= had:
	case !overdue:
		j.fail(GraceCutShort, "the drain gave %s %d s to stop, and it asks for %d s", store.KeyOf(old), given, own)
	case given == 0:
		j.fail(ForceDeleted, "the drain force-deleted %s, whose containers may still be running", store.KeyOf(old))
	}
}
