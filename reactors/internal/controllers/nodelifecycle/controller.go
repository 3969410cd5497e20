// Package nodelifecycle keeps a node's NoSchedule taints in step with its
// conditions and its cordon.
package nodelifecycle

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/nodestate"
	"github.com/fakecluster/fakecluster/internal/store"
)

const actor = "node-controller"

type rule struct {
	taint   string
	applies func(*corev1.Node) bool
}

func when(conditionType corev1.NodeConditionType, status corev1.ConditionStatus) func(*corev1.Node) bool {
	return func(node *corev1.Node) bool { return nodestate.Condition(node, conditionType) == status }
}

var notReady, unreachable = when(corev1.NodeReady, corev1.ConditionFalse), when(corev1.NodeReady, corev1.ConditionUnknown)

var rules = []rule{
	{corev1.TaintNodeNotReady, notReady},
	{corev1.TaintNodeUnreachable, unreachable},
	{corev1.TaintNodeMemoryPressure, when(corev1.NodeMemoryPressure, corev1.ConditionTrue)},
	{corev1.TaintNodeDiskPressure, when(corev1.NodeDiskPressure, corev1.ConditionTrue)},
	{corev1.TaintNodePIDPressure, when(corev1.NodePIDPressure, corev1.ConditionTrue)},
	{corev1.TaintNodeNetworkUnavailable, when(corev1.NodeNetworkUnavailable, corev1.ConditionTrue)},
	{corev1.TaintNodeUnschedulable, func(node *corev1.Node) bool { return node.Spec.Unschedulable }},
}

func (r rule) matches(t corev1.Taint) bool {
	return t.Key == r.taint && t.Effect == corev1.TaintEffectNoSchedule
}

func (r rule) outOfStep(node *corev1.Node) bool {
	return r.applies(node) != slices.ContainsFunc(node.Spec.Taints, r.matches)
}

// Start adds the controller to e. It reacts to a change after about delay.
func Start(e *engine.Engine, delay time.Duration) {
	client, nodes := e.Client(actor), store.ViewOf[*corev1.Node](e.Store)
	outOfStep := func(node *corev1.Node) bool {
		return node != nil && slices.ContainsFunc(rules, func(r rule) bool { return r.outOfStep(node) })
	}
	var queue *loop.Queue[string]
	queue = loop.NewQueue(e.Loop, actor, delay, func(name string) {
		node := nodes.Get(store.Key{Name: name})
		if !outOfStep(node) {
			queue.Retry(name, nil)
			return
		}
		node = node.DeepCopy()
		for _, r := range rules {
			if !r.applies(node) {
				node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, r.matches)
			} else if r.outOfStep(node) {
				node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: r.taint, Effect: corev1.TaintEffectNoSchedule, TimeAdded: ptr.To(e.Timestamp())})
			}
		}
		if len(node.Spec.Taints) == 0 {
			node.Spec.Taints = nil
		}
		queue.Retry(name, client.Update(node))
	})
	nodes.OnChange(func(old, node *corev1.Node, _ *store.Entry) {
		if outOfStep(node) {
			queue.Add(node.Name)
		} else if old != nil {
			queue.Forget(old.Name)
		}
		warnOfEvictions(e, old, node)
	})
}

// warnOfEvictions says where a real cluster would now remove the node's pods.
func warnOfEvictions(e *engine.Engine, old, node *corev1.Node) {
	if old == nil {
		return
	}
	warn := func(about *corev1.Node, field, message string) {
		if len(store.ViewOf[*corev1.Pod](e.Store).Select(store.Query{Node: old.Name})) > 0 {
			e.WarnAbout(about, field, message)
		}
	}
	noExecute := func(t corev1.Taint) bool { return t.Effect == corev1.TaintEffectNoExecute }
	switch {
	case node == nil && store.ViewOf[*corev1.Node](e.Store).Get(store.KeyOf(old)) != nil: // a fixture took its place
	case node == nil:
		warn(old, "", "the removal of a deleted node's pods is not simulated: they stay as they are")
	case slices.ContainsFunc(node.Spec.Taints, noExecute):
		warn(node, "spec.taints", "eviction by a NoExecute taint is not simulated: the node's pods stay")
	case notReady(node) || unreachable(node):
		warn(node, "status.conditions", "the loss of a node is not simulated: it gets no new pods, but those that it has keep running")
	}
}
