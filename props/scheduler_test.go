package props

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"
	"pgregory.net/rapid"

	"github.com/fakecluster/fakecluster/sim"
)

// free returns what the pods that are bound to a node, and have not finished, leave of it.
func free(node *corev1.Node, pods map[string]*corev1.Pod) (milliCPU, memory, count int64) {
	allocatable := node.Status.Allocatable
	milliCPU, memory, count = allocatable.Cpu().MilliValue(), allocatable.Memory().Value(), allocatable.Pods().Value()
	for _, pod := range pods {
		if pod.Spec.NodeName == node.Name && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
			requests := pod.Spec.Containers[0].Resources.Requests
			milliCPU, memory, count = milliCPU-requests.Cpu().MilliValue(), memory-requests.Memory().Value(), count-1
		}
	}
	return milliCPU, memory, count
}

// firstOverfill replays a history, and describes the first write that left a node over its size.
func firstOverfill(c *sim.Cluster, history []watch.Event) string {
	pods, nodes := map[string]*corev1.Pod{}, sim.List[*corev1.Node](c)
	for _, event := range history {
		pod := event.Object.(*corev1.Pod)
		if pods[pod.Name] = pod; event.Type == watch.Deleted {
			delete(pods, pod.Name)
		}
		for _, node := range nodes {
			if cpu, memory, count := free(node, pods); min(cpu, memory, count) < 0 {
				return fmt.Sprintf("%s left %s with %dm CPU, %d bytes and room for %d pods", pod.Name, node.Name, cpu, memory, count)
			}
		}
	}
	return ""
}

func TestSchedulerNeverOverfillsANode(t *testing.T) {
	tight := 0
	rapid.Check(t, func(t *rapid.T) {
		s, steps := scenarios.Draw(t, "scenario"), steps.Draw(t, "steps")
		c := s.start(t)
		defer c.Close()
		history := podHistory(t, c)
		for _, step := range steps {
			s.take(t, c, step)
		}
		require.NoError(t, c.Settle())
		tight += min(1, len(c.Pods(sim.Pending)))

		if problem := firstOverfill(c, history()); problem != "" {
			t.Log(problem)
			t.Fatal("a node was overfilled")
		}
	})
	require.Positive(t, tight, "no scenario ran out of room, so none tested anything")
}

func TestOverfillIsNoticed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := scenarios.Draw(t, "scenario")
		c := s.start(t)
		defer c.Close()
		history := podHistory(t, c)
		require.NoError(t, c.Add(sim.Pod("forced", sim.OnNode("node-1"), sim.Requests("cpu", "5"))))
		require.Contains(t, firstOverfill(c, history()), "forced left node-1")
	})
}

// TestClusterConverges checks the other side: that the components' running counts
// agree with the pods, and that no pod waits while a node has room for it.
func TestClusterConverges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, steps := scenarios.Draw(t, "scenario"), steps.Draw(t, "steps")
		c := s.start(t)
		defer c.Close()
		for _, step := range steps {
			s.take(t, c, step)
		}
		require.NoError(t, c.Settle())

		require.Empty(t, c.Pods(sim.Terminating))
		require.Empty(t, c.Pods(sim.Unready))
		owned := len(c.Pods(sim.Labeled("app", "agent")))
		for _, d := range sim.List[*appsv1.Deployment](c) {
			pods := len(c.Pods(sim.OwnedBy(d)))
			require.EqualValues(t, pods, d.Status.Replicas)
			require.Len(t, c.Pods(sim.OwnedBy(d), sim.Ready), int(d.Status.AvailableReplicas))
			require.GreaterOrEqual(t, d.Status.Replicas, *d.Spec.Replicas)
			if len(c.Pods(sim.OwnedBy(d), sim.Pending)) == 0 {
				require.Equal(t, [2]int32{*d.Spec.Replicas, *d.Spec.Replicas}, [2]int32{d.Status.Replicas, d.Status.UpdatedReplicas})
			}
			owned += pods
		}
		require.Len(t, c.Pods(), owned, "a deleted workload's pods are collected")
		checkNoPodCouldBePlaced(t, c)
	})
}

func checkNoPodCouldBePlaced(t *rapid.T, c *sim.Cluster) {
	pods := map[string]*corev1.Pod{}
	for _, pod := range c.Pods() {
		pods[pod.Name] = &pod
	}
	for _, pod := range c.Pods(sim.Pending) {
		requests := pod.Spec.Containers[0].Resources.Requests
		for _, node := range sim.List[*corev1.Node](c) {
			cpu, memory, count := free(node, pods)
			if pod.Spec.Affinity == nil && !node.Spec.Unschedulable && cpu >= requests.Cpu().MilliValue() && memory >= requests.Memory().Value() && count > 0 {
				t.Logf("%s fits on %s", pod.Name, node.Name)
				t.Fatal("a pod waits although a node has room")
			}
		}
	}
}
