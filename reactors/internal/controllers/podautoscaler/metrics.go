package podautoscaler

import (
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
)

// A verdict is the size that one metric asks for.
type verdict struct {
	replicas int32
	metric   string // as conditions and events describe it
	status   autoscalingv2.MetricStatus
}

// A failure is a metric that could not be read.
type failure struct {
	reason  string
	cause   error
	context string // goes before the cause, in the event that sums up a sync
}

// consult returns the highest verdict. While any metric fails, the others may not shrink the target.
func (s *round) consult(pods []*corev1.Pod) (best verdict, err error) {
	var failures []*failure
	best.replicas = -1
	for i := range s.hpa.Spec.Metrics {
		v, failed := s.judge(&s.hpa.Spec.Metrics[i], pods)
		if s.status.CurrentMetrics = append(s.status.CurrentMetrics, v.status); failed != nil {
			s.client.Warning(s.hpa, failed.reason, failed.cause.Error())
			failures = append(failures, failed)
		} else if v.replicas > best.replicas {
			best = v
		}
	}
	if len(failures) > 0 && best.replicas < s.current {
		first := failures[0]
		s.setCondition(autoscalingv2.ScalingActive, false, first.reason, "the HPA was unable to compute the replica count: "+first.cause.Error())
		return best, fmt.Errorf("invalid metrics (%d invalid out of %d), first error is: %s%w", len(failures), len(s.hpa.Spec.Metrics), first.context, first.cause)
	}
	s.setCondition(autoscalingv2.ScalingActive, true, "ValidMetricFound", "the HPA was able to successfully calculate a replica count from "+best.metric)
	return best, nil
}

func (s *round) judge(spec *autoscalingv2.MetricSpec, pods []*corev1.Pod) (verdict, *failure) {
	var g gauge
	var sort, subject string
	switch spec.Type {
	case autoscalingv2.ResourceMetricSourceType:
		g = gauge{name: spec.Resource.Name, target: spec.Resource.Target}
		sort, subject = "resource", string(g.name)+" resource"
	case autoscalingv2.ContainerResourceMetricSourceType:
		g = gauge{spec.ContainerResource.Name, spec.ContainerResource.Container, spec.ContainerResource.Target}
		sort, subject = "container resource", g.container+" container"
	default:
		s.engine.WarnAbout(s.hpa, "spec.metrics", string(spec.Type)+" metrics are not simulated: they fail, as on a cluster that has no adapter for them")
		return verdict{}, unserved(spec, s.hpa.Namespace)
	}
	aspect, metric := "usage", string(g.name)+" resource"
	if g.target.AverageValue == nil {
		aspect, metric = "utilization", fmt.Sprintf("%s %s utilization (percentage of request)", g.name, sort)
	}
	replicas, shown, err := s.read(g, pods)
	if err != nil {
		return verdict{}, failureOf(spec, fmt.Errorf("failed to get %s %s: %w", g.name, aspect, err), "failed to get "+subject+" metric value: ")
	}
	status := autoscalingv2.MetricStatus{Type: spec.Type}
	if g.container == "" {
		status.Resource = &autoscalingv2.ResourceMetricStatus{Name: g.name, Current: shown}
	} else {
		status.ContainerResource = &autoscalingv2.ContainerResourceMetricStatus{Name: g.name, Container: g.container, Current: shown}
	}
	return verdict{replicas, metric, status}, nil
}

func failureOf(spec *autoscalingv2.MetricSpec, cause error, context string) *failure {
	return &failure{"FailedGet" + string(spec.Type) + "Metric", cause, context}
}

// unserved is how a Pods, Object or External metric fails where nothing serves its API.
func unserved(spec *autoscalingv2.MetricSpec, namespace string) *failure {
	const noAPI = "unable to fetch metrics from custom metrics API: no custom metrics API (custom.metrics.k8s.io) registered"
	switch spec.Type {
	case autoscalingv2.PodsMetricSourceType:
		return failureOf(spec, fmt.Errorf("unable to get metric %s: %s", spec.Pods.Metric.Name, noAPI), "failed to get pods metric value: ")
	case autoscalingv2.ObjectMetricSourceType:
		name, about, context := spec.Object.Metric.Name, spec.Object.DescribedObject, "failed to get object metric value: "
		if spec.Object.Target.Type == autoscalingv2.AverageValueMetricType {
			context += "failed to get " + name + " object metric: "
		}
		return failureOf(spec, fmt.Errorf("unable to get metric %s: %s on %s %s/%s", name, about.Kind, namespace, about.Name, noAPI), context)
	}
	name := spec.External.Metric.Name
	context := "failed to get external metric " + name
	if spec.External.Target.AverageValue != nil {
		context = "failed to get " + name + " external metric"
	}
	return failureOf(spec, fmt.Errorf("unable to get external metric %s/%s/%s: unable to fetch metrics from external metrics API: "+
		"the server could not find the requested resource (get %[2]s.external.metrics.k8s.io)", namespace, name, spec.External.Metric.Selector.String()),
		"failed to get "+name+" external metric value: "+context+": ")
}
