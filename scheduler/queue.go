package scheduler

import (
	"container/heap"
	"container/list"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/store"
)

// A queue holds the pods that wait for a node, in groups of one shape. When one
// pod of a group fits nowhere the whole group is parked, and costs nothing until
// a change comes that could help it.
type queue struct {
	groups  map[string]*group
	waiters map[*store.Entry]*list.Element
	active  groupHeap
	parked  list.List // of *group
	arrived uint64
	key     []byte // scratch
}

type group struct {
	shape   *shape
	waiters list.List // of *waiter, by arrival
	index   int       // in active, or -1 if parked
	parking *list.Element
}

type waiter struct {
	entry   *store.Entry
	group   *group
	arrival uint64
	told    string // why it last did not fit
}

func newQueue() *queue {
	return &queue{groups: map[string]*group{}, waiters: map[*store.Entry]*list.Element{}}
}

func (g *group) head() *waiter       { return g.waiters.Front().Value.(*waiter) }
func (g *group) first() *store.Entry { return g.head().entry }

func (q *queue) has(entry *store.Entry) bool { return q.waiters[entry] != nil }

func (q *queue) anyParked() bool { return q.parked.Len() > 0 }

// demandOf returns what a waiting pod asks for, or nil if it is not waiting.
func (q *queue) demandOf(entry *store.Entry) *demand {
	if e := q.waiters[entry]; e != nil {
		return e.Value.(*waiter).group.shape.demand
	}
	return nil
}

func (q *queue) add(entry *store.Entry, pod *corev1.Pod) {
	d := demandOf(pod)
	q.key = appendShapeKey(q.key[:0], pod, d)
	if e := q.waiters[entry]; e != nil && e.Value.(*waiter).group.shape.key == string(q.key) {
		return
	}
	q.remove(entry)
	g := q.groups[string(q.key)]
	if g == nil {
		g = &group{shape: newShape(pod, d, string(q.key)), index: -1}
		q.groups[g.shape.key] = g
	} else if g.index < 0 {
		q.parked.Remove(g.parking)
	}
	q.arrived++
	q.waiters[entry] = g.waiters.PushBack(&waiter{entry: entry, group: g, arrival: q.arrived})
	if g.index < 0 {
		heap.Push(&q.active, g)
	}
}

func (q *queue) remove(entry *store.Entry) {
	e := q.waiters[entry]
	if e == nil {
		return
	}
	delete(q.waiters, entry)
	g := e.Value.(*waiter).group
	if g.waiters.Len() > 1 {
		if g.waiters.Remove(e); g.index >= 0 {
			heap.Fix(&q.active, g.index)
		}
		return
	}
	delete(q.groups, g.shape.key)
	if g.index >= 0 {
		heap.Remove(&q.active, g.index)
	} else {
		q.parked.Remove(g.parking)
	}
}

// next returns the group whose first pod is the next to try, or nil.
func (q *queue) next() *group {
	if len(q.active) == 0 {
		return nil
	}
	return q.active[0]
}

// park sets a group aside, and returns its pods that have not been told this reason
// or, without retell, any reason.
func (q *queue) park(g *group, reason string, retell bool) (untold []*store.Entry) {
	heap.Remove(&q.active, g.index)
	g.parking = q.parked.PushBack(g)
	for e := g.waiters.Back(); e != nil; e = e.Prev() {
		w := e.Value.(*waiter)
		if w.told != "" && !retell {
			break // so have all before it
		}
		if w.told != reason {
			w.told, untold = reason, append(untold, w.entry)
		}
	}
	slices.Reverse(untold)
	return untold
}

// unpark makes active again the parked groups that are worth another try.
func (q *queue) unpark(worthTrying func(*shape) bool) {
	for e := q.parked.Front(); e != nil; {
		g := e.Value.(*group)
		if e = e.Next(); worthTrying(g.shape) {
			q.parked.Remove(g.parking)
			heap.Push(&q.active, g)
		}
	}
}

type groupHeap []*group

func (h groupHeap) Len() int { return len(h) }

func (h groupHeap) Less(i, j int) bool {
	if a, b := h[i].shape.priority, h[j].shape.priority; a != b {
		return a > b
	}
	return h[i].head().arrival < h[j].head().arrival
}

func (h groupHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *groupHeap) Push(x any) {
	g := x.(*group)
	g.index, *h = len(*h), append(*h, g)
}

func (h *groupHeap) Pop() any {
	last := len(*h) - 1
	g := (*h)[last]
	g.index, (*h)[last], *h = -1, nil, (*h)[:last]
	return g
}
