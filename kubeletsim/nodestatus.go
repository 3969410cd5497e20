package kubeletsim

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/nodestate"
	"github.com/fakecluster/fakecluster/internal/store"
)

// statusChanged has the kubelet's next report answer somebody else's write.
func (k *kubelets) statusChanged(old, node *corev1.Node, entry *store.Entry) {
	if !maps.EqualFunc(old.Status.Capacity, node.Status.Capacity, resource.Quantity.Equal) {
		if m := k.machine(node.Name); m.reconcile == nil {
			m.reconcile = &old.Status
		}
		if !k.down(node.Name) {
			k.nodeQueue.AddAt(node.Name, k.nextBeat(node))
			k.usageChanged(node.Name, true)
		}
	}
	changed := func(c corev1.NodeCondition) bool {
		return nodestate.Condition(old, c.Type) != nodestate.Condition(node, c.Type)
	}
	if !entry.Fixture && !k.down(node.Name) && slices.ContainsFunc(nodestate.Healthy(), changed) {
		k.nodeQueue.AddDeadline(node.Name, k.nextBeat(node))
		k.machine(node.Name).overruled = true
	}
}

// report writes a node's status, if it has changed. Of a fixture's it mends only what has happened to it.
func (k *kubelets) report(name string) {
	entry, m := k.nodes.Entry(store.Key{Name: name}), k.machines[name]
	if entry == nil {
		return
	}
	old := entry.Object.(*corev1.Node)
	if m == nil {
		m = &machine{}
	}
	if k.down(name) && !k.boot(old, m) {
		return
	}
	node := old.DeepCopy()
	if m.reconcile != nil {
		followCapacity(&node.Status, m.reconcile)
	}
	if !entry.Fixture {
		k.complete(node)
	}
	if !entry.Fixture || m.announce || m.memory.short || m.disk.short || !m.memory.until.IsZero() || !m.disk.until.IsZero() {
		k.setConditions(node, old, m)
	}
	if m.announce {
		k.announce(node)
	}
	if m.bootID != "" && m.bootID != node.Status.NodeInfo.BootID {
		node.Status.NodeInfo.BootID = m.bootID
		k.recordAbout(node, engine.Event{Warning: true, Reason: "Rebooted", Message: "Node " + name + " has been rebooted, boot id: " + m.bootID})
	}
	k.recordTransitions(old, node, m)
	m.reconcile, m.announce, m.overruled = nil, false, false
	if !kinds.Equal(node, old) {
		k.client.UpdateStatus(node)
	}
}

// followCapacity moves what is allocatable by as much as the capacity has moved, unless that was written too.
func followCapacity(status, before *corev1.NodeStatus) {
	if status.Allocatable == nil {
		status.Allocatable = corev1.ResourceList{}
	}
	for name := range before.Capacity {
		if _, has := status.Capacity[name]; !has {
			delete(status.Allocatable, name)
		}
	}
	for name, capacity := range status.Capacity {
		allocatable := status.Allocatable[name].DeepCopy()
		if capacity.Equal(before.Capacity[name]) && !capacity.IsZero() || !allocatable.Equal(before.Allocatable[name]) {
			continue
		}
		reserved := before.Capacity[name].DeepCopy()
		reserved.Sub(allocatable)
		if _, had := before.Allocatable[name]; !had || reserved.Sign() <= 0 {
			status.Allocatable[name] = capacity
			continue
		}
		allocatable = capacity.DeepCopy()
		if allocatable.Sub(reserved); allocatable.Sign() < 0 {
			allocatable.Set(0)
		}
		status.Allocatable[name] = allocatable
	}
}

// setConditions gives node the kubelet's own conditions, with the times that they had in old if they have not changed.
func (k *kubelets) setConditions(node, old *corev1.Node, m *machine) {
	now := k.engine.Loop.Now()
	for _, c := range nodestate.Healthy() {
		switch {
		case c.Type == corev1.NodeMemoryPressure && m.memory.active(now):
			c.Status, c.Reason, c.Message = corev1.ConditionTrue, "KubeletHasInsufficientMemory", "kubelet has insufficient memory available"
		case c.Type == corev1.NodeDiskPressure && m.disk.active(now):
			c.Status, c.Reason, c.Message = corev1.ConditionTrue, "KubeletHasDiskPressure", "kubelet has disk pressure"
		}
		c.LastHeartbeatTime, c.LastTransitionTime = k.engine.Timestamp(), k.engine.Timestamp()
		if i := slices.IndexFunc(old.Status.Conditions, func(was corev1.NodeCondition) bool { return was.Type == c.Type && was.Status == c.Status }); i >= 0 {
			c.LastTransitionTime = old.Status.Conditions[i].LastTransitionTime
		}
		nodestate.SetCondition(node, c)
	}
	for _, p := range [...]*pressure{&m.memory, &m.disk} {
		if p.until.After(now) {
			k.nodeQueue.AddDeadline(node.Name, p.until)
		}
	}
}

var transitionReasons = map[string]string{
	"KubeletHasSufficientMemory": "NodeHasSufficientMemory", "KubeletHasInsufficientMemory": "NodeHasInsufficientMemory",
	"KubeletHasNoDiskPressure": "NodeHasNoDiskPressure", "KubeletHasDiskPressure": "NodeHasDiskPressure",
	"KubeletHasSufficientPID": "NodeHasSufficientPID", "KubeletReady": "NodeReady",
}

func (k *kubelets) recordCondition(node *corev1.Node, c corev1.NodeCondition) {
	if reason := transitionReasons[c.Reason]; reason != "" {
		k.recordAbout(node, engine.Event{Reason: reason, Message: "Node " + node.Name + " status is now: " + reason})
	}
}

func (k *kubelets) recordTransitions(old, node *corev1.Node, m *machine) {
	for _, c := range node.Status.Conditions {
		if was := nodestate.Condition(old, c.Type); was != "" && was != c.Status && (!m.announce || c.Type == corev1.NodeReady) {
			k.recordCondition(node, c)
			if m.overruled {
				k.engine.WarnAbout(node, "status.conditions", "the kubelet has put back a condition that a caller changed: use StopKubelet first, or SetSystemUsage, or a fixture node")
			}
		}
	}
}

// announce records the events of a kubelet that has just started.
func (k *kubelets) announce(node *corev1.Node) {
	k.recordAbout(node, engine.Event{Reason: "Starting", Message: "Starting kubelet."})
	for _, c := range node.Status.Conditions {
		if c.Type != corev1.NodeReady {
			k.recordCondition(node, c)
		}
	}
}
