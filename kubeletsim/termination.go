package kubeletsim

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

const killedExitCode = 137

// terminate stops a deleted pod's containers. They keep their readiness until they exit.
func (w *worker) terminate(pod *corev1.Pod) (moved bool, next time.Time) {
	now := w.engine.Loop.Now()
	if w.signalled.IsZero() {
		w.signal(pod)
		moved = true
	}
	// The grace period is read each time, since a later deletion can shorten it.
	killAt := w.signalled.Add(time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, 0))*time.Second + noticeTime*5/4)
	for i := range w.containers {
		c := &w.containers[i]
		switch end := earliest(c.due, killAt); {
		case c.state == exited || c.state == lost:
		case end.After(now):
			next = earliest(next, end)
		case c.state == waiting:
			c.state, c.exitCode, moved = lost, killedExitCode, true
		default:
			_, role := containerAt(pod, i)
			c.state, c.ready, c.finishedAt, moved = exited, false, w.engine.Timestamp(), true
			if c.due.After(now) {
				c.exitCode = killedExitCode
			} else if role == initializer {
				c.ready = true
			}
		}
	}
	if next.IsZero() {
		w.stopped, w.sandbox = true, false
	}
	return moved, next
}

// signal sends SIGTERM, and sets when each container will be seen to have exited of its own accord.
func (w *worker) signal(pod *corev1.Pod) {
	w.signalled = w.engine.Loop.Now()
	noticed, stopsAfter := w.after(noticeTime), w.scriptFor(pod).stopsAfter
	for i := len(w.containers) - 1; i >= 0; i-- {
		c := &w.containers[i]
		if c.due = noticed; c.state != running {
			continue
		}
		spec, _ := containerAt(pod, i)
		c.due = noticed.Add(preStopSleep(spec)).Add(stopsAfter)
		event := containerEvent(pod, i)
		event.Reason, event.Message = "Killing", "Stopping container "+spec.Name
		w.client.Record(pod, event)
	}
}

func preStopSleep(spec *corev1.Container) time.Duration {
	if spec.Lifecycle == nil || spec.Lifecycle.PreStop == nil || spec.Lifecycle.PreStop.Sleep == nil {
		return 0
	}
	return time.Duration(min(spec.Lifecycle.PreStop.Sleep.Seconds, 1<<33)) * time.Second
}
