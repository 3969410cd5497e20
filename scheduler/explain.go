package scheduler

import (
	"fmt"
	"slices"
	"strings"
)

// A refusal is what comes of an attempt in which no node fits.
type refusal struct {
	message string
	causes  cause
	// offer is the preemption that would make room, if there is one.
	offer *offer
	// hopeless is true if preemption was tried and cannot help, which ends a nomination.
	hopeless bool
}

// explain words a failure as kube-scheduler does, and looks for pods to preempt.
func (a *attempt) explain(rejected []rejection) refusal {
	total := a.cluster.nodeCount
	switch {
	case total == 0:
		return refusal{message: "no nodes available to schedule pods", hopeless: true}
	case !a.veto.fits():
		// The last words are those of the resource claim plugin, which finds no state of its own.
		return refusal{message: fmt.Sprintf("0/%d nodes are available: %s. not found", total, a.veto.reason), causes: a.veto.cause}
	}
	var r refusal
	reasons := tally{}
	for _, node := range rejected {
		reasons[node.verdict]++
		r.causes |= node.cause
	}
	r.message = reasons.summary(total, "node(s) didn't satisfy plugin(s) [NodeAffinity]")
	outlook := a.whyNotPreempt(rejected)
	if outlook == "" {
		clear(reasons)
		if r.offer = a.bestOffer(rejected, reasons); r.offer != nil {
			return r
		}
		for v := range reasons {
			r.causes |= v.cause
		}
		outlook, r.hopeless = reasons.summary(total, "Preemption is not helpful for scheduling"), true
	}
	r.message += " no new claims to deallocate, preemption: " + outlook
	return r
}

// A tally counts the nodes that gave each verdict.
type tally map[verdict]int

// summary gives the nodes that were not counted the reason rest.
func (t tally) summary(nodes int, rest string) string {
	counts := map[string]int{rest: nodes}
	for v, count := range t {
		counts[rest] -= count
		if v.cause&(byResources|byVolumes) == 0 {
			counts[v.reason] += count
			continue
		}
		for line := range strings.Lines(v.reason) {
			counts[strings.TrimSuffix(line, "\n")] += count
		}
	}
	var parts []string
	for reason, count := range counts {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, reason))
		}
	}
	slices.Sort(parts)
	return fmt.Sprintf("0/%d nodes are available: %s.", nodes, strings.Join(parts, ", "))
}
