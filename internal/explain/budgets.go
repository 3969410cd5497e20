package explain

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fakecluster/fakecluster/internal/forecast"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

// A guard is a budget and its selector.
type guard struct {
	*policyv1.PodDisruptionBudget
	selector labels.Selector
}

func guardOf(budget *policyv1.PodDisruptionBudget) guard {
	return guard{budget, store.ParseSelector(budget.Spec.Selector)}
}

// guards returns the budgets that an eviction of the pod would be put to.
func (x *Explainer) guards(pod *corev1.Pod) (budgets []*policyv1.PodDisruptionBudget) {
	if !podstate.Guarded(pod) {
		return nil
	}
	if _, listed := x.budgets[pod.Namespace]; !listed {
		x.budgets[pod.Namespace] = nil
		for _, budget := range store.Sort(store.ViewOf[*policyv1.PodDisruptionBudget](x.engine.Store).List(store.Query{Namespace: pod.Namespace})) {
			x.budgets[pod.Namespace] = append(x.budgets[pod.Namespace], guardOf(budget))
		}
	}
	for _, g := range x.budgets[pod.Namespace] {
		if g.Namespace == pod.Namespace && g.selector.Matches(labels.Set(pod.Labels)) {
			budgets = append(budgets, g.PodDisruptionBudget)
		}
	}
	return budgets
}

// budget says why a budget allows no disruption or, for a pod that is not Ready, has too few healthy pods.
func (x *Explainer) budget(budget *policyv1.PodDisruptionBudget, forUnready bool) *cause {
	status := &budget.Status
	if status.DisruptionsAllowed > 0 && status.ObservedGeneration >= budget.Generation {
		return nil
	}
	return x.once(fmt.Sprint("budget ", forUnready), budget, func() *cause {
		f, pods := about(budget, "BudgetExhausted", "allows 0"), store.Sort(x.pods.List(store.Query{Namespace: budget.Namespace, Labels: guardOf(budget).selector}))
		if stopped := x.stopped("disruption-controller"); stopped != nil {
			return x.dueTo(f, stopped)
		}
		switch c := meta.FindStatusCondition(status.Conditions, policyv1.DisruptionAllowedCondition); {
		case c != nil && c.Reason == policyv1.SyncFailedReason:
			return x.dueTo(f, of(budget, "BudgetNotComputable", "it cannot count the pods that it expects: "+c.Message).root(unless("give it a whole number as minAvailable")))
		case status.ObservedGeneration < budget.Generation:
			return about(budget, "InProgress", "has yet to be worked out").root(in(moment))
		case len(pods) == 0 && status.ExpectedPods == 0:
			return nil
		case status.ExpectedPods == 0:
			return x.dueTo(f, of(budget, "BudgetNotComputable", "it expects no pods, since no controller wants those that it selects").root(unless("give it a whole number as minAvailable")))
		}
		needed := int(status.DesiredHealthy) + 1
		if forUnready && status.DesiredHealthy > 0 {
			needed--
		}
		c := x.shortOf(f, budget, pods, needed)
		if forUnready {
			c.hint = "set unhealthyPodEvictionPolicy: AlwaysAllow on " + subjectOf(budget)
			c.form += c.hint
		}
		return c
	})
}

// shortOf says why a budget has fewer healthy pods than are needed. It is never nil.
func (x *Explainer) shortOf(f fact, budget *policyv1.PodDisruptionBudget, pods []*corev1.Pod, needed int) *cause {
	var causes []*cause
	healthy := 0
	for _, pod := range pods {
		if podstate.Healthy(pod) {
			healthy++
		} else if c := x.replica(pod); c != nil {
			causes = append(causes, c)
		}
	}
	most := healthy + len(causes)
	for _, w := range x.workloadsUnder(guardOf(budget)) {
		if absent := w.absent(); absent > 0 {
			most, causes = most+absent, append(causes, slices.Repeat([]*cause{x.missing(w)}, min(absent, max(needed-healthy, 1), 1<<16))...)
		}
	}
	switch {
	case healthy >= needed && len(budget.Status.DisruptedPods) > 0:
		return x.dueTo(f, of(budget, "InProgress", "it counts evictions whose pods have yet to be deleted").root(in(forecast.DisruptionTimeout)))
	case healthy >= needed:
		return x.dueTo(f, of(budget, "InProgress", "its status has yet to catch up").root(in(moment)))
	case most < needed:
		text := fmt.Sprintf("it needs %d healthy, of %d in all, so it can never allow any", budget.Status.DesiredHealthy, most)
		return x.dueTo(f, of(budget, "BudgetTooStrict", text).root(unless("loosen the budget, or add replicas")))
	}
	return x.dueToSome(f, needed-healthy, causes)
}

// refusal says why the API would refuse to evict a pod.
func (x *Explainer) refusal(pod *corev1.Pod) *cause {
	f := about(pod, "EvictionRefused", "cannot be evicted")
	if namespace := store.ViewOf[*corev1.Namespace](x.engine.Store).Get(store.Key{Name: pod.Namespace}); namespace != nil && namespace.Status.Phase == corev1.NamespaceTerminating {
		// The pod goes all the same, whatever else holds the namespace.
		return x.dueTo(f, cmp.Or(x.stopped("namespace-controller"), of(namespace, "NamespaceTerminating", "its namespace is terminating, and takes it along").root(in(forecast.NamespacePause))))
	}
	budgets := x.guards(pod)
	switch {
	case len(budgets) == 0:
		return nil
	case len(budgets) > 1:
		return x.dueTo(f, of(pod, "SeveralBudgets", "the budgets "+subjects(budgets)+" select it, and eviction takes only one").root(unless("leave one budget over the pod")))
	}
	if podstate.FreeToEvict(pod, budgets[0]) {
		return nil
	}
	return x.dueTo(f, x.budget(budgets[0], !podstate.Ready(pod)))
}

// eviction says why a pod cannot be evicted, or would not go. Taking its time to stop does not count.
func (x *Explainer) eviction(pod *corev1.Pod) *cause {
	if pod.DeletionTimestamp != nil {
		return x.terminating(pod)
	}
	refusal, lingers := x.refusal(pod), x.doomed(pod)
	if lingers != nil && lingers.outlook.Helps && x.kubeletDown(pod.Spec.NodeName) == nil {
		lingers = nil
	}
	if refusal == nil || lingers == nil {
		return cmp.Or(refusal, lingers)
	}
	return x.dueTo(fact{object: nameOf(pod)}, refusal, lingers)
}

// drain leaves out the pods that drains do: DaemonSets' and mirror pods.
func (x *Explainer) drain(node *corev1.Node) *cause {
	var causes []*cause
	spent := map[*policyv1.PodDisruptionBudget][]*corev1.Pod{}
	for _, pod := range store.Sort(x.pods.List(store.Query{Node: node.Name})) {
		if ownerKind(pod) == "DaemonSet" && !podstate.Finished(pod) || metav1.HasAnnotation(pod.ObjectMeta, corev1.MirrorPodAnnotationKey) {
			continue
		}
		c := x.eviction(pod)
		if budgets := x.guards(pod); c == nil && len(budgets) == 1 && !podstate.FreeToEvict(pod, budgets[0]) {
			budget := budgets[0]
			if spent[budget] = append(spent[budget], pod); len(spent[budget]) > int(budget.Status.DisruptionsAllowed) {
				c = x.inTurn(pod, budget, spent[budget])
			}
		}
		causes = append(causes, c)
	}
	c := x.dueTo(about(node, "DrainBlocked", "cannot be drained"), causes...)
	if c != nil && c.outlook.Helps {
		c.text += " at once"
	}
	return c
}

// inTurn explains the last of a line of pods, which can go only when earlier ones have been replaced.
func (x *Explainer) inTurn(pod *corev1.Pod, budget *policyv1.PodDisruptionBudget, line []*corev1.Pod) *cause {
	allowed, first := int(budget.Status.DisruptionsAllowed), line[0]
	f := about(budget, "BudgetInTurn", fmt.Sprintf("allows %d, which %s will use", allowed, subjects(line[:allowed])))
	c := x.once("turn on "+pod.Spec.NodeName, budget, func() *cause {
		if !x.replaceable(first) {
			return of(first, "NoController", "no controller will make a replacement").root(unless("loosen the budget, or run another such pod elsewhere"))
		}
		return x.replacement(first, pod.Spec.NodeName)
	})
	if c == nil {
		c = of(first, "Starting", "its replacement must first be Ready").root(in(x.startTime(first) + moment))
	}
	rounds := time.Duration((len(line) - 1) / max(allowed, 1))
	return x.dueTo(about(pod, "EvictionRefused", "cannot be evicted with the rest"), x.dueTo(f, c)).plus(min(c.outlook.Wait, longestWait/(rounds+1)) * (rounds - 1))
}
