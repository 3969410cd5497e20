package scheduler

import (
	"slices"
	"time"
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
	nodes    map[string]bool // that changed, or lost a pod
	stale    bool            // a Node changed, and the messages have not followed
	retoldAt time.Time
}

func (s *scheduler) hope(node string) {
	if s.hopes.nodes == nil {
		s.hopes.nodes = map[string]bool{}
	}
	s.hopes.nodes[node] = true
	s.wake()
}

// unpark makes active the groups that now fit somewhere. It reports whether pods
// that have been told why they wait may be told again, and then unparks them all
// if their messages are stale.
func (s *scheduler) unpark() (retell bool) {
	now, due := s.engine.Loop.Now(), s.hopes.retoldAt.Add(retellInterval)
	retell = len(s.queue.waiters) <= fewPods || !now.Before(due)
	all, nodes := retell && s.hopes.stale, s.hopes.nodes
	if s.hopes.nodes = nil; retell {
		s.hopes.stale, s.hopes.retoldAt = false, now
	} else if s.hopes.stale {
		s.cycle.AddDeadline(cycleKey, due)
	}
	if !all && len(nodes) == 0 {
		return retell
	}
	s.queue.unpark(func(shape *shape) bool {
		fits := func(name string) bool {
			node := s.nodes.byName[name]
			return nodes[name] && node != nil && node.object != nil && filter(shape, node).fits()
		}
		if all || shape.pinned != nil {
			return all || slices.ContainsFunc(shape.pinned, fits)
		}
		for name := range nodes {
			if fits(name) {
				return true
			}
		}
		return false
	})
	return retell
}
