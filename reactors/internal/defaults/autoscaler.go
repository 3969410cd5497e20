package defaults

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

var autoscalerRules = &rules[*autoscalingv2.HorizontalPodAutoscaler]{
	defaults: func(hpa *autoscalingv2.HorizontalPodAutoscaler) {
		spec := &hpa.Spec
		pointTo(&spec.MinReplicas, 1)
		if len(spec.Metrics) == 0 {
			target := autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: ptr.To[int32](80)}
			spec.Metrics = []autoscalingv2.MetricSpec{{
				Type:     autoscalingv2.ResourceMetricSourceType,
				Resource: &autoscalingv2.ResourceMetricSource{Name: corev1.ResourceCPU, Target: target},
			}}
		}
		if behavior := spec.Behavior; behavior != nil {
			fourPods := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PodsScalingPolicy, Value: 4, PeriodSeconds: 15}
			allPods := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PercentScalingPolicy, Value: 100, PeriodSeconds: 15}
			scalingRules(&behavior.ScaleUp, fourPods, allPods)
			scalingRules(&behavior.ScaleDown, allPods)
			pointTo(&behavior.ScaleUp.StabilizationWindowSeconds, 0) // the other window is the controller's to choose
		}
	},
}

func scalingRules(direction **autoscalingv2.HPAScalingRules, policies ...autoscalingv2.HPAScalingPolicy) {
	pointTo(direction, autoscalingv2.HPAScalingRules{})
	scaling := *direction
	pointTo(&scaling.SelectPolicy, autoscalingv2.MaxChangePolicySelect)
	if len(scaling.Policies) == 0 {
		scaling.Policies = policies
	}
	scaling.Tolerance = nil // its feature gate is off
}
