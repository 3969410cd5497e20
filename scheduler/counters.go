package scheduler

// A counter holds a number for each domain of a topology, and follows every pod that bears on it.
type counter struct {
	counterKey
	counts map[*domain]int64 // without zeros

	// For a hard spread constraint: how many domains have each count, and a count that none is below but for 0.
	histogram []int32
	floor     int64

	cameAt, leftAt uint64    // when a pod last did, even one that is terminating
	latest         *nodeInfo // that the last pod came to
	latestAt       uint64
}

type counterKey struct {
	kind     counterKind
	set      *podSet
	topology *topology
	scope    *scope // nil for all nodes
}

type counterKind int

const (
	members     counterKind = iota // the pods of the set
	liveMembers                    // those that are not terminating
	repellers                      // the pods that must be apart from those of the set
	attractors                     // the weights with which pods want to be near them, or apart
)

// A term is a counter and what each pod in it is worth.
type term struct {
	*counter
	weight int64
}

// takeCounter takes over the caller's use of set and scope.
func (c *cluster) takeCounter(kind counterKind, set *podSet, topologyKey string, scope *scope) *counter {
	key := counterKey{kind, set, c.takeTopology(topologyKey), scope}
	return c.counters.take(key, func() *counter {
		made := &counter{counterKey: key, counts: map[*domain]int64{}}
		if kind == repellers || kind == attractors {
			set.declared = append(set.declared, made)
			return made
		}
		set.counters = append(set.counters, made)
		for s := range set.shapes {
			made.addAll(s, +1, 0)
		}
		return made
	})
}

func (c *cluster) dropCounter(counter *counter) {
	if set := counter.set; c.counters.drop(counter.counterKey) {
		set.counters, set.declared = without(set.counters, counter), without(set.declared, counter)
	}
	if counter.scope != nil {
		c.dropScope(counter.scope)
	}
	c.topologies.drop(counter.topology.key)
	c.dropSet(counter.set)
}

func (c *cluster) dropTerms(terms []term) {
	for _, t := range terms {
		c.dropCounter(t.counter)
	}
}

func (c *counter) addAll(s *shape, sign int64, at uint64) {
	for p := range s.placed {
		if p.node.object != nil {
			c.add(p, p.node, sign, at)
		}
	}
}

func (c *counter) add(p *podInfo, n *nodeInfo, delta int64, at uint64) {
	d := c.topology.of[n.slot]
	if d == nil || c.scope != nil && !c.scope.includes(n) {
		return
	}
	if delta < 0 {
		c.leftAt = max(c.leftAt, at)
	} else if c.cameAt = max(c.cameAt, at); p.node == n && p.placedAt > c.latestAt {
		c.latest, c.latestAt = n, p.placedAt
	}
	if c.kind == liveMembers && p.terminating {
		return
	}
	count := addTo(c.counts, d, delta)
	if c.scope == nil || !c.scope.hard {
		return
	}
	for int64(len(c.histogram)) <= count {
		c.histogram = append(c.histogram, 0)
	}
	c.histogram[count-delta]--
	c.histogram[count]++
	c.floor = max(1, min(c.floor, count))
}

// at returns the count of a node's domain. located is false if it has none.
func (c *counter) at(n *nodeInfo) (count int64, located bool) {
	d := c.topology.of[n.slot]
	return c.counts[d], d != nil
}

// lowest returns the least count of any domain in the scope of a hard constraint.
func (c *counter) lowest() int64 {
	if len(c.counts) == 0 || len(c.counts) < len(c.scope.nodesIn) {
		return 0
	}
	for c.histogram[c.floor] == 0 {
		c.floor++
	}
	return c.floor
}
