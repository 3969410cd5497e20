// Package scheduler places pods as kube-scheduler 1.34 does with its default profile,
// and gives the same messages. Tests use it through package sim, and can add a
// [Filter] or a [Score] of their own.
//
// It filters nodes by cordon, taints, node affinity, host ports, resources, volumes,
// topology spread and inter-pod affinity. It scores them with kube-scheduler's
// arithmetic and weights, and breaks ties by the seed. Pods go in order of priority,
// and preempt those of lower priority. A pod is bound a moment after its node is chosen.
// If it has claims that wait for their first consumer, they get free volumes that the node
// can reach, or that node to be provisioned for, and the pod is bound when they are.
//
// It departs from kube-scheduler in these ways:
//   - Above 100 nodes both score only a sample of the nodes that fit. This one's is
//     smaller, about a dozen, and includes the emptiest and the preferred. Whether a
//     pod fits at all is always exact.
//   - Resource claims, runtime classes and a CSI driver's storage capacity are ignored.
//     Each gets a warning.
//   - An unschedulable pod is tried again as soon as a change could help it, as it is by an
//     idle kube-scheduler. A busy one would put it behind other pods during its back-off.
package scheduler
