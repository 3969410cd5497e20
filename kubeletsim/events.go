package kubeletsim

import (
	"time"

	"github.com/fakecluster/fakecluster/internal/engine"
)

// A kubelet records 25 events of each type about a pod, and then one every five minutes.
const (
	eventBurst    = 25
	eventInterval = 5 * time.Minute
)

// An eventLimit holds, for each type of event, when the whole burst is available again.
type eventLimit struct{ normal, warning time.Time }

func (w *worker) allows(refilledAt time.Time) bool {
	return !refilledAt.After(w.now.Add((eventBurst - 1) * eventInterval))
}

// mayWarn reports whether a warning would be recorded.
func (w *worker) mayWarn() bool { return w.allows(w.events.warning) }

// normal records an event about c or, if that is nil, about the pod.
func (w *worker) normal(c *container, reason, message string) {
	w.record(c, &w.events.normal, engine.Event{Reason: reason, Message: message})
}

func (w *worker) warning(c *container, reason, message string) {
	w.record(c, &w.events.warning, engine.Event{Warning: true, Reason: reason, Message: message})
}

func (w *worker) record(c *container, refilledAt *time.Time, event engine.Event) {
	if !w.allows(*refilledAt) {
		return
	}
	*refilledAt = latest(*refilledAt, w.now).Add(eventInterval)
	if event.Host = w.pod.Spec.NodeName; c != nil {
		event.Container = c.path
	}
	w.client.Record(w.pod, event)
}
