package tables

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

var eventColumns = slices.Concat(
	text("Last Seen", "Type", "Reason", "Object"), wide("Subobject", "Source"), text("Message"), wide("First Seen", "Count"),
	columns{{Name: "Name", Type: "string", Format: "name", Priority: 1}},
)

var eventLayouts = []layout{define(event, eventColumns), define(eventV1, eventColumns)}

func event(e *corev1.Event, now clock) []any {
	first := e.FirstTimestamp.Time
	if first.IsZero() {
		first = e.EventTime.Time
	}
	last, times := e.LastTimestamp.Time, cmp.Or(e.Count, 1)
	if e.Series != nil {
		last, times = e.Series.LastObservedTime.Time, e.Series.Count
	} else if last.IsZero() {
		last = first
	}
	object := strings.ToLower(e.InvolvedObject.Kind)
	if e.InvolvedObject.Name != "" {
		object += "/" + e.InvolvedObject.Name
	}
	source := cmp.Or(e.Source.Component, e.ReportingController)
	if instance := cmp.Or(e.Source.Host, e.ReportingInstance); instance != "" {
		source += ", " + instance
	}
	return []any{now.since(last), e.Type, e.Reason, object, e.InvolvedObject.FieldPath, source, strings.TrimSpace(e.Message), now.since(first), int64(times), e.Name}
}

func eventV1(e *eventsv1.Event, now clock) []any {
	return event(kinds.ToStorage(e, nil).(*corev1.Event), now)
}
