package props

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/fakecluster/fakecluster/props/internal/draw"
	"github.com/fakecluster/fakecluster/props/internal/shape"
	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

// Faults generates schedules of faults for a scenario, aimed at its nodes and pods and at [Bounds.Calls].
// Each begins within a minute, most at once or at one of the first few calls, and each ends.
// It panics if Bounds asks for faults that have nothing to hit.
func Faults(s Scenario, bounds Bounds) *rapid.Generator[[]Fault] {
	b := bounds.filled("Faults")
	s.Objects = scenarioObjects("Faults", s)
	menu := newFaultMenu(s, b, []sim.Calls{{}, anyWrite()}, func(kind FaultKind) int {
		if kind == Killed || kind == LostReply || kind == WatchLags {
			return 4
		} else if hitsCalls(kind) {
			return 2
		}
		return 1
	})
	menu.mustOffer("Faults", b.Faults)
	return rapid.Custom(func(t *rapid.T) []Fault { return menu.draw(t, b.Faults.length(85, 55)) })
}

func everyFaultKind() []FaultKind {
	return []FaultKind{
		ServerError, Throttled, Timeout, Conflict, LostReply, Killed, Latency, StaleReads, WatchLags, WatchDrops, WatchExpires,
		PodDeleted, PodCrashes, ControllerPaused, KubeletDown, NodeLost,
	}
}

func hitsCalls(kind FaultKind) bool {
	return !slices.Contains([]FaultKind{PodDeleted, PodCrashes, ControllerPaused, KubeletDown, NodeLost}, kind)
}

func hitsPod(kind FaultKind) bool { return kind == PodCrashes || kind == PodDeleted }

func anyWrite() sim.Calls { return sim.Calls{Verbs: []string{"create", "update", "patch", "delete"}} }

func everyVerb() []string {
	return append(anyWrite().Verbs, "deletecollection", "get", "list", "watch")
}

func validateAim(calls sim.Calls) error {
	verbs := everyVerb()
	for _, verb := range calls.Verbs {
		if !slices.Contains(verbs, verb) {
			return fmt.Errorf("has the verb %q: want any of %v", verb, verbs)
		}
	}
	if calls.Skip >= 0 && calls.Times >= 0 && calls.Chance >= 0 && calls.Chance <= 1 {
		return nil
	}
	return errors.New("has a negative Skip or Times, or a Chance that is not from 0 to 1")
}

// aimsOf narrows each of the calls to the verbs that a kind of fault can hit, and drops those that it cannot hit at all.
func aimsOf(kind FaultKind, calls []sim.Calls) (aims []sim.Calls) {
	for _, aim := range calls {
		_, subresource, _ := strings.Cut(aim.Resource, "/")
		onlyCreated := subresource == "eviction" || subresource == "binding"
		verbs := everyVerb()
		switch kind {
		case Conflict:
			if verbs = []string{"update", "patch", "delete"}; onlyCreated {
				verbs = []string{"create"}
			}
		case LostReply:
			verbs = append(anyWrite().Verbs, "deletecollection")
		case StaleReads:
			verbs = []string{"get", "list", "watch"}
		case WatchLags, WatchDrops, WatchExpires:
			verbs = []string{"watch"}
		}
		switch {
		case aim.Cacheable:
			verbs = onlyKinds(verbs, []string{"get", "list"})
		case onlyCreated:
			verbs = onlyKinds(verbs, []string{"create"})
		case subresource != "":
			verbs = onlyKinds(verbs, []string{"get", "create", "update", "patch"})
		}
		if len(aim.Verbs) > 0 {
			verbs = onlyKinds(aim.Verbs, verbs)
			aim.Verbs = verbs
		}
		if len(verbs) > 0 {
			aims = append(aims, aim)
		}
	}
	return aims
}

// A faultChoice is a kind of fault, with what it can hit: calls or targets.
type faultChoice struct {
	kind    FaultKind
	weight  int
	aims    []sim.Calls
	targets []string
}

type faultMenu []faultChoice

// newFaultMenu leaves out the kinds that have nothing to hit. The usual calls stand in for Bounds.Calls.
func newFaultMenu(s Scenario, b Bounds, usual []sim.Calls, weight func(FaultKind) int, morePods ...string) (menu faultMenu) {
	nodes, pods := faultTargets(s)
	pods = append(pods, morePods...)
	for _, kind := range b.FaultKinds {
		choice := faultChoice{kind: kind, weight: weight(kind)}
		switch {
		case kind == NodeLost || kind == KubeletDown:
			choice.targets = nodes
		case hitsPod(kind):
			choice.targets = pods
		case kind == ControllerPaused:
			choice.targets = pausable(s)
		case len(b.Calls) > 0:
			choice.aims = aimsOf(kind, b.Calls)
		case kind == StaleReads:
			// A real server answers no other read from the past.
			choice.aims = []sim.Calls{{Cacheable: true}}
		case kind == Killed:
			choice.aims = []sim.Calls{anyWrite()}
		case kind == WatchLags || kind == WatchDrops || kind == WatchExpires:
			choice.aims = []sim.Calls{{}}
		default:
			choice.aims = aimsOf(kind, usual)
		}
		if len(choice.aims)+len(choice.targets) > 0 {
			menu = append(menu, choice)
		}
	}
	return menu
}

func faultTargets(s Scenario) (nodes, pods []string) {
	for _, obj := range s.Objects {
		if node, ok := shape.Typed(obj).(*corev1.Node); ok && node.Name != "" {
			nodes = append(nodes, node.Name)
		}
	}
	for _, w := range topWorkloads(s.Objects) {
		pods = append(pods, w.Label())
	}
	return nodes, pods
}

// pausable returns the controllers that matter to the scenario. The ReplicaSet controller also serves the code's own Deployments.
func pausable(s Scenario) []string {
	names := []string{string(reactors.ReplicaSetController), string(reactors.GarbageCollectorController)}
	for _, w := range topWorkloads(s.Objects) {
		switch w.Kind {
		case shape.Deployment:
			names = append(names, string(reactors.DeploymentController))
		case shape.StatefulSet:
			names = append(names, string(reactors.StatefulSetController))
		case shape.DaemonSet:
			names = append(names, string(reactors.DaemonSetController))
		case shape.Job:
			names = append(names, string(reactors.JobController))
		}
	}
	return append(names, string(reactors.DisruptionController))
}

func (m faultMenu) mustOffer(generator string, count Range) {
	if len(m) == 0 && count.least > 0 {
		panic(fmt.Sprintf("props.%s: Bounds.Faults asks for %d, but the scenario has no node or labelled pod for Bounds.FaultKinds to hit", generator, count.least))
	}
}

func (m faultMenu) draw(t *rapid.T, length draw.Length) []Fault {
	if len(m) == 0 {
		length.Least, length.Most = 0, 0
	}
	return draw.List(t, length, func(t *rapid.T) Fault {
		choice := draw.Weighted(draw.RollFine(t), m, func(c faultChoice) int { return c.weight })
		aim, start, extent, delay := draw.Roll(t), draw.Roll(t), draw.Roll(t), draw.Roll(t)
		if len(choice.aims) > 0 {
			return callFault(choice.kind, draw.Pick(aim, choice.aims...), start, extent, delay)
		}
		f := Fault{Kind: choice.kind, Target: draw.Pick(aim, choice.targets...), When: pickWhen(start)}
		if f.Kind == KubeletDown || f.Kind == ControllerPaused {
			f.For = pickSeconds(extent, 2, 5, 20, 55)
		}
		return f
	})
}

func callFault(kind FaultKind, calls sim.Calls, start, extent, delay draw.Die) Fault {
	f, counts := Fault{Kind: kind, Calls: calls}, sim.Calls{}
	f.Calls.Verbs = slices.Clone(calls.Verbs)
	switch kind {
	case Killed:
		counts.Skip, counts.Times, f.Delay = draw.Pick(start, 1, 1, 1, 2, 2, 3, 4, 0), 1, pickSeconds(delay, 0, 1, 5, 20)
	case StaleReads, WatchLags:
		f.When.After, f.For, f.Delay = pickSeconds(start, 0, 0, 0, 1, 5), pickSeconds(extent, 5, 20, 0), pickSeconds(delay, 1, 2, 5, 10)
	case WatchDrops, WatchExpires:
		f.When.After, f.For = draw.Pick(start, 100*time.Millisecond, time.Second, 2*time.Second, 5*time.Second, 20*time.Second), pickSeconds(extent, 1, 5, 20)
	default:
		// Code makes few calls of one resource or verb, and many in all.
		if counts.Skip = draw.Pick(start, 0, 0, 1, 1, 2, 3, 4, 6); calls.Resource != "" || len(calls.Verbs) == 1 {
			counts.Skip = draw.Pick(start, 0, 0, 0, 0, 0, 0, 0, 1, 1, 2)
		}
		if counts.Times = draw.Pick(extent, 1, 1, 1, 1, 2, 3, 0, 0); counts.Times == 0 {
			f.For = pickSeconds(delay, 2, 5, 10, 20)
		}
		if kind == Latency {
			f.Delay = pickSeconds(delay, 1, 2, 5)
		}
	}
	if calls.Skip == 0 && calls.Times == 0 && calls.Chance == 0 {
		f.Calls.Skip, f.Calls.Times = counts.Skip, counts.Times
	}
	return f
}

// pickWhen returns a moment of the first minute, mostly of the first seconds or just before one of the first calls.
func pickWhen(d draw.Die) When {
	const ms = time.Millisecond
	times := []time.Duration{0, 100 * ms, 500 * ms, 1000 * ms, 1000 * ms, 2000 * ms, 5000 * ms, 15000 * ms, 40000 * ms}
	switch i := d.Below(len(times)+7) - len(times); {
	case i < 0:
		return When{After: times[i+len(times)]}
	case i < 4:
		writes := anyWrite()
		writes.Skip = i
		return When{Before: &writes}
	default:
		return When{Before: &sim.Calls{Skip: i - 3}}
	}
}
