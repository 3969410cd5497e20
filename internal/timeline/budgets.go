package timeline

import (
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fakecluster/fakecluster/internal/store"
)

// A budget's healthy pods are counted here, since its status lags and can miss a dip.
type budget struct {
	*subject
	selector labels.Selector
}

func (b *budget) counts(p *pod) int {
	if p.healthy && b.selector.Matches(p.labels) {
		return 1
	}
	return 0
}

func (r *Recorder) writeBudget(ns *namespace, obj *policyv1.PodDisruptionBudget, gone bool) {
	i := slices.IndexFunc(ns.budgets, func(b *budget) bool { return b.name == obj.Name })
	if i < 0 {
		i, ns.budgets = len(ns.budgets), append(ns.budgets, &budget{subject: r.newSubject(budgetKind, obj)})
	}
	b := ns.budgets[i]
	selector := store.ParseSelector(obj.Spec.Selector)
	to := status{healthy: b.status.healthy, needed: int(obj.Status.DesiredHealthy), gone: gone}
	if b.selector == nil || !sameSelector(b.selector, selector) {
		b.selector, to.healthy = selector, 0
		for _, p := range ns.pods {
			to.healthy += b.counts(p)
		}
	}
	if r.log.setStatus(r.end, b.subject, to); gone {
		ns.budgets = slices.Delete(ns.budgets, i, i+1)
	}
}

// The selectors of everything and of nothing print alike.
func sameSelector(a, b labels.Selector) bool {
	return a.Empty() == b.Empty() && a.String() == b.String()
}

func (r *Recorder) recount(ns *namespace, old, now *pod) {
	if old.healthy == now.healthy && (!now.healthy || labels.Equals(old.labels, now.labels)) {
		return
	}
	for _, b := range ns.budgets {
		to := b.status
		to.healthy += b.counts(now) - b.counts(old)
		r.log.setStatus(r.end, b.subject, to)
	}
}
