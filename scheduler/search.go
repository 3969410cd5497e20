package scheduler

import (
	"iter"
	"slices"
)

// Up to fullSearchNodes, kube-scheduler scores every node that fits. Above, it stops when
// it has found a share of them, and this scheduler when it has a sample from each tier:
// some of the emptiest nodes, and some that are taken in turn.
const (
	fullSearchNodes = 100
	emptiestTried   = 4
	sampleSize      = 12
	sampleTries     = 128
)

// An attempt is one try at placing a pod.
type attempt struct {
	*scheduler
	pod   *podInfo
	shape *shape
	plan  *plan

	veto       verdict // of every node at once, if it does not fit
	volumes    volumeNeeds
	repelledBy []*counter
	pulls      []term
	user       userCalls
}

// attempt begins one, which lasts until the next.
func (s *scheduler) attempt(p *podInfo) *attempt {
	a := &s.current
	*a = attempt{scheduler: s, pod: p, shape: p.shape, plan: s.planFor(p.shape)}
	if a.plan.pool != nil {
		a.plan.pool.catchUp(s.cluster)
	}
	a.findNeighbours()
	if a.plan.pinned && len(a.plan.names) == 0 {
		a.veto = reject(byNode, "pod affinity terms conflict")
	} else if err := a.resolveVolumes(); err != nil {
		a.veto = reject(byVolumes, err.Error())
	}
	return a
}

// eligible yields the nodes that the pod's affinity does not rule out by name.
func (a *attempt) eligible() iter.Seq[*nodeInfo] {
	return func(yield func(*nodeInfo) bool) {
		for _, name := range a.plan.names {
			if n := a.cluster.existing(name); n != nil && !yield(n) {
				return
			}
		}
		for i := 0; !a.plan.pinned && i < len(a.cluster.slots); i++ {
			if n := a.cluster.slots[i]; n.object != nil && !yield(n) {
				return
			}
		}
	}
}

// A rejection is a node that the pod does not fit on.
type rejection struct {
	node *nodeInfo
	verdict
}

// search returns nodes that the pod fits on or, if there are none, what each node said.
// The results last until the next search.
func (a *attempt) search() ([]candidate, []rejection) {
	a.found, a.rejected = a.found[:0], a.rejected[:0]
	if !a.veto.fits() {
		return nil, nil
	}
	if n := a.cluster.existing(a.pod.waiter.nominated); n != nil && a.filter(n).fits() {
		return append(a.found, candidate{nodeInfo: n}), nil
	}
	sampled := a.plan.pool != nil && a.cluster.nodeCount > fullSearchNodes && len(a.scores) == 0
	if sampled {
		if a.sample(); len(a.found) > 0 {
			return a.found, nil
		}
	}
	for n := range a.eligible() {
		if v := a.filter(n); v.fits() {
			a.found = append(a.found, candidate{nodeInfo: n})
		} else if len(a.found) == 0 {
			a.rejected = append(a.rejected, rejection{n, v})
		}
	}
	for i := 0; sampled && i < len(a.found); i++ {
		a.plan.leads = append(a.plan.leads, a.found[i].nodeInfo)
	}
	return a.found, a.rejected
}

// sample finds a bounded number of good candidates, and may miss those of a pod that few nodes take.
func (a *attempt) sample() {
	mark := a.cluster.tick()
	try := func(n *nodeInfo) (fits bool) {
		if n.object == nil || n.mark == mark {
			return false
		}
		if n.mark, fits = mark, a.filter(n).fits(); fits {
			a.found = append(a.found, candidate{nodeInfo: n})
		}
		return fits
	}
	leads := a.plan.leads
	for i := len(leads) - 1; i >= 0 && len(a.found) < sampleSize; i-- {
		if !try(leads[i]) {
			leads = slices.Delete(leads, i, i+1)
		}
	}
	a.plan.leads = leads
	for _, n := range a.company() {
		try(n)
	}
	for _, t := range a.plan.pool.tiers {
		enough := len(a.found) + sampleSize
		for i := range min(emptiestTried, len(t.seats)) {
			for moved := true; moved; {
				moved = t.seats[i].refresh()
			}
			try(t.seats[i].node)
		}
		for tries := min(sampleTries, len(t.seats)); tries > 0 && len(a.found) < enough; tries-- {
			t.cursor = (t.cursor + 1) % len(t.seats)
			try(t.seats[t.cursor].node)
		}
	}
}

// company returns the nodes that pods which this one may want to be near came to last.
func (a *attempt) company() (nodes []*nodeInfo) {
	for _, c := range a.plan.affinity {
		nodes = append(nodes, c.latest)
	}
	for _, t := range a.pulls {
		if t.weight > 0 {
			nodes = append(nodes, t.latest)
		}
	}
	nodes = slices.DeleteFunc(nodes, func(n *nodeInfo) bool { return n == nil })
	slices.SortFunc(nodes, func(a, b *nodeInfo) int { return a.slot - b.slot }) // the terms are in no order
	return nodes
}
