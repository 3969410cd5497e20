// Package drain empties nodes, within their pods' disruption budgets. It is production
// code: it takes any kubernetes.Interface and knows nothing of the simulator.
//
// [Node] drains one node and [Nodes] several. [Plan] says what a drain would do, and
// touches nothing.
//
// A [Policy] decides whether each pod is evicted, is skipped, is waited for or blocks
// the drain. It is an ordered list of small rules, and a pure function. The [Default] is
// that of "kubectl drain --ignore-daemonsets"; [Kubectl], [ClusterAutoscaler] and
// [Karpenter] behave as those tools do.
//
// Whatever the policy, pods leave only through the eviction API, each by its UID. A
// drain never deletes a pod, removes a finalizer or undoes someone else's cordon.
package drain
