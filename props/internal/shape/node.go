package shape

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/fakecluster/fakecluster/props/internal/draw"
)

const taintKey = "dedicated"

// NodeName returns the name of the node at an index.
func NodeName(i int) string { return "node-" + strconv.Itoa(i+1) }

// Node returns a node that leaves all but its name to its kubelet.
func Node(name string) *corev1.Node { return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}} }

// SetZone puts a node in a zone.
func SetZone(node *corev1.Node, zone string) {
	metav1.SetMetaDataLabel(&node.ObjectMeta, corev1.LabelTopologyZone, zone)
}

// SetCapacity says how much a node has room for.
func SetCapacity(node *corev1.Node, cpus, memoryGi, pods int) {
	node.Status.Capacity = corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewQuantity(int64(cpus), resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(int64(memoryGi)<<30, resource.BinarySI),
		corev1.ResourcePods:   *resource.NewQuantity(int64(pods), resource.DecimalSI),
	}
}

// AnyNode draws a node that has no name yet.
func AnyNode(t *rapid.T) *corev1.Node {
	node := Node("")
	if zone := draw.Pick(draw.Roll(t), "", "", "zone-a", "zone-b"); zone != "" {
		SetZone(node, zone)
	}
	switch draw.Roll(t).Below(8) {
	case 4, 5:
		SetCapacity(node, 2, 4, 110)
	case 6:
		SetCapacity(node, 1, 2, 110)
	case 7:
		SetCapacity(node, 2, 4, 3)
	}
	switch draw.Roll(t).Below(20) {
	case 17:
		node.Spec.Unschedulable = true
	case 18:
		node.Spec.Taints = []corev1.Taint{{Key: taintKey, Effect: corev1.TaintEffectNoSchedule}}
	case 19:
		node.Spec.Taints = []corev1.Taint{{Key: taintKey, Effect: corev1.TaintEffectPreferNoSchedule}}
	}
	return node
}
