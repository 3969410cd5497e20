package validation

import (
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// autoscalerMetric checks the content of only the first source that is given.
func autoscalerMetric(metric *autoscalingv2.MetricSpec, path *field.Path) (errs field.ErrorList) {
	if metric.Type == "" {
		errs = append(errs, field.Required(path.Child("type"), "must specify a metric source type"))
	}
	errs = append(errs, supportedValue(metric.Type, path.Child("type"), autoscalingv2.ContainerResourceMetricSourceType, autoscalingv2.ExternalMetricSourceType,
		autoscalingv2.ObjectMetricSourceType, autoscalingv2.PodsMetricSourceType, autoscalingv2.ResourceMetricSourceType)...)
	given, strays := 0, field.ErrorList{}
	for _, source := range []struct {
		name  string // its type, but for the case
		given bool
		check func(*autoscalingv2.MetricSpec, *field.Path) field.ErrorList
	}{
		{"object", metric.Object != nil, objectMetric},
		{"external", metric.External != nil, externalMetric},
		{"pods", metric.Pods != nil, podsMetric},
		{"resource", metric.Resource != nil, resourceMetric},
		{"containerResource", metric.ContainerResource != nil, containerMetric},
	} {
		at, wanted := path.Child(source.name), string(metric.Type) == strings.ToUpper(source.name[:1])+source.name[1:]
		if !source.given {
			if wanted {
				errs = append(errs, field.Required(at, "must populate information for the given metric source"))
			}
			continue
		}
		if given++; given == 1 {
			errs = append(errs, source.check(metric, at)...)
		}
		if !wanted {
			strays = append(strays, field.Forbidden(at, "must populate the given metric source only"))
		}
	}
	if given > 1 {
		errs = append(errs, strays...)
	}
	return errs
}

func objectMetric(metric *autoscalingv2.MetricSpec, path *field.Path) field.ErrorList {
	source := metric.Object
	errs := append(crossVersionReference(source.DescribedObject, path.Child("describedObject")), namedMetric(source.Metric, &source.Target, path)...)
	if source.Target.Value == nil && source.Target.AverageValue == nil {
		errs = append(errs, field.Required(path.Child("target", "averageValue"), "must set either a target value or averageValue"))
	}
	return errs
}

func externalMetric(metric *autoscalingv2.MetricSpec, path *field.Path) field.ErrorList {
	target := &metric.External.Target
	errs := namedMetric(metric.External.Metric, target, path)
	switch {
	case target.Value == nil && target.AverageValue == nil:
		errs = append(errs, field.Required(path.Child("target", "averageValue"), "must set either a target value for metric or a per-pod target"))
	case target.Value != nil && target.AverageValue != nil:
		errs = append(errs, field.Forbidden(path.Child("target", "value"), "may not set both a target value for metric and a per-pod target"))
	}
	return errs
}

func podsMetric(metric *autoscalingv2.MetricSpec, path *field.Path) field.ErrorList {
	errs := namedMetric(metric.Pods.Metric, &metric.Pods.Target, path)
	if metric.Pods.Target.AverageValue == nil {
		errs = append(errs, field.Required(path.Child("target", "averageValue"), "must specify a positive target averageValue"))
	}
	return errs
}

func resourceMetric(metric *autoscalingv2.MetricSpec, path *field.Path) field.ErrorList {
	return usageMetric(metric.Resource.Name, &metric.Resource.Target, path)
}

func containerMetric(metric *autoscalingv2.MetricSpec, path *field.Path) field.ErrorList {
	source := metric.ContainerResource
	errs := usageMetric(source.Name, &source.Target, path)
	if source.Name != "" {
		var c podCheck
		c.resourceName(podPath{path.Child("name")}, source.Name, false)
		errs = append(errs, c.errs...)
	}
	if source.Container == "" {
		return append(errs, field.Required(path.Child("container"), "must specify a container"))
	}
	return append(errs, wellFormed(source.Container, path.Child("container"), utilvalidation.IsDNS1123Label)...)
}

func namedMetric(metric autoscalingv2.MetricIdentifier, target *autoscalingv2.MetricTarget, source *field.Path) field.ErrorList {
	return append(requiredPathSegment(metric.Name, source.Child("metric", "name"), "must specify a metric name"), metricTarget(target, source.Child("target"))...)
}

func usageMetric(name corev1.ResourceName, target *autoscalingv2.MetricTarget, source *field.Path) (errs field.ErrorList) {
	if name == "" {
		errs = append(errs, field.Required(source.Child("name"), "must specify a resource name"))
	}
	path := source.Child("target")
	errs = append(errs, metricTarget(target, path)...)
	switch {
	case target.AverageUtilization == nil && target.AverageValue == nil:
		errs = append(errs, field.Required(path.Child("averageUtilization"), "must set either a target raw value or a target utilization"))
	case target.AverageUtilization != nil && target.AverageValue != nil:
		errs = append(errs, field.Forbidden(path.Child("averageValue"), "may not set both a target raw value and a target utilization"))
	}
	return errs
}

func metricTarget(target *autoscalingv2.MetricTarget, path *field.Path) (errs field.ErrorList) {
	if target.Type == "" {
		errs = append(errs, field.Required(path.Child("type"), "must specify a metric target type"))
	}
	if t := target.Type; t != autoscalingv2.UtilizationMetricType && t != autoscalingv2.ValueMetricType && t != autoscalingv2.AverageValueMetricType {
		errs = append(errs, field.Invalid(path.Child("type"), t, "must be either Utilization, Value, or AverageValue"))
	}
	if target.Value != nil && target.Value.Sign() <= 0 {
		errs = append(errs, field.Invalid(path.Child("value"), *target.Value, "must be positive"))
	}
	if target.AverageValue != nil && target.AverageValue.Sign() <= 0 {
		errs = append(errs, field.Invalid(path.Child("averageValue"), *target.AverageValue, "must be positive"))
	}
	if ptr.Deref(target.AverageUtilization, 1) < 1 {
		errs = append(errs, field.Invalid(path.Child("averageUtilization"), *target.AverageUtilization, "must be greater than 0"))
	}
	return errs
}
