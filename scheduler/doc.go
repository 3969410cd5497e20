// Package scheduler places pods as kube-scheduler 1.34 does with its default profile,
// and gives the same messages. Tests use it through package sim, and can add a
// [Filter] or a [Score] of their own.
//
// It filters nodes by cordon, taints, node affinity, host ports, resources, volumes,
// topology spread and inter-pod affinity. It scores them with kube-scheduler's
// arithmetic and weights, and breaks ties by the seed. Pods go in order of priority,
// and preempt those of lower priority. A pod is bound a moment after its node is chosen.
//
// It departs from kube-scheduler in these ways:
//   - Above 100 nodes both score only a sample of the nodes that fit. This one's is
//     smaller, about a dozen, and includes the emptiest and the preferred. Whether a
//     pod fits at all is always exact.
//   - A claim that waits for its first consumer is neither bound nor considered. Resource
//     claims and runtime classes are ignored. Each gets a warning.
//   - An unschedulable pod is tried again as soon as a change could help it, as it is by an
//     idle kube-scheduler. A busy one would put it behind other pods during its back-off.
package scheduler
