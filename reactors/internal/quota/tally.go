package quota

import (
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
)

// A Tally is what the objects in a namespace use of one version of a quota's spec.
type Tally struct {
	quota *corev1.ResourceQuota
	names map[*kinds.Resource][]corev1.ResourceName // by table
	costs map[*store.Entry]corev1.ResourceList
	used  corev1.ResourceList
}

// NewTally counts the objects that there are. It calls seen, if there is one, with each.
func NewTally(s *store.Store, q *corev1.ResourceQuota, now time.Time, seen func(*store.Entry)) *Tally {
	t := &Tally{quota: q, names: map[*kinds.Resource][]corev1.ResourceName{}, costs: map[*store.Entry]corev1.ResourceList{}, used: corev1.ResourceList{}}
	for _, r := range s.Kinds.Edition().All() {
		names := Names(r, q.Spec.Hard)
		if len(names) == 0 || r.Definition == nil && !r.Stable() || t.names[r.Storage()] != nil {
			continue
		}
		t.names[r.Storage()] = names
		for _, name := range names {
			t.used[name] = number(0)
		}
		s.Demand(r, q.Namespace)
		table := s.Table(r)
		for _, obj := range table.Select(store.Query{Namespace: q.Namespace}) {
			entry := table.Entry(store.KeyOf(obj))
			if t.Count(entry, now); seen != nil {
				seen(entry)
			}
		}
	}
	return t
}

// Count brings the tally up to date with one object of its namespace, and reports whether that changed it.
func (t *Tally) Count(entry *store.Entry, now time.Time) (changed bool) {
	names := t.names[entry.Resource()]
	if names == nil {
		return false
	}
	var cost corev1.ResourceList
	if !entry.Removed() && Covers(t.quota, entry.Object) {
		cost = Cost(entry.Object, names, now)
	}
	if Equal(cost, t.costs[entry]) {
		return false
	}
	Subtract(t.used, t.costs[entry])
	Add(t.used, cost)
	if t.costs[entry] = cost; len(cost) == 0 {
		delete(t.costs, entry)
	}
	return true
}

// Updated returns a shallow copy of q with the status that the tally gives it, or nil if it has that already.
// What nothing counts keeps the use that it shows, if any.
func (t *Tally) Updated(q *corev1.ResourceQuota) *corev1.ResourceQuota {
	var used corev1.ResourceList
	for name := range q.Spec.Hard {
		amount, known := t.used[name]
		if !known {
			amount, known = q.Status.Used[name]
		}
		if known && used == nil {
			used = corev1.ResourceList{}
		}
		if known {
			used[name] = amount.DeepCopy()
		}
	}
	if Equal(used, q.Status.Used) && Equal(q.Spec.Hard, q.Status.Hard) {
		return nil
	}
	next := *q
	next.Status = corev1.ResourceQuotaStatus{Hard: q.Spec.Hard, Used: used}
	return &next
}

// Equal compares amounts by value.
func Equal(a, b corev1.ResourceList) bool { return maps.EqualFunc(a, b, resource.Quantity.Equal) }
