package scheduler

import (
	"container/heap"
	"container/list"
	"slices"
)

// A ranking keeps the nodes in order of score for one shape of pod. It looks again at
// a node that may have become better, and at one that has only gained pods when it
// comes to the top. So the cost of a pod does not grow with the cluster, yet it gets
// the best score that a scan of all nodes would find.
type ranking struct {
	shape      *shape
	version    uint64       // of the node cache, when last brought up to date
	placements []*placement // nil where there is no node
	tiers      []*tier
}

// A placement is how one shape would fare on one node.
type placement struct {
	node    *nodeInfo
	edition uint64 // of the node, when this was worked out
	slot    int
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
	if *p = (placement{node: node, edition: node.edition, slot: slot, verdict: filter(r.shape, node), tie: node.tie}); p.verdict.fits() {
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

// best returns the node with the highest score, or nil if none fits. In that case
// every placement is left up to date.
func (r *ranking) best() *nodeInfo {
	for _, t := range r.tiers {
		for len(t.nodes) > 0 && r.refresh(t.nodes[0]) {
		}
	}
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
	for i := 0; best.node == nil && i < len(r.placements); i++ {
		r.refresh(r.placements[i])
	}
	return best.node
}

// refresh catches a placement up with the pods that its node has gained, and reports whether it had any.
func (r *ranking) refresh(p *placement) bool {
	switch {
	case p == nil || p.edition == p.node.edition:
		return false
	case p.tier != nil && nodeResourcesFit(r.shape, p.node).fits(): // the other filters do not read pods
		p.edition, p.score, p.tie = p.node.edition, leastAllocated(r.shape, p.node), p.node.tie
		heap.Fix(p.tier, p.index)
	default:
		r.evaluate(p.slot, p.node)
	}
	return true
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

// maxPlacements bounds the memory of the rankings, at about 100 MB.
const maxPlacements = 1 << 20

// rankings holds those of the shapes seen last.
type rankings struct {
	byShape map[string]*list.Element
	recent  list.List // of *ranking, the latest first
}

// current returns the shape's ranking, up to date.
func (rs *rankings) current(shape *shape, nodes *nodeCache) *ranking {
	if rs.byShape == nil {
		rs.byShape = map[string]*list.Element{}
	}
	e := rs.byShape[shape.key]
	if e == nil {
		for rs.recent.Len() > maxPlacements/max(1000, nodes.recent.Len()) {
			delete(rs.byShape, rs.recent.Remove(rs.recent.Back()).(*ranking).shape.key)
		}
		e = rs.recent.PushFront(newRanking(shape))
		rs.byShape[shape.key] = e
	}
	rs.recent.MoveToFront(e)
	r := e.Value.(*ranking)
	nodes.changedSince(r.version, func(node *nodeInfo) { r.evaluate(node.slot, node) })
	r.version = nodes.version
	return r
}
