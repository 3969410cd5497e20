package validation

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

var eventRules = &rules[*corev1.Event]{create: coreEvent}

// coreEvent asks more of an event that has an eventTime, since only the newer API sets one.
func coreEvent(e *corev1.Event) (errs field.ErrorList) {
	about, modern := e.InvolvedObject.Namespace, !e.EventTime.IsZero()
	if about == "" && e.Namespace != metav1.NamespaceDefault && (!modern || e.Namespace != metav1.NamespaceSystem) || about != "" && about != e.Namespace && !modern {
		errs = append(errs, field.Invalid(field.NewPath("involvedObject", "namespace"), about, "does not match event.namespace"))
	}
	if !modern {
		return errs
	}
	for _, problem := range utilvalidation.IsQualifiedName(e.ReportingController) {
		errs = append(errs, field.Invalid(field.NewPath("reportingComponent"), e.ReportingController, problem))
	}
	for _, f := range []struct {
		name, value string
		longest     int
	}{
		{"reportingComponent", e.ReportingController, 0}, {"reportingInstance", e.ReportingInstance, 128},
		{"action", e.Action, 128}, {"reason", e.Reason, 128}, {"message", e.Message, 1024},
	} {
		if f.value == "" && f.name != "message" {
			errs = append(errs, field.Required(field.NewPath(f.name), ""))
		} else if f.longest > 0 && len(f.value) > f.longest {
			errs = append(errs, field.Invalid(field.NewPath(f.name), "", fmt.Sprintf("can have at most %d characters", f.longest)))
		}
	}
	return errs
}

// EventsAPI has the further checks of an event that came through events.k8s.io. For a create, old is nil.
func EventsAPI(e, old *corev1.Event) (errs field.ErrorList) {
	if series := e.Series; series != nil && (old == nil || !kinds.Equal(series, old.Series)) {
		if series.Count < 2 {
			errs = append(errs, field.Invalid(field.NewPath("series.count"), "", "should be at least 2"))
		}
		if series.LastObservedTime.IsZero() {
			errs = append(errs, field.Required(field.NewPath("series.lastObservedTime"), ""))
		}
	}
	if old != nil {
		return append(errs, eventChange(e, old)...)
	}
	for _, problem := range apivalidation.NameIsDNSSubdomain(e.Name, false) {
		errs = append(errs, field.Invalid(field.NewPath("metadata", "name"), e.Name, problem))
	}
	if e.EventTime.IsZero() {
		errs = append(errs, field.Required(field.NewPath("eventTime"), ""))
	}
	if e.Type != corev1.EventTypeNormal && e.Type != corev1.EventTypeWarning {
		errs = append(errs, field.Invalid(field.NewPath("type"), "", "has invalid value: "+e.Type))
	}
	for _, f := range []struct {
		name string
		set  bool
	}{{"firstTimestamp", !e.FirstTimestamp.IsZero()}, {"lastTimestamp", !e.LastTimestamp.IsZero()}, {"count", e.Count != 0}, {"source", e.Source != corev1.EventSource{}}} {
		if f.set {
			errs = append(errs, field.Invalid(field.NewPath(f.name), "", "needs to be unset"))
		}
	}
	return errs
}

func eventChange(e, old *corev1.Event) field.ErrorList {
	return slices.Concat(
		eventField("involvedObject", e.InvolvedObject, old.InvolvedObject), eventField("related", e.Related, old.Related),
		eventField("reason", e.Reason, old.Reason), eventField("message", e.Message, old.Message), eventField("type", e.Type, old.Type),
		eventField("action", e.Action, old.Action), eventField("source", e.Source, old.Source), eventField("count", e.Count, old.Count),
		eventField("firstTimestamp", e.FirstTimestamp, old.FirstTimestamp), eventField("lastTimestamp", e.LastTimestamp, old.LastTimestamp),
		eventField("eventTime", e.EventTime, old.EventTime),
		eventField("reportingController", e.ReportingController, old.ReportingController), eventField("reportingInstance", e.ReportingInstance, old.ReportingInstance),
	)
}

func eventField[T any](name string, value, old T) field.ErrorList {
	return apivalidation.ValidateImmutableField(value, old, field.NewPath(name))
}
