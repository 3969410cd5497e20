package tables

import (
	"cmp"
	"slices"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	nodev1 "k8s.io/api/node/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
)

var clusterLayouts = []layout{
	define(node, name, text("Status", "Roles", "Age", "Version"), wide("Internal-IP", "External-IP", "OS-Image", "Kernel-Version", "Container-Runtime")),
	define(namespace, name, text("Status", "Age")),
	define(componentStatus, name, text("Status", "Message", "Error")),
	define(lease, name, text("Holder", "Age")),
	define(priorityClass, name, integer("Value"), boolean("Global-Default"), text("Age", "PreemptionPolicy")),
	define(runtimeClass, name, text("Handler", "Age")),
	define(flowSchema, name, text("PriorityLevel", "MatchingPrecedence", "DistinguisherMethod", "Age", "MissingPL")),
	define(priorityLevel, name, text("Type", "NominalConcurrencyShares", "Queues", "HandSize", "QueueLengthLimit", "Age")),
	define(func(c *resourcev1.DeviceClass, now clock) []any { return []any{c.Name, now.age(c)} }, name, text("Age")),
	define(func(t *resourcev1.ResourceClaimTemplate, now clock) []any { return []any{t.Name, now.age(t)} }, name, text("Age")),
	define(resourceClaim, name, text("State", "Age")),
	define(resourceSlice, name, text("Node", "Driver", "Pool", "Age")),
}

func node(n *corev1.Node, now clock) []any {
	status := "Unknown"
	for _, c := range n.Status.Conditions {
		if c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue {
			status = "Ready"
		} else if c.Type == corev1.NodeReady {
			status = "NotReady"
		}
	}
	if n.Spec.Unschedulable {
		status += ",SchedulingDisabled"
	}
	info := &n.Status.NodeInfo
	return []any{
		n.Name, status, nodeRoles(n), now.age(n), info.KubeletVersion, nodeAddress(n, corev1.NodeInternalIP), nodeAddress(n, corev1.NodeExternalIP),
		cmp.Or(info.OSImage, unknown), cmp.Or(info.KernelVersion, unknown), cmp.Or(info.ContainerRuntimeVersion, unknown),
	}
}

func nodeRoles(n *corev1.Node) string {
	roles := sets.New(n.Labels["kubernetes.io/role"])
	for label := range n.Labels {
		if role, ok := strings.CutPrefix(label, "node-role.kubernetes.io/"); ok {
			roles.Insert(role)
		}
	}
	return cmp.Or(commas(sets.List(roles.Delete(""))), none)
}

func nodeAddress(n *corev1.Node, kind corev1.NodeAddressType) string {
	if i := slices.IndexFunc(n.Status.Addresses, func(a corev1.NodeAddress) bool { return a.Type == kind }); i >= 0 {
		return n.Status.Addresses[i].Address
	}
	return none
}

func namespace(n *corev1.Namespace, now clock) []any {
	return []any{n.Name, string(n.Status.Phase), now.age(n)}
}

func componentStatus(s *corev1.ComponentStatus, _ clock) []any {
	for _, c := range s.Conditions {
		if c.Type == corev1.ComponentHealthy && c.Status == corev1.ConditionTrue {
			return []any{s.Name, "Healthy", c.Message, c.Error}
		} else if c.Type == corev1.ComponentHealthy {
			return []any{s.Name, "Unhealthy", c.Message, c.Error}
		}
	}
	return []any{s.Name, "Unknown", "", ""}
}

func lease(l *coordinationv1.Lease, now clock) []any {
	return []any{l.Name, orElse(l.Spec.HolderIdentity, ""), now.age(l)}
}

func priorityClass(c *schedulingv1.PriorityClass, now clock) []any {
	return []any{c.Name, int64(c.Value), c.GlobalDefault, now.age(c), orElse(c.PreemptionPolicy, "")}
}

func runtimeClass(c *nodev1.RuntimeClass, now clock) []any {
	return []any{c.Name, c.Handler, now.age(c)}
}

func flowSchema(f *flowcontrolv1.FlowSchema, now clock) []any {
	missing := "?"
	for _, c := range f.Status.Conditions {
		if c.Type == flowcontrolv1.FlowSchemaConditionDangling {
			missing = string(c.Status)
		}
	}
	method := cmp.Or(string(orZero(f.Spec.DistinguisherMethod).Type), none)
	return []any{f.Name, f.Spec.PriorityLevelConfiguration.Name, int64(f.Spec.MatchingPrecedence), method, now.age(f), missing}
}

func priorityLevel(p *flowcontrolv1.PriorityLevelConfiguration, now clock) []any {
	cells := []any{p.Name, string(p.Spec.Type), none, none, none, none, now.age(p)}
	if limited := p.Spec.Limited; limited != nil {
		cells[2] = int64(ptr.Deref(limited.NominalConcurrencyShares, 30))
		if q := limited.LimitResponse.Queuing; q != nil {
			cells[3], cells[4], cells[5] = int64(q.Queues), int64(q.HandSize), int64(q.QueueLengthLimit)
		}
	}
	return cells
}

func resourceClaim(c *resourcev1.ResourceClaim, now clock) []any {
	var states []string
	if c.DeletionTimestamp != nil {
		states = append(states, "deleted")
	}
	if c.Status.Allocation != nil {
		states = append(states, "allocated")
	}
	if len(c.Status.ReservedFor) > 0 {
		states = append(states, "reserved")
	}
	return []any{c.Name, cmp.Or(commas(states), "pending"), now.age(c)}
}

func resourceSlice(s *resourcev1.ResourceSlice, now clock) []any {
	return []any{s.Name, orElse(s.Spec.NodeName, ""), s.Spec.Driver, s.Spec.Pool.Name, now.age(s)}
}
