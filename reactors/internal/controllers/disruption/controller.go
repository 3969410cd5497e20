// Package disruption is the controller that keeps the status of PodDisruptionBudgets,
// and takes back the DisruptionTarget condition of a pod that was not deleted after all.
package disruption

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/forecast"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/budgetstatus"
	"github.com/fakecluster/fakecluster/reactors/internal/scale"
)

const (
	actor = "disruption-controller"
	// reporter is the name under which the real controller records its events.
	reporter = "controllermanager"
)

type controller struct {
	engine    *engine.Engine
	client    engine.Client
	events    engine.Client
	budgets   store.View[*policyv1.PodDisruptionBudget]
	pods      store.View[*corev1.Pod]
	selectors *store.Selectors
	queue     *loop.Queue[store.Key]
	overlaps  *loop.Queue[store.Key] // of pods that several budgets select
	targets   *loop.Queue[store.Key] // of pods that have the DisruptionTarget condition
	tallies   map[store.Key]*tally
	outdated  map[store.Key]bool // budgets that even a change of a pod that counts for nothing may change
}

// Start adds the controller to e. It reacts to a change after about delay, and
// to a fixture at once, so that budgets over fixtures work from the first call.
func Start(e *engine.Engine, delay time.Duration) {
	c := &controller{
		engine: e, client: e.Client(actor), events: e.Client(reporter), tallies: map[store.Key]*tally{}, outdated: map[store.Key]bool{},
		budgets: store.ViewOf[*policyv1.PodDisruptionBudget](e.Store), pods: store.ViewOf[*corev1.Pod](e.Store),
	}
	c.selectors = store.IndexSelectors(c.budgets, func(b *policyv1.PodDisruptionBudget) *metav1.LabelSelector { return b.Spec.Selector })
	c.queue = loop.NewQueue(e.Loop, actor, delay, c.sync)
	c.overlaps = loop.NewQueue(e.Loop, actor+" (overlap)", delay, c.warnOfOverlap)
	c.targets = loop.NewQueue(e.Loop, actor+" (stale condition)", delay, c.clearTarget)
	c.pods.OnChange(c.targetChanged)
	c.budgets.Subscribe(c.budgetChanged)
	c.pods.OnChange(c.podChanged)
	e.Store.Subscribe(c.ownerChanged)
}

func (c *controller) wake(key store.Key, atOnce bool) {
	if atOnce {
		c.queue.AddAt(key, c.engine.Loop.Now())
	} else {
		c.queue.Add(key)
	}
}

func (c *controller) budgetChanged(change store.Change) {
	key := store.KeyOf(change.Object())
	if t := c.tallies[key]; t != nil && (change.New == nil || t.selector != c.selectors.Of(key)) {
		delete(c.tallies, key)
	}
	if change.New == nil {
		delete(c.outdated, key)
	}
	if change.Entry.Writer != actor {
		c.wake(key, change.Old == nil && change.Entry.Fixture)
	}
}

func (c *controller) podChanged(old, pod *corev1.Pod, entry *store.Entry) {
	if c.budgets.Len() == 0 {
		return
	}
	if old != nil && pod != nil && countsAlike(old, pod) {
		c.wakeOutdated(pod)
		return
	}
	recount := func(pod *corev1.Pod, sign int32) {
		keys := c.selectors.Selecting(pod.Namespace, pod.Labels)
		if len(keys) > 1 && sign > 0 && !entry.Held {
			c.overlaps.Add(store.KeyOf(pod))
		}
		for _, key := range keys {
			if t := c.tallies[key]; t != nil {
				t.count(pod, entry.Fixture, sign)
			}
			c.wake(key, old == nil && entry.Fixture)
		}
	}
	if old != nil {
		recount(old, -1)
	}
	if pod != nil {
		recount(pod, +1)
	}
}

func (c *controller) wakeOutdated(pod *corev1.Pod) {
	if len(c.outdated) == 0 {
		return
	}
	for _, key := range c.selectors.Selecting(pod.Namespace, pod.Labels) {
		if c.outdated[key] {
			c.queue.Add(key)
		}
	}
}

func (c *controller) warnOfOverlap(key store.Key) {
	pod := c.pods.Get(key)
	if pod == nil {
		return
	}
	if keys := c.selectors.Selecting(pod.Namespace, pod.Labels); len(keys) > 1 {
		c.events.Warning(pod, "MultiplePodDisruptionBudgets",
			fmt.Sprintf("Pod %q/%q matches multiple PodDisruptionBudgets.  Chose %q arbitrarily.", pod.Namespace, pod.Name, keys[0].Name))
	}
}

// ownerChanged notes a change of scale. The real controller watches no owners, so a budget
// shows it only once the budget or one of its pods changes. A fixture's shows at once.
func (c *controller) ownerChanged(change store.Change) {
	if c.budgets.Len() == 0 || !change.Entry.Resource().HasScale {
		return
	}
	if change.Old != nil && change.New != nil {
		before, _ := scale.Replicas(change.Old)
		if after, _ := scale.Replicas(change.New); ptr.Equal(before, after) {
			return
		}
	}
	owner := change.Object()
	outdate := func(podLabels map[string]string) {
		for _, key := range c.selectors.Selecting(owner.GetNamespace(), podLabels) {
			if c.outdated[key] = true; change.Entry.Fixture {
				c.wake(key, change.Old == nil)
			}
		}
	}
	if _, custom := owner.(*kinds.Custom); !custom {
		outdate(kinds.PodLabels(owner))
		return
	}
	for _, entry := range c.engine.Store.Dependents(owner.GetUID()) { // it has no template to go by
		if pod, ok := entry.Object.(*corev1.Pod); ok {
			outdate(pod.Labels)
		}
	}
}

func (c *controller) sync(key store.Key) {
	delete(c.outdated, key)
	budget := c.budgets.Get(key)
	if budget == nil {
		return
	}
	t := c.tallyOf(key)
	if t.pods == 0 {
		c.events.Normal(budget, "NoPods", "No matching pods found")
	}
	next := *budget
	status, now := &next.Status, c.engine.Timestamp()
	status.Conditions = slices.Clone(status.Conditions)

	if expected, desired, err := c.expectation(budget, t); err != nil {
		c.events.Warning(budget, "CalculateExpectedPodCountFailed", fmt.Sprintf("Failed to calculate the number of expected pods: %v", err))
		c.outdated[key], status.DisruptionsAllowed = true, 0
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{
			Type: policyv1.DisruptionAllowedCondition, Status: metav1.ConditionFalse, Reason: policyv1.SyncFailedReason,
			Message: err.Error(), ObservedGeneration: status.ObservedGeneration, LastTransitionTime: now,
		})
	} else {
		var leaving int32
		status.DisruptedPods, leaving = c.unconfirmed(budget, t.selector)
		status.ObservedGeneration, status.ExpectedPods, status.DesiredHealthy = budget.Generation, expected, desired
		status.CurrentHealthy, status.DisruptionsAllowed = t.healthy-leaving, 0
		if expected > 0 {
			status.DisruptionsAllowed = max(0, status.CurrentHealthy-desired)
		}
		budgetstatus.SetCondition(status, now)
	}
	if old := &budget.Status; status.CurrentHealthy != old.CurrentHealthy || status.ExpectedPods != old.ExpectedPods || !kinds.Equal(status, old) {
		c.client.UpdateStatus(&next)
	}
}

// unconfirmed returns the evictions whose pods are not yet terminating, and how
// many of those pods are healthy.
func (c *controller) unconfirmed(budget *policyv1.PodDisruptionBudget, selector *labels.Selector) (disrupted map[string]metav1.Time, healthy int32) {
	for _, name := range slices.Sorted(maps.Keys(budget.Status.DisruptedPods)) {
		pod, evicted := c.pods.Get(store.Key{Namespace: budget.Namespace, Name: name}), budget.Status.DisruptedPods[name]
		if pod == nil || pod.DeletionTimestamp != nil || selector == nil || !(*selector).Matches(labels.Set(pod.Labels)) {
			continue
		}
		if expiry := evicted.Add(forecast.DisruptionTimeout); expiry.After(c.engine.Loop.Now()) {
			if disrupted == nil {
				disrupted = map[string]metav1.Time{}
			}
			disrupted[name] = evicted
			if podstate.Ready(pod) {
				healthy++
			}
			c.queue.AddDeadline(store.KeyOf(budget), expiry)
		} else {
			// The real controller gives the namespace twice.
			c.events.Warning(pod, "NotDeleted", fmt.Sprintf("Pod was expected by PDB %[1]s/%[1]s to be deleted but it wasn't", budget.Namespace))
		}
	}
	return disrupted, healthy
}
