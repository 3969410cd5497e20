package scheduler

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/store"
)

const (
	notHelpful = "Preemption is not helpful for scheduling"
	noVictims  = "No preemption victims found for incoming pod"
)

// explain words a failure as kube-scheduler does. Nodes without a placement are
// those that the pod's affinity ruled out by name.
func (s *scheduler) explain(pod *corev1.Pod, placements []*placement) string {
	total := s.nodes.count
	if total == 0 {
		return "no nodes available to schedule pods"
	}
	mayPreempt := ptr.Deref(pod.Spec.PreemptionPolicy, "") != corev1.PreemptNever
	reasons, preemption := map[string]int{}, map[string]int{notHelpful: total}
	untried := total
	for _, p := range placements {
		if p == nil {
			continue
		}
		untried--
		for _, reason := range p.verdict.reasons {
			reasons[reason]++
		}
		if p.verdict.roomWouldHelp {
			preemption[notHelpful]--
			preemption[noVictims]++
			if mayPreempt && s.hasLowerPriority(p.node, priority(pod)) {
				s.engine.WarnAbout(pod, "spec.priority", "preemption is not simulated: the pod waits although pods of lower priority are in its way")
			}
		}
	}
	reasons["node(s) didn't satisfy plugin(s) [NodeAffinity]"] = untried
	outlook := "not eligible due to preemptionPolicy=Never."
	if mayPreempt {
		outlook = summary(total, preemption)
	}
	return summary(total, reasons) + " no new claims to deallocate, preemption: " + outlook
}

func summary(nodes int, reasons map[string]int) string {
	var parts []string
	for reason, count := range reasons {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, reason))
		}
	}
	slices.Sort(parts)
	return fmt.Sprintf("0/%d nodes are available: %s.", nodes, strings.Join(parts, ", "))
}

func (s *scheduler) hasLowerPriority(node *nodeInfo, than int32) bool {
	return than > s.lowestPriority && slices.ContainsFunc(s.pods.List(store.Query{Node: node.name}),
		func(pod *corev1.Pod) bool { return occupies(pod) && priority(pod) < than })
}
