package scheduler

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/store"
)

// hardAffinityWeight is how much a pod that must be near others draws them to itself.
const hardAffinityWeight = 1

func matcherOf(pod *corev1.Pod, t *corev1.PodAffinityTerm) matcher {
	m := matcher{namespaces: t.Namespaces, selector: store.ParseSelector(t.LabelSelector)}
	if t.NamespaceSelector != nil {
		m.namespaceSelector = store.ParseSelector(t.NamespaceSelector)
	} else if len(m.namespaces) == 0 {
		m.namespaces = []string{pod.Namespace}
	}
	return m
}

func podAffinities(pod *corev1.Pod) (corev1.PodAffinity, corev1.PodAntiAffinity) {
	affinity := affinityOf(&pod.Spec)
	return ptr.Deref(affinity.PodAffinity, corev1.PodAffinity{}), ptr.Deref(affinity.PodAntiAffinity, corev1.PodAntiAffinity{})
}

func (c *cluster) takeTerm(kind counterKind, pod *corev1.Pod, t *corev1.PodAffinityTerm) *counter {
	return c.takeCounter(kind, c.takeSet(matcherOf(pod, t)), t.TopologyKey, nil)
}

func (c *cluster) takePreferredTerms(kind counterKind, pod *corev1.Pod) (terms []term) {
	near, apart := podAffinities(pod)
	for _, t := range near.PreferredDuringSchedulingIgnoredDuringExecution {
		terms = append(terms, term{c.takeTerm(kind, pod, &t.PodAffinityTerm), int64(t.Weight)})
	}
	for _, t := range apart.PreferredDuringSchedulingIgnoredDuringExecution {
		terms = append(terms, term{c.takeTerm(kind, pod, &t.PodAffinityTerm), -int64(t.Weight)})
	}
	return terms
}

// declaredTerms returns the counters that a pod adds to once it is on a node.
func (c *cluster) declaredTerms(pod *corev1.Pod) []term {
	near, apart := podAffinities(pod)
	terms := c.takePreferredTerms(attractors, pod)
	for _, t := range near.RequiredDuringSchedulingIgnoredDuringExecution {
		terms = append(terms, term{c.takeTerm(attractors, pod, &t), hardAffinityWeight})
	}
	for _, t := range apart.RequiredDuringSchedulingIgnoredDuringExecution {
		terms = append(terms, term{c.takeTerm(repellers, pod, &t), 1})
	}
	return terms
}

// takeAffinity gives a plan the counters of the pod's own terms. A neighbour must
// match all the required affinity terms to count toward any.
func (c *cluster) takeAffinity(p *plan, pod *corev1.Pod) {
	near, apart := podAffinities(pod)
	var all []matcher
	for _, t := range near.RequiredDuringSchedulingIgnoredDuringExecution {
		all = append(all, matcherOf(pod, &t))
	}
	for _, t := range near.RequiredDuringSchedulingIgnoredDuringExecution {
		p.affinity = append(p.affinity, c.takeCounter(members, c.takeSet(all...), t.TopologyKey, nil))
	}
	for _, t := range apart.RequiredDuringSchedulingIgnoredDuringExecution {
		p.antiAffinity = append(p.antiAffinity, c.takeTerm(members, pod, &t))
	}
	p.preferred = c.takePreferredTerms(members, pod)
}

// findNeighbours gathers the terms of other pods that select this one.
func (a *attempt) findNeighbours() {
	a.pulls = slices.Clip(a.plan.preferred)
	for _, set := range a.shape.memberOf {
		for _, c := range set.declared {
			if c.kind == repellers {
				a.repelledBy = append(a.repelledBy, c)
			} else {
				a.pulls = append(a.pulls, term{c, 1})
			}
		}
	}
}

func interPodAffinity(a *attempt, n *nodeInfo) verdict {
	switch {
	case !a.hasCompany(n):
		return reject(byAffinity, "node(s) didn't match pod affinity rules")
	case anyAt(a.plan.antiAffinity, n):
		return crowded(byAffinity, "node(s) didn't match pod anti-affinity rules")
	case anyAt(a.repelledBy, n):
		return crowded(byAffinity, "node(s) didn't satisfy existing pods anti-affinity rules")
	}
	return verdict{}
}

func anyAt(counters []*counter, n *nodeInfo) bool {
	for _, c := range counters {
		if count, _ := c.at(n); count > 0 {
			return true
		}
	}
	return false
}

// hasCompany lets the first pod of a group that wants only its own kind go to any node with the labels.
func (a *attempt) hasCompany(n *nodeInfo) bool {
	met, first := true, true
	for _, c := range a.plan.affinity {
		count, located := c.at(n)
		if !located {
			return false
		}
		met, first = met && count > 0, first && len(c.counts) == 0
	}
	return met || first && a.plan.affinity[0].set.shapes[a.shape]
}

func podAffinityScore(a *attempt, candidates []candidate) {
	if len(a.pulls) == 0 {
		return
	}
	lowest, highest := int64(math.MaxInt64), int64(math.MinInt64)
	for i := range candidates {
		c := &candidates[i]
		c.raw = 0
		for _, t := range a.pulls {
			count, _ := t.at(c.nodeInfo)
			c.raw += count * t.weight
		}
		lowest, highest = min(lowest, c.raw), max(highest, c.raw)
	}
	for i := 0; highest > lowest && i < len(candidates); i++ {
		candidates[i].total += podAffinityWeight * int64(maxScore*(float64(candidates[i].raw-lowest)/float64(highest-lowest)))
	}
}
