package validation

import (
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

const (
	longestStabilizationSeconds = 3600
	longestScalingPeriodSeconds = 1800
)

var autoscalerRules = &rules[*autoscalingv2.HorizontalPodAutoscaler]{
	create: func(hpa *autoscalingv2.HorizontalPodAutoscaler) field.ErrorList {
		spec := &hpa.Spec
		errs := append(autoscalerBounds(spec), scaleTarget(spec.ScaleTargetRef)...)
		for i := range spec.Metrics {
			errs = append(errs, autoscalerMetric(&spec.Metrics[i], specPath.Child("metrics").Index(i))...)
		}
		if behavior, path := spec.Behavior, specPath.Child("behavior"); behavior != nil {
			errs = slices.Concat(errs, scalingRules(behavior.ScaleUp, path.Child("scaleUp")), scalingRules(behavior.ScaleDown, path.Child("scaleDown")))
		}
		return errs
	},
	status: func(hpa, _ *autoscalingv2.HorizontalPodAutoscaler) field.ErrorList {
		return statusCounts(statusCount{"currentReplicas", hpa.Status.CurrentReplicas}, statusCount{"desiredReplicas", hpa.Status.DesiredReplicas})
	},
}

func autoscalerBounds(spec *autoscalingv2.HorizontalPodAutoscalerSpec) (errs field.ErrorList) {
	least, most := *spec.MinReplicas, spec.MaxReplicas
	if least < 1 {
		errs = append(errs, field.Invalid(specPath.Child("minReplicas"), least, "must be greater than or equal to 1"))
	}
	if most < 1 {
		errs = append(errs, field.Invalid(specPath.Child("maxReplicas"), most, "must be greater than 0"))
	}
	if most < least {
		errs = append(errs, field.Invalid(specPath.Child("maxReplicas"), most, "must be greater than or equal to `minReplicas`"))
	}
	needsNoPods := func(metric autoscalingv2.MetricSpec) bool {
		return metric.Type == autoscalingv2.ObjectMetricSourceType || metric.Type == autoscalingv2.ExternalMetricSourceType
	}
	if least == 0 && !slices.ContainsFunc(spec.Metrics, needsNoPods) {
		errs = append(errs, field.Forbidden(specPath.Child("metrics"), "must specify at least one Object or External metric to support scaling to zero replicas"))
	}
	return errs
}

func scaleTarget(ref autoscalingv2.CrossVersionObjectReference) field.ErrorList {
	path := specPath.Child("scaleTargetRef")
	errs := crossVersionReference(ref, path)
	if version, err := schema.ParseGroupVersion(ref.APIVersion); err == nil && version.Group == "" && ref.Kind != "ReplicationController" {
		errs = append(errs, field.Invalid(path.Child("apiVersion"), ref.APIVersion, "apiVersion must specify API group"))
	}
	return errs
}

func crossVersionReference(ref autoscalingv2.CrossVersionObjectReference, path *field.Path) field.ErrorList {
	errs := append(requiredPathSegment(ref.Kind, path.Child("kind"), ""), requiredPathSegment(ref.Name, path.Child("name"), "")...)
	if _, err := schema.ParseGroupVersion(ref.APIVersion); err != nil {
		errs = append(errs, field.Invalid(path.Child("apiVersion"), ref.APIVersion, err.Error()))
	}
	return errs
}

func scalingRules(scaling *autoscalingv2.HPAScalingRules, path *field.Path) (errs field.ErrorList) {
	within := func(n, least, most int32, path *field.Path, ifTooSmall string) {
		if n < least {
			errs = append(errs, field.Invalid(path, n, ifTooSmall))
		} else if n > most {
			errs = append(errs, field.Invalid(path, n, fmt.Sprint("must be less than or equal to ", most)))
		}
	}
	within(ptr.Deref(scaling.StabilizationWindowSeconds, 0), 0, longestStabilizationSeconds, path.Child("stabilizationWindowSeconds"), "must be greater than or equal to zero")
	errs = append(errs, supportedValue(*scaling.SelectPolicy, path.Child("selectPolicy"),
		autoscalingv2.DisabledPolicySelect, autoscalingv2.MaxChangePolicySelect, autoscalingv2.MinChangePolicySelect)...)
	for i, policy := range scaling.Policies {
		at := path.Child("policies").Index(i)
		errs = append(errs, supportedValue(policy.Type, at.Child("type"), autoscalingv2.PercentScalingPolicy, autoscalingv2.PodsScalingPolicy)...)
		if policy.Value < 1 {
			errs = append(errs, field.Invalid(at.Child("value"), policy.Value, "must be greater than zero"))
		}
		within(policy.PeriodSeconds, 1, longestScalingPeriodSeconds, at.Child("periodSeconds"), "must be greater than zero")
	}
	return errs
}
