package scheduler

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/fit"
	"github.com/fakecluster/fakecluster/internal/forecast"
	"github.com/fakecluster/fakecluster/internal/store"
)

// An examiner answers questions about pods, and leaves the scheduler as it found it.
type examiner struct{ s *scheduler }

// Examiner returns a read-only view of the scheduler. It needs the engine's lock.
func (s *scheduler) Examiner() forecast.Scheduler { return examiner{s} }

func (e examiner) Turn(entry *store.Entry) (turn forecast.Turn, known bool) {
	p := e.s.pods[entry]
	if p == nil {
		return turn, false
	}
	turn.Binding, turn.Likeness = p.assumed, p.shape.key
	if w := p.waiter; w != nil && w.group != nil && w.group.parking != nil && w.group.causes&(byUser|byError) != 0 {
		turn.Refusal = w.told
	}
	if spec := &p.shape.pod.Spec; spec.Affinity == nil && len(spec.TopologySpreadConstraints)+len(p.shape.claims)+len(p.shape.disks) == 0 &&
		!slices.ContainsFunc(p.shape.memberOf, func(set *podSet) bool { return len(set.declared) > 0 }) {
		var key fingerprint // its labels make no difference
		key.needs(spec)
		turn.Likeness = fmt.Sprint(string(key), p.shape.requests, p.shape.ports, p.shape.priority)
	}
	if p.node != nil {
		turn.Likeness += " on " + p.node.name
	} else if p.waiter.nominated != "" {
		turn.Likeness = p.String()
	}
	return turn, true
}

// rehearse calls f with an attempt that has no pool, engine or user's filters, while the
// pod and those that are gone are off their nodes.
func (e examiner) rehearse(p *podInfo, gone []*store.Entry, f func(*attempt)) {
	c, pod := e.s.cluster, p.shape.pod
	plan := &plan{needs: needsOf(pod)}
	plan.hardSpread = c.takeConstraints(pod, plan.needs, true)
	c.takeAffinity(plan, pod)
	var lifted []*podInfo
	orders := map[*nodeInfo][]*podInfo{}
	for i, entry := range append([]*store.Entry{p.entry}, gone...) {
		if other := e.s.pods[entry]; other != nil && other.node != nil && (i == 0 || other != p) {
			if orders[other.node] == nil {
				orders[other.node] = slices.Clone(other.node.pods)
			}
			c.try(other.node, -1, other)
			lifted = append(lifted, other)
		}
	}

	lasting := *p.shape
	if p.node != nil { // a replacement gets ephemeral volumes of its own
		lasting.claims = slices.DeleteFunc(slices.Clone(lasting.claims), func(c claim) bool { return c.ephemeral })
	}
	a := &attempt{scheduler: &scheduler{cluster: c, storage: e.s.storage, nominees: e.s.nominees}, pod: p, shape: &lasting, plan: plan}
	if err := a.resolveVolumes(); err != nil {
		a.veto = reject(byVolumes, err.Error())
	}
	a.shape = p.shape
	a.findNeighbours()
	f(a)

	for _, other := range lifted {
		c.try(other.node, +1, other)
	}
	for n, order := range orders {
		n.pods = order
	}
	c.dropCounts(plan)
}

func (e examiner) Placement(entry *store.Entry) (placement forecast.Placement) {
	e.rehearse(e.s.pods[entry], nil, func(a *attempt) {
		if placement.Veto = a.veto.reason; !a.veto.fits() {
			return
		}
		resources := append([]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage, corev1.ResourcePods},
			slices.Sorted(maps.Keys(a.shape.requests.Extended))...)
		var met forecast.Obstacle
		for n := range a.eligible() {
			v := a.obstacles(n, resources)
			placement.Verdicts, met = append(placement.Verdicts, v), met|v.Obstacles
		}
		if met&forecast.AntiAffinity != 0 {
			placement.Repellers = a.repellers()
		}
	})
	slices.SortFunc(placement.Verdicts, func(a, b forecast.Verdict) int { return strings.Compare(a.Node.Name, b.Node.Name) })
	return placement
}

// obstacles runs every filter, where scheduling stops at the first that rejects.
func (a *attempt) obstacles(n *nodeInfo, resources []corev1.ResourceName) forecast.Verdict {
	v := forecast.Verdict{Node: n.object}
	note := func(o forecast.Obstacle, met bool) {
		if met {
			v.Obstacles |= o
		}
	}
	tolerations := a.plan.needs.tolerations
	note(forecast.Cordon, n.object.Spec.Unschedulable && !toleratesCordon(tolerations))
	for i := range n.object.Spec.Taints {
		switch t := &n.object.Spec.Taints[i]; {
		case t.Effect != corev1.TaintEffectNoSchedule && t.Effect != corev1.TaintEffectNoExecute, fit.Tolerates(tolerations, t):
		case strings.HasPrefix(t.Key, "node.kubernetes.io/"):
			note(forecast.Condition, t.Key != corev1.TaintNodeUnschedulable || !n.object.Spec.Unschedulable)
		case v.Taint == nil:
			v.Taint, v.Obstacles = t, v.Obstacles|forecast.Taint
		}
	}
	for _, name := range resources {
		asked, size := forecast.Amount(&a.shape.requests, name), forecast.Amount(&n.allocatable, name)
		switch free := size - forecast.Amount(&n.used.requests, name); {
		case asked <= 0 || v.Obstacles&forecast.TooSmall != 0:
		case asked > size:
			v.Short, v.Free, v.Obstacles = name, size, v.Obstacles|forecast.TooSmall
		case asked > free && v.Short == "":
			v.Short, v.Free, v.Obstacles = name, max(free, 0), v.Obstacles|forecast.Room
		}
	}
	if volumes := volumesFit(a, n); !volumes.fits() {
		_, available := a.chooseVolumes(n.object)
		note(forecast.NoVolume, !available)
		note(forecast.VolumeZone, available && !a.volumesReach(n.object).fits())
		note(forecast.VolumeInUse, volumes.resolvable || a.volumes.lostVolume)
		v.Volumes = volumes.reason
	}
	note(forecast.Selector, !a.plan.needs.matches(n.object))
	note(forecast.Affinity, !a.hasCompany(n))
	note(forecast.AntiAffinity, anyAt(a.plan.antiAffinity, n) || anyAt(a.repelledBy, n))
	note(forecast.Spread, !podTopologySpread(a, n).fits())
	note(forecast.Ports, !nodePorts(a, n).fits())
	note(forecast.Nominee, v.Obstacles == 0 && len(a.nominees[n.name]) > 0 && !a.filter(n).fits())
	return v
}

// repellers returns the placed pods that this one must be apart from, by its own wish or theirs.
func (a *attempt) repellers() (pods []*corev1.Pod) {
	for _, s := range a.cluster.shapes {
		if slices.ContainsFunc(a.plan.antiAffinity, func(c *counter) bool { return c.set.shapes[s] }) ||
			slices.ContainsFunc(s.declares, func(t term) bool { return slices.Contains(a.repelledBy, t.counter) }) {
			for p := range s.placed {
				if p != a.pod {
					pods = append(pods, p.object())
				}
			}
		}
	}
	return store.Sort(pods)
}

func (e examiner) Seats(entry *store.Entry, gone []*store.Entry, closed string) map[*store.Entry]bool {
	p := e.s.pods[entry]
	line := []*podInfo{p}
	if p.waiter != nil && p.waiter.group != nil {
		line = nil
		for w := p.waiter.group.waiters.Front(); w != nil; w = w.Next() {
			line = append(line, w.Value.(*podInfo))
		}
	}
	seats := make(map[*store.Entry]bool, len(line))
	e.rehearse(p, gone, func(a *attempt) {
		var taken []*nodeInfo
		for more := a.veto.fits(); more; {
			before := len(taken)
			for n := range a.eligible() {
				for len(taken) < len(line) && n.name != closed && a.filter(n).fits() {
					a.cluster.try(n, +1, line[len(taken)])
					taken = append(taken, n)
				}
			}
			more = len(taken) > before && len(taken) < len(line)
		}
		for i, waiter := range slices.Backward(line) {
			if seats[waiter.entry] = i < len(taken); i < len(taken) {
				a.cluster.try(taken[i], -1, waiter)
			}
		}
	})
	return seats
}
