// Package nodelifecycle notices nodes that have gone silent, and taints nodes by their
// conditions: NoSchedule at once, and NoExecute at a rate that depends on their zone's health.
//
// The real controller looks at every node once a period. This one keeps to the same
// instants, but looks only at the nodes for which something has changed or run out.
package nodelifecycle

import (
	"container/list"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/nodestate"
	"github.com/fakecluster/fakecluster/internal/store"
)

const (
	actor         = "node-controller"
	monitorPeriod = 5 * time.Second
)

type controller struct {
	engine  *engine.Engine
	client  engine.Client
	nodes   store.View[*corev1.Node]
	pods    store.View[*corev1.Pod]
	started time.Time

	members map[string]*member
	zones   map[string]*zone
	all     census
	halted  bool      // no node is ready, so the fault is taken to be the control plane's
	resumed time.Time // when that last ended

	alignments *loop.Queue[string]
	checks     *loop.Queue[string]
	farewells  *loop.Queue[*corev1.Node]
	reviews    *loop.Queue[string] // has the one key allZones
	taintings  *loop.Queue[*zone]
}

// A member is what the controller remembers of a node.
type member struct {
	zone       *zone
	weight     census        // what it adds to its zone's
	place      *list.Element // in its zone's line, or nil
	posted     time.Time     // when its status last had a new heartbeat
	registered bool
	dormant    bool // a fixture whose health nothing has changed yet
}

// Start adds the controller to e. It reacts to a change after about delay.
func Start(e *engine.Engine, delay time.Duration) {
	c := &controller{
		engine: e, client: e.Client(actor), started: e.Loop.Now(),
		nodes: store.ViewOf[*corev1.Node](e.Store), pods: store.ViewOf[*corev1.Pod](e.Store),
		members: map[string]*member{}, zones: map[string]*zone{},
	}
	c.alignments = loop.NewQueue(e.Loop, actor, delay, c.align)
	c.checks = loop.NewQueue(e.Loop, "node monitor", 0, c.check)
	c.farewells = loop.NewQueue(e.Loop, "node removal", 0, c.farewell)
	c.reviews = loop.NewQueue(e.Loop, "zone monitor", 0, c.review)
	c.taintings = loop.NewQueue(e.Loop, "NoExecute taints", 0, c.taintNext)
	c.nodes.OnChange(c.nodeChanged)
	e.Heartbeats.OnChange(c.heartbeatChanged)
}

// nextLook returns the first time after t at which nodes are looked at.
func nextLook(t time.Time) time.Time { return t.Truncate(monitorPeriod).Add(monitorPeriod) }

func (c *controller) nodeChanged(old, node *corev1.Node, entry *store.Entry) {
	if node == nil {
		c.nodeRemoved(old)
		return
	}
	now, m := c.engine.Loop.Now(), c.members[node.Name]
	switch {
	case old == nil:
		// The nodes that a cluster starts with were registered before it did.
		m = &member{posted: now, dormant: entry.Fixture, registered: entry.Fixture || entry.Simulated && now.Equal(c.started)}
		c.members[node.Name] = m
	case !lastHeartbeat(old).Equal(lastHeartbeat(node)):
		m.posted = now
	}
	if m.dormant && old != nil {
		m.dormant = readiness(old) == readiness(node) &&
			slices.EqualFunc(nodestate.NoExecuteTaints(old), nodestate.NoExecuteTaints(node), nodestate.SameTaint)
	}
	c.count(m, node, entry.Fixture)
	c.plan(m, node)
	if outOfStep(entry) {
		c.alignments.Add(node.Name)
	} else {
		c.alignments.Forget(node.Name)
		c.alignments.Retry(node.Name, nil)
	}
}

func (c *controller) nodeRemoved(node *corev1.Node) {
	m := c.members[node.Name]
	delete(c.members, node.Name)
	c.count(m, nil, false)
	for _, queue := range []*loop.Queue[string]{c.alignments, c.checks} {
		queue.Forget(node.Name)
		queue.Retry(node.Name, nil)
	}
	if m.registered {
		c.farewells.AddDeadline(node, nextLook(c.engine.Loop.Now()))
	}
}

func (c *controller) heartbeatChanged(name string) {
	if m, node := c.members[name], c.nodes.Get(store.Key{Name: name}); m != nil && node != nil {
		_, silent := c.engine.Heartbeats.Silent(name)
		m.dormant = m.dormant && silent && readiness(node) == corev1.ConditionUnknown // it came that way
		c.plan(m, node)
	}
}

// plan asks for the next look at a node, if it needs one.
func (c *controller) plan(m *member, node *corev1.Node) {
	next := nextLook(c.engine.Loop.Now())
	c.checks.Forget(node.Name)
	if m.dormant {
		return
	}
	if m.step(node) != rest {
		c.checks.AddAt(node.Name, next)
	}
	if !m.registered {
		c.checks.AddDeadline(node.Name, next)
	}
	if end, running := c.graceEnd(m, node); running {
		c.checks.AddDeadline(node.Name, latest(end, next))
	}
}

// check is one look at one node.
func (c *controller) check(name string) {
	m, node := c.members[name], c.nodes.Get(store.Key{Name: name})
	if !m.registered {
		m.registered = true
		c.announce(node, "RegisteredNode", "Registered Node "+name+" in Controller")
	}
	if end, running := c.graceEnd(m, node); running && !end.After(c.engine.Loop.Now()) {
		node = c.markUnknown(node)
	}
	var err error
	switch m.step(node) {
	case joinLine:
		m.place = m.zone.line.PushBack(name)
		c.askForReview(true)
	case retaint:
		m.leaveLine()
		err = c.setNoExecute(node, noExecuteKey(node))
	case rest:
	}
	if end, running := c.graceEnd(m, node); running {
		c.checks.AddDeadline(name, end)
	}
	c.checks.Retry(name, err)
}

func (c *controller) farewell(node *corev1.Node) {
	if c.members[node.Name] == nil {
		c.announce(node, "RemovingNode", "Removing Node "+node.Name+" from Controller")
	}
}

func (c *controller) announce(node *corev1.Node, reason, what string) {
	c.client.Normal(node, reason, fmt.Sprintf("Node %s event: %s", node.Name, what))
}
