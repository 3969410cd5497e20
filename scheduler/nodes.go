package scheduler

import (
	"cmp"
	"container/list"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/fit"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
)

// A nodeInfo is a node and what its pods take of it.
type nodeInfo struct {
	name        string
	object      *corev1.Node // nil if pods name a node that does not exist
	allocatable fit.Resources
	used        demand
	tie         uint64 // of two nodes with one score, the higher wins; drawn anew at each change

	slot    int    // dense, for rankings
	edition uint64 // counts its changes
	version uint64 // of the cache, at its last change that was not a pod's arrival
	recency *list.Element
}

func (n *nodeInfo) overfull() bool {
	used := &n.used.requests
	return used.MilliCPU > n.allocatable.MilliCPU || used.MemoryBytes > n.allocatable.MemoryBytes || used.Pods > n.allocatable.Pods
}

// A nodeCache keeps nodes in the order of their last change that could have made
// them better, so that a ranking can find those without visiting the others.
type nodeCache struct {
	rand    *loop.Rand
	byName  map[string]*nodeInfo
	recent  list.List // of *nodeInfo, latest first
	vacant  []*nodeInfo
	count   int // of nodes that exist
	version uint64
}

func newNodeCache(rand *loop.Rand) *nodeCache {
	return &nodeCache{rand: rand, byName: map[string]*nodeInfo{}}
}

// setNode follows a write to a Node, and reports whether scheduling depends on what it changed.
func (c *nodeCache) setNode(old, node *corev1.Node) bool {
	n := c.info(cmp.Or(node, old).Name)
	n.object = node
	switch {
	case node == nil:
		c.count--
	case old == nil:
		c.count++
	case old.Spec.Unschedulable == node.Spec.Unschedulable && store.SameLabels(old.Labels, node.Labels) &&
		slices.EqualFunc(old.Spec.Taints, node.Spec.Taints, func(a, b corev1.Taint) bool { return a.MatchTaint(&b) && a.Value == b.Value }) &&
		maps.Equal(allocatable(old), allocatable(node)):
		return false
	}
	if node != nil {
		n.allocatable = fit.ResourcesOf(allocatable(node))
	}
	c.changed(n)
	return true
}

// allocatable falls back on the capacity, as the defaults that a fixture lacks would.
func allocatable(node *corev1.Node) corev1.ResourceList {
	if node.Status.Allocatable == nil {
		return node.Status.Capacity
	}
	return node.Status.Allocatable
}

func (c *nodeCache) addDemand(name string, d *demand, sign int64) *nodeInfo {
	n := c.info(name)
	n.used.requests.Add(&d.requests, sign)
	n.used.scoredMilliCPU += sign * d.scoredMilliCPU
	n.used.scoredMemoryBytes += sign * d.scoredMemoryBytes
	if sign > 0 {
		n.edition, n.tie = n.edition+1, c.rand.Uint64()
	} else {
		c.changed(n)
	}
	return n
}

func (c *nodeCache) info(name string) *nodeInfo {
	n := c.byName[name]
	if n != nil {
		return n
	}
	if last := len(c.vacant) - 1; last >= 0 {
		n, c.vacant = c.vacant[last], c.vacant[:last]
	} else {
		n = &nodeInfo{slot: c.recent.Len()}
		n.recency = c.recent.PushBack(n)
	}
	n.name, c.byName[name] = name, n
	return n
}

func (c *nodeCache) changed(n *nodeInfo) {
	c.version++
	n.version, n.edition, n.tie = c.version, n.edition+1, c.rand.Uint64()
	c.recent.MoveToFront(n.recency)
	if n.object == nil && n.used.requests.Pods == 0 {
		delete(c.byName, n.name)
		c.vacant = append(c.vacant, n)
	}
}

// changedSince calls f with each node that may have become better after version.
func (c *nodeCache) changedSince(version uint64, f func(*nodeInfo)) {
	for e := c.recent.Front(); e != nil && e.Value.(*nodeInfo).version > version; e = e.Next() {
		f(e.Value.(*nodeInfo))
	}
}
