package rehearsal

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

// alikeKept bounds each step's list, which may name every node, for each of thousands of pods.
const alikeKept = 10

// abridged takes what Explain returns. An object that has just gone, or is of a custom kind, has no chains.
func abridged(why sim.Explanation, _ error) sim.Explanation {
	for _, chain := range why.Chains {
		for i := range chain.Steps {
			if step := &chain.Steps[i]; len(step.Alike) > alikeKept {
				step.Alike = slices.Clone(step.Alike[:alikeKept])
			}
		}
	}
	return why
}

func podName(namespace, name string) string { return namespace + "/pod/" + name }

// isLeaving reports whether the drain has tried to move a pod that is still there.
func isLeaving(p drain.PodReport) bool {
	return p.Outcome == drain.Terminating || p.Action == drain.Evict && p.Attempts > 0 && (p.Outcome == drain.Waiting || p.Outcome == drain.Blocked)
}

// whyStays explains a pod's eviction, once for as long as t.chains is kept.
func (r *roll) whyStays(t *turn, p drain.PodReport) sim.Explanation {
	name := podName(p.Namespace, p.Name)
	why, known := t.chains[name]
	if !known {
		why = abridged(r.cluster.ExplainEviction(name))
		if t.chains == nil {
			t.chains = map[string]sim.Explanation{}
		}
		t.chains[name] = why
	}
	return why
}

func (r *roll) neverGoes(t *turn, p drain.PodReport) bool {
	if !isLeaving(p) {
		return p.Outcome == drain.Blocked
	}
	why := r.whyStays(t, p)
	return len(why.Chains) > 0 && !why.Outlook.WaitingHelps
}

// refusedForNow reports whether the policy refuses the node only for budgets that will recover.
func (r *roll) refusedForNow(t *turn, report *drain.Report) bool {
	return errors.Is(report.Err, drain.ErrBlocked) && !report.Cordoned && !slices.ContainsFunc(report.Pods, func(p drain.PodReport) bool {
		return p.Outcome == drain.Blocked && (p.Reason != drain.ReasonBudget || len(p.Also) > 0 || !r.whyStays(t, p).Outlook.WaitingHelps)
	})
}

// skipsInTime reports whether the policy will stop waiting for a terminating pod before the drain times out.
func (r *roll) skipsInTime(p drain.PodReport) bool {
	pod := sim.Get[*corev1.Pod](r.cluster, p.Namespace+"/"+p.Name)
	return pod == nil || r.policy.Classify(drain.Facts{Pod: pod, Now: r.batchStart.Add(r.timeout)}).Action == drain.Skip
}

// atDeadEnd reports whether the node has pods left, of which none will ever go.
func (r *roll) atDeadEnd(t *turn) bool {
	found := false
	for _, p := range t.report.Pods {
		switch {
		case p.Outcome == drain.Evicted, p.Outcome == drain.Gone, p.Outcome == drain.Skipped, p.Reason == drain.ReasonTier:
		case p.Outcome == drain.Terminating && r.skipsInTime(p), !r.neverGoes(t, p):
			return false
		default:
			found = true
		}
	}
	return found
}

// blockers explains what is left on a node whose drain has failed.
func (r *roll) blockers(t *turn) []Blocker {
	blockers := []Blocker{}
	for _, p := range t.report.Pods {
		var chains []sim.Chain
		// A drain that its policy refuses tries nothing, but foresees what budgets would say.
		if isLeaving(p) || p.Outcome != drain.Skipped && (p.Reason == drain.ReasonBudget || p.Reason == drain.ReasonSeveralBudgets) {
			chains = slices.Clip(r.whyStays(t, p).Chains)
		}
		if len(chains) == 0 && (isLeaving(p) || p.Outcome == drain.Blocked || p.Outcome == drain.Waiting && p.Action == drain.Wait) {
			chains = append(chains, objection(p, p.Verdict))
		}
		if len(chains) == 0 {
			continue
		}
		for _, also := range p.Also {
			chains = append(chains, objection(p, also))
		}
		blockers = append(blockers, Blocker{Object: podName(p.Namespace, p.Name), Workload: r.workloads.nameOf(podName(p.Namespace, p.Name)), Chains: chains})
	}
	for _, volume := range t.report.Volumes {
		object := "persistentvolume/" + volume
		blockers = append(blockers, Blocker{Object: object, Chains: []sim.Chain{{
			Steps: []sim.Step{{Object: object, Reason: "VolumeAttached", Message: volume + " is still attached"}}, Outlook: sim.Outlook{WaitingHelps: true},
		}}})
	}
	return blockers
}

// objection is the chain for what only the drain knows: a rule of its policy, or a refusal that it met.
func objection(p drain.PodReport, v drain.Verdict) sim.Chain {
	object := podName(p.Namespace, p.Name)
	chain := sim.Chain{
		Steps: []sim.Step{
			{Object: object, Reason: "DrainBlocked", Message: p.Name + " holds up the drain"},
			{Object: object, Reason: string(v.Reason), Message: v.Message},
		},
		Outlook: sim.Outlook{WaitingHelps: p.Outcome != drain.Blocked},
	}
	if p.Outcome == drain.Blocked {
		chain.Outlook.Remedy = "move the pod yourself, or drain with a policy that allows it"
	}
	return chain
}
