package reactors_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

func steppedCluster(t testing.TB, opts ...sim.Option) *sim.Cluster {
	c, err := sim.New(opts...)
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return c
}

func evicts(t corev1.Taint) bool { return t.Effect == corev1.TaintEffectNoExecute }

func evictingNodes(c *sim.Cluster) int {
	return len(slices.DeleteFunc(sim.List[*corev1.Node](c), func(node *corev1.Node) bool { return !slices.ContainsFunc(node.Spec.Taints, evicts) }))
}

func patchNode(t *testing.T, c *sim.Cluster, name, patch string) {
	_, err := c.Client().CoreV1().Nodes().Patch(t.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	require.NoError(t, err)
}

func stopKubelets(t testing.TB, c *sim.Cluster, n int) {
	for i := range n {
		require.NoError(t, c.StopKubelet(fmt.Sprint("node-", i+1)))
	}
}

func fixturePod(name, node string, phase corev1.PodPhase) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}, Spec: corev1.PodSpec{NodeName: node},
		Status: corev1.PodStatus{Phase: phase, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
	}
}

func TestALostNodesPodsAreReplacedAndStayTerminating(t *testing.T) {
	c := steppedCluster(t, sim.WithNodes(2))
	require.NoError(t, c.Add(sim.Deployment("web", 4, sim.Requests("cpu", "1"))))
	require.NoError(t, c.Settle())
	require.Len(t, c.Pods(sim.OnNode("node-1")), 2)

	stopKubelets(t, c, 1)
	require.NoError(t, c.Settle())
	require.Len(t, c.Pods(sim.Ready), 4, "settling does not wait for the grace period")
	require.NoError(t, c.Advance(time.Minute))
	require.NoError(t, c.Settle())
	require.Len(t, c.Pods(sim.Ready), 2)
	require.NoError(t, c.Advance(4*time.Minute))
	require.Empty(t, c.Pods(sim.Terminating), "nor for tolerations")
	require.NoError(t, c.Advance(24*time.Hour))
	require.Len(t, c.Pods(sim.Ready, sim.OnNode("node-2")), 4)
	require.Len(t, c.Pods(sim.Terminating, sim.OnNode("node-1")), 2)

	require.NoError(t, c.StartKubelet("node-1"))
	require.NoError(t, c.Settle())
	require.Empty(t, sim.Get[*corev1.Node](c, "node-1").Spec.Taints)
	require.Len(t, c.Pods(), 4)
}

func TestAZonesHealthSetsTheRateOfItsTaints(t *testing.T) {
	for _, tc := range []struct{ nodes, lost, tainted int }{
		{3, 2, 2}, {4, 3, 0}, {20, 10, 10}, {20, 11, 0}, {50, 49, 0}, {51, 50, 3}, {100, 54, 25}, {100, 55, 3}, {60, 60, 0},
	} {
		c := steppedCluster(t, sim.WithNodes(tc.nodes, sim.NodeLabel(corev1.LabelTopologyZone, "one")))
		stopKubelets(t, c, tc.lost)
		for sim.Get[*corev1.Node](c, fmt.Sprint("node-", tc.lost)).Spec.Taints == nil {
			require.NoError(t, c.Advance(time.Second))
		}
		require.NoError(t, c.Advance(242*time.Second))
		require.Equal(t, tc.tainted, evictingNodes(c), "%d of %d lost", tc.lost, tc.nodes)
	}
}

func TestFixturesLoseNothingUntilTheirNodesHealthChanges(t *testing.T) {
	node := func(name string, ready corev1.ConditionStatus, taints ...corev1.Taint) *corev1.Node {
		n := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.NodeSpec{Taints: taints}}
		n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}
		return n
	}
	leaving := fixturePod("leaving", "retired", corev1.PodRunning)
	leaving.DeletionTimestamp = &metav1.Time{Time: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)}
	objects := []runtime.Object{
		&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "bare"}}, node("lost", corev1.ConditionUnknown), leaving,
		node("retired", corev1.ConditionFalse, corev1.Taint{Key: corev1.TaintNodeOutOfService, Effect: corev1.TaintEffectNoExecute}),
	}
	for _, name := range []string{"bare", "lost", "retired", "missing"} {
		objects = append(objects, fixturePod(name, name, corev1.PodRunning))
	}
	c := steppedCluster(t, sim.WithObjects(objects...))
	before := c.Pods()
	patchNode(t, c, "lost", `{"spec":{"unschedulable":true}}`)
	require.NoError(t, c.Advance(time.Hour))
	require.Equal(t, before, c.Pods())
	require.Equal(t, 1, evictingNodes(c))
	require.Empty(t, sim.Get[*corev1.Node](c, "bare").Spec)

	patchNode(t, c, "bare", `{"spec":{"taints":[{"key":"x","effect":"NoExecute"}]}}`)
	require.NoError(t, c.Client().CoreV1().Nodes().Delete(t.Context(), "lost", metav1.DeleteOptions{}))
	require.NoError(t, c.Advance(2*time.Minute))
	require.Empty(t, c.Pods(sim.OnNode("bare")))
	require.Empty(t, c.Pods(sim.OnNode("lost")))
	require.Len(t, c.Pods(), 3)
}

func TestAFixturePodKeepsItsStatusOnALostNode(t *testing.T) {
	pod := fixturePod("a", "node-1", corev1.PodRunning)
	pod.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	c := steppedCluster(t, sim.WithNodes(2), sim.WithObjects(pod))
	stopKubelets(t, c, 1)
	require.NoError(t, c.Advance(time.Hour))
	require.Equal(t, 1, evictingNodes(c))
	require.Len(t, c.Pods(sim.Ready), 1)
}

func TestFinishedPodsBeyondTheThresholdAreCollected(t *testing.T) {
	const threshold = 12_500
	var objects []runtime.Object
	for i := range threshold + 2 {
		pod := fixturePod(fmt.Sprint("p", i), "missing", corev1.PodFailed)
		pod.CreationTimestamp = metav1.NewTime(time.Date(1999, 1, 1, 0, 0, -i, 0, time.UTC))
		if i == 7 {
			pod.Status.Reason = "Evicted"
		}
		objects = append(objects, pod)
	}
	c := steppedCluster(t, sim.WithObjects(objects...))
	oldest := sim.Named(fmt.Sprint("p", threshold+1))
	require.NoError(t, c.Advance(time.Minute))
	require.Len(t, c.Pods(oldest), 1)

	require.NoError(t, c.HandOver())
	require.NoError(t, c.Advance(20*time.Second))
	require.Len(t, c.Pods(), threshold)
	require.Empty(t, c.Pods(oldest))
	require.Empty(t, c.Pods(sim.Named("p7")))
}

func TestNodesHaveDistinctPodCIDRsFromTheStart(t *testing.T) {
	c, seen := steppedCluster(t, sim.WithNodes(300)), map[string]bool{}
	for _, node := range sim.List[*corev1.Node](c) {
		require.Regexp(t, `^10\.12[89]\.\d+\.0/24$`, node.Spec.PodCIDR)
		seen[node.Spec.PodCIDR] = true
	}
	require.Len(t, seen, 300)

	greedy := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "greedy"}, Spec: corev1.NodeSpec{PodCIDR: "0.0.0.0/0"}}
	require.NoError(t, c.Client().Tracker().Add(greedy))
	_, err := c.Client().CoreV1().Nodes().Create(t.Context(), sim.Node("late"), metav1.CreateOptions{})
	require.NoError(t, err)
	require.NoError(t, c.Settle())
	require.Len(t, c.Warnings(), 1)
	require.Contains(t, c.Warnings()[0].String(), "Node late: spec.podCIDR")
}

func TestNodeControllersOutlastHooksThatRefuseTheirWrites(t *testing.T) {
	c := steppedCluster(t, sim.WithNodes(4), sim.WithObjects(fixturePod("tainted", "node-2", corev1.PodRunning), fixturePod("orphan", "node-3", corev1.PodRunning)))
	refusing := true
	require.NoError(t, c.Admit(reactors.Validating("freeze", func(r *reactors.Request[*unstructured.Unstructured]) error {
		if refusing && r.Actor != "user" {
			return errors.New("not now")
		}
		return nil
	})))
	nodes := c.Client().CoreV1().Nodes()
	stopKubelets(t, c, 1)
	patchNode(t, c, "node-2", `{"spec":{"taints":[{"key":"x","effect":"NoExecute"}]}}`)
	require.NoError(t, nodes.Delete(t.Context(), "node-3", metav1.DeleteOptions{}))
	_, err := nodes.Create(t.Context(), sim.Node("new"), metav1.CreateOptions{})
	require.NoError(t, err)
	require.NoError(t, c.Advance(time.Hour))
	require.NoError(t, c.Settle())
	require.Len(t, c.Pods(), 2)
	require.Equal(t, 1, evictingNodes(c))

	refusing = false
	require.NoError(t, c.Advance(time.Hour))
	require.Empty(t, c.Pods())
	require.Equal(t, 2, evictingNodes(c))
	require.NotEmpty(t, sim.Get[*corev1.Node](c, "new").Spec.PodCIDR)
}

// BenchmarkLosingNodes times 1,000 nodes from their last heartbeat to their NoExecute taints,
// which must cost the same in a cluster of any size.
func BenchmarkLosingNodes(b *testing.B) {
	for _, size := range []int{2000, 5000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				c := steppedCluster(b, sim.WithNodes(size))
				b.StartTimer()
				stopKubelets(b, c, 1000)
				require.NoError(b, c.Advance(time.Hour))
				b.StopTimer()
				require.Equal(b, 1000, evictingNodes(c))
				b.StartTimer()
			}
		})
	}
}
