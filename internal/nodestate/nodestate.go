// Package nodestate reads a Node's conditions and taints, and makes one look as a healthy kubelet reports it.
package nodestate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DefaultCapacity returns the size of a node that does not give one.
func DefaultCapacity() corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:              *resource.NewQuantity(8, resource.DecimalSI),
		corev1.ResourceMemory:           *resource.NewQuantity(32<<30, resource.BinarySI),
		corev1.ResourceEphemeralStorage: *resource.NewQuantity(100<<30, resource.BinarySI),
		corev1.ResourcePods:             *resource.NewQuantity(110, resource.DecimalSI),
	}
}

// Complete adds to node, in place, whatever a kubelet would report that it lacks,
// apart from its addresses and conditions.
func Complete(node *corev1.Node) {
	node.Labels = withDefaults(node.Labels, map[string]string{
		corev1.LabelHostname: node.Name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64",
	})
	node.Labels = withDefaults(node.Labels, map[string]string{
		"beta.kubernetes.io/os": node.Labels[corev1.LabelOSStable], "beta.kubernetes.io/arch": node.Labels[corev1.LabelArchStable],
	})
	node.Annotations = withDefaults(node.Annotations, map[string]string{
		"node.alpha.kubernetes.io/ttl": "0", "volumes.kubernetes.io/controller-managed-attach-detach": "true",
	})
	status := &node.Status
	if status.Capacity = withDefaults(status.Capacity, status.Allocatable); len(status.Capacity) == 0 {
		status.Capacity = DefaultCapacity()
	}
	status.Allocatable = withDefaults(status.Allocatable, status.Capacity)
	status.DaemonEndpoints.KubeletEndpoint.Port = 10250
	if status.NodeInfo.KubeletVersion == "" {
		status.NodeInfo.KubeletVersion, status.NodeInfo.ContainerRuntimeVersion = "v1.34.3", "containerd://1.6.20"
		status.NodeInfo.OperatingSystem, status.NodeInfo.Architecture = node.Labels[corev1.LabelOSStable], node.Labels[corev1.LabelArchStable]
	}
}

// MakeReady gives node, in place, the conditions of a healthy one since now.
func MakeReady(node *corev1.Node, now metav1.Time) {
	healthy := Healthy()
	node.Status.Conditions = slices.Grow(node.Status.Conditions, len(healthy))
	for _, c := range healthy {
		c.LastHeartbeatTime, c.LastTransitionTime = now, now
		SetCondition(node, c)
	}
}

// ForUpdate returns a deep copy of node without its status, which is most of it, and which an update keeps as it is.
func ForUpdate(node *corev1.Node) *corev1.Node {
	next := &corev1.Node{}
	node.ObjectMeta.DeepCopyInto(&next.ObjectMeta)
	node.Spec.DeepCopyInto(&next.Spec)
	return next
}

// Healthy returns the conditions that a kubelet reports when all is well, Ready last.
func Healthy() []corev1.NodeCondition {
	return []corev1.NodeCondition{
		{Type: corev1.NodeMemoryPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasSufficientMemory", Message: "kubelet has sufficient memory available"},
		{Type: corev1.NodeDiskPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasNoDiskPressure", Message: "kubelet has no disk pressure"},
		{Type: corev1.NodePIDPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasSufficientPID", Message: "kubelet has sufficient PID available"},
		{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady", Message: "kubelet is posting ready status"},
	}
}

// SetCondition puts c after the node's other conditions, in place of any of its type.
func SetCondition(node *corev1.Node, c corev1.NodeCondition) {
	node.Status.Conditions = append(slices.DeleteFunc(node.Status.Conditions, func(old corev1.NodeCondition) bool { return old.Type == c.Type }), c)
}

// Condition returns the status of one of the node's conditions, or "" if it has none such.
func Condition(node *corev1.Node, conditionType corev1.NodeConditionType) corev1.ConditionStatus {
	for i := range node.Status.Conditions {
		if node.Status.Conditions[i].Type == conditionType {
			return node.Status.Conditions[i].Status
		}
	}
	return ""
}

func withDefaults[M ~map[K]V, K comparable, V any](m, defaults M) M {
	if m == nil {
		m = make(M, len(defaults))
	}
	for key, value := range defaults {
		if _, ok := m[key]; !ok {
			m[key] = value
		}
	}
	return m
}
