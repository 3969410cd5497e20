package kubeletsim

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

const (
	killedExitCode = 137
	minStopTime    = 2 * time.Second // from SIGTERM to SIGKILL, however little of the grace period is left

	// Typical times, from recordings of a real kubelet.
	cleanUpTime  = 600 * time.Millisecond  // from a stopped pod's last container to its removal
	tearDownTime = 1100 * time.Millisecond // from a completed pod's last exit to its terminal phase

	deadlineExceeded = "DeadlineExceeded"
	deadlineMessage  = "Pod was active on the node longer than the specified deadline"
)

// A podStop is the end of a pod: its containers stop, it gets a terminal phase, and it is cleaned up.
type podStop struct {
	failure          // given by whoever stops the pod to fail it; otherwise its exit codes decide
	completed bool   // its containers ended of their own accord
	eviction  string // why the kubelet evicted it, if it did
	begunAt   time.Time

	stopped    bool // every container is seen to have stopped
	terminal   bool
	terminalAt time.Time
	cleanAt    time.Time
}

// stopPod tells every container to stop, unless the pod is stopping already. With a
// reason the pod ends as Failed, whatever they exit with. From outside a pass, get the
// worker from workerFor, and queue the pod afterwards. A real kubelet keeps to the
// grace period that it began with, even if a later deletion shortens it.
func (w *worker) stopPod(why failure, grace time.Duration) {
	if w.stop != nil {
		return
	}
	w.stop = &podStop{failure: why, begunAt: w.now}
	for i := len(w.containers) - 1; i >= 0; i-- {
		c := &w.containers[i]
		if c.creatingSince, c.failure, c.shown = (time.Time{}), nil, nil; c.state == running && c.signalledAt.IsZero() {
			w.signal(c, "Stopping container "+w.spec(c).Name, grace)
		}
		c.grace = min(c.grace, w.now.Add(grace).Sub(c.signalledAt))
	}
}

// gracePeriod returns the pod's own, unless another is given.
func (w *worker) gracePeriod(override *int64) time.Duration {
	return seconds(ptr.Deref(cmp.Or(override, w.pod.Spec.TerminationGracePeriodSeconds), corev1.DefaultTerminationGracePeriodSeconds))
}

func (w *worker) heedDeletion() {
	if w.pod.DeletionTimestamp != nil {
		w.stopPod(failure{}, seconds(ptr.Deref(w.pod.DeletionGracePeriodSeconds, 0)))
	}
}

func (w *worker) heedDeadline() {
	if limit := w.pod.Spec.ActiveDeadlineSeconds; limit != nil && w.stop == nil && w.due(w.acceptedAt.Add(seconds(*limit)), false) {
		w.normal(nil, deadlineExceeded, deadlineMessage)
		w.normal(nil, deadlineExceeded, deadlineMessage) // once for each status that a kubelet works out
		w.stopPod(failure{deadlineExceeded, deadlineMessage}, w.gracePeriod(nil))
	}
}

func (w *worker) repeatDeadline() {
	if w.stop.reason == deadlineExceeded {
		w.normal(nil, deadlineExceeded, deadlineMessage)
	}
}

// heedCompletion stops a pod that has nothing left to run but sidecars.
func (w *worker) heedCompletion() {
	goesOn := func(c container) bool { return c.state == running || w.wantsStart(&c) }
	if regulars := w.regulars(); w.initFailed() || len(regulars) > 0 && !slices.ContainsFunc(regulars, goesOn) {
		w.stopPod(failure{}, w.gracePeriod(nil))
		if w.stop.completed = true; !slices.ContainsFunc(w.containers, func(c container) bool { return c.seenRunning() }) {
			w.stop.stopped, w.stop.terminalAt = true, w.after(tearDownTime)
		}
	}
}

func (w *worker) initFailed() bool {
	if w.turn >= len(w.pod.Spec.InitContainers) {
		return false
	}
	c := &w.containers[w.turn]
	return c.state == exited && c.exit.ExitCode != 0 && !w.wantsStart(c)
}

// signal begins to stop a running container: its preStop hook, then SIGTERM, then SIGKILL.
func (w *worker) signal(c *container, message string, grace time.Duration) {
	c.signalledAt, c.grace = w.now, grace
	w.normal(c, "Killing", message)
}

func (w *worker) preStopTime(c *container) time.Duration {
	hook := hooks(w.spec(c)).PreStop
	if hook != nil && hook.Sleep == nil {
		return c.script.stop.hook
	}
	return sleepOf(hook)
}

// forcedEnding returns how a signalled container ends, if SIGTERM is held back until turn.
func (w *worker) forcedEnding(c *container, turn time.Time) ending {
	deadline := c.signalledAt.Add(c.grace)
	term := earliest(latest(c.signalledAt.Add(w.preStopTime(c)), turn), deadline)
	e := ending{at: latest(term.Add(c.script.stop.after), c.rescriptedAt), code: c.script.stop.code}
	if kill := latest(deadline, term.Add(minStopTime)); e.at.After(kill) {
		e = ending{at: kill, code: killedExitCode}
	}
	if natural := w.naturalEnding(c); natural.at.Before(e.at) {
		return natural
	}
	return e
}

// reap ends a signalled container once the kubelet has noticed, and reports whether it has.
func (w *worker) reap(c *container, e ending, notice time.Duration) bool {
	if !w.due(e.at.Add(notice), w.stop != nil || w.worthAwaiting(c, e.at)) {
		return false
	}
	if hook := hooks(w.spec(c)).PreStop; hook != nil && hook.Sleep == nil && c.signalledAt.Add(c.script.stop.hook).After(e.at) {
		w.warning(c, "FailedPreStopHook", "PreStopHook failed")
	}
	w.end(c, e)
	return true
}

// terminate takes a stopping pod to its terminal phase.
func (w *worker) terminate() {
	s := w.stop
	if !s.stopped {
		if !w.stopContainers() {
			return
		}
		s.stopped, s.terminalAt, w.sandbox = true, w.now, false
		for i := range w.containers {
			w.containers[i].unseen = false
		}
		switch {
		case s.completed:
			s.terminalAt = w.now.Add(2 * tearDownTime)
		case w.truePhase() == corev1.PodPending: // it fails only as it is cleaned up
			s.terminalAt = w.after(cleanUpTime)
			s.cleanAt = s.terminalAt
		}
	}
	if !s.terminal && w.due(s.terminalAt, true) {
		s.terminal, w.sandbox = true, false
		if w.repeatDeadline(); s.cleanAt.IsZero() {
			s.cleanAt = w.after(cleanUpTime)
		}
		w.next, w.busy = s.cleanAt, true
	}
}

// stopContainers reports whether all have stopped. Sidecars wait for whatever started
// after them. The status shows no exit until the last, but readiness probes go on.
func (w *worker) stopContainers() (done bool) {
	notice := w.notice
	if w.stop.completed {
		notice = tearDownTime
	}
	done = w.due(w.stop.begunAt.Add(notice), true)
	var last time.Time
	for i := len(w.containers) - 1; i >= 0; i-- {
		c := &w.containers[i]
		if c.state != running {
			last = latest(last, c.endedAt)
			continue
		}
		var turn time.Time
		if c.role == sidecar {
			turn = last
		}
		e := w.forcedEnding(c, turn)
		c.unseen = w.reap(c, e, notice)
		last, done = latest(last, e.at), done && c.unseen
	}
	for i := 0; i < len(w.containers) && !done; i++ {
		c := &w.containers[i]
		// A command cannot be run in a container that has exited, which does not count as a failure.
		if p := w.spec(c).ReadinessProbe; c.state == running || c.unseen && p != nil && p.Exec == nil {
			w.probe(c)
		}
	}
	return done
}

// abandon ends the containers of a pod that is gone, or that somebody else has marked finished.
func (w *worker) abandon() {
	w.now = w.engine.Loop.Now()
	if !w.down(w.pod.Spec.NodeName) {
		w.stopPod(failure{}, 0)
	}
	for i := range w.containers {
		if c := &w.containers[i]; c.state == running {
			w.end(c, ending{at: w.now, code: killedExitCode})
		}
	}
}
