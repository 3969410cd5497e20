package scheduler

import (
	"slices"
	"strings"
)

// eachNode is a topology key that no label can be. It makes every node a domain.
const eachNode = "\x00"

// A topology divides the nodes into domains by the value of one label.
type topology struct {
	key     string
	domains shared[string, *domain]
	of      []*domain // by slot; nil for a node without the label
}

type domain struct {
	value string
	mark  uint64 // the last count of domains that included it
}

func (c *cluster) takeTopology(key string) *topology {
	return c.topologies.take(key, func() *topology {
		t := &topology{key: key, domains: shared[string, *domain]{}}
		for _, n := range c.slots {
			t.locate(n)
		}
		return t
	})
}

// locate follows a change to a node, none of whose pods may be counted meanwhile.
func (t *topology) locate(n *nodeInfo) {
	if missing := n.slot + 1 - len(t.of); missing > 0 {
		t.of = append(t.of, make([]*domain, missing)...)
	}
	if old := t.of[n.slot]; old != nil {
		t.domains.drop(old.value)
		t.of[n.slot] = nil
	}
	if n.object == nil {
		return
	}
	value, ok := n.name, true
	if t.key != eachNode {
		value, ok = n.object.Labels[t.key]
	}
	if ok {
		t.of[n.slot] = t.domains.take(value, func() *domain { return &domain{value: value} })
	}
}

// A scope is the nodes whose pods count toward a spread constraint.
type scope struct {
	scopeKey
	needs      *needs
	topologies []*topology       // a node must be in all; the first is the constraint's own
	nodesIn    map[*domain]int64 // kept only for a hard constraint
}

type scopeKey struct {
	needsKey, topologyKeys           string
	honorAffinity, honorTaints, hard bool
}

func (c *cluster) takeScope(key scopeKey, needs *needs, topologyKeys []string) *scope {
	key.topologyKeys, key.honorAffinity = strings.Join(topologyKeys, " "), key.honorAffinity && needs.selective
	if key.honorAffinity || key.honorTaints {
		key.needsKey = needs.key
	}
	return c.scopes.take(key, func() *scope {
		s := &scope{scopeKey: key, needs: needs, nodesIn: map[*domain]int64{}}
		for _, topologyKey := range topologyKeys {
			s.topologies = append(s.topologies, c.takeTopology(topologyKey))
		}
		for i := 0; s.hard && i < len(c.slots); i++ {
			s.enrol(c.slots[i], +1)
		}
		return s
	})
}

func (c *cluster) dropScope(s *scope) {
	if c.scopes.drop(s.scopeKey) {
		for _, t := range s.topologies {
			c.topologies.drop(t.key)
		}
	}
}

func (s *scope) includes(n *nodeInfo) bool {
	return n.object != nil && !slices.ContainsFunc(s.topologies, func(t *topology) bool { return t.of[n.slot] == nil }) &&
		(!s.honorAffinity || s.needs.matches(n.object)) && (!s.honorTaints || s.needs.tolerates(n.object))
}

func (s *scope) enrol(n *nodeInfo, sign int64) {
	if s.hard && s.includes(n) {
		addTo(s.nodesIn, s.topologies[0].of[n.slot], sign)
	}
}

// addTo keeps no zeros in counts, and returns the new count.
func addTo(counts map[*domain]int64, d *domain, delta int64) int64 {
	count := counts[d] + delta
	if count == 0 {
		delete(counts, d)
	} else {
		counts[d] = count
	}
	return count
}
