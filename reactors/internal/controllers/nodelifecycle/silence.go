package nodelifecycle

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/nodestate"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

const (
	gracePeriod        = 50 * time.Second
	startupGracePeriod = time.Minute // for a node with no Ready condition
)

func readiness(node *corev1.Node) corev1.ConditionStatus {
	return nodestate.Condition(node, corev1.NodeReady)
}

func conditionIndex(node *corev1.Node, conditionType corev1.NodeConditionType) int {
	return slices.IndexFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == conditionType })
}

func lastHeartbeat(node *corev1.Node) time.Time {
	if i := conditionIndex(node, corev1.NodeReady); i >= 0 {
		return node.Status.Conditions[i].LastHeartbeatTime.Time
	}
	return time.Time{}
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// graceEnd returns when a silent node is given up. The period runs from when its last
// heartbeat was seen, or from the end of a halt.
func (c *controller) graceEnd(m *member, node *corev1.Node) (end time.Time, running bool) {
	last, silent := c.engine.Heartbeats.Silent(node.Name)
	if !silent || readiness(node) == corev1.ConditionUnknown {
		return end, false
	}
	seen := nextLook(last)
	if posted := nextLook(m.posted); posted.After(seen) {
		seen = posted.Add(monitorPeriod) // a status makes the real controller take the old lease for new at its next look
	}
	seen = latest(seen, c.resumed)
	if readiness(node) == "" {
		return seen.Add(startupGracePeriod), true
	}
	return seen.Add(gracePeriod), true
}

// markUnknown gives up on a node's kubelet, and returns the node as it is then.
func (c *controller) markUnknown(old *corev1.Node) *corev1.Node {
	node, now := *old, c.engine.Timestamp()
	node.Status.Conditions = slices.Clone(old.Status.Conditions)
	for _, conditionType := range []corev1.NodeConditionType{corev1.NodeReady, corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure} {
		if i := conditionIndex(&node, conditionType); i < 0 {
			node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{
				Type: conditionType, Status: corev1.ConditionUnknown, LastHeartbeatTime: node.CreationTimestamp, LastTransitionTime: now,
				Reason: "NodeStatusNeverUpdated", Message: "Kubelet never posted node status.",
			})
		} else if condition := &node.Status.Conditions[i]; condition.Status != corev1.ConditionUnknown {
			condition.Status, condition.LastTransitionTime = corev1.ConditionUnknown, now
			condition.Reason, condition.Message = "NodeStatusUnknown", "Kubelet stopped posting node status."
		}
	}
	c.client.UpdateStatus(&node)
	// A kubelet that says it is not ready still answers for its pods.
	if key := store.KeyOf(old); presumedReady(old, c.nodes.Entry(key).Fixture) {
		c.client.Normal(old, "NodeNotReady", "Node "+old.Name+" status is now: NodeNotReady")
		c.markPodsUnready(old.Name)
	}
	return &node
}

// presumedReady is true also of a fixture that says nothing of its health.
func presumedReady(node *corev1.Node, fixture bool) bool {
	return readiness(node) == corev1.ConditionTrue || fixture && readiness(node) == ""
}

func (c *controller) markPodsUnready(node string) {
	for _, pod := range c.pods.List(store.Query{Node: node}) {
		ready := podstate.Condition(pod, corev1.PodReady)
		if ready == nil || c.pods.Entry(store.KeyOf(pod)).Held {
			continue
		}
		unready := *ready
		unready.Status = corev1.ConditionFalse
		if pod, changed := podstate.WithCondition(pod, unready, c.engine.Timestamp()); changed {
			c.client.UpdateStatus(pod)
			c.client.Warning(pod, "NodeNotReady", "Node is not ready")
		}
	}
}
