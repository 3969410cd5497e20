package scheduler

import (
	"math"
	"math/bits"
)

const maxScore = 100

// The weights of kube-scheduler's default profile. The other scores have 1.
const (
	taintWeight        = 3
	nodeAffinityWeight = 2
	spreadWeight       = 2
	podAffinityWeight  = 2
)

// A candidate is a node that the pod fits on.
type candidate struct {
	*nodeInfo
	total int64

	// Scratch, for the scores that compare the candidates.
	raw      int64
	crowding float64
	ignored  bool
}

// Each of the scores adds its weighted points to the candidates' totals.
var scores = [...]func(*attempt, []candidate){preferenceScores, resourceScores, spreadScore, podAffinityScore, imageScore, userScores}

// best returns the candidates that have the top score, in their place.
func (a *attempt) best(candidates []candidate) []candidate {
	if len(candidates) <= 1 {
		return candidates
	}
	for _, score := range &scores {
		score(a, candidates)
	}
	best := candidates[:1]
	for _, c := range candidates[1:] {
		if c.total > best[0].total {
			best = append(best[:0], c)
		} else if c.total == best[0].total {
			best = append(best, c)
		}
	}
	return best
}

// preferenceScores weighs PreferNoSchedule taints and preferred node affinity against the most that any candidate has.
func preferenceScores(a *attempt, candidates []candidate) {
	if pool := a.plan.pool; pool != nil && len(pool.tiers) == 1 {
		return // all would get the same
	}
	highest := preference{1, 1}
	for i := range candidates {
		p := a.suitability(candidates[i].nodeInfo)
		highest = preference{max(highest.affinity, p.affinity), max(highest.taints, p.taints)}
	}
	for i := range candidates {
		p := a.suitability(candidates[i].nodeInfo)
		candidates[i].total += taintWeight*(maxScore-maxScore*p.taints/highest.taints) + nodeAffinityWeight*(maxScore*p.affinity/highest.affinity)
	}
}

func resourceScores(a *attempt, candidates []candidate) {
	for i := range candidates {
		c := &candidates[i]
		c.total += leastAllocated(&a.shape.scoredAs, c.nodeInfo) + balancedAllocation(&a.shape.demand, c.nodeInfo)
	}
}

// leastAllocated is the mean share of CPU and memory that would be left free.
func leastAllocated(pod *demand, n *nodeInfo) int64 {
	cpu, memory := n.allocatable.MilliCPU, n.allocatable.MemoryBytes
	score := freeShare(n.used.scoredMilliCPU+pod.scoredMilliCPU, cpu, maxScore) + freeShare(n.used.scoredMemoryBytes+pod.scoredMemoryBytes, memory, maxScore)
	if cpu > 0 && memory > 0 {
		return score / 2
	}
	return score
}

// freeShare is from 0 to whole, rounded down, whatever the amounts.
func freeShare(used, allocatable int64, whole uint64) int64 {
	if used < 0 || used >= allocatable {
		return 0
	}
	high, low := bits.Mul64(uint64(allocatable-used), whole)
	share, _ := bits.Div64(high, low, uint64(allocatable))
	return int64(share)
}

// balancedAllocation favours nodes whose CPU and memory would be equally taken. It skips a pod that asks for neither.
func balancedAllocation(pod *demand, n *nodeInfo) int64 {
	asked, used, allocatable := &pod.requests, &n.used.requests, &n.allocatable
	switch {
	case asked.MilliCPU == 0 && asked.MemoryBytes == 0:
		return 0
	case allocatable.MilliCPU == 0 || allocatable.MemoryBytes == 0:
		return maxScore
	}
	cpu := min(1, float64(used.MilliCPU+asked.MilliCPU)/float64(allocatable.MilliCPU))
	memory := min(1, float64(used.MemoryBytes+asked.MemoryBytes)/float64(allocatable.MemoryBytes))
	return int64((1 - math.Abs((cpu-memory)/2)) * maxScore)
}
