package props

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/fakecluster/fakecluster/props/internal/draw"
	"github.com/fakecluster/fakecluster/props/internal/shape"
	"github.com/fakecluster/fakecluster/sim"
)

// controllerScenarios generates changes on plain nodes, and faults of which many begin just before a change.
func controllerScenarios(given Bounds) *rapid.Generator[Scenario] {
	if len(given.Base) > 0 {
		given.Workloads = given.Workloads.or(0, 0)
	}
	if given.Nodes, given.Faults = given.Nodes.or(1, 2), given.Faults.or(1, 3); given.FaultKinds == nil {
		given.FaultKinds = slices.DeleteFunc(everyFaultKind(), leavesMark)
	}
	b, clusters := given.filled("Controller"), Clusters(given)
	ownNodes := !slices.ContainsFunc(b.Base, func(obj runtime.Object) bool {
		_, ok := shape.Typed(obj).(*corev1.Node)
		return ok
	})
	return rapid.Custom(func(t *rapid.T) Scenario {
		s := clusters.Draw(t, "cluster")
		for i, obj := range s.Objects {
			// On tight nodes, the order in which pods come decides which of them run.
			if node, ok := obj.(*corev1.Node); ok && ownNodes {
				s.Objects[i] = &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node.Name, Labels: node.Labels}}
			}
		}
		s.Changes = drawChangesDeleting(t, s.Objects, b.Changes.length(90, 65), b.Replicas, 50)
		menu := newFaultMenu(s, b, []sim.Calls{{}, anyWrite(), anyWrite()}, controllerFaultWeight, AnyPod)
		menu.mustOffer("Controller", b.Faults)
		s.Faults = menu.draw(t, b.Faults.length(85, 65))
		s = byTime(s)
		for i := range s.Faults {
			aimAtChange(&s.Faults[i], s.Changes, draw.Roll(t), draw.Roll(t))
		}
		return s
	})
}

func controllerFaultWeight(kind FaultKind) int {
	switch kind {
	case LostReply:
		return 8
	case WatchExpires, Killed:
		return 6
	case WatchLags, PodDeleted, PodCrashes, KubeletDown, NodeLost: // those of pods and nodes are drawn only on request
		return 4
	case Conflict, ServerError:
		return 2
	}
	return 1
}

// aimAtChange may have a fault begin just before a change, so that it hides the change or hits the calls that follow from it.
func aimAtChange(f *Fault, changes []Change, whether, which draw.Die) {
	const lead = 50 * time.Millisecond
	changes = slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return c.When.After <= lead })
	if len(changes) == 0 || !hitsCalls(f.Kind) || f.Kind != WatchExpires && !whether.Chance(50) {
		return
	}
	if f.When.After = draw.Pick(which, changes...).When.After - lead; f.Calls.Times > 0 {
		f.Calls.Skip /= 2 // one change causes few calls
	}
}

// leavesMark reports whether a fault may change the end state whatever the controller does.
func leavesMark(kind FaultKind) bool { return !hitsCalls(kind) && kind != ControllerPaused }

// byTime unties from the code's progress what must happen alike in runs with and without faults.
func byTime(s Scenario) Scenario {
	untie := func(w *When) {
		if w.Before != nil || w.Vacated != "" {
			*w = When{After: min(w.After+time.Second, longestWait)}
		}
	}
	s = s.clone()
	for i := range s.Changes {
		untie(&s.Changes[i].When)
	}
	for i := range s.Faults {
		if leavesMark(s.Faults[i].Kind) {
			untie(&s.Faults[i].When)
		}
	}
	return s
}

// variants returns the run's scenario with another seed and without faults of pods. What ended up gone goes at the start in one, and
// late in another. A fault may change whether a sound controller sees a thing at all, or which pod is hit, so lasting traces of these are history.
func (r *controllerRun) variants() (variants []Scenario) {
	for _, when := range []When{{}, {After: min(max(0, r.player.horizon().Sub(r.start))+r.patience, longestWait)}} {
		s, moved := r.scenario.clone(), false
		s.Seed++
		s.Changes = nil
		for _, c := range r.scenario.Changes {
			gone := r.isDeleted(c.Object)
			if gone && c.Delete {
				c.When, moved = when, true
			}
			if !gone || c.Delete || when.After > 0 {
				s.Changes = append(s.Changes, c)
			}
		}
		s.Faults = slices.DeleteFunc(s.Faults, func(f Fault) bool { return hitsPod(f.Kind) })
		for i, f := range s.Faults {
			if f.Kind == NodeLost {
				s.Faults[i].When, moved = when, true
			}
		}
		if variants = append(variants, s); !moved {
			break
		}
	}
	return variants
}

// isDeleted reports whether the scenario's last word on an object was to delete it.
func (r *controllerRun) isDeleted(given runtime.Object) bool {
	obj, err := r.player.imported(given)
	if err != nil {
		return false
	}
	latest, known := r.player.swapVersion(idOf(obj), func(old version, _ bool) version { return old })
	return known && latest.object == nil
}
