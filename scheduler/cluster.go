package scheduler

import (
	"cmp"
	"container/list"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/fit"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/nodestate"
	"github.com/fakecluster/fakecluster/internal/store"
)

// A cluster is the scheduler's picture of the nodes and the pods on them, with all the
// counts that filters and scores read. Each change updates it at a cost of its own size.
type cluster struct {
	rand      *loop.Rand
	byName    map[string]*nodeInfo
	slots     []*nodeInfo
	vacant    []*nodeInfo
	recent    list.List // of *nodeInfo, by their last change that was not a pod's arrival
	nodeCount int

	// clock orders changes. It stands still in a trial, whose changes are undone.
	clock          uint64
	lowestPriority int32 // of any pod that was ever placed
	claimUsers     map[store.Key]int
	images         shared[string, int64] // sizes in bytes, taken by each node that has the image

	namespaceLabels func(name string) map[string]string
	shapes          map[string]*shape
	shapesByLabel   labelIndex[*shape]
	sets            shared[string, *podSet]
	setsByLabel     labelIndex[*podSet]
	counters        shared[counterKey, *counter]
	topologies      shared[string, *topology]
	scopes          shared[scopeKey, *scope]
	pools           shared[string, *pool]
	key             []byte // scratch
}

func newCluster(rand *loop.Rand, namespaceLabels func(string) map[string]string) *cluster {
	return &cluster{
		rand: rand, byName: map[string]*nodeInfo{}, lowestPriority: math.MaxInt32, claimUsers: map[store.Key]int{}, images: shared[string, int64]{},
		namespaceLabels: namespaceLabels, shapes: map[string]*shape{}, shapesByLabel: labelIndex[*shape]{},
		sets: shared[string, *podSet]{}, setsByLabel: labelIndex[*podSet]{}, counters: shared[counterKey, *counter]{},
		topologies: shared[string, *topology]{}, scopes: shared[scopeKey, *scope]{}, pools: shared[string, *pool]{},
	}
}

// A nodeInfo is a node and what is on it.
type nodeInfo struct {
	object      *corev1.Node // nil if pods name a node that does not exist
	slot        int
	allocatable fit.Resources
	used        demand
	rank        uint64 // how empty it is, and below that a number from the seed
	mark        uint64 // the last search that visited it

	name      string
	hopeful   bool // it is among the hopes
	pods      []*podInfo
	images    map[string]bool
	editedAt  uint64 // when its labels, taints, cordon or size last changed
	changedAt uint64 // that, or when it last lost a pod
	recency   *list.Element
}

// A podInfo is a pod that is on a node or waits for one.
type podInfo struct {
	entry       *store.Entry
	shape       *shape
	node        *nodeInfo // nil while it waits
	placedAt    uint64
	assumed     bool // its binding has yet to land
	terminating bool
	waiter      *waiter // nil once it is bound
}

func (p *podInfo) object() *corev1.Pod { return p.entry.Object.(*corev1.Pod) }

func (p *podInfo) String() string { return p.entry.String() }

func (c *cluster) tick() uint64 {
	c.clock++
	return c.clock
}

// setNode follows a write to a Node. It returns the node if a filter reads what changed.
func (c *cluster) setNode(old, node *corev1.Node) *nodeInfo {
	n := c.node(cmp.Or(node, old).Name)
	c.setImages(n, node)
	if n.object != nil && node != nil && sameToFilters(n.object, node) {
		n.object = node
		return nil
	}
	n.editedAt = c.tick()
	if n.object != nil {
		c.enrol(n, -1)
	}
	n.object = node
	for _, t := range c.topologies {
		t.value.locate(n)
	}
	if node != nil {
		n.allocatable = fit.ResourcesOf(allocatable(node))
		c.enrol(n, +1)
	}
	c.changed(n)
	return n
}

// enrol adds a node and its pods to every count, or with a negative sign takes them out.
func (c *cluster) enrol(n *nodeInfo, sign int64) {
	c.nodeCount += int(sign)
	for _, s := range c.scopes {
		s.value.enrol(n, sign)
	}
	for _, p := range n.pods {
		p.count(n, sign, c.clock)
	}
}

func sameToFilters(a, b *corev1.Node) bool {
	return a.Spec.Unschedulable == b.Spec.Unschedulable && store.SameLabels(a.Labels, b.Labels) &&
		slices.EqualFunc(a.Spec.Taints, b.Spec.Taints, nodestate.SameTaint) &&
		maps.Equal(allocatable(a), allocatable(b))
}

// allocatable falls back on the capacity, as the defaults that a fixture lacks would.
func allocatable(node *corev1.Node) corev1.ResourceList {
	if node.Status.Allocatable == nil {
		return node.Status.Capacity
	}
	return node.Status.Allocatable
}

func (c *cluster) node(name string) *nodeInfo {
	n := c.byName[name]
	if n != nil {
		return n
	}
	if last := len(c.vacant) - 1; last >= 0 {
		n, c.vacant = c.vacant[last], c.vacant[:last]
	} else {
		n = &nodeInfo{slot: len(c.slots)}
		n.recency, c.slots = c.recent.PushBack(n), append(c.slots, n)
	}
	n.name, c.byName[name] = name, n
	return n
}

// existing returns the node of that name, or nil.
func (c *cluster) existing(name string) *nodeInfo {
	if n := c.byName[name]; n != nil && n.object != nil {
		return n
	}
	return nil
}

func (c *cluster) changed(n *nodeInfo) {
	n.changedAt = c.clock
	c.rerank(n)
	c.recent.MoveToFront(n.recency)
	if n.object == nil && len(n.pods) == 0 {
		delete(c.byName, n.name)
		c.vacant = append(c.vacant, n)
	}
}

func (c *cluster) rerank(n *nodeInfo) {
	const digits = 1 << 24
	var room int64
	if n.used.requests.Pods < n.allocatable.Pods {
		room = 1 + freeShare(n.used.scoredMilliCPU, n.allocatable.MilliCPU, digits) + freeShare(n.used.scoredMemoryBytes, n.allocatable.MemoryBytes, digits)
	}
	n.rank = uint64(room)<<32 | c.rand.Uint64()>>32
}

func (c *cluster) place(p *podInfo, nodeName string) {
	p.node, p.placedAt = c.node(nodeName), c.tick()
	p.shape.placed[p] = true
	c.lowestPriority = min(c.lowestPriority, p.shape.priority)
	c.shift(p, p.node, +1, c.clock)
	c.rerank(p.node)
}

func (c *cluster) unplace(p *podInfo) {
	delete(p.shape.placed, p)
	c.shift(p, p.node, -1, c.tick())
	c.changed(p.node)
	p.node = nil
}

// try puts pods on a node, or with a negative sign takes them off, until it is called to undo that.
func (c *cluster) try(n *nodeInfo, sign int64, pods ...*podInfo) {
	for _, p := range pods {
		c.shift(p, n, sign, 0)
	}
}

func (c *cluster) shift(p *podInfo, n *nodeInfo, sign int64, at uint64) {
	if sign > 0 {
		n.pods = append(n.pods, p)
	} else {
		n.pods = without(n.pods, p)
	}
	n.used.add(&p.shape.demand, sign)
	for _, claim := range p.shape.claims {
		if c.claimUsers[claim.Key] += int(sign); c.claimUsers[claim.Key] == 0 {
			delete(c.claimUsers, claim.Key)
		}
	}
	p.count(n, sign, at)
}

// count updates the counters that a pod on n bears on.
func (p *podInfo) count(n *nodeInfo, sign int64, at uint64) {
	if n.object == nil {
		return
	}
	for _, set := range p.shape.memberOf {
		for _, counter := range set.counters {
			counter.add(p, n, sign, at)
		}
	}
	for _, term := range p.shape.declares {
		term.add(p, n, sign*term.weight, at)
	}
}

// setTerminating takes a pod out of the spread counts. As in kube-scheduler, that wakes nobody until the pod is gone.
func (p *podInfo) setTerminating(terminating bool) {
	if p.terminating != terminating {
		p.count(p.node, -1, 0)
		p.terminating = terminating
		p.count(p.node, +1, 0)
	}
}
