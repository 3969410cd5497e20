package scheduler

import (
	"github.com/fakecluster/fakecluster/internal/fit"
)

// idlePlans is how many shapes keep their plan when none of their pods waits, so that
// pods that come one by one, as in a rollout, do not each count the cluster afresh.
// A large cluster keeps one for every few pods, unless that means many pools and scopes, which are as large as the cluster.
const idlePlans, podsPerIdlePlan = 256, 10

// A plan holds the pool and counters that it takes to place the pods of a shape.
type plan struct {
	needs  *needs
	pinned bool     // its affinity names nodes
	names  []string // those nodes
	pool   *pool    // nil if it is pinned

	hardSpread             []constraint
	affinity, antiAffinity []*counter
	preferred              []term
	images                 []string

	softSpread []constraint // made when first needed
	softAsOf   uint64       // the count of changes to selectors, when it was made

	leads []*nodeInfo // that fitted when a sample last found none
}

func (s *scheduler) planFor(shape *shape) *plan {
	if shape.plan != nil {
		return shape.plan
	}
	c, pod := s.cluster, shape.pod
	p := &plan{needs: needsOf(pod), images: imagesOf(pod)}
	if p.names, p.pinned = fit.PinnedNodes(&pod.Spec); !p.pinned {
		p.pool = c.pools.take(p.needs.key, func() *pool { return &pool{needs: p.needs} })
	}
	p.hardSpread = c.takeConstraints(pod, p.needs, true)
	c.takeAffinity(p, pod)
	shape.plan = p
	shape.users++
	return p
}

// countWaiting follows the number of a shape's pods that wait, and so decides how long it keeps its plan.
func (s *scheduler) countWaiting(sh *shape, delta int) {
	if toleratesCordon(sh.pod.Spec.Tolerations) {
		s.passCordons += delta
	}
	if sh.idle != nil {
		s.idle.Remove(sh.idle)
		sh.idle = nil
	}
	if sh.waiting += delta; sh.waiting > 0 || sh.plan == nil {
		return
	}
	if sh.plan.pinned { // a DaemonSet has one for each node, and they are cheap to make
		s.cluster.dropPlan(sh)
		return
	}
	kept := idlePlans
	if len(s.cluster.pools)+len(s.cluster.scopes) < idlePlans {
		kept = max(kept, len(s.pods)/podsPerIdlePlan)
	}
	for sh.idle = s.idle.PushFront(sh); s.idle.Len() > kept; {
		oldest := s.idle.Remove(s.idle.Back()).(*shape)
		oldest.idle = nil
		s.cluster.dropPlan(oldest)
	}
}

func (c *cluster) dropPlan(s *shape) {
	p := s.plan
	if p.pool != nil {
		c.pools.drop(p.needs.key)
	}
	c.dropCounts(p)
	s.plan = nil
	c.dropShape(s)
}

func (c *cluster) dropCounts(p *plan) {
	c.dropConstraints(p.hardSpread)
	c.dropConstraints(p.softSpread)
	for _, counter := range append(p.affinity, p.antiAffinity...) {
		c.dropCounter(counter)
	}
	c.dropTerms(p.preferred)
}
