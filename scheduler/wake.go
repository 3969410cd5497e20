package scheduler

import (
	"slices"
	"time"

	"github.com/fakecluster/fakecluster/internal/store"
)

// A waiting pod's message counts the nodes, so any change to one outdates it. While
// few pods wait they are told again at once. When many do, they are told at most
// every five minutes, which is how often kube-scheduler retries for no reason.
const (
	fewPods        = 100
	retellInterval = 5 * time.Minute
)

// hopes is what has happened since the last cycle that could matter to a parked pod.
type hopes struct {
	nodes     []*nodeInfo        // that were edited, or lost a pod or a nominee
	claims    map[store.Key]bool // that changed, or lost a user
	edited    bool               // a Node was
	relabeled bool               // a namespace was
	freed     bool               // a pod left a node
	storage   bool               // a volume, a class or a CSINode changed
}

// hope notes a change, if any pod could gain by it, and asks for a cycle.
func (s *scheduler) hope(note func(*hopes)) {
	if s.queue.parked.Len() > 0 || s.prospecting {
		note(&s.hopes)
		s.wake()
	}
}

func (s *scheduler) hopeFor(n *nodeInfo) {
	s.hope(func(h *hopes) {
		if !n.hopeful {
			n.hopeful, h.nodes = true, append(h.nodes, n)
		}
	})
}

func (s *scheduler) hopeForClaim(key store.Key) {
	s.hope(func(h *hopes) {
		if h.claims == nil {
			h.claims = map[store.Key]bool{}
		}
		h.claims[key] = true
	})
}

// unpark makes active the groups that a change may have helped. It reports whether pods
// that have been told why they wait may be told again, and then unparks them all
// if their messages are stale.
func (s *scheduler) unpark() (retell bool) {
	h, now, due := s.hopes, s.engine.Loop.Now(), s.retoldAt.Add(retellInterval)
	s.hopes, s.stale = hopes{}, s.stale || h.edited
	for _, n := range h.nodes {
		n.hopeful = false
	}
	retell = s.queue.size <= fewPods || !now.Before(due)
	all := retell && s.stale
	if retell {
		s.stale, s.retoldAt = false, now
	} else if s.stale {
		s.cycle.AddDeadline(cycleKey, due)
	}
	// Where it is cheap, a pod's departure has those that it could have been in the way of try every node.
	roomier := h.freed && retell && s.cluster.nodeCount <= fullSearchNodes
	if !all && !roomier && len(h.nodes) == 0 && s.queue.causes&(byVolumes|bySpread|byAffinity) == 0 {
		return retell // a pod's arrival costs nothing for those that wait already
	}
	for e := s.queue.parked.Front(); e != nil; {
		g := e.Value.(*group)
		switch e = e.Next(); {
		case g.causes == byError:
		case all || roomier && g.causes&(byPorts|byResources) != 0 || g.mayFitAnywhere(&h):
			s.queue.activate(g, nil)
		case len(h.nodes) > 0:
			s.queue.activate(g, h.nodes)
			s.prospecting = true
		}
	}
	return retell
}

// retrySpread makes active the groups that a spread constraint keeps off some node.
func (s *scheduler) retrySpread(string) {
	for e := s.queue.parked.Front(); e != nil; {
		g := e.Value.(*group)
		if e = e.Next(); g.causes&bySpread != 0 {
			s.queue.activate(g, nil)
			s.wake()
		}
	}
}

// mayFitAnywhere reports whether something that kept the group off a node has changed away from that node.
func (g *group) mayFitAnywhere(h *hopes) bool {
	plan := g.shape.plan
	left := func(c *counter) bool { return c.leftAt > g.triedAt }
	moved := func(c *counter) bool { return left(c) || c.cameAt > g.triedAt }
	return g.causes&byVolumes != 0 && (h.storage || slices.ContainsFunc(g.shape.claims, func(c claim) bool { return h.claims[c.Key] })) ||
		g.causes&bySpread != 0 && (h.edited || slices.ContainsFunc(plan.hardSpread, func(c constraint) bool { return moved(c.counter) })) ||
		g.causes&byAffinity != 0 && (h.relabeled ||
			slices.ContainsFunc(plan.affinity, moved) || slices.ContainsFunc(plan.antiAffinity, left) || slices.ContainsFunc(g.repelledBy, left))
}

// hasProspects reports whether the pod fits on one of its group's prospects, or could by preemption.
func (a *attempt) hasProspects(g *group) bool {
	if !a.veto.fits() {
		g.causes |= a.veto.cause
		return false
	}
	g.repelledBy = a.repelledBy
	if a.plan.pinned {
		return slices.ContainsFunc(a.plan.names, func(name string) bool {
			n := a.cluster.existing(name)
			return n != nil && slices.Contains(g.prospects, n) && a.couldUse(g, n)
		})
	}
	for len(g.prospects) > 0 && !a.couldUse(g, g.prospects[0]) {
		g.prospects = g.prospects[1:]
	}
	return len(g.prospects) > 0
}

func (a *attempt) couldUse(g *group, n *nodeInfo) bool {
	if n.object == nil {
		return false
	}
	v := a.filter(n)
	if g.causes |= v.cause; v.fits() || a.user.err != nil {
		return true
	}
	if n.name == a.pod.waiter.nominated {
		return !v.resolvable || !a.awaitsVictimsOn(n)
	}
	if !v.resolvable || !a.mayPreempt() {
		return false
	}
	o, v := a.offerOf(n)
	g.causes |= v.cause
	return o != nil
}

// backOff has the pod tried again after a time that doubles, from one second to ten.
func (s *scheduler) backOff(p *podInfo) {
	s.retries.AddDeadline(p, s.engine.Loop.Now().Add(min(time.Second<<min(p.waiter.failures, 4), 10*time.Second)))
	p.waiter.failures++
}
