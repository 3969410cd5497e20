package sim_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/scheduler"
	"github.com/fakecluster/fakecluster/sim"
)

func ExampleCluster_ExtendScheduler() {
	c, err := sim.New(sim.WithNodes(2))
	if err != nil {
		panic(err)
	}
	defer c.Close()
	twoAtMost := scheduler.Filter("two at most", func(_ *corev1.Pod, node scheduler.Node) error {
		if len(node.Pods()) >= 2 {
			return errors.New("node(s) had two pods")
		}
		return nil
	})
	zoneB := scheduler.Score("zone b first", 10, func(_ *corev1.Pod, node scheduler.Node) int64 {
		if node.Object().Labels[corev1.LabelTopologyZone] == "zone-b" {
			return 100
		}
		return 0
	})
	if err := errors.Join(c.ExtendScheduler(twoAtMost, zoneB), c.Add(sim.Pod("a"), sim.Pod("b"), sim.Pod("c")), c.Settle()); err != nil {
		panic(err)
	}
	for _, pod := range c.Pods() {
		fmt.Println(pod.Name, pod.Spec.NodeName)
	}
	// Output:
	// a node-2
	// b node-2
	// c node-1
}

func scheduledCondition(c *sim.Cluster, name string) (found corev1.PodCondition) {
	for _, condition := range c.Pods(sim.Named(name))[0].Status.Conditions {
		if condition.Type == corev1.PodScheduled {
			found = condition
		}
	}
	return found
}

func TestAFilterIsAskedAboutEachPodAndAskedAgain(t *testing.T) {
	c, closed := stepped(t, sim.WithNodes(2)), true
	require.NoError(t, c.Add(sim.Pod("a"), sim.Pod("b")))
	require.NoError(t, c.ExtendScheduler(scheduler.Filter("gate", func(pod *corev1.Pod, _ scheduler.Node) error {
		if closed && pod.Name == "a" {
			return errors.New("node(s) were closed")
		}
		return nil
	})))
	require.NoError(t, c.Settle())
	require.Len(t, c.Pods(sim.Ready, sim.Named("b")), 1)
	require.Contains(t, scheduledCondition(c, "a").Message, "0/2 nodes are available: 2 node(s) were closed.")

	require.NoError(t, c.Advance(time.Minute))
	closed = false
	require.NoError(t, c.Advance(12*time.Second))
	require.Len(t, c.Pods(sim.Ready), 2)
}

func TestPreemptionAsksAFilterWithoutTheVictims(t *testing.T) {
	c, urgent := stepped(t, sim.WithNodes(1)), sim.Pod("urgent")
	urgent.Spec.PriorityClassName = "system-node-critical"
	require.NoError(t, c.ExtendScheduler(scheduler.Filter("alone", func(_ *corev1.Pod, node scheduler.Node) error {
		if len(node.Pods()) > 0 {
			return errors.New("node(s) had a pod")
		}
		return nil
	})))
	for _, pod := range []*corev1.Pod{sim.Pod("a"), urgent} {
		require.NoError(t, c.Add(pod))
		require.NoError(t, c.Settle())
	}
	require.Len(t, c.Pods(), 1)
	require.Len(t, c.Pods(sim.Ready, sim.Named("urgent")), 1)
}

func TestPluginsCannotDamageStoredObjects(t *testing.T) {
	c := stepped(t, sim.WithNodes(2))
	vandal := func(pod *corev1.Pod, node scheduler.Node) {
		clear(node.Object().Labels)
		for _, p := range append(node.Pods(), pod) {
			clear(p.Labels)
		}
	}
	require.NoError(t, c.ExtendScheduler(
		scheduler.Filter("vandal", func(pod *corev1.Pod, node scheduler.Node) error { vandal(pod, node); return nil }),
		scheduler.Score("vandal", 1, func(pod *corev1.Pod, node scheduler.Node) int64 { vandal(pod, node); return 0 }),
	))
	require.NoError(t, c.Add(sim.Deployment("web", 4)))
	require.NoError(t, c.Settle())
	for _, pod := range c.Pods() {
		require.Equal(t, "web", pod.Labels["app"])
	}
	require.Len(t, c.Pods(sim.Ready), 4)
	require.NotEmpty(t, sim.List[*corev1.Node](c)[0].Labels)
}

func TestNonsensePluginsAreRefused(t *testing.T) {
	none := func(*corev1.Pod, scheduler.Node) int64 { return 0 }
	c := stepped(t)
	for want, plugin := range map[string]scheduler.Plugin{
		"has no name":                       {},
		"a Plugin has no name":              scheduler.Score("", 1, none),
		`"f": its function is nil`:          scheduler.Filter("f", nil),
		`"s": its function is nil`:          scheduler.Score("s", 1, nil),
		`"s": its weight is 0`:              scheduler.Score("s", 0, none),
		`"s": its weight is 1099511627776,`: scheduler.Score("s", 1<<40, none),
		`"first": the name is taken`:        scheduler.Score("first", 1, none),
	} {
		require.ErrorContains(t, c.ExtendScheduler(scheduler.Score("first", 1, none), plugin), want)
	}
	require.NoError(t, c.ExtendScheduler(scheduler.Score("first", 1, none)), "the refused calls added nothing")
	require.ErrorContains(t, stepped(t, sim.WithAPIOnly()).ExtendScheduler(), "no scheduler")
}

func TestABrokenPluginLeavesThePodWaiting(t *testing.T) {
	var c *sim.Cluster
	for want, plugin := range map[string]scheduler.Plugin{
		"a score of 101":      scheduler.Score("broken", 1, func(*corev1.Pod, scheduler.Node) int64 { return 101 }),
		"a score of -1":       scheduler.Score("broken", 1, func(*corev1.Pod, scheduler.Node) int64 { return -1 }),
		"panicked: oops":      scheduler.Filter("broken", func(*corev1.Pod, scheduler.Node) error { panic("oops") }),
		"called the cluster ": scheduler.Filter("broken", func(*corev1.Pod, scheduler.Node) error { return c.Add(sim.Pod("b")) }),
	} {
		c = stepped(t, sim.WithNodes(2))
		require.NoError(t, c.ExtendScheduler(plugin))
		require.NoError(t, c.Add(sim.Pod("a")))
		require.NoError(t, c.Advance(time.Minute))
		condition := scheduledCondition(c, "a")
		require.Equal(t, corev1.PodReasonSchedulerError, condition.Reason)
		require.Contains(t, condition.Message, want)
		require.Contains(t, condition.Message, `"broken"`)
	}
}

func TestABindingLandsAfterACordon(t *testing.T) {
	c := stepped(t, sim.WithNodes(1, sim.Capacity("pods", "2")), sim.WithDelays(sim.Delays{Binding: time.Second}))
	require.NoError(t, c.Add(sim.Pod("early"), sim.Pod("withdrawn"), sim.Pod("late")))
	require.NoError(t, c.Advance(100*time.Millisecond))
	require.Empty(t, c.Pods(sim.OnNode("node-1")))
	require.Contains(t, scheduledCondition(c, "late").Message, "Too many pods", "the others have their room already")

	_, err := c.Client().CoreV1().Nodes().Patch(t.Context(), "node-1", types.MergePatchType, []byte(`{"spec":{"unschedulable":true}}`), metav1.PatchOptions{})
	require.NoError(t, err)
	require.NoError(t, c.Client().CoreV1().Pods("default").Delete(t.Context(), "withdrawn", metav1.DeleteOptions{}))
	require.NoError(t, c.Settle())
	require.Len(t, c.Pods(sim.OnNode("node-1")), 1)
	require.Len(t, c.Pods(sim.Ready, sim.Named("early")), 1)
	require.Contains(t, scheduledCondition(c, "late").Message, "1 node(s) were unschedulable")
}

func TestAnExtendedResourceIsPatchedOntoANode(t *testing.T) {
	const dongle = "example.com/dongle"
	c := stepped(t, sim.WithNodes(1))
	require.NoError(t, c.Add(sim.Pod("one", sim.Requests(dongle, "1"))))
	require.NoError(t, c.Settle())
	require.Contains(t, scheduledCondition(c, "one").Message, "1 Insufficient example.com/dongle.")

	patch := []byte(`[{"op":"add","path":"/status/capacity/example.com~1dongle","value":"4"}]`)
	_, err := c.Client().CoreV1().Nodes().Patch(t.Context(), "node-1", types.JSONPatchType, patch, metav1.PatchOptions{}, "status")
	require.NoError(t, err)
	require.NoError(t, c.Advance(15*time.Second))
	require.Len(t, c.Pods(sim.Ready), 1)

	pair := sim.Pod("pair", sim.Requests(dongle, "2"))
	pair.Spec.Containers = append(pair.Spec.Containers, pair.Spec.Containers[0])
	pair.Spec.Containers[1].Name = "second"
	require.NoError(t, c.Add(pair, sim.Pod("single", sim.Requests(dongle, "2"))))
	require.NoError(t, c.Settle())
	require.Contains(t, scheduledCondition(c, "pair").Message, "1 Insufficient example.com/dongle.")
	require.Len(t, c.Pods(sim.Ready, sim.Named("single")), 1)
}
