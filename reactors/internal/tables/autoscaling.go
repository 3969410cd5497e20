package tables

import (
	"cmp"
	"fmt"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"
)

var autoscalerColumns = text("Reference", "Targets", "MinPods", "MaxPods", "Replicas", "Age")

var autoscalingLayouts = []layout{
	define(autoscaler, name, autoscalerColumns),
	define(autoscalerV1, name, autoscalerColumns),
	define(scale, text("Name"), integer("Desired", "Available"), text("Age")),
}

func scale(s *autoscalingv1.Scale, now clock) []any {
	return []any{s.Name, int64(s.Spec.Replicas), int64(s.Status.Replicas), now.age(s)}
}

func autoscalerV1(h *autoscalingv1.HorizontalPodAutoscaler, now clock) []any {
	ref := h.Spec.ScaleTargetRef
	target := fmt.Sprintf("cpu: %s/%d%%", percent(h.Status.CurrentCPUUtilizationPercentage, unknown), ptr.Deref(h.Spec.TargetCPUUtilizationPercentage, 80))
	return []any{h.Name, ref.Kind + "/" + ref.Name, target, orElse(h.Spec.MinReplicas, unset), int64(h.Spec.MaxReplicas), int64(h.Status.CurrentReplicas), now.age(h)}
}

func autoscaler(h *autoscalingv2.HorizontalPodAutoscaler, now clock) []any {
	// A status belongs to the metric at the same index.
	statuses := make([]autoscalingv2.MetricStatus, len(h.Spec.Metrics))
	copy(statuses, h.Status.CurrentMetrics)
	targets := make([]string, len(statuses))
	for i, metric := range h.Spec.Metrics {
		targets[i] = metricTarget(metric, statuses[i])
	}
	ref := h.Spec.ScaleTargetRef
	return []any{
		h.Name, ref.Kind + "/" + ref.Name, cmp.Or(firstFew(targets, 2, ", "), none),
		orElse(h.Spec.MinReplicas, unset), int64(h.Spec.MaxReplicas), int64(h.Status.CurrentReplicas), now.age(h),
	}
}

func metricTarget(m autoscalingv2.MetricSpec, s autoscalingv2.MetricStatus) string {
	switch {
	case m.Resource != nil:
		return resourceTarget(m.Resource.Name, orZero(s.Resource).Current, m.Resource.Target)
	case m.ContainerResource != nil:
		return resourceTarget(m.ContainerResource.Name, orZero(s.ContainerResource).Current, m.ContainerResource.Target)
	case m.Pods != nil:
		return against(orZero(s.Pods).Current.AverageValue, m.Pods.Target.AverageValue)
	case m.Object != nil:
		return valueTarget(orZero(s.Object).Current, m.Object.Target)
	case m.External != nil:
		return valueTarget(orZero(s.External).Current, m.External.Target)
	}
	return "<unknown type>"
}

func orZero[T any](pointer *T) (value T) { return ptr.Deref(pointer, value) }

func resourceTarget(name corev1.ResourceName, current autoscalingv2.MetricValueStatus, target autoscalingv2.MetricTarget) string {
	if target.AverageValue != nil {
		return fmt.Sprintf("%s: %s", name, against(current.AverageValue, target.AverageValue))
	}
	return fmt.Sprintf("%s: %s/%s", name, percent(current.AverageUtilization, unknown), percent(target.AverageUtilization, "<auto>"))
}

func valueTarget(current autoscalingv2.MetricValueStatus, target autoscalingv2.MetricTarget) string {
	if target.AverageValue != nil {
		return against(current.AverageValue, target.AverageValue) + " (avg)"
	}
	return against(current.Value, target.Value)
}

func against(current, target *resource.Quantity) string {
	if current == nil {
		return unknown + "/" + amount(orZero(target))
	}
	return amount(*current) + "/" + amount(orZero(target))
}

func percent(value *int32, absent string) string {
	if value == nil {
		return absent
	}
	return fmt.Sprintf("%d%%", *value)
}
