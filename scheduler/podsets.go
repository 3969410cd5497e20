package scheduler

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// A matcher selects pods, as an affinity term or a spread constraint does.
type matcher struct {
	namespaces        []string
	namespaceSelector labels.Selector // nil for no more namespaces
	selector          labels.Selector
}

// A podSet is the pods that all of some matchers select. It follows their shapes, so a
// selector is matched once for each shape and not for each pod.
type podSet struct {
	key      string
	matchers []matcher
	under    label
	shapes   map[*shape]bool
	counters []*counter // of its members
	declared []*counter // of the pods whose terms select its members
}

func (c *cluster) takeSet(matchers ...matcher) *podSet {
	var key []byte
	for _, m := range matchers {
		_, selectable := m.selector.Requirements()
		key = fmt.Appendf(key, "%q%t%q", m.namespaces, selectable, m.selector.String())
		if m.namespaceSelector != nil {
			key = fmt.Appendf(key, "in%q", m.namespaceSelector.String())
		}
	}
	return c.sets.take(string(key), func() *podSet {
		set := &podSet{key: string(key), matchers: matchers, under: c.rarestLabel(matchers[0]), shapes: map[*shape]bool{}}
		c.setsByLabel.add(set.under, set)
		for s := range c.shapesByLabel[set.under] {
			c.review(set, s)
		}
		return set
	})
}

func (c *cluster) dropSet(set *podSet) {
	if c.sets.drop(set.key) {
		c.setsByLabel.remove(set.under, set)
		for s := range set.shapes {
			s.memberOf = without(s.memberOf, set)
		}
	}
}

// rarestLabel returns the smallest part of an index that holds all that m selects.
func (c *cluster) rarestLabel(m matcher) label {
	if len(m.namespaces) != 1 || m.namespaceSelector != nil {
		return label{}
	}
	rarest := label{namespace: m.namespaces[0]}
	requirements, _ := m.selector.Requirements()
	for _, r := range requirements {
		values, op := r.ValuesUnsorted(), r.Operator()
		if len(values) == 1 && (op == selection.Equals || op == selection.In) {
			if l := (label{rarest.namespace, r.Key(), values[0]}); len(c.shapesByLabel[l]) <= len(c.shapesByLabel[rarest]) {
				rarest = l
			}
		}
	}
	return rarest
}

func (c *cluster) file(s *shape) {
	for l := range s.filings() {
		c.shapesByLabel.add(l, s)
		for set := range c.setsByLabel[l] {
			c.review(set, s)
		}
	}
}

func (c *cluster) unfile(s *shape) {
	for l := range s.filings() {
		c.shapesByLabel.remove(l, s)
	}
	for _, set := range s.memberOf {
		delete(set.shapes, s)
	}
}

// review makes a shape a member of a set or not, and corrects the set's counters.
func (c *cluster) review(set *podSet, s *shape) {
	member := !slices.ContainsFunc(set.matchers, func(m matcher) bool { return !c.matches(m, s) })
	if member == set.shapes[s] {
		return
	}
	sign := int64(1)
	if member {
		set.shapes[s], s.memberOf = true, append(s.memberOf, set)
	} else {
		delete(set.shapes, s)
		s.memberOf, sign = without(s.memberOf, set), -1
	}
	for _, counter := range set.counters {
		counter.addAll(s, sign, c.clock)
	}
}

func (c *cluster) matches(m matcher, s *shape) bool {
	namespace := s.pod.Namespace
	return m.selector.Matches(labels.Set(s.pod.Labels)) &&
		(slices.Contains(m.namespaces, namespace) || m.namespaceSelector != nil && m.namespaceSelector.Matches(labels.Set(c.namespaceLabels(namespace))))
}

// relabelNamespace follows a change to a namespace's labels, and reports whether any term could tell.
func (c *cluster) relabelNamespace(name string) (matters bool) {
	c.tick()
	for s := range c.shapesByLabel[label{namespace: name}] {
		for _, set := range c.sets {
			if slices.ContainsFunc(set.value.matchers, func(m matcher) bool { return m.namespaceSelector != nil }) {
				c.review(set.value, s)
				matters = true
			}
		}
	}
	return matters
}
