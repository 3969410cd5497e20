package sim

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/nodestate"
)

// A NodeOption changes a node of [Node] or [WithNodes].
type NodeOption struct{ apply func(*corev1.Node) error }

// Node returns a Ready node in zone-a with 8 CPUs, 32Gi and room for 110 pods, and
// a real node's labels and annotations. It panics on an option that makes no sense.
func Node(name string, opts ...NodeOption) *corev1.Node {
	node, err := newNode(name, "zone-a", opts)
	if err != nil {
		panic(fmt.Sprintf("sim.Node(%q): %v", name, err))
	}
	nodestate.Complete(node)
	nodestate.MakeReady(node, metav1.Unix(kinds.Epoch().Unix(), 0))
	return node
}

// zoneOf gives node-1, node-2 and so on three zones in turn, and any other node the first.
func zoneOf(name string) string {
	n, err := strconv.ParseUint(strings.TrimPrefix(name, "node-"), 10, 32)
	if err != nil || !strings.HasPrefix(name, "node-") {
		n = 1
	}
	return "zone-" + string(rune('a'+(n+2)%3))
}

func newNode(name, zone string, opts []NodeOption) (*corev1.Node, error) {
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelTopologyZone: zone}},
		Status:     corev1.NodeStatus{Capacity: nodestate.DefaultCapacity()},
	}
	for _, opt := range opts {
		if opt.apply == nil {
			return nil, errors.New("a NodeOption is empty: make one with a function such as sim.Capacity")
		}
		if err := opt.apply(node); err != nil {
			return nil, err
		}
	}
	return node, nil
}

// Capacity sets how much of a resource the node has, all of it allocatable: Capacity("cpu", "2").
func Capacity(name corev1.ResourceName, quantity string) NodeOption {
	return NodeOption{func(node *corev1.Node) (err error) {
		node.Status.Capacity[name], err = parseQuantity("Capacity", name, quantity)
		return err
	}}
}

// NodeLabel sets a label of the node.
func NodeLabel(key, value string) NodeOption {
	return NodeOption{func(node *corev1.Node) error {
		node.Labels[key] = value
		return nil
	}}
}

// Taint adds a taint to the node.
func Taint(key, value string, effect corev1.TaintEffect) NodeOption {
	return NodeOption{func(node *corev1.Node) error {
		if effect != corev1.TaintEffectNoSchedule && effect != corev1.TaintEffectPreferNoSchedule && effect != corev1.TaintEffectNoExecute {
			return fmt.Errorf("Taint(%q): the effect must be NoSchedule, PreferNoSchedule or NoExecute, not %q", key, effect)
		}
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Value: value, Effect: effect})
		return nil
	}}
}

func parseQuantity(option string, name corev1.ResourceName, text string) (resource.Quantity, error) {
	quantity, err := resource.ParseQuantity(text)
	if err != nil || quantity.Sign() < 0 {
		return quantity, fmt.Errorf(`%s(%q, %q): want a quantity that is not negative, such as "500m" or "2Gi"`, option, name, text)
	}
	return quantity, nil
}
