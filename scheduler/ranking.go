package scheduler

import (
	"container/heap"
	"slices"
)

// A ranking keeps the nodes in order of score for one shape of pod. It looks again
// only at nodes that have changed, so the cost of a pod does not grow with the
// cluster, and it picks the node that a scan of all of them would.
type ranking struct {
	shape      *shape
	version    uint64       // of the node cache, when last brought up to date
	placements []*placement // nil where there is no node
	tiers      []*tier
}

// A placement is how one shape would fare on one node.
type placement struct {
	node    *nodeInfo
	verdict verdict
	score   int64
	tie     uint64
	tier    *tier // nil if the pod does not fit
	index   int
}

// A tier is a heap of the nodes that fit and have one preference, best first.
type tier struct {
	preference
	nodes []*placement
}

func newRanking(shape *shape) *ranking { return &ranking{shape: shape} }

func (r *ranking) evaluate(slot int, node *nodeInfo) {
	if slot >= len(r.placements) {
		r.placements = append(r.placements, make([]*placement, slot+1-len(r.placements))...)
	}
	p := r.placements[slot]
	if p != nil && p.tier != nil {
		heap.Remove(p.tier, p.index)
	}
	if node.object == nil {
		r.placements[slot] = nil
		return
	}
	if p == nil {
		p = &placement{}
		r.placements[slot] = p
	}
	if *p = (placement{node: node, verdict: filter(r.shape, node), tie: node.tie}); p.verdict.fits() {
		p.score, p.tier = leastAllocated(r.shape, node), r.tierFor(preferenceFor(r.shape, node))
		heap.Push(p.tier, p)
	}
}

func (r *ranking) tierFor(p preference) *tier {
	for _, t := range r.tiers {
		if t.preference == p {
			return t
		}
	}
	t := &tier{preference: p}
	r.tiers = append(r.tiers, t)
	return t
}

// best returns the node with the highest score, or nil if none fits.
func (r *ranking) best() *nodeInfo {
	r.tiers = slices.DeleteFunc(r.tiers, func(t *tier) bool { return len(t.nodes) == 0 })
	var highest preference
	for _, t := range r.tiers {
		highest = preference{max(highest.affinity, t.affinity), max(highest.taints, t.taints)}
	}
	var best placement
	for _, t := range r.tiers {
		top := *t.nodes[0]
		if top.score += t.score(highest); best.node == nil || top.beats(&best) {
			best = top
		}
	}
	return best.node
}

func (p *placement) beats(other *placement) bool {
	return p.score > other.score || p.score == other.score && p.tie > other.tie
}

func (t *tier) Len() int           { return len(t.nodes) }
func (t *tier) Less(i, j int) bool { return t.nodes[i].beats(t.nodes[j]) }

func (t *tier) Swap(i, j int) {
	t.nodes[i], t.nodes[j] = t.nodes[j], t.nodes[i]
	t.nodes[i].index, t.nodes[j].index = i, j
}

func (t *tier) Push(x any) {
	p := x.(*placement)
	p.index, t.nodes = len(t.nodes), append(t.nodes, p)
}

func (t *tier) Pop() any {
	last := len(t.nodes) - 1
	p := t.nodes[last]
	t.nodes = t.nodes[:last]
	return p
}

// rankings holds those of the shapes seen last, the latest first.
type rankings []*ranking

// current returns the shape's ranking, up to date.
func (rs *rankings) current(shape *shape, nodes *nodeCache) *ranking {
	const kept = 32
	i := slices.IndexFunc(*rs, func(r *ranking) bool { return r.shape.key == shape.key })
	if i < 0 {
		i = min(len(*rs), kept-1)
		*rs = append((*rs)[:i], newRanking(shape))
	}
	r := (*rs)[i]
	copy((*rs)[1:], (*rs)[:i])
	(*rs)[0] = r
	nodes.changedSince(r.version, func(node *nodeInfo) { r.evaluate(node.slot, node) })
	r.version = nodes.version
	return r
}
