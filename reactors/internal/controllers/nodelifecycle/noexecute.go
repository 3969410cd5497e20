package nodelifecycle

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/store"
)

// A step is what a node's NoExecute taint needs next.
type step int

const (
	rest     step = iota
	joinLine      // a first taint waits for its zone's rate limit
	retaint       // swapping or removing one does not
)

// noExecuteKey returns the key of the taint that a node's readiness calls for, or "".
func noExecuteKey(node *corev1.Node) string {
	switch readiness(node) {
	case corev1.ConditionFalse:
		return corev1.TaintNodeNotReady
	case corev1.ConditionUnknown:
		return corev1.TaintNodeUnreachable
	default:
		return ""
	}
}

func ourNoExecute(t corev1.Taint) bool {
	return t.Effect == corev1.TaintEffectNoExecute && (t.Key == corev1.TaintNodeNotReady || t.Key == corev1.TaintNodeUnreachable)
}

// compareTaints reports whether the node has our NoExecute taint of that key, and one of another.
func compareTaints(node *corev1.Node, key string) (right, wrong bool) {
	for _, t := range node.Spec.Taints {
		if ourNoExecute(t) {
			right, wrong = right || t.Key == key, wrong || t.Key != key
		}
	}
	return right, wrong
}

func (m *member) step(node *corev1.Node) step {
	key := noExecuteKey(node)
	switch right, wrong := compareTaints(node, key); {
	case key == "" && readiness(node) != corev1.ConditionTrue:
		return rest
	case wrong || key == "" && m.place != nil:
		return retaint
	case key != "" && !right && m.place == nil:
		return joinLine
	default:
		return rest
	}
}

// setNoExecute leaves the node with the taint of that key, or with neither if it is "".
func (c *controller) setNoExecute(node *corev1.Node, key string) error {
	right, wrong := compareTaints(node, key)
	missing := key != "" && !right
	if !missing && !wrong {
		return nil
	}
	node = node.DeepCopy()
	removeTaints(node, func(t corev1.Taint) bool { return ourNoExecute(t) && t.Key != key })
	if missing {
		addTaint(node, key, corev1.TaintEffectNoExecute, c.engine.Timestamp())
	}
	return c.client.Update(node)
}

// taintNext taints the first node in a zone's line. One whose taint is refused goes to the back.
func (c *controller) taintNext(z *zone) {
	now := c.engine.Loop.Now()
	if z.line.Len() > 0 && z.mayTaint(now) {
		z.nextTaint = now.Add(z.interval)
		name := z.line.Front().Value.(string)
		m, node := c.members[name], c.nodes.Get(store.Key{Name: name})
		if key := noExecuteKey(node); key != "" && c.setNoExecute(node, key) != nil {
			z.line.MoveToBack(m.place)
		} else {
			m.leaveLine()
			c.plan(m, c.nodes.Get(store.Key{Name: name}))
		}
	}
	c.planTainting(z)
}

func (c *controller) planTainting(z *zone) {
	c.taintings.Forget(z)
	switch now := c.engine.Loop.Now(); {
	case z.line.Len() == 0 || z.interval == never:
	case z.mayTaint(now):
		c.taintings.AddAt(z, now.Add(taintDelay))
	default:
		c.taintings.AddDeadline(z, z.nextTaint)
	}
}

// untaintAll stops the evictions that are under way.
func (c *controller) untaintAll() {
	for _, node := range c.nodes.List(store.Query{}) {
		if !c.members[node.Name].dormant && slices.ContainsFunc(node.Spec.Taints, ourNoExecute) {
			_ = c.setNoExecute(node, "") // the real controller does not try again either
		}
	}
}
