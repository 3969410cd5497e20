package scheduler

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

// offersCompared is how many nodes preemption chooses among, unless all of them would break a budget.
const offersCompared = 100

// An offer is a node that the pod would fit on without some of its pods.
type offer struct {
	node       *nodeInfo
	victims    []*podInfo // the most important first
	violations int        // victims that a budget does not allow for
}

func (a *attempt) mayPreempt() bool {
	return ptr.Deref(a.shape.pod.Spec.PreemptionPolicy, "") != corev1.PreemptNever
}

// whyNotPreempt returns "" if the pod may preempt now.
func (a *attempt) whyNotPreempt(rejected []rejection) string {
	if !a.mayPreempt() {
		return "not eligible due to preemptionPolicy=Never."
	}
	if slices.ContainsFunc(rejected, func(r rejection) bool { return r.resolvable && a.awaitsVictimsOn(r.node) }) {
		return "not eligible due to a terminating pod on the nominated node."
	}
	return ""
}

func (a *attempt) awaitsVictimsOn(n *nodeInfo) bool {
	return n.name == a.pod.waiter.nominated &&
		slices.ContainsFunc(n.pods, func(p *podInfo) bool { return p.terminating && a.outranks(p) && preempted(p.object()) })
}

func preempted(pod *corev1.Pod) bool {
	c := podstate.Condition(pod, corev1.DisruptionTarget)
	return c != nil && c.Status == corev1.ConditionTrue && c.Reason == corev1.PodReasonPreemptionByScheduler
}

func (a *attempt) outranks(p *podInfo) bool { return a.shape.priority > p.shape.priority }

// bestOffer returns the least harmful preemption, or else nil and why each node that it tried has none.
func (a *attempt) bestOffer(rejected []rejection, reasons tally) (best *offer) {
	start, compared := 0, 0
	if a.shape.priority > a.cluster.lowestPriority {
		start = int(a.cluster.rand.Uint64() >> 33)
	}
	for i := 0; i < len(rejected) && (compared < offersCompared || best.violations > 0); i++ {
		r := &rejected[(start+i)%len(rejected)]
		if !r.resolvable {
			continue
		}
		o, v := a.offerOf(r.node)
		if o == nil {
			reasons[v]++
		} else if compared++; best == nil || o.compare(best) < 0 {
			best = o
		}
	}
	return best
}

// offerOf takes all pods of lower priority off a node, and puts back those that the pod still
// fits beside: first those that budgets protect, and the more important before the less.
func (a *attempt) offerOf(n *nodeInfo) (*offer, verdict) {
	if a.shape.priority <= a.cluster.lowestPriority || !slices.ContainsFunc(n.pods, a.outranks) {
		return nil, reject(byNode, "No preemption victims found for incoming pod")
	}
	lower := slices.DeleteFunc(slices.Clone(n.pods), func(p *podInfo) bool { return !a.outranks(p) })
	a.cluster.try(n, -1, lower...)
	if v := a.filter(n); !v.fits() {
		a.cluster.try(n, +1, lower...)
		return nil, v
	}
	slices.SortFunc(lower, byImportance)
	protected, rest := a.splitByBudgets(lower)
	o := &offer{node: n}
	for i, p := range append(protected, rest...) {
		if a.cluster.try(n, +1, p); a.filter(n).fits() {
			continue
		}
		a.cluster.try(n, -1, p)
		if o.victims = append(o.victims, p); i < len(protected) {
			o.violations++
		}
	}
	if a.cluster.try(n, +1, o.victims...); len(o.victims) == 0 { // a user's filter changed its mind
		return nil, reject(byUser, "No preemption victims found for incoming pod")
	}
	slices.SortFunc(o.victims, byImportance)
	return o, verdict{}
}

func byImportance(a, b *podInfo) int {
	if a.shape.priority != b.shape.priority {
		return cmp.Compare(b.shape.priority, a.shape.priority)
	}
	return cmp.Or(cmp.Compare(a.startedAt(), b.startedAt()), cmp.Compare(a.placedAt, b.placedAt))
}

// startedAt is in seconds. A pod that has yet to start is the youngest.
func (p *podInfo) startedAt() int64 {
	if t := p.object().Status.StartTime; t != nil {
		return t.Unix()
	}
	return math.MaxInt64
}

// splitByBudgets spends each budget on the pods in order. The protected are those that come too late for one.
func (s *scheduler) splitByBudgets(pods []*podInfo) (protected, rest []*podInfo) {
	budgets, spent := store.ViewOf[*policyv1.PodDisruptionBudget](s.engine.Store), map[store.Key]int32{}
	for _, p := range pods {
		pod, list := p.object(), &rest
		for _, key := range s.budgets.Selecting(pod.Namespace, pod.Labels) {
			status := &budgets.Get(key).Status
			if _, counted := status.DisruptedPods[pod.Name]; counted || len(pod.Labels) == 0 || (*s.budgets.Of(key)).Empty() {
				continue
			}
			if spent[key]++; spent[key] > status.DisruptionsAllowed {
				list = &protected
			}
		}
		*list = append(*list, p)
	}
	return protected, rest
}

// compare puts the less harmful offer first.
func (o *offer) compare(other *offer) int {
	a, b := o.victims[0], other.victims[0]
	return cmp.Or(
		cmp.Compare(o.violations, other.violations), cmp.Compare(a.shape.priority, b.shape.priority),
		cmp.Compare(o.weight(), other.weight()), cmp.Compare(len(o.victims), len(other.victims)), cmp.Compare(b.startedAt(), a.startedAt()),
	)
}

// weight sums the victims' priorities, counted from the lowest that there can be.
func (o *offer) weight() (sum int64) {
	for _, p := range o.victims {
		sum += int64(p.shape.priority) - math.MinInt32
	}
	return sum
}

// preempt deletes the victims, and takes the node from the nominees that the pod outranks.
func (a *attempt) preempt(o *offer) error {
	name := o.node.name
	for _, victim := range o.victims {
		pod := victim.object()
		if !preempted(pod) {
			pod, _ = podstate.WithCondition(pod, corev1.PodCondition{
				Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, ObservedGeneration: pod.Generation,
				Reason: corev1.PodReasonPreemptionByScheduler, Message: actor + ": preempting to accommodate a higher priority pod",
			}, a.engine.Timestamp())
			a.client.UpdateStatus(pod)
		}
		if err := a.client.Delete(pod, metav1.DeleteOptions{}); err != nil {
			return fmt.Errorf("preempting %s: %w", store.KeyOf(pod), err)
		}
		a.client.Record(pod, engine.Event{
			Action: "Preempting", Reason: "Preempted", Message: fmt.Sprintf("Preempted by pod %s on node %s", a.pod.object().UID, name),
		})
	}
	for _, p := range slices.Clone(a.nominees[name]) {
		if a.outranks(p) {
			pod := *p.object()
			pod.Status.NominatedNodeName = ""
			a.client.UpdateStatus(&pod)
			a.enqueue(p)
		}
	}
	return nil
}

// nominate has a waiting pod hold room on a node, or with "" on none.
func (s *scheduler) nominate(p *podInfo, node string) {
	old := p.waiter.nominated
	if old == node {
		return
	}
	if p.waiter.nominated = node; node != "" {
		s.nominees[node] = append(s.nominees[node], p)
	}
	if old != "" {
		if s.nominees[old] = without(s.nominees[old], p); len(s.nominees[old]) == 0 {
			delete(s.nominees, old)
		}
		if n := s.cluster.existing(old); n != nil {
			s.hopeFor(n)
		}
	}
}
