package kubeletsim

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/nodestate"
	"github.com/fakecluster/fakecluster/internal/store"
)

// AddNode creates a node that takes pods from the start. The caller gives the
// object up, and holds the engine's lock.
func (k *Kubelets) AddNode(node *corev1.Node) error {
	k.complete(node)
	taints := slices.Clone(node.Spec.Taints)
	if err := k.client.Create(node); err != nil {
		return err
	}
	untainted := node.DeepCopy()
	untainted.Spec.Taints = taints // admission added not-ready
	return k.client.Update(untainted)
}

func (k *Kubelets) nodeChanged(old, node *corev1.Node, entry *store.Entry) {
	if node == nil {
		k.nodeIPs.release(internalIP(old))
	}
	if old != nil {
		return
	}
	if !entry.Fixture && entry.Writer != actor {
		k.nodeQueue.Add(node.Name)
	}
	for _, pod := range k.pods.List(store.Query{Node: node.Name}) {
		k.podChanged(pod, pod, k.pods.Entry(store.KeyOf(pod)))
	}
}

// register reports the status of a node that somebody else created.
func (k *Kubelets) register(name string) {
	if node := k.nodes.Get(store.Key{Name: name}); node != nil {
		node = node.DeepCopy()
		k.complete(node)
		k.client.UpdateStatus(node)
	}
}

func (k *Kubelets) complete(node *corev1.Node) {
	nodestate.Complete(node, k.engine.Timestamp())
	if len(node.Status.Addresses) == 0 {
		node.Status.Addresses = []corev1.NodeAddress{
			{Type: corev1.NodeInternalIP, Address: k.nodeIPs.take()}, {Type: corev1.NodeHostName, Address: node.Name},
		}
	}
}

func internalIP(node *corev1.Node) string {
	if node != nil {
		for _, address := range node.Status.Addresses {
			if address.Type == corev1.NodeInternalIP {
				return address.Address
			}
		}
	}
	return ""
}
