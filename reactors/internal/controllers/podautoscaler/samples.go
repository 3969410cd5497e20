package podautoscaler

import (
	"errors"
	"fmt"
	"math"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

// The controller manager's defaults.
const (
	tolerance      = 0.1
	cpuWarmUp      = 5 * time.Minute  // from a pod's start, during which its CPU counts only once it is ready
	readinessDelay = 30 * time.Second // from a pod's start, within which a change of Ready is its first
)

// A gauge is a Resource metric, or a ContainerResource one if it names a container.
type gauge struct {
	name      corev1.ResourceName
	container string
	target    autoscalingv2.MetricTarget
}

// A group sums pods. Amounts are in thousandths of a CPU or in bytes, as floats so that no sum overflows.
type group struct{ pods, used, requested float64 }

func (g group) plus(other group) group {
	return group{g.pods + other.pods, g.used + other.used, g.requested + other.requested}
}

// A census sorts the pods that count by what is known of their usage.
type census struct{ ready, unready, missing group }

// read returns what a gauge shows, and the size at which it would meet its target.
func (s *round) read(g gauge, pods []*corev1.Pod) (int32, autoscalingv2.MetricValueStatus, error) {
	c, err := s.survey(g, pods)
	if err != nil {
		return 0, autoscalingv2.MetricValueStatus{}, err
	}
	shown := autoscalingv2.MetricValueStatus{AverageValue: resource.NewMilliQuantity(int64(g.averageMilli(c.ready)), resource.DecimalSI)}
	if g.name == corev1.ResourceMemory {
		shown.AverageValue.Format = resource.BinarySI
	}
	if g.target.AverageValue == nil {
		shown.AverageUtilization = ptr.To(utilization(c.ready))
	}
	return g.advise(c, s.current), shown, nil
}

func utilization(of group) int32 { return whole(math.Floor(of.used * 100 / of.requested)) }

func (g gauge) milliPerUnit() float64 {
	if g.name == corev1.ResourceCPU {
		return 1
	}
	return 1000
}

func (g gauge) averageMilli(of group) float64 {
	return min(math.Floor(of.used*g.milliPerUnit()/of.pods), 1<<62)
}

func milli(q resource.Quantity) float64 {
	if approximate := q.AsApproximateFloat64(); approximate > 1e15 {
		return min(approximate, 1e30) * 1000
	}
	return float64(q.MilliValue())
}

// ratio returns usage over the target.
func (g gauge) ratio(of group) float64 {
	if g.target.AverageValue != nil {
		return g.averageMilli(of) / milli(*g.target.AverageValue)
	}
	return float64(utilization(of)) / float64(*g.target.AverageUtilization)
}

// advise assumes of each pod whose usage is not known whatever argues most against a change.
func (g gauge) advise(c census, current int32) int32 {
	measured, all := g.ratio(c.ready), c.ready
	switch {
	case measured > 1:
		all = all.plus(c.unready).plus(c.missing)
	case g.target.AverageValue != nil:
		c.missing.used = c.missing.pods * milli(*g.target.AverageValue) / g.milliPerUnit()
		all = all.plus(c.missing)
	default:
		c.missing.used = c.missing.requested * float64(max(100, *g.target.AverageUtilization)) / 100
		all = all.plus(c.missing)
	}
	ratio := g.ratio(all)
	if measured == 1 || ratio >= 1-tolerance && ratio <= 1+tolerance || (ratio > 1) != (measured > 1) {
		return current
	}
	advised := whole(ratio * all.pods)
	if assumed := all.pods > c.ready.pods; assumed && (ratio > 1) != (advised > current) {
		return current
	}
	return advised
}

func (s *round) survey(g gauge, pods []*corev1.Pod) (c census, err error) {
	var reported, warming bool
	for _, pod := range pods {
		running := s.engine.Usage.OfPod(s.pods.Entry(store.KeyOf(pod)))
		reported = reported || len(running) > 0
		one, measured := s.sample(g, running)
		if g.target.AverageValue == nil && err == nil {
			one.requested, err = g.request(pod)
		}
		switch {
		case pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed:
		case pod.Status.Phase == corev1.PodPending || measured && g.name == corev1.ResourceCPU && s.starting(pod):
			one.used, warming = 0, warming || podstate.Ready(pod)
			c.unready = c.unready.plus(one)
		case measured:
			c.ready = c.ready.plus(one)
		default:
			c.missing = c.missing.plus(one)
		}
	}
	switch {
	case !reported:
		err = fmt.Errorf("unable to get metrics for resource %s: no metrics returned from resource metrics API", g.name)
	case c.ready.pods == 0:
		s.early, err = s.early || warming, errors.New("did not receive metrics for targeted pods (pods might be unready)")
	case err == nil && g.target.AverageValue == nil && c.ready.requested <= 0:
		err = errors.New("no metrics returned matched known pods")
	}
	return c, err
}

// sample sums the containers that a gauge is about. Only CPU and memory are measured.
func (s *round) sample(g gauge, running []engine.ContainerUsage) (one group, measured bool) {
	for _, c := range running {
		if g.container != "" && g.container != c.Name {
			continue
		}
		switch g.name {
		case corev1.ResourceCPU:
			one.used, measured = one.used+float64(c.CPUMilli), true
		case corev1.ResourceMemory:
			one.used, measured = one.used+float64(c.MemoryBytes), true
		}
		if c.Shared {
			s.sharing[s.key] = true
		}
	}
	one.pods = 1
	return one, measured
}

// starting reports whether a pod's use of CPU may still be that of its start-up.
func (s *round) starting(pod *corev1.Pod) bool {
	ready := podstate.Condition(pod, corev1.PodReady)
	if ready == nil || pod.Status.StartTime == nil {
		return true
	}
	warm, changed := pod.Status.StartTime.Add(cpuWarmUp), ready.LastTransitionTime.Time
	if ready.Status == corev1.ConditionFalse {
		return changed.Before(pod.Status.StartTime.Add(readinessDelay)) || s.lasts(warm)
	}
	if wholeWindow := changed.Add(engine.UsageWindow); wholeWindow.Before(warm) {
		warm = wholeWindow
	}
	return s.lasts(warm)
}

// request returns what the pod asks for as a whole, if it does, or else the sum for the containers that go on running.
func (g gauge) request(pod *corev1.Pod) (float64, error) {
	if g.container == "" && resourcehelper.IsPodLevelRequestsSet(pod) {
		amount, has := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})[g.name]
		if !has {
			return 0, fmt.Errorf("missing pod-level request for %s in Pod %s", g.name, pod.Name)
		}
		return milli(amount) / g.milliPerUnit(), nil
	}
	var sum float64
	for i, list := range [...][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		for j := range list {
			c := &list[j]
			if i > 0 && !podstate.Sidecar(c) || g.container != "" && g.container != c.Name {
				continue
			}
			amount, has := c.Resources.Requests[g.name]
			if !has {
				return 0, fmt.Errorf("missing request for %s in container %s of Pod %s", g.name, c.Name, pod.Name)
			}
			sum += milli(amount) / g.milliPerUnit()
		}
	}
	return sum, nil
}
