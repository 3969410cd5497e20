package kubeletsim

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/forecast"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
)

// A forecaster reads scripts and timers, and leaves the kubelets as it found them.
type forecaster struct{ k *kubelets }

// Forecaster returns a read-only view of the kubelets. It needs the engine's lock.
func (k *kubelets) Forecaster() forecast.Kubelets { return forecaster{k} }

func (f forecaster) Boot(node string) time.Time { return cmp.Or(f.k.machines[node], &machine{}).bootAt }

func (f forecaster) Relief(node string) time.Time {
	m := f.k.machines[node]
	if m == nil || m.memory.short || m.disk.short {
		return time.Time{}
	}
	return latest(m.memory.until, m.disk.until)
}

// understudy returns a copy of the pod's worker, or a new one, whose looking for things wakes nobody.
func (f forecaster) understudy(entry *store.Entry, afresh bool) *worker {
	k, pod, w := *f.k, entry.Object.(*corev1.Pod), &worker{entry: entry}
	if acting := k.workers[entry]; acting != nil && !afresh && acting.describes(pod) {
		*w = *acting
	}
	k.waiters = map[reference]map[*worker]struct{}{}
	w.kubelets, w.pod, w.now, w.awaiting, w.containers = &k, pod, k.engine.Loop.Now(), nil, slices.Clone(w.containers)
	if len(w.containers) == 0 {
		w.layOut()
	}
	for i := range w.containers {
		c := &w.containers[i]
		if c.state != running {
			c.image = w.spec(c).Image
		}
		w.rescript(c)
	}
	return w
}

func (f forecaster) Life(entry *store.Entry, afresh bool) (life forecast.Life) {
	w := f.understudy(entry, afresh)
	w.foreseeStart(&life)
	grace := w.gracePeriod(w.pod.DeletionGracePeriodSeconds)
	for i := range w.containers {
		if c := w.containers[i]; c.state == running {
			if c.signalledAt.IsZero() {
				c.signalledAt, c.grace = w.now, grace
			}
			life.StopsIn = max(life.StopsIn, w.forcedEnding(&c, time.Time{}).at.Sub(w.now))
		}
	}
	if life.StopsIn += noticeTime + cleanUpTime; !afresh && (w.stop != nil || w.pod.DeletionTimestamp != nil) {
		life.Ends, life.EndsIn = true, life.StopsIn
	}
	return life
}

// foreseeStart goes through the containers in their turn, up to the first that is stuck.
func (w *worker) foreseeStart(life *forecast.Life) {
	for i := 0; i < len(w.pod.Spec.Volumes) && !w.mounts.done; i++ {
		if v := &w.pod.Spec.Volumes[i]; w.uses(v) && w.volumeProblem(v) != "" {
			life.Hitch, life.Detail = forecast.Unmountable, w.volumeProblem(v)
			return
		}
	}
	turn := latest(w.now, w.mounts.retryAt)
	ready, end := turn, turn
	for i := range w.containers {
		c := &w.containers[i]
		if c.role == initializer && c.completed() && !c.replace {
			continue
		}
		start, name := w.startOf(c, turn), [...]string{regular: "container ", initializer: "init container ", sidecar: "sidecar "}[c.role]+w.spec(c).Name
		done, hitch := w.readyAt(c, start), forecast.Warming
		switch {
		case c.failure != nil || c.crashing():
			hitch = forecast.BackingOff
		case c.role == initializer:
			hitch = forecast.Initializing
		case c.state != running && done.Sub(start) <= start.Sub(turn):
			hitch = forecast.Starting
		}
		if c.role == regular {
			end = latest(end, w.endOf(c, start))
		}
		if stuck, detail := w.lastingHitch(c); stuck != forecast.Starting {
			*life = forecast.Life{Hitch: stuck, Container: name, Detail: detail}
			return
		}
		if done.After(ready) && life.Hitch != forecast.Initializing && (c.role == initializer || !c.ready || c.state != running || c.crashing()) {
			life.Hitch, life.Container = hitch, name
		}
		if ready = latest(ready, done); c.role == initializer {
			turn = done
		} else if c.role == sidecar {
			turn = latest(turn, start.Add(c.script.startupAfter))
		}
	}
	life.ReadyIn = earliest(ready, end).Sub(w.now)
	life.Ends, life.EndsIn = len(w.regulars()) > 0 && end.Before(loop.End), end.Add(tearDownTime).Sub(w.now)
}

// startOf returns when the instance that outlasts the script's crashes starts, or did.
func (w *worker) startOf(c *container, turn time.Time) time.Time {
	lead, at := ptr.Deref(c.script.startsAfter, w.startTime), c.since
	switch {
	case c.state == running:
	case !c.creatingSince.IsZero():
		at = c.creatingSince.Add(lead).Add(w.postStartTime(c))
	default:
		at = latest(latest(turn, w.retryAt), latest(c.crashLoop.end(c.endedAt), c.pulling.end(c.pulling.extendedAt))).Add(lead).Add(w.postStartTime(c))
	}
	wait := c.crashLoop.wait
	longer := func() time.Duration { return min(max(2*wait, firstBackOff), maxBackOff) }
	if c.state == exited && c.creatingSince.IsZero() { // the next start extends it
		wait = longer()
	}
	for range min(c.script.crashes.times-c.crashed, 10_000) {
		at, wait = at.Add(crashRunTime+wait+retrySpread).Add(lead), longer()
	}
	return at
}

// readyAt returns when an instance that starts at start is ready or, for an init container, done.
func (w *worker) readyAt(c *container, start time.Time) time.Time {
	spec, at := w.spec(c), start.Add(c.script.readyAfter)
	switch {
	case c.role == initializer:
		return start.Add(w.lastExit(c).after)
	case c.state == running && c.ready && !c.crashing():
		return w.now
	}
	if p := spec.StartupProbe; p != nil && !c.started {
		at = latest(at, start.Add(max(c.script.startupAfter, seconds(p.InitialDelaySeconds))).Add(period(p)/2))
	}
	if p := spec.ReadinessProbe; p != nil && c.state == running {
		at = afterTicks(w.tick(c, p, latest(at, w.now)), p, p.SuccessThreshold-1)
	} else if p != nil && (p.InitialDelaySeconds > 0 || c.script.readyAfter > 0) {
		at = latest(at, start.Add(seconds(p.InitialDelaySeconds))).Add(period(p) / 2)
	}
	return at
}

// lastExit is how the container exits once it has had the script's crashes.
func (w *worker) lastExit(c *container) exit {
	recovered := *c
	recovered.crashed = c.script.crashes.times
	return w.exitOf(&recovered)
}

// restartsAfter reports whether the container would be started again after such an exit.
func (w *worker) restartsAfter(c *container, e exit) bool {
	return w.wantsStart(&container{role: c.role, instance: instance{state: exited, exit: &corev1.ContainerStateTerminated{ExitCode: e.code}}})
}

func (w *worker) endOf(c *container, start time.Time) time.Time {
	switch e := w.lastExit(c); {
	case c.state == exited && !w.wantsStart(c):
		return w.now
	case w.restartsAfter(c, e):
		return loop.End
	default:
		return start.Add(e.after)
	}
}

// lastingHitch returns Starting if the container has none.
func (w *worker) lastingHitch(c *container) (hitch forecast.Hitch, detail string) {
	spec, s, e := w.spec(c), c.script, w.lastExit(c)
	serves := func(life time.Duration) bool { return c.role != initializer && life-time.Minute >= s.readyAfter } // for long enough to count as Ready
	switch starts := c.state != running; {
	case starts && s.unpullable && w.needsPull(c):
		return forecast.Unpullable, c.image
	case starts && w.envProblem(spec) != "":
		return forecast.Unconfigured, w.envProblem(spec)
	case starts && ptr.Deref(s.startsAfter, 0) == never:
		return forecast.NeverStarts, ""
	case e.after != never && (w.restartsAfter(c, e) && !serves(e.after) || e.code != 0 && !w.restartsAfter(c, e)):
		return forecast.KeepsExiting, cmp.Or(e.reason, fmt.Sprintf("code %d", e.code))
	case c.role == initializer && e.after == never:
		return forecast.NeverExits, ""
	case c.role == initializer:
	case spec.StartupProbe != nil && !c.started &&
		w.now.Add(s.startupAfter).After(afterTicks(w.now.Add(seconds(spec.StartupProbe.InitialDelaySeconds)), spec.StartupProbe, failureThreshold(spec.StartupProbe))):
		return forecast.FailsStartup, ""
	case spec.LivenessProbe != nil && ptr.Deref(s.liveFor, never) != never && !serves(*s.liveFor):
		return forecast.FailsLiveness, ""
	case s.readyAfter == never && e.after == never:
		return forecast.NeverReady, ""
	}
	return forecast.Starting, ""
}
