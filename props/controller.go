package props

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fakecluster/fakecluster/props/internal/endstate"
)

// The properties of a controller.
const (
	// Diverged is an object that the controller wrote, and that ends otherwise with faults than without them.
	Diverged Property = "diverged"
	// KeptWriting is a controller that never leaves things alone for as long as the patience, although changes
	// and faults are over. Writes that change nothing or are refused do not count, nor those of Leases and Events.
	KeptWriting Property = "kept-writing"
	// Exited is a controller that returns before its context ends, although no fault has hit, or that keeps doing so once they are over.
	Exited Property = "exited"
)

const (
	controllerWrote     = "the controller wrote something"
	statesCompared      = "the states with and without faults were compared"
	controllerRestarted = "the controller exited, and was started again"
	healedLate          = "the state came right only after a long back-off"
	differedAnyway      = "a difference was ignored, since it also arose without faults"
	neverAtRest         = "the cluster never came to rest, so nothing was compared"
)

// longestBackOff is past that of a work queue's default rate limiter.
const longestBackOff = 17 * time.Minute

// Controller returns a check that a controller ends in the same state with faults as without them, and stops writing.
// f runs it, with the run's Client or RESTConfig, until the context ends. It is called anew for each cluster, and after
// a fault has killed it or made it return, so it must make its caches and queues itself.
//
// Give the objects that it acts on as [Bounds.Base]. By default 300 scenarios change them, under one to three faults
// of calls and watches, with the [Invariants] on. Faults of nodes and pods, if [Bounds.FaultKinds] asks for them, happen in
// both runs. So that both get the same input, these and the changes go by time: one that waits for a call comes a second after its After.
// If one finds a pod to hit in only one run, nothing is compared.
//
// It compares the objects that the controller wrote in either run. Have a fake of an outside service keep its state
// in objects, through Run.Cluster.ClientFor, and they are compared too. These do not count:
//
//   - UIDs, generated names, template hashes, allocated addresses and times, wherever they appear
//   - resource versions, generations and restart counts; an observedGeneration is only up to date or not
//   - which node a field names, if it exists, and the order of lists other than args, command and initContainers
//   - Leases, Events, ControllerRevisions and a Deployment's emptied ReplicaSets
//   - the status of a built-in kind, unless the controller wrote it
//   - what the controller leaves behind, even without faults, of a deleted object, a lost node or a fault of a pod
//   - whatever also differs between two runs without faults, and what [WithNormalizer] removes
//
// While a fault keeps its view stale, a loop between it and the garbage collector is not [APIFlooded].
// A state that differs gets 17 minutes and the patience to come right. A resync that comes later is too late.
func Controller(f func(context.Context, *Run) error, opts ...Option) *Check {
	return newCheck(subject{
		name: "controller", defaultRuns: 300, generate: controllerScenarios, judge: func(t *trial) { judgeController(t, f) },
		situations: []string{controllerWrote, statesCompared}, compares: true,
	}, f == nil, opts)
}

// WithNormalizer has a [Controller] check pass a copy of each object to f before it compares them. f may remove or
// rewrite what depends on history, such as a count of attempts. If it returns false, the object is left out.
func WithNormalizer(f func(*unstructured.Unstructured) (keep bool)) Option {
	return Option{func(c *config) error {
		if f == nil {
			return errors.New("props.WithNormalizer: the function is nil")
		}
		c.normalizers = append(c.normalizers, f)
		return nil
	}}
}

func judgeController(t *trial, f func(context.Context, *Run) error) {
	if err := t.scenario.validate(); err != nil {
		t.reject(err)
		return
	}
	faulty := byTime(t.scenario)
	calm := faulty.clone()
	calm.Faults = slices.DeleteFunc(calm.Faults, func(f Fault) bool { return !leavesMark(f.Kind) })

	reference := startController(t, calm, f)
	if !reference.rest(0) || !reference.stop() {
		return
	}
	if reference.coverFaults(); len(calm.Faults) == len(faulty.Faults) {
		return
	}
	referenceMarks, _ := reference.hits()
	run := startController(t, faulty, f)
	if !run.rest(0) {
		return
	}
	run.coverFaults()
	marks, others := run.hits()
	sameInput := slices.Equal(marks, referenceMarks)
	if sameInput && others > 0 {
		t.cover(statesCompared)
	}
	if t.allows(Diverged) || !sameInput || len(reference.diff(run)) == 0 {
		run.stop()
		return
	}
	if !run.rest(longestBackOff) {
		return
	}
	rested, diffs := time.Now().Add(-time.Nanosecond), reference.diff(run) // before the timeline tells of the stop
	if !run.stop() {
		return
	}
	if len(diffs) == 0 {
		t.cover(healedLate)
		return
	}

	// Further runs, with as much time, show what differs even without faults.
	for _, s := range reference.variants() {
		other := startController(t, s, f)
		if !other.rest(0) || !other.rest(longestBackOff) || !other.stop() {
			return
		}
		if diffs = endstate.Without(diffs, reference.diff(other)); len(diffs) == 0 {
			t.cover(differedAnyway)
			return
		}
	}
	t.stages = append(slices.Delete(t.stages, 1, 2), run.stage) // the last one gives the timeline
	t.failAt(rested, Diverged, "the controller ended in another state:"+endstate.Format(diffs))
}
