package kinds

import (
	"slices"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/utils/ptr"
)

// Storage returns the resource whose table has r's objects. It is r, unless the kind has several versions.
func (r *Resource) Storage() *Resource {
	if r.storage != nil {
		return r.storage
	}
	return r
}

// View returns a stored object in r's version. The result may share anything with it.
func (r *Resource) View(obj Object) Object {
	if r.storage == nil && r.Definition == nil {
		return obj
	}
	switch obj := obj.(type) {
	case *Custom:
		return r.viewCustom(obj)
	case *corev1.Event:
		return newEvent(obj)
	case *autoscalingv2.HorizontalPodAutoscaler:
		return oldAutoscaler(obj)
	}
	return obj
}

// viewCustom changes only the apiVersion, as a CRD without a conversion webhook
// does, and then applies the schema, which may have changed since the write.
func (r *Resource) viewCustom(obj *Custom) Object {
	if obj.resource == r {
		return obj
	}
	obj = r.Adopt(obj.DeepCopyObject().(*Custom))
	_, _ = obj.Coerce() // only a malformed embedded object fails, and is better shown than hidden
	return obj
}

// Adopt binds to r an object that nothing else holds.
func (r *Resource) Adopt(obj *Custom) *Custom {
	obj.resource = r
	return obj
}

// Coerce prunes and defaults c by its schema, if any, and returns the paths of the unknown fields.
func (c *Custom) Coerce() (unknown []string, err error) {
	if c.resource.Definition.Schema == nil {
		return nil, nil
	}
	return c.resource.Definition.Schema.Coerce(c.Fields)
}

// ToStorage returns obj in the version that its table has. What obj's version cannot
// say is kept from old, which is the stored object or nil.
func ToStorage(obj, old Object) Object {
	switch obj := obj.(type) {
	case *eventsv1.Event:
		return coreEvent(obj)
	case *autoscalingv1.HorizontalPodAutoscaler:
		stored, _ := old.(*autoscalingv2.HorizontalPodAutoscaler)
		return newAutoscaler(obj, stored)
	}
	return obj
}

func newEvent(e *corev1.Event) *eventsv1.Event {
	return &eventsv1.Event{
		ObjectMeta: e.ObjectMeta, EventTime: e.EventTime, Series: (*eventsv1.EventSeries)(e.Series),
		ReportingController: e.ReportingController, ReportingInstance: e.ReportingInstance,
		Action: e.Action, Reason: e.Reason, Regarding: e.InvolvedObject, Related: e.Related, Note: e.Message, Type: e.Type,
		DeprecatedSource: e.Source, DeprecatedFirstTimestamp: e.FirstTimestamp, DeprecatedLastTimestamp: e.LastTimestamp, DeprecatedCount: e.Count,
	}
}

func coreEvent(e *eventsv1.Event) *corev1.Event {
	return &corev1.Event{
		ObjectMeta: e.ObjectMeta, EventTime: e.EventTime, Series: (*corev1.EventSeries)(e.Series),
		ReportingController: e.ReportingController, ReportingInstance: e.ReportingInstance,
		Action: e.Action, Reason: e.Reason, InvolvedObject: e.Regarding, Related: e.Related, Message: e.Note, Type: e.Type,
		Source: e.DeprecatedSource, FirstTimestamp: e.DeprecatedFirstTimestamp, LastTimestamp: e.DeprecatedLastTimestamp, Count: e.DeprecatedCount,
	}
}

// isCPUUtilization is true of the one metric that autoscaling/v1 has a field for.
func isCPUUtilization(m autoscalingv2.MetricSpec) bool {
	return m.Resource != nil && m.Resource.Name == corev1.ResourceCPU && m.Resource.Target.AverageUtilization != nil
}

func oldAutoscaler(h *autoscalingv2.HorizontalPodAutoscaler) *autoscalingv1.HorizontalPodAutoscaler {
	result := &autoscalingv1.HorizontalPodAutoscaler{
		ObjectMeta: h.ObjectMeta,
		Spec: autoscalingv1.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv1.CrossVersionObjectReference(h.Spec.ScaleTargetRef), MinReplicas: h.Spec.MinReplicas, MaxReplicas: h.Spec.MaxReplicas,
		},
		Status: autoscalingv1.HorizontalPodAutoscalerStatus{
			ObservedGeneration: h.Status.ObservedGeneration, LastScaleTime: h.Status.LastScaleTime,
			CurrentReplicas: h.Status.CurrentReplicas, DesiredReplicas: h.Status.DesiredReplicas,
		},
	}
	if i := slices.IndexFunc(h.Spec.Metrics, isCPUUtilization); i >= 0 {
		result.Spec.TargetCPUUtilizationPercentage = h.Spec.Metrics[i].Resource.Target.AverageUtilization
	}
	for _, m := range h.Status.CurrentMetrics {
		if m.Resource != nil && m.Resource.Name == corev1.ResourceCPU {
			result.Status.CurrentCPUUtilizationPercentage = m.Resource.Current.AverageUtilization
		}
	}
	return result
}

func newAutoscaler(h *autoscalingv1.HorizontalPodAutoscaler, old *autoscalingv2.HorizontalPodAutoscaler) *autoscalingv2.HorizontalPodAutoscaler {
	result := &autoscalingv2.HorizontalPodAutoscaler{}
	var before autoscalingv1.HorizontalPodAutoscaler
	if old != nil {
		result, before = old.DeepCopy(), *oldAutoscaler(old)
	}
	spec, status := &result.Spec, &result.Status
	result.ObjectMeta, spec.ScaleTargetRef = h.ObjectMeta, autoscalingv2.CrossVersionObjectReference(h.Spec.ScaleTargetRef)
	spec.MinReplicas, spec.MaxReplicas = h.Spec.MinReplicas, h.Spec.MaxReplicas
	status.ObservedGeneration, status.LastScaleTime = h.Status.ObservedGeneration, h.Status.LastScaleTime
	status.CurrentReplicas, status.DesiredReplicas = h.Status.CurrentReplicas, h.Status.DesiredReplicas
	if target := h.Spec.TargetCPUUtilizationPercentage; !ptr.Equal(target, before.Spec.TargetCPUUtilizationPercentage) {
		if spec.Metrics = slices.DeleteFunc(spec.Metrics, isCPUUtilization); target != nil {
			spec.Metrics = append(spec.Metrics, autoscalingv2.MetricSpec{Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricSource{
				Name: corev1.ResourceCPU, Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: target},
			}})
		}
	}
	if current := h.Status.CurrentCPUUtilizationPercentage; !ptr.Equal(current, before.Status.CurrentCPUUtilizationPercentage) {
		if status.CurrentMetrics = nil; current != nil {
			status.CurrentMetrics = []autoscalingv2.MetricStatus{{Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricStatus{
				Name: corev1.ResourceCPU, Current: autoscalingv2.MetricValueStatus{AverageUtilization: current},
			}}}
		}
	}
	return result
}
