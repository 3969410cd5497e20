package kubeletsim

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/nodestate"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

// registrationTime is how long a new node stays not Ready.
const registrationTime = 260 * time.Millisecond

// A machine is what a kubelet knows of its node. Only a node to which something has happened has one.
type machine struct {
	started   time.Time          // of the kubelet, if it is younger than the node
	bootAt    time.Time          // while it is switched off, when it comes on
	bootID    string             // after a reboot
	cutAt     time.Time          // when it was switched off, until its pods know
	overruled bool               // a caller has changed a condition
	announce  bool               // the kubelet has yet to say that it has started
	reconcile *corev1.NodeStatus // as it was before somebody changed the capacity

	memory, disk pressure
	victim       *store.Entry // the pod that is being evicted
}

func (k *kubelets) machine(node string) *machine {
	if k.machines[node] == nil {
		k.machines[node] = &machine{}
	}
	return k.machines[node]
}

func (k *kubelets) node(name string) (*corev1.Node, error) {
	if node := k.nodes.Get(store.Key{Name: name}); node != nil {
		return node, nil
	}
	return nil, apierrors.NewNotFound(corev1.Resource("nodes"), name)
}

// AddNode creates a node that takes pods from the start. The caller gives the
// object up, and holds the engine's lock.
func (k *kubelets) AddNode(node *corev1.Node) error {
	k.complete(node)
	nodestate.MakeReady(node, k.engine.Timestamp())
	taints := slices.Clone(node.Spec.Taints)
	if err := k.client.Create(node); err != nil {
		return err
	}
	untainted := nodestate.ForUpdate(node)
	untainted.Spec.Taints = taints // admission added not-ready
	return k.client.Update(untainted)
}

// Register creates a node as a new kubelet does: not Ready at first. The caller
// gives the object up, and holds the engine's lock.
func (k *kubelets) Register(node *corev1.Node) error {
	k.complete(node)
	nodestate.MakeReady(node, k.engine.Timestamp())
	ready := &node.Status.Conditions[len(node.Status.Conditions)-1]
	ready.Status, ready.Reason, ready.Message = corev1.ConditionFalse, "KubeletNotReady", "CSINode is not yet initialized"
	address := internalIP(node)
	if err := k.client.Create(node); err != nil {
		k.nodeIPs.release(address)
		return err
	}
	k.announce(node)
	k.nodeQueue.AddAt(node.Name, k.after(registrationTime))
	return nil
}

// RemoveNode deletes a node. The caller holds the engine's lock.
func (k *kubelets) RemoveNode(name string) error {
	node, err := k.node(name)
	if err != nil {
		return err
	}
	if err := k.client.Delete(node, metav1.DeleteOptions{}); err != nil || len(node.Finalizers) == 0 {
		return err
	}
	return k.StopKubelet(name) // the Node outlasts its machine
}

func (k *kubelets) nodeChanged(old, node *corev1.Node, entry *store.Entry) {
	switch {
	case node == nil:
		k.nodeIPs.release(internalIP(old))
		delete(k.podIPs.byCIDR, old.Spec.PodCIDR)
		k.forgetMachine(old.Name)
	case old == nil:
		if entry.Fixture {
			k.nodeIPs.reserve(internalIP(node))
		} else if entry.Writer != actor {
			k.nodeQueue.Add(node.Name)
		}
		k.leases.renewSoon()
		for _, pod := range k.podsOn(node.Name) {
			if w := k.workers[pod]; w != nil && w.strayed {
				w.resume(k.engine.Loop.Now(), k.engine.Loop.Now())
				k.release(&w.claim)
				w.admitted, w.hostIP = false, ""
			}
			k.podChanged(pod.Object.(*corev1.Pod), pod.Object.(*corev1.Pod), pod)
		}
	case entry.Writer != actor:
		k.statusChanged(old, node, entry)
	}
}

func (k *kubelets) forgetMachine(name string) {
	k.nodeQueue.Forget(name)
	k.pressureQueue.Forget(name)
	if k.nodes.Get(store.Key{Name: name}) == nil { // or else a fixture has taken its place
		for _, entry := range k.podsOn(name) {
			if w := k.workers[entry]; w != nil && entry.Fixture { // it needs no node, so it goes on
				w.reportedReady = podstate.Ready(entry.Object.(*corev1.Pod))
			} else if w != nil {
				w.strayed = true
				k.podQueue.Forget(entry)
			}
		}
	}
	for _, entry := range k.staticPodsOn(name) {
		k.dropStatic(entry)
	}
	delete(k.machines, name)
	k.engine.Heartbeats.Resume(name)
}

func (k *kubelets) podsOn(node string) (entries []*store.Entry) {
	for _, pod := range k.pods.List(store.Query{Node: node}) {
		entries = append(entries, k.pods.Entry(store.KeyOf(pod)))
	}
	return entries
}

func (k *kubelets) complete(node *corev1.Node) {
	nodestate.Complete(node)
	if len(node.Status.Addresses) == 0 {
		node.Status.Addresses = []corev1.NodeAddress{
			{Type: corev1.NodeInternalIP, Address: k.nodeIPs.take()}, {Type: corev1.NodeHostName, Address: node.Name},
		}
	}
}

// recordAbout records an event about a node. A kubelet gives the node's name for its UID.
func (k *kubelets) recordAbout(node *corev1.Node, event engine.Event) {
	event.Host = node.Name
	k.client.Record(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node.Name, UID: types.UID(node.Name)}}, event)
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
