package props

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/props/internal/endstate"
	"github.com/fakecluster/fakecluster/sim"
)

const (
	// restartDelay is a kubelet's first back-off.
	restartDelay = 10 * time.Second
	// longestUnrest is how long a controller has to come to rest, in multiples of the patience.
	longestUnrest = 10
)

// A controllerRun is a controller on one stage.
type controllerRun struct {
	*stage
	end ending // as of the latest rest

	// These need the cluster's lock.
	names     *endstate.Names
	written   map[string]bool // the objects that the controller wrote, and whether it wrote their status
	lastWrite trace.Entry     // of the controller
	changed   time.Time       // when anybody last wrote, or the controller exited
	stirred   time.Time       // when something last happened that may go on for ever
	collected time.Time       // when the garbage collector last deleted what the controller had written
	exited    time.Time
	exitErr   error
}

// startController returns nil if the scenario cannot run.
func startController(t *trial, s Scenario, f func(context.Context, *Run) error) *controllerRun {
	st := t.newStage(s)
	if st == nil {
		return nil
	}
	r := &controllerRun{stage: st, names: endstate.NewNames(), written: map[string]bool{}, changed: time.Now()}
	st.read(func() { r.names.SetLiving(r.objects()) })
	st.follow(r.observe)
	st.excusesFlood = r.racesCollector
	st.launch(func(ctx context.Context, p *sim.Process) error {
		for {
			life, cancel := context.WithCancel(ctx)
			err := f(life, st.newRun(p))
			if cancel(); ctx.Err() != nil {
				return err
			}
			r.noteExit(err)
			select {
			case <-ctx.Done():
				return err
			case <-time.After(restartDelay):
				st.note("%s starts again", st.name)
			}
		}
	})
	return r
}

// racesCollector reports whether a fault may be hiding an owner's deletion, so that a sound controller keeps
// making a child that the garbage collector keeps removing. An informer's back-off is at most a minute.
func (r *controllerRun) racesCollector() (races bool) {
	r.read(func() { races = time.Since(r.collected) < time.Second })
	return races && time.Since(r.player.horizon()) < time.Minute && len(r.player.faultsThatHit()) > 0
}

// hits returns the kinds of the faults that have hit and may leave a mark, in order, and the number of the others.
func (r *controllerRun) hits() (marks []FaultKind, others int) {
	for _, f := range r.player.faultsThatHit() {
		if leavesMark(f.Kind) {
			marks = append(marks, f.Kind)
		} else {
			others++
		}
	}
	return marks, others
}

func (r *controllerRun) noteExit(err error) {
	if r.note("%s returns %s", r.name, quoted(err)); len(r.player.faultsThatHit()) == 0 {
		r.fail(Exited, "the controller returned %s, although its context had not ended and no fault had hit", quoted(err))
	}
	r.cover(controllerRestarted)
	r.read(func() { r.exited, r.changed, r.exitErr = time.Now(), time.Now(), err })
}

func (r *controllerRun) observe(e *trace.Entry) {
	if e.Revision == 0 || e.Resource.Kind == "Lease" || e.Resource.Kind == "Event" {
		return
	}
	obj := e.New
	if obj == nil {
		obj = e.Old
	}
	r.names.Learn(obj)
	switch r.changed = time.Now(); {
	case e.Actor == "garbage-collector":
		if _, own := r.written[kinds.Describe(obj)]; own {
			r.collected = time.Now()
		}
	case e.Simulated && recurs(e):
		r.stirred = time.Now()
	case !e.Simulated && e.Actor != otherUser:
		name := kinds.Describe(obj)
		r.written[name], r.lastWrite = r.written[name] || e.Subresource == "status", *e
		r.lastWrite.Time = time.Now()
		r.cover(controllerWrote)
	}
}

// recurs reports whether a component's write shows a schedule, an autoscaler, or a container that keeps ending or cannot start.
func recurs(e *trace.Entry) bool {
	pod, _ := e.New.(*corev1.Pod)
	return e.Actor == "cronjob-controller" || e.Actor == "horizontal-pod-autoscaler" ||
		pod != nil && slices.ContainsFunc(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses), func(s corev1.ContainerStatus) bool {
			return s.RestartCount > 0 || s.State.Waiting != nil && s.State.Waiting.Message != ""
		})
}

// rest outlasts the changes and faults, waits for at least so long and until nothing has happened
// for the patience, and notes the state. It reports whether there is one to compare. r may be nil.
func (r *controllerRun) rest(least time.Duration) bool {
	if r == nil {
		return false
	}
	for time.Now().Before(r.player.horizon()) {
		if !r.code.sleep(time.Until(r.player.horizon()) + time.Microsecond) {
			return false
		}
	}
	r.player.endFaults()
	if !r.code.sleep(least + r.patience) {
		return false
	}
	for limit := time.Now().Add(longestUnrest * r.patience); ; {
		var wait time.Duration
		r.read(func() { wait = r.patience - time.Since(r.changed) })
		if wait > 0 && time.Now().After(limit) && !r.judgeUnrest() {
			return false
		} else if wait <= 0 || time.Now().After(limit) {
			r.end = r.ending()
			return !r.ended()
		}
		if !r.code.sleep(wait) {
			return false
		}
	}
}

// judgeUnrest reports whether the controller is at rest, though its cluster is not.
func (r *controllerRun) judgeUnrest() (atRest bool) {
	r.read(func() {
		switch last := r.lastWrite; {
		case time.Since(r.exited) < r.patience && !r.allows(Exited):
			r.fail(Exited, "the controller keeps returning %s, although the faults are over", quoted(r.exitErr))
		case time.Since(last.Time) >= r.patience:
			atRest = true
		case time.Since(r.stirred) < longestUnrest*r.patience/2:
			r.cover(neverAtRest)
		default:
			call, object, _ := describe(last)
			r.fail(KeptWriting, "the controller was still writing %s after the last change or fault. Its last write: %s%s", longestUnrest*r.patience, call, object)
			atRest = true
		}
	})
	return atRest
}

// stop ends the controller, and reports whether all is well so far.
func (r *controllerRun) stop() bool {
	r.player.stop()
	returned := r.code.interrupt()
	r.checkInvariants()
	return returned && !r.ended()
}
