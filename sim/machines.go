package sim

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// AddNode brings up a machine like that of [Node], whose kubelet registers it. The node is
// not Ready for a moment, as a real one is. For one that is Ready at once, use [Cluster.Add].
// One named node-N is in the zone that [WithNodes] gives that name, so it can take over its volumes.
func (c *Cluster) AddNode(name string, opts ...NodeOption) error {
	return c.onNode("AddNode", name, func() error {
		node, err := newNode(name, zoneOf(name), opts)
		if err != nil {
			return err
		}
		return c.kubelets.Register(node)
	})
}

// RemoveNode takes a machine away without draining it, and deletes its Node; deleting the Node through a
// client does the same. Its pods stay as they are until they are collected, about a minute later.
func (c *Cluster) RemoveNode(name string) error {
	return c.onNode("RemoveNode", name, func() error { return c.kubelets.RemoveNode(name) })
}

// StopKubelet stops a node's kubelet, which is also how a crash or a partition looks to the cluster.
// Its containers go on, but no pod there starts, stops or reports. After about 50 s the node is Unknown
// and its pods unready; five minutes later, unless every node is lost, they are deleted and stay Terminating. Those are
// deadlines, so reach them with [Cluster.Advance].
func (c *Cluster) StopKubelet(node string) error {
	return c.onNode("StopKubelet", node, func() error { return c.kubelets.StopKubelet(node) })
}

// StartKubelet starts a stopped kubelet. It reports the node Ready, and catches up with its pods without restarting them.
func (c *Cluster) StartKubelet(node string) error {
	return c.onNode("StartKubelet", node, func() error { return c.kubelets.StartKubelet(node) })
}

// Reboot cuts a node's power, and has it come back after downtime, for which [Cluster.Settle] waits.
// Its containers are then found dead, with exit code 255, and restart as their policy says, with new pod IPs.
func (c *Cluster) Reboot(node string, downtime time.Duration) error {
	return c.onNode("Reboot", node, func() error { return c.kubelets.Reboot(node, downtime) })
}

// SetSystemUsage says how much of a node's "memory" or "ephemeral-storage" is used outside its pods.
// Pods use what kubeletsim.Uses says. While less than 100Mi of the memory or a tenth of the disk is left, the
// node is under pressure: its kubelet evicts one pod after another, in the real order, and refuses
// new ones. The node's condition and taint last five minutes longer.
//
//	c.SetSystemUsage("node-1", "memory", "32Gi") // all of it
func (c *Cluster) SetSystemUsage(node string, name corev1.ResourceName, quantity string) error {
	return c.onNode("SetSystemUsage", node, func() error {
		amount, err := parseQuantity("usage", name, quantity)
		if err != nil {
			return err
		}
		return c.kubelets.SetSystemUsage(node, name, amount)
	})
}

// AddStaticPod gives a node's kubelet the manifest of a static pod. The API shows it as the mirror pod
// NAME-NODE, which comes back whenever it is deleted, while the containers run on.
func (c *Cluster) AddStaticPod(node string, pod *corev1.Pod) error {
	return c.onNode("AddStaticPod", node, func() error { return c.kubelets.AddStaticPod(node, pod) })
}

// RemoveStaticPod removes the manifest that has the pod's namespace and name, which stops the static pod.
func (c *Cluster) RemoveStaticPod(node string, pod *corev1.Pod) error {
	return c.onNode("RemoveStaticPod", node, func() error { return c.kubelets.RemoveStaticPod(node, pod) })
}

func (c *Cluster) onNode(method, node string, f func() error) error {
	err := c.needKubelets()
	if err == nil {
		err = c.engine.Do(f)
	}
	if err != nil {
		return fmt.Errorf("sim: %s(%q): %w", method, node, err)
	}
	return nil
}
