// Package nodeipam gives each node a /24 of 10.128.0.0/9 for its pods.
package nodeipam

import (
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/nodestate"
	"github.com/fakecluster/fakecluster/internal/store"
)

const actor = "cidrAllocator"

var errExhausted = errors.New("every /24 of 10.128.0.0/9 is taken: the node gets no pod CIDR until one is free")

type controller struct {
	engine *engine.Engine
	client engine.Client
	nodes  store.View[*corev1.Node]
	queue  *loop.Queue[string]
	pool   pool
}

// Start adds the controller to e. It reacts to a change after about delay, but at
// once to a node that the simulator itself makes.
func Start(e *engine.Engine, delay time.Duration) {
	c := &controller{engine: e, client: e.Client(actor), nodes: store.ViewOf[*corev1.Node](e.Store), pool: pool{users: map[int]int{}}}
	c.queue = loop.NewQueue(e.Loop, actor, delay, c.allocate)
	c.nodes.OnChange(c.nodeChanged)
}

// cidrs allows for a fixture that has only the older field.
func cidrs(node *corev1.Node) []string {
	switch {
	case node == nil:
		return nil
	case len(node.Spec.PodCIDRs) == 0 && node.Spec.PodCIDR != "":
		return []string{node.Spec.PodCIDR}
	default:
		return node.Spec.PodCIDRs
	}
}

func needsCIDR(entry *store.Entry) bool {
	node := entry.Object.(*corev1.Node)
	return !entry.Fixture && node.DeletionTimestamp == nil && len(cidrs(node)) == 0
}

func (c *controller) nodeChanged(old, node *corev1.Node, entry *store.Entry) {
	if before, after := cidrs(old), cidrs(node); !slices.Equal(before, after) {
		c.pool.use(before, -1)
		c.pool.use(after, +1)
	}
	switch name := entry.Object.GetName(); {
	case node == nil || !needsCIDR(entry):
		c.queue.Forget(name)
		c.queue.Retry(name, nil)
	case old != nil:
	case entry.Simulated:
		c.queue.AddAt(name, c.engine.Loop.Now())
	default:
		c.queue.Add(name)
	}
}

func (c *controller) allocate(name string) {
	node := c.nodes.Get(store.Key{Name: name})
	cidr, found := c.pool.next()
	if !found {
		c.client.Normal(node, "CIDRNotAvailable", "Node "+name+" status is now: CIDRNotAvailable")
		c.engine.WarnAbout(node, "spec.podCIDR", errExhausted.Error())
		c.queue.Retry(name, errExhausted)
		return
	}
	node = nodestate.ForUpdate(node)
	node.Spec.PodCIDR, node.Spec.PodCIDRs = cidr, []string{cidr}
	c.queue.Retry(name, c.client.Update(node))
}
