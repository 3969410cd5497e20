package model

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/store"
)

// spreadSample is the number of pods and nodes above which only some bindings are checked for their
// spread, since a check reads them all. A skew stays, so a later binding shows it.
const spreadSample = 300

func antiAffinityOf(pod *corev1.Pod) []corev1.PodAffinityTerm {
	if a := pod.Spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		return a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return nil
}

// matcher returns the test of whether a term of owner's is about another pod.
func (c Choice) matcher(owner *corev1.Pod, term *corev1.PodAffinityTerm) func(*corev1.Pod) bool {
	selector, namespaces := Selector(term.LabelSelector), Selector(term.NamespaceSelector)
	return func(pod *corev1.Pod) bool {
		switch {
		case !selector.Matches(labels.Set(pod.Labels)):
			return false
		case term.NamespaceSelector == nil && len(term.Namespaces) == 0:
			return pod.Namespace == owner.Namespace
		}
		var set labels.Set
		if ns := store.ViewOf[*corev1.Namespace](c.store).Get(store.Key{Name: pod.Namespace}); ns != nil {
			set = ns.Labels
		}
		return slices.Contains(term.Namespaces, pod.Namespace) || namespaces.Matches(set)
	}
}

// domain returns the nodes that have the same value of a label as the chosen one, by name.
func (c Choice) domain(key string) []*site {
	value, labeled := c.target.node.Labels[key]
	if !labeled {
		return nil
	}
	if c.domains[key] == nil {
		byValue := map[string][]*site{}
		for _, name := range slices.Sorted(maps.Keys(c.sites)) {
			if s := c.sites[name]; s.node != nil {
				if value, ok := s.node.Labels[key]; ok {
					byValue[value] = append(byValue[value], s)
				}
			}
		}
		if c.domains == nil {
			c.domains = map[string]map[string][]*site{}
		}
		c.domains[key] = byValue
	}
	return c.domains[key][value]
}

// repelled applies anti-affinity, which works both ways.
func (c Choice) repelled() string {
	for _, term := range antiAffinityOf(c.pod) {
		matches := c.matcher(c.pod, &term)
		for _, s := range c.domain(term.TopologyKey) {
			for _, r := range s.residents {
				if c.knew(r) && matches(r.pod) {
					return fmt.Sprintf("its anti-affinity keeps it from the %s of pod %s", term.TopologyKey, r.pod.Name)
				}
			}
		}
	}
	if len(c.repelKeys) == 0 {
		return ""
	}
	for _, key := range slices.Sorted(maps.Keys(c.repelKeys)) {
		for _, s := range c.domain(key) {
			for i := 0; s.repellers > 0 && i < len(s.residents); i++ {
				r := s.residents[i]
				for _, term := range antiAffinityOf(r.pod) {
					if term.TopologyKey == key && c.knew(r) && c.matcher(r.pod, &term)(c.pod) {
						return fmt.Sprintf("the anti-affinity of pod %s keeps it from that %s", r.pod.Name, key)
					}
				}
			}
		}
	}
	return ""
}

// unseen returns how many matching pods the chooser may have counted that are on no node
// now: those that have left since, and those that it has yet to bind.
func (c Choice) unseen(matches func(*corev1.Pod) bool) (count int, ok bool) {
	if c.exact {
		return 0, true
	}
	for _, r := range c.pods {
		if r.site == nil && matches(r.pod) {
			count++
		}
	}
	for _, d := range c.departures {
		if c.within(d.at) && matches(d.pod) {
			count++
		}
	}
	return count, !c.within(c.forgotten)
}

// preceded reports whether another pod counts as placed first. Of two with the same
// constraints it does not matter which was, since one of them had to reckon with the other.
func (c Choice) preceded(other *resident) bool {
	a, b := &c.pod.Spec, &other.pod.Spec
	return c.knew(other) && (!c.within(other.placed) || maps.Equal(c.pod.Labels, other.pod.Labels) && maps.Equal(a.NodeSelector, b.NodeSelector) &&
		reflect.DeepEqual(a.TopologySpreadConstraints, b.TopologySpreadConstraints) && reflect.DeepEqual(a.Affinity, b.Affinity) && reflect.DeepEqual(a.Tolerations, b.Tolerations))
}

// unattracted applies affinity: in each term's domain there must be a pod that matches all the terms.
func (c Choice) unattracted() string {
	affinity := c.pod.Spec.Affinity
	if affinity == nil || affinity.PodAffinity == nil {
		return ""
	}
	terms := affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	var matchers []func(*corev1.Pod) bool
	for i, term := range terms {
		if matchers = append(matchers, c.matcher(c.pod, &terms[i])); c.domain(term.TopologyKey) == nil {
			return "the node lacks the label " + term.TopologyKey + " of its affinity"
		}
	}
	matches := func(pod *corev1.Pod) bool {
		return !slices.ContainsFunc(matchers, func(m func(*corev1.Pod) bool) bool { return !m(pod) })
	}
	for _, term := range terms {
		if slices.ContainsFunc(c.domain(term.TopologyKey), func(s *site) bool {
			return slices.ContainsFunc(s.residents, func(r *resident) bool { return r != c.resident && matches(r.pod) })
		}) {
			continue
		}
		first := matches(c.pod) // of a group, which may go anywhere
		for _, r := range c.pods {
			first = first && (r.site == nil || r.site.node == nil || !c.preceded(r) || !matches(r.pod) ||
				!slices.ContainsFunc(terms, func(t corev1.PodAffinityTerm) bool { return labels.Set(r.site.node.Labels).Has(t.TopologyKey) }))
		}
		if unseen, ok := c.unseen(matches); ok && unseen == 0 && !first {
			return "no pod that its affinity asks for is in the same " + term.TopologyKey
		}
	}
	return ""
}

// skewed applies the spread constraints that must hold.
func (c Choice) skewed() string {
	var hard []corev1.TopologySpreadConstraint
	for _, constraint := range c.pod.Spec.TopologySpreadConstraints {
		if constraint.WhenUnsatisfiable == corev1.ScheduleAnyway {
			continue
		}
		if hard = append(hard, constraint); !labels.Set(c.target.node.Labels).Has(constraint.TopologyKey) {
			return "the node lacks the label " + constraint.TopologyKey + " of its spread constraint"
		}
	}
	if len(hard) == 0 {
		return ""
	}
	if c.spreads++; !c.exact && c.spreads%(1+(len(c.pods)+len(c.sites))/spreadSample) != 0 {
		return ""
	}
	for _, constraint := range hard {
		if c.exceeds(&constraint, hard) {
			return fmt.Sprintf("it spreads over %s with a skew of more than %d", constraint.TopologyKey, constraint.MaxSkew)
		}
	}
	return ""
}

func (c Choice) exceeds(constraint *corev1.TopologySpreadConstraint, hard []corev1.TopologySpreadConstraint) bool {
	selector, key := Selector(constraint.LabelSelector), constraint.TopologyKey
	matches := func(pod *corev1.Pod) bool {
		return pod.Namespace == c.pod.Namespace && pod.DeletionTimestamp == nil && !selector.Empty() && selector.Matches(labels.Set(pod.Labels)) &&
			!slices.ContainsFunc(constraint.MatchLabelKeys, func(k string) bool { return labels.Set(c.pod.Labels).Has(k) && pod.Labels[k] != c.pod.Labels[k] })
	}
	counts, home := map[string]int{}, c.target.node.Labels[key]
	for _, s := range c.sites {
		if s.node == nil || !c.spreadsOver(s.node, constraint, hard) {
			continue
		}
		value, count := s.node.Labels[key], 0
		for _, r := range s.residents {
			if matches(r.pod) && (value != home || c.preceded(r)) {
				count++
			}
		}
		counts[value] += count
	}
	least := counts[home] - int(constraint.MaxSkew) // that every other domain needs
	if matches(c.pod) {
		least++
	}
	if len(counts) < int(ptr.Deref(constraint.MinDomains, 1)) {
		return least > 0
	}
	missing := 0
	for _, count := range counts {
		missing += max(0, least-count)
	}
	if missing == 0 {
		return false
	}
	unseen, ok := c.unseen(matches)
	return ok && missing > unseen
}

func (c Choice) spreadsOver(node *corev1.Node, constraint *corev1.TopologySpreadConstraint, hard []corev1.TopologySpreadConstraint) bool {
	return !slices.ContainsFunc(hard, func(h corev1.TopologySpreadConstraint) bool { return !labels.Set(node.Labels).Has(h.TopologyKey) }) &&
		(ptr.Deref(constraint.NodeAffinityPolicy, "") == corev1.NodeInclusionPolicyIgnore || selects(&c.pod.Spec, node)) &&
		(ptr.Deref(constraint.NodeTaintsPolicy, "") != corev1.NodeInclusionPolicyHonor || untolerated(c.pod.Spec.Tolerations, node) == nil)
}
