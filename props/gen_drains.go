package props

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/fakecluster/fakecluster/props/internal/draw"
	"github.com/fakecluster/fakecluster/props/internal/shape"
	"github.com/fakecluster/fakecluster/sim"
)

// Drains generates scenarios for a drain of the scenario's node, with changes and faults. Each workload is in a situation that
// real drains got wrong, or is a bystander; docs/generators.md lists them. About seven scenarios in ten can be drained
// under any policy. A situation that does not fit the bounds is left out.
func Drains(bounds Bounds) *rapid.Generator[Scenario] {
	b := bounds.filled("Drains")
	if b.Nodes.least == 0 && !slices.ContainsFunc(b.Base, func(obj runtime.Object) bool { _, ok := shape.Typed(obj).(*corev1.Node); return ok }) {
		panic("props.Drains: Bounds.Nodes starts at 0, but a drain needs a node")
	}
	mild, harsh := mildSituations(), harshSituations()
	return rapid.Custom(func(t *rapid.T) Scenario {
		d := &drainDraft{scenarioDraft: newDraft(b)}
		d.begin(t, b.Nodes.length(94, 45), func(*rapid.T) *corev1.Node { return shape.Node("") })
		drained := d.nodes[0]
		if !d.ownNodes {
			drained = draw.Pick(draw.Roll(t), d.nodes...)
		}
		d.Node, d.loose = drained.Name, slices.Clone(b.Base)
		d.aimAtBase(t)
		isHarsh, cordon := draw.Roll(t).Chance(30), draw.Roll(t)
		draw.List(t, b.Workloads.length(75, 62), func(t *rapid.T) bool {
			table := mild
			if draw.Roll(t).Chance(85) && isHarsh {
				table = harsh
			}
			d.place(t, draw.Weighted(draw.RollFine(t), table, func(s drainSituation) int { return s.weight }))
			return true
		})
		// A cordon of someone else's matters most to a drain that fails.
		if (cordon.Chance(6) || isHarsh && cordon.Chance(25)) && len(d.Changes) < b.Changes.most {
			cordoned := shape.Fresh(drained).(*corev1.Node)
			cordoned.Spec.Unschedulable = true
			d.Changes = slices.Insert(d.Changes, 0, Change{Object: cordoned})
		} else if d.workloads == 0 {
			d.Node = ""
		}
		d.disturb(t)
		return d.Scenario
	})
}

// A drainDraft is a scenario for a drain that is being drawn.
type drainDraft struct {
	*scenarioDraft
	workloads int
	loose     []runtime.Object // those that no situation depends on, so that any change may hit them
	tightPods int              // how many pods ask for a CPU each
}

// A drainSituation is what one workload does to a drain, and what it needs of the bounds.
type drainSituation struct {
	weight     int
	kinds      []string // nil for any that has a scale
	replicas   Range
	companions int // further workloads
	changes    int
	fault      FaultKind
	ownNodes   bool // it changes the nodes
	anywhere   bool // its pods are not drawn to the node
	arrange    func(drainPart)
}

// A drainPart is a workload that is being put in a situation. Its dice pick among the situation's variants.
type drainPart struct {
	*drainDraft
	w         *shape.Workload
	how, form draw.Die
}

func (d *drainDraft) fits(s drainSituation) bool {
	b := d.bounds
	return len(d.kindsFor(s)) > 0 && d.workloads+s.companions < b.Workloads.most && len(d.Changes)+s.changes <= b.Changes.most &&
		(!s.replicas.given || s.replicas.least <= b.Replicas.most && s.replicas.most >= b.Replicas.least) &&
		(s.fault == "" || slices.Contains(b.FaultKinds, s.fault) && len(d.Faults) < b.Faults.most) &&
		(!s.ownNodes || d.ownNodes && len(b.Base) == 0)
}

func (d *drainDraft) kindsFor(s drainSituation) []string {
	if s.kinds == nil {
		s.kinds = []string{shape.Deployment, shape.StatefulSet, shape.ReplicaSet, shape.ReplicationController}
	}
	return onlyKinds(s.kinds, d.bounds.WorkloadKinds)
}

// place adds a workload in the situation or, if that does not fit, as a bystander.
func (d *drainDraft) place(t *rapid.T, s drainSituation) {
	kind, replicas, how, form := draw.Roll(t), d.drawReplicas(t), draw.Roll(t), draw.Roll(t)
	if d.workloads >= d.bounds.Workloads.most {
		return
	}
	if !d.fits(s) {
		if s = bystanderSituation(); !d.fits(s) {
			s.kinds = shape.Kinds()
		}
	}
	if s.replicas.given {
		replicas = min(max(replicas, s.replicas.least), s.replicas.most)
	}
	p := drainPart{d, d.newWorkload(pickWorkloadKind(kind, d.kindsFor(s)), replicas), how, form}
	if !s.anywhere {
		p.prefer(p.w)
	}
	// The workload is listed before what its situation adds.
	at := len(d.Objects)
	d.workloads += 1 + s.companions
	s.arrange(p)
	d.Objects = slices.Insert(d.Objects, at, p.w.Object())
}

// disturb adds changes and faults beside those of the situations.
func (d *drainDraft) disturb(t *rapid.T) {
	left := func(r Range, used int) Range { return Between(max(0, r.least-used), r.most-used) }
	b := d.bounds
	if changes := left(b.Changes, len(d.Changes)); len(d.loose) > 0 || changes.least > 0 {
		d.Changes = append(d.Changes, drawChanges(t, d.loose, changes.length(25, 30), b.Replicas)...)
	} else {
		drawChanges(t, nil, draw.Length{}, b.Replicas) // so that the faults keep their dice
	}
	menu := newFaultMenu(d.Scenario, b, []sim.Calls{
		{Resource: "pods/eviction"}, {Verbs: []string{"list"}}, {Verbs: []string{"get"}}, {Verbs: []string{"update", "patch"}, Resource: "nodes"},
	}, drainFaultWeight)
	faults := left(b.Faults, len(d.Faults))
	menu.mustOffer("Drains", faults)
	d.Faults = append(d.Faults, menu.draw(t, faults.length(62, 72))...)
}

// drainFaultWeight gives each pair of an error and a sort of call the same odds.
func drainFaultWeight(kind FaultKind) int {
	switch kind {
	case ServerError, Throttled, Timeout:
		return 16
	case Conflict, LostReply:
		return 8
	case Killed:
		return 7
	case Latency:
		return 6
	case PodDeleted, PodCrashes, StaleReads:
		return 2
	}
	return 1
}
