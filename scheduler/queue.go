package scheduler

import (
	"cmp"
	"container/heap"
	"container/list"
	"slices"
)

// A queue holds the pods that wait for a node, in groups of one shape. When one
// pod of a group fits nowhere the whole group is parked, and costs nothing until
// a change comes that could help it.
type queue struct {
	groups  map[groupKey]*group
	active  ranked[*group]
	parked  list.List // of *group
	causes  cause     // those of the parked groups, and perhaps more
	size    int
	arrived uint64
}

type groupKey struct {
	shape *shape
	only  *podInfo // set if the pod's fate may differ from that of others of its shape
}

type group struct {
	groupKey
	waiters list.List // of *podInfo, by arrival
	index   int       // in active, or -1 if parked
	parking *list.Element

	// What kept it off the nodes when it last tried them all.
	triedAt    uint64
	causes     cause
	repelledBy []*counter
	// prospects, if there are any, are the only nodes that can have come to take it since.
	prospects []*nodeInfo
}

// A waiter is the state of a pod that has yet to be bound.
type waiter struct {
	group     *group // nil while its binding is under way
	place     *list.Element
	arrival   uint64
	told      string // why it last did not fit
	nominated string
	failures  int         // that led to a back-off
	volumes   *volumeWait // set while its binding waits for its claims
}

func (g *group) head() *podInfo   { return g.waiters.Front().Value.(*podInfo) }
func (g *group) moveTo(index int) { g.index = index }

func (g *group) before(other *group) bool {
	if a, b := g.shape.priority, other.shape.priority; a != b {
		return a > b
	}
	return g.head().waiter.arrival < other.head().waiter.arrival
}

// add puts a pod in an active group, alone or with those of its shape.
func (q *queue) add(p *podInfo, alone bool) {
	q.remove(p)
	key, w := groupKey{shape: p.shape}, p.waiter
	if alone {
		key.only = p
	}
	g := q.groups[key]
	if g == nil {
		g = &group{groupKey: key, index: -1}
		q.groups[key] = g
	}
	if w.arrival == 0 || !alone {
		q.arrived++
		w.arrival, w.told = q.arrived, ""
	}
	w.group, w.place = g, g.waiters.PushBack(p)
	q.size++
	q.activate(g, nil)
}

func (q *queue) activate(g *group, prospects []*nodeInfo) {
	if g.prospects = prospects; g.parking != nil {
		q.parked.Remove(g.parking)
		g.parking = nil
	}
	if g.index < 0 {
		heap.Push(&q.active, g)
	}
}

func (q *queue) remove(p *podInfo) {
	g := p.waiter.group
	if g == nil {
		return
	}
	p.waiter.group = nil
	q.size--
	if g.waiters.Len() > 1 {
		if g.waiters.Remove(p.waiter.place); g.index >= 0 {
			heap.Fix(&q.active, g.index)
		}
		return
	}
	delete(q.groups, g.groupKey)
	if g.index >= 0 {
		heap.Remove(&q.active, g.index)
	} else {
		q.parked.Remove(g.parking)
	}
}

func (q *queue) park(g *group) {
	heap.Remove(&q.active, g.index)
	if q.parked.Len() == 0 {
		q.causes = 0
	}
	q.causes |= g.causes
	g.parking, g.prospects = q.parked.PushBack(g), nil
}

// pods returns all that wait, by arrival.
func (q *queue) pods() (pods []*podInfo) {
	for _, g := range q.groups {
		for e := g.waiters.Front(); e != nil; e = e.Next() {
			pods = append(pods, e.Value.(*podInfo))
		}
	}
	slices.SortFunc(pods, func(a, b *podInfo) int { return cmp.Compare(a.waiter.arrival, b.waiter.arrival) })
	return pods
}

// untold returns the pods that have not been told this reason or, without retell, any reason.
func (g *group) untold(reason string, retell bool) (pods []*podInfo) {
	for e := g.waiters.Back(); e != nil; e = e.Prev() {
		p := e.Value.(*podInfo)
		if p.waiter.told != "" && !retell {
			break // so have all before it
		}
		if p.waiter.told != reason {
			pods = append(pods, p)
		}
	}
	slices.Reverse(pods)
	return pods
}
