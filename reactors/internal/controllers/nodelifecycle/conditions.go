package nodelifecycle

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/nodestate"
	"github.com/fakecluster/fakecluster/internal/store"
)

// A rule says when a node has one NoSchedule taint.
type rule struct {
	taint   string
	applies func(*corev1.Node) bool
}

func when(conditionType corev1.NodeConditionType, status corev1.ConditionStatus) func(*corev1.Node) bool {
	return func(node *corev1.Node) bool { return nodestate.Condition(node, conditionType) == status }
}

var rules = []rule{
	{corev1.TaintNodeNotReady, when(corev1.NodeReady, corev1.ConditionFalse)},
	{corev1.TaintNodeUnreachable, when(corev1.NodeReady, corev1.ConditionUnknown)},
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

// A labelCopy is an old label that follows its successor.
type labelCopy struct{ from, to string }

var labelCopies = []labelCopy{{corev1.LabelOSStable, "beta.kubernetes.io/os"}, {corev1.LabelArchStable, "beta.kubernetes.io/arch"}}

// outOfStep is never true of a fixture, which keeps the labels that it is given.
func (l labelCopy) outOfStep(entry *store.Entry) bool {
	labels := entry.Object.GetLabels()
	want, wanted := labels[l.from]
	have, present := labels[l.to]
	return wanted && !entry.Fixture && (!present || have != want)
}

func outOfStep(entry *store.Entry) bool {
	return slices.ContainsFunc(rules, func(r rule) bool { return r.outOfStep(entry.Object.(*corev1.Node)) }) ||
		slices.ContainsFunc(labelCopies, func(l labelCopy) bool { return l.outOfStep(entry) })
}

// align brings a node's NoSchedule taints and its old labels into step. It is not rate limited.
func (c *controller) align(name string) {
	entry := c.nodes.Entry(store.Key{Name: name})
	if entry == nil || !outOfStep(entry) {
		c.alignments.Retry(name, nil)
		return
	}
	node := entry.Object.(*corev1.Node).DeepCopy()
	for _, r := range rules {
		if !r.applies(node) {
			removeTaints(node, r.matches)
		} else if r.outOfStep(node) {
			addTaint(node, r.taint, corev1.TaintEffectNoSchedule, c.engine.Timestamp())
		}
	}
	for _, l := range labelCopies {
		if l.outOfStep(entry) {
			node.Labels[l.to] = node.Labels[l.from]
		}
	}
	c.alignments.Retry(name, c.client.Update(node))
}

func addTaint(node *corev1.Node, key string, effect corev1.TaintEffect, now metav1.Time) {
	node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Effect: effect, TimeAdded: ptr.To(now)})
}

func removeTaints(node *corev1.Node, remove func(corev1.Taint) bool) {
	if node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, remove); len(node.Spec.Taints) == 0 {
		node.Spec.Taints = nil
	}
}
