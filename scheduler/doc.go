// Package scheduler places pods as kube-scheduler does. Tests use it through package sim.
//
// It filters nodes by cordon, taints, node selector and affinity, and resources.
// It scores them by PreferNoSchedule taints, preferred node affinity and least
// allocation, with kube-scheduler's weights, and breaks ties by the seed.
//
// Inter-pod affinity, topology spread, host ports, volumes and preemption are not
// simulated, and a pod that depends on one of them gets a warning. Replicas are
// spread only as far as least allocation spreads them.
package scheduler
