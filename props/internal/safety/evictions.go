package safety

import (
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/fakecluster/fakecluster/internal/invariant"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/props/internal/model"
)

// An account is what one budget can afford.
type account struct {
	budget *policyv1.PodDisruptionBudget
	tally  *model.Tally // nil until it is needed, which is never in a batch
	// spare is how many pods the budget could truly lose when its status was last worked out, less those evicted since.
	spare    int
	reckoner string // who worked it out
}

type evictions struct {
	store     *store.Store
	report    func(invariant.Breach)
	accounts  map[store.Key]*account
	selectors *store.Selectors
}

// Evictions finds the eviction of a healthy pod that its budget can afford neither now nor could when its status was written.
func Evictions(c invariant.Cluster, report func(invariant.Breach)) error {
	e := &evictions{store: c.Store, report: report, accounts: map[store.Key]*account{}, selectors: store.NewSelectors()}
	model.Follow(c.Engine, e.budgetChanged)
	model.Follow(c.Engine, e.podChanged)
	c.Trace.Subscribe(func(entry *trace.Entry) {
		if entry.Verb == trace.Evict && entry.Err == nil {
			e.evicted(entry, entry.Old.(*corev1.Pod))
		}
	})
	return nil
}

func (e *evictions) budgetChanged(write *trace.Entry, old, now *policyv1.PodDisruptionBudget) {
	if now == nil {
		delete(e.accounts, store.KeyOf(old))
		e.selectors.File(store.KeyOf(old), nil)
		return
	}
	key := store.KeyOf(now)
	if old == nil {
		e.accounts[key] = &account{}
	}
	a, allowed := e.accounts[key], now.Status.DisruptionsAllowed
	switch a.budget = now; {
	case old == nil || write.Subresource != "status":
		a.tally = nil
		e.selectors.File(key, model.Selector(now.Spec.Selector))
		if old == nil || old.Status.DisruptionsAllowed != allowed { // a fixture is taken at its word
			a.spare, a.reckoner = int(allowed), write.Actor
		}
	case !write.Simulated && allowed == old.Status.DisruptionsAllowed-1 && len(now.Status.DisruptedPods) > 0: // an eviction's own write
	case allowed <= 0:
		a.spare, a.reckoner = 0, write.Actor
	default:
		healthy, needed := e.balance(a)
		a.spare, a.reckoner = healthy-needed, write.Actor
	}
}

func (e *evictions) balance(a *account) (healthy, needed int) {
	if a.tally == nil {
		a.tally = model.TallyOf(e.store, a.budget)
	}
	return a.tally.Healthy, a.tally.Needed(e.store, a.budget)
}

func (e *evictions) podChanged(_ *trace.Entry, old, now *corev1.Pod) {
	if len(e.accounts) == 0 || old != nil && now != nil && model.Healthy(old) == model.Healthy(now) &&
		store.ControllerUID(old) == store.ControllerUID(now) && maps.Equal(old.Labels, now.Labels) {
		return
	}
	for i, pod := range [...]*corev1.Pod{old, now} {
		if pod == nil {
			continue
		}
		for _, key := range e.selectors.Selecting(pod.Namespace, pod.Labels) {
			if tally := e.accounts[key].tally; tally != nil {
				tally.Count(pod, 2*i-1)
			}
		}
	}
}

func (e *evictions) evicted(entry *trace.Entry, pod *corev1.Pod) {
	if !model.Healthy(pod) || model.Finished(pod) || pod.Status.Phase == corev1.PodPending {
		return
	}
	for _, key := range e.selectors.Selecting(pod.Namespace, pod.Labels) {
		a := e.accounts[key]
		if a.spare--; a.spare >= 0 {
			continue
		}
		if healthy, needed := e.balance(a); healthy <= needed {
			e.report(invariant.Breach{Write: *entry, Object: a.budget, Involved: []kinds.Object{pod}, Message: fmt.Sprintf(
				"%s evicted pod %s, which leaves %d healthy of the %d needed; the status that allowed it is by %s", entry.Actor, pod.Name, healthy-1, needed, a.reckoner)})
		}
	}
}
