package sim_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

// autoscaler keeps the Deployment of its name at a percentage of its CPU request, with up to 20 replicas.
func autoscaler(name string, percent int32) *autoscalingv2.HorizontalPodAutoscaler {
	target := autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: &percent}
	return &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: named(name), Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
		MaxReplicas: 20, ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: name},
		Metrics: []autoscalingv2.MetricSpec{{Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricSource{Name: "cpu", Target: target}}},
	}}
}

func wanted(c *sim.Cluster) int {
	return int(*sim.Get[*appsv1.Deployment](c, "web").Spec.Replicas)
}

func ExampleCluster_Script_autoscaler() {
	c, err := sim.New(sim.WithNodes(1))
	check(err)
	defer c.Close()
	check(c.Add(sim.Deployment("web", 1, sim.Requests("cpu", "200m")), autoscaler("web", 50)))

	check(c.Script(sim.Labeled("app", "web"), kubeletsim.UsesInTotal("cpu", "1")))
	check(c.Advance(2 * time.Minute))
	fmt.Println("under load:", len(c.Pods(sim.Ready)))

	check(c.Script(sim.Labeled("app", "web"), kubeletsim.UsesInTotal("cpu", "200m")))
	check(c.Advance(4 * time.Minute))
	fmt.Println("four minutes after:", len(c.Pods(sim.Ready)))
	check(c.Advance(2 * time.Minute))
	fmt.Println("six minutes after:", len(c.Pods(sim.Ready)))
	// Output:
	// under load: 10
	// four minutes after: 10
	// six minutes after: 2
}

func TestSettleWaitsForOneStepOfAnAutoscaler(t *testing.T) {
	c := stepped(t, sim.WithNodes(1))
	require.NoError(t, c.Add(sim.Deployment("web", 1, sim.Requests("cpu", "100m")), autoscaler("web", 50)))
	for _, want := range []int{4, 8} { // each pod uses as much as ever, so it would go on growing
		require.NoError(t, c.Script(sim.Labeled("app", "web"), kubeletsim.Uses("cpu", "1")))
		require.NoError(t, c.Settle())
		require.Len(t, c.Pods(sim.Ready), want)
	}
	before := c.Clock().Now()
	require.NoError(t, c.Settle())
	require.WithinDuration(t, before, c.Clock().Now(), time.Millisecond)
}

func TestASteadyAutoscalerDoesNothingAndForgetsNothing(t *testing.T) {
	c := stepped(t, sim.WithNodes(1))
	require.NoError(t, c.Add(sim.Deployment("web", 4, sim.Requests("cpu", "100m")), autoscaler("web", 50), autoscaler("absent", 50)))
	require.NoError(t, c.Advance(time.Hour))
	trace := c.Trace()
	require.NoError(t, c.Advance(30*24*time.Hour))
	require.Len(t, c.Trace(), len(trace), "each sync of the one without a target would record an event")

	require.NoError(t, c.Script(sim.Labeled("app", "web"), kubeletsim.Uses("cpu", "1m")))
	require.NoError(t, c.Advance(5*time.Minute-time.Second))
	require.Equal(t, 4, wanted(c))
	require.NoError(t, c.Advance(time.Second))
	require.Equal(t, 1, wanted(c))
}

func TestAnAutoscalerSeesItsShareOfATotalChange(t *testing.T) {
	c := stepped(t, sim.WithNodes(1))
	require.NoError(t, c.Add(sim.Deployment("web", 2, sim.Requests("cpu", "100m")), sim.Deployment("other", 2), autoscaler("web", 50)))
	require.NoError(t, c.Script(sim.InNamespace("default"), kubeletsim.UsesInTotal("cpu", "200m")))
	require.NoError(t, c.Advance(time.Hour))
	require.Equal(t, 2, wanted(c))

	require.NoError(t, c.Client().AppsV1().Deployments("default").Delete(t.Context(), "other", metav1.DeleteOptions{}))
	require.NoError(t, c.Advance(time.Minute))
	require.Equal(t, 4, wanted(c))
}

func TestAnAutoscalerFromADumpRestsUntilUsageIsScripted(t *testing.T) {
	c := stepped(t, sim.WithNodes(1))
	hpa := autoscaler("web", 10) // the default usage is five times that
	hpa.UID, hpa.Status.CurrentMetrics = "dumped", []autoscalingv2.MetricStatus{{Type: autoscalingv2.ResourceMetricSourceType}}
	require.NoError(t, c.Add(hpa, sim.Deployment("web", 2, sim.Requests("cpu", "100m"), sim.Age(time.Hour))))
	require.NoError(t, c.Advance(time.Hour))
	require.Equal(t, 2, wanted(c))

	require.NoError(t, c.Script(sim.Labeled("app", "web"), kubeletsim.UsesInTotal("cpu", "30m")))
	require.NoError(t, c.Settle())
	require.Equal(t, 3, wanted(c))
}

func TestAnAutoscalerTakesHugeNumbers(t *testing.T) {
	c := stepped(t, sim.WithNodes(1))
	hpa := autoscaler("web", 1)
	hpa.Spec.Behavior = &autoscalingv2.HorizontalPodAutoscalerBehavior{ScaleUp: &autoscalingv2.HPAScalingRules{
		Policies: []autoscalingv2.HPAScalingPolicy{{Type: autoscalingv2.PodsScalingPolicy, Value: 1<<31 - 1, PeriodSeconds: 1800}},
	}}
	require.NoError(t, c.Add(sim.Deployment("web", 2, sim.Requests("cpu", "1m")), hpa))
	require.NoError(t, c.Script(sim.Labeled("app", "web"), kubeletsim.Uses("cpu", "9E")))
	require.NoError(t, c.Settle())
	require.Equal(t, 20, wanted(c))
}

func TestAnAutoscalerLeavesPodsOnASilentNodeUnmeasured(t *testing.T) {
	c := stepped(t, sim.WithNodes(1), sim.WithoutControllers(reactors.NodeLifecycleController))
	require.NoError(t, c.Add(sim.Deployment("web", 1, sim.Requests("cpu", "100m")), autoscaler("web", 50)))
	active := func() corev1.ConditionStatus {
		require.NoError(t, c.Advance(time.Minute))
		return sim.Get[*autoscalingv2.HorizontalPodAutoscaler](c, "web").Status.Conditions[1].Status
	}
	require.Equal(t, corev1.ConditionTrue, active())
	require.NoError(t, c.StopKubelet("node-1"))
	require.Equal(t, corev1.ConditionFalse, active())
	require.NoError(t, c.StartKubelet("node-1"))
	require.Equal(t, corev1.ConditionTrue, active())
}

func TestAMetricThatNeedsAnAdapterGetsAWarning(t *testing.T) {
	c := stepped(t, sim.WithNodes(1))
	hpa := autoscaler("web", 50)
	hpa.Spec.Metrics[0] = autoscalingv2.MetricSpec{Type: autoscalingv2.PodsMetricSourceType, Pods: &autoscalingv2.PodsMetricSource{
		Metric: autoscalingv2.MetricIdentifier{Name: "load"},
		Target: autoscalingv2.MetricTarget{Type: autoscalingv2.AverageValueMetricType, AverageValue: ptr.To(resource.MustParse("1"))},
	}}
	require.NoError(t, c.Add(sim.Deployment("web", 1), hpa))
	require.NoError(t, c.Settle())
	require.Contains(t, fmt.Sprint(c.Warnings()), "spec.metrics: Pods metrics are not simulated")
}
