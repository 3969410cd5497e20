package scheduler

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/fit"
)

// fullScore is kube-scheduler's 100, with more digits, so that small pods spread
// where whole points would tie.
const fullScore = 1_000_000

// The weights of kube-scheduler's default profile; least allocation has 1.
const (
	taintWeight    = 3
	affinityWeight = 2
)

// A preference holds the scores that only mean something beside those of the other nodes.
type preference struct {
	affinity int64 // sum of the weights of the preferred terms that match
	taints   int64 // PreferNoSchedule taints that the pod does not tolerate
}

func preferenceFor(pod *shape, node *nodeInfo) preference {
	p := preference{taints: int64(fit.Untolerated(node.object.Spec.Taints, pod.tolerations, corev1.TaintEffectPreferNoSchedule))}
	if pod.preferred != nil {
		p.affinity = pod.preferred.Score(node.object)
	}
	return p
}

// score weighs a preference against the highest values among the nodes that fit.
func (p preference) score(highest preference) int64 {
	return affinityWeight*fullScore*p.affinity/max(1, highest.affinity) - taintWeight*fullScore*p.taints/max(1, highest.taints)
}

// leastAllocated is the mean share of CPU and memory that would be left free.
func leastAllocated(pod *shape, node *nodeInfo) int64 {
	free := func(used, allocatable int64) int64 {
		if used >= allocatable {
			return 0
		}
		return int64(float64(allocatable-used) / float64(allocatable) * fullScore)
	}
	return (free(node.used.scoredMilliCPU+pod.scoredMilliCPU, node.allocatable.MilliCPU) +
		free(node.used.scoredMemoryBytes+pod.scoredMemoryBytes, node.allocatable.MemoryBytes)) / 2
}
