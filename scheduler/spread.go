package scheduler

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/store"
)

// A constraint is a topology spread constraint, with the counts that it is judged by.
type constraint struct {
	*counter
	labeled    *topology // the one that it names; a soft constraint on hosts counts by node instead
	maxSkew    int64
	minDomains int
	self       int64 // 1 if the pod matches its own selector
}

func (c *cluster) takeConstraints(pod *corev1.Pod, needs *needs, hard bool) (taken []constraint) {
	given := slices.DeleteFunc(slices.Clone(pod.Spec.TopologySpreadConstraints), func(g corev1.TopologySpreadConstraint) bool {
		return hard != (g.WhenUnsatisfiable != corev1.ScheduleAnyway)
	})
	var keys []string
	for _, g := range given {
		keys = append(keys, g.TopologyKey)
	}
	for _, g := range given {
		selector := store.ParseSelector(g.LabelSelector)
		for _, key := range g.MatchLabelKeys {
			if value, ok := pod.Labels[key]; ok {
				same, _ := labels.SelectorFromValidatedSet(labels.Set{key: value}).Requirements()
				selector = selector.Add(same...)
			}
		}
		taken = append(taken, c.takeConstraint(pod, needs, &g, selector, keys))
	}
	return taken
}

// takeConstraint counts the pods of the nodes that have all the required labels.
func (c *cluster) takeConstraint(pod *corev1.Pod, needs *needs, given *corev1.TopologySpreadConstraint, selector labels.Selector, required []string) constraint {
	taken := constraint{labeled: c.takeTopology(given.TopologyKey), maxSkew: int64(given.MaxSkew), minDomains: int(ptr.Deref(given.MinDomains, 1))}
	if selector.Matches(labels.Set(pod.Labels)) {
		taken.self = 1
	}
	if selector.Empty() {
		selector = labels.Nothing() // as kube-scheduler counts
	}
	set, hard := c.takeSet(matcher{namespaces: []string{pod.Namespace}, selector: selector}), given.WhenUnsatisfiable != corev1.ScheduleAnyway
	if !hard && given.TopologyKey == corev1.LabelHostname {
		taken.counter = c.takeCounter(liveMembers, set, eachNode, nil)
		return taken
	}
	taken.counter = c.takeCounter(liveMembers, set, given.TopologyKey, c.takeScope(scopeKey{
		honorAffinity: ptr.Deref(given.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor) == corev1.NodeInclusionPolicyHonor,
		honorTaints:   ptr.Deref(given.NodeTaintsPolicy, "") == corev1.NodeInclusionPolicyHonor, hard: hard,
	}, needs, append([]string{given.TopologyKey}, required...)))
	return taken
}

func (c *cluster) dropConstraints(constraints []constraint) {
	for _, taken := range constraints {
		c.topologies.drop(taken.labeled.key)
		c.dropCounter(taken.counter)
	}
}

func podTopologySpread(a *attempt, n *nodeInfo) verdict {
	const reason = "node(s) didn't match pod topology spread constraints"
	for i := range a.plan.hardSpread {
		c := &a.plan.hardSpread[i]
		count, located := c.at(n)
		if !located {
			return reject(bySpread, reason+" (missing required label)")
		}
		if len(c.scope.nodesIn) >= c.minDomains {
			count -= c.lowest()
		}
		if count+c.self > c.maxSkew {
			return crowded(bySpread, reason)
		}
	}
	return verdict{}
}

// softSpread returns the pod's ScheduleAnyway constraints or, if it has none of either kind, the system's defaults.
func (a *attempt) softSpread() []constraint {
	p, pod := a.plan, a.shape.pod
	if p.softAsOf == a.peers.edition {
		return p.softSpread
	}
	old := p.softSpread
	p.softSpread, p.softAsOf = a.cluster.takeConstraints(pod, p.needs, false), a.peers.edition
	if selector := a.peers.of(pod); len(pod.Spec.TopologySpreadConstraints) == 0 && !selector.Empty() {
		for _, given := range []corev1.TopologySpreadConstraint{{TopologyKey: corev1.LabelHostname, MaxSkew: 3}, {TopologyKey: corev1.LabelTopologyZone, MaxSkew: 5}} {
			given.WhenUnsatisfiable = corev1.ScheduleAnyway
			p.softSpread = append(p.softSpread, a.cluster.takeConstraint(pod, p.needs, &given, selector, nil))
		}
	}
	a.cluster.dropConstraints(old)
	return p.softSpread
}

// spreadScore favours the domains with the fewest matching pods. A pod weighs more where there are more domains.
func spreadScore(a *attempt, candidates []candidate) {
	constraints := a.softSpread()
	if len(constraints) == 0 {
		return
	}
	// A node that lacks a label of the pod's own constraints gets no points.
	explicit := len(a.shape.pod.Spec.TopologySpreadConstraints) > 0
	for i := range candidates {
		c := &candidates[i]
		c.crowding = 0
		c.ignored = explicit && slices.ContainsFunc(constraints, func(k constraint) bool { return k.labeled.of[c.slot] == nil })
	}
	for _, k := range constraints {
		weight := math.Log(float64(a.domainsAmong(candidates, k.topology) + 2))
		for i := range candidates {
			if c := &candidates[i]; k.labeled.of[c.slot] != nil {
				count, _ := k.at(c.nodeInfo)
				c.crowding += float64(float64(count)*weight) + float64(k.maxSkew-1) // the conversion keeps every processor's rounding alike
			}
		}
	}
	lowest, highest := int64(math.MaxInt64), int64(0)
	for i := range candidates {
		if c := &candidates[i]; !c.ignored {
			c.raw = int64(math.Round(c.crowding))
			lowest, highest = min(lowest, c.raw), max(highest, c.raw)
		}
	}
	for i := range candidates {
		switch c := &candidates[i]; {
		case c.ignored:
		case highest == 0:
			c.total += spreadWeight * maxScore
		default:
			c.total += spreadWeight * (maxScore * (highest + lowest - c.raw) / highest)
		}
	}
}

// domainsAmong counts the nodes without the label as one more domain.
func (a *attempt) domainsAmong(candidates []candidate, t *topology) (count int) {
	mark, unlabeled := a.cluster.tick(), domain{}
	for i := range candidates {
		d := t.of[candidates[i].slot]
		if d == nil {
			d = &unlabeled
		}
		if !candidates[i].ignored && d.mark != mark {
			d.mark = mark
			count++
		}
	}
	return count
}
