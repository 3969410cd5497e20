package props

import (
	"github.com/fakecluster/fakecluster/internal/invariant"
	"github.com/fakecluster/fakecluster/props/internal/safety"
	"github.com/fakecluster/fakecluster/sim"
)

// Invariants returns all the invariants of this package, for any test:
//
//	sim.Test(t, f, sim.WithInvariants(props.Invariants()...))
//
// They take fixtures as given, and allow the races of a real cluster.
func Invariants() []sim.Invariant {
	return []sim.Invariant{
		NoNodeOverfilled(), NoBindingAgainstFilter(), PodsMoveForward(), OnePodPerIdentity(), RolloutsWithinBounds(), NoEvictionPastBudget(),
	}
}

// NoNodeOverfilled is "no-node-overfilled": no pod is bound to a node, or starts on one, that
// lacks room for its requests. A pod may be created with the name of a full node, whose kubelet rejects it.
func NoNodeOverfilled() sim.Invariant {
	return sim.Invariant(invariant.New("no-node-overfilled", safety.Overfill))
}

// NoBindingAgainstFilter is "no-binding-against-filter": no scheduler binds a pod against a cordon, a taint, node or
// pod affinity, host ports, spread constraints or its volumes. What changed after its node may have been chosen does not count.
func NoBindingAgainstFilter() sim.Invariant {
	return sim.Invariant(invariant.New("no-binding-against-filter", safety.Filters))
}

// PodsMoveForward is "pods-move-forward": no restart count falls, a finished pod keeps its
// phase, and a Running one is never Pending again, unless it has init containers, which a reboot runs anew.
func PodsMoveForward() sim.Invariant {
	return sim.Invariant(invariant.New("pods-move-forward", safety.Forward))
}

// OnePodPerIdentity is "one-pod-per-identity": a StatefulSet's pod does not start while the containers
// of an earlier one of its name still run. The write to blame is the forced deletion of that one.
func OnePodPerIdentity() sim.Invariant {
	return sim.Invariant(invariant.New("one-pod-per-identity", safety.Identity))
}

// RolloutsWithinBounds is "rollouts-within-bounds": no step in the rollout of a Deployment, StatefulSet or DaemonSet goes
// past its maxSurge, maxUnavailable, partition or strategy. Pods that fail, or that others take, are not steps.
func RolloutsWithinBounds() sim.Invariant {
	return sim.Invariant(invariant.New("rollouts-within-bounds", safety.Rollouts))
}

// NoEvictionPastBudget is "no-eviction-past-budget": no eviction of a healthy pod leaves fewer than its
// disruption budget needs, unless the budget could afford it when its status was written. A deletion is not an eviction.
func NoEvictionPastBudget() sim.Invariant {
	return sim.Invariant(invariant.New("no-eviction-past-budget", safety.Evictions))
}
