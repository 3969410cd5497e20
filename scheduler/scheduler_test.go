package scheduler_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

func TestEqualPodsSpreadEvenly(t *testing.T) {
	for seed := range uint64(10) {
		sim.Test(t, func(t *testing.T, c *sim.Cluster) {
			require.NoError(t, c.Add(sim.Deployment("web", 9, sim.Requests("cpu", "1m"), sim.Requests("memory", "1Mi"))))
			require.NoError(t, c.Settle())
			for _, node := range []string{"node-1", "node-2", "node-3"} {
				require.Len(t, c.Pods(sim.OnNode(node)), 3)
			}
		}, sim.WithNodes(3), sim.WithSeed(seed))
	}
}

func TestFreedRoomGoesToTheHighestPriority(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		holder, urgent := sim.Pod("holder", sim.Requests("cpu", "1")), sim.Pod("urgent", sim.Requests("cpu", "1"))
		holder.Spec.PriorityClassName, urgent.Spec.PriorityClassName = "system-node-critical", "system-node-critical"
		for _, pod := range []*corev1.Pod{holder, sim.Pod("earlier", sim.Requests("cpu", "1")), urgent} {
			require.NoError(t, c.Add(pod))
			require.NoError(t, c.Settle())
		}
		require.Len(t, c.Pods(sim.Pending), 2)

		require.NoError(t, c.Client().CoreV1().Pods("default").Delete(t.Context(), "holder", metav1.DeleteOptions{}))
		require.NoError(t, c.Settle())
		require.Len(t, c.Pods(sim.Ready, sim.Named("urgent")), 1)
		require.Len(t, c.Pods(sim.Pending, sim.Named("earlier")), 1)
	}, sim.WithNodes(1, sim.Capacity("cpu", "1")))
}

func TestRoomOnACordonedNodeGoesToAPodThatToleratesIt(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		node := sim.Node("large")
		node.Spec.Unschedulable = true
		require.NoError(t, c.Add(node))
		for _, name := range []string{"holder", "next"} {
			pod := sim.Pod(name, sim.Requests("cpu", "5"))
			pod.Spec.Tolerations = []corev1.Toleration{{Key: corev1.TaintNodeUnschedulable, Operator: corev1.TolerationOpExists}}
			require.NoError(t, c.Add(pod))
			require.NoError(t, c.Settle())
		}
		require.Len(t, c.Pods(sim.Pending), 1)
		require.NoError(t, c.Client().CoreV1().Pods("default").Delete(t.Context(), "holder", metav1.DeleteOptions{}))
		require.NoError(t, c.Settle())
		require.Len(t, c.Pods(sim.Ready, sim.Named("next")), 1)
	}, sim.WithNodes(100, sim.Capacity("cpu", "1"))) // with fewer, any departure has a pod try every node
}

func TestAChangeToAWaitingPodIsTriedAgain(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		pod := sim.Pod("a")
		pod.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/gate"}}
		require.NoError(t, c.Add(pod))
		for _, step := range []struct{ reason, patch string }{
			{"SchedulingGated", `[{"op":"remove","path":"/spec/schedulingGates"}]`},
			{"Unschedulable", `[{"op":"add","path":"/spec/tolerations/-","value":{"operator":"Exists"}}]`},
		} {
			require.NoError(t, c.Settle())
			require.Equal(t, step.reason, c.Pods()[0].Status.Conditions[0].Reason)
			_, err := c.Client().CoreV1().Pods("default").Patch(t.Context(), "a", types.JSONPatchType, []byte(step.patch), metav1.PatchOptions{})
			require.NoError(t, err)
		}
		require.NoError(t, c.Settle())
		require.Len(t, c.Pods(sim.Ready), 1)
	}, sim.WithNodes(1, sim.Taint("dedicated", "db", corev1.TaintEffectNoExecute)))
}

func TestManyWaitingPodsAreRetoldEveryFiveMinutes(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(sim.Deployment("web", 200)))
		for i := range 3 {
			require.NoError(t, c.Settle())
			require.NoError(t, c.Add(sim.Node(fmt.Sprint("n", i), sim.Capacity("pods", "10"))))
		}
		require.NoError(t, c.Settle())
		require.Len(t, c.Pods(sim.Ready), 30, "they are placed at once all the same")
		message := func() string { return c.Pods(sim.Pending)[0].Status.Conditions[0].Message }
		require.Equal(t, "no nodes available to schedule pods", message())
		time.Sleep(5 * time.Minute)
		require.Contains(t, message(), "3 Too many pods")
	})
}

func TestFixtureNodeWithOnlyACapacityTakesPods(t *testing.T) {
	node := sim.Node("n")
	node.Status.Allocatable = nil
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(sim.Pod("a")))
		require.NoError(t, c.Settle())
		require.Len(t, c.Pods(sim.Ready), 1)
	}, sim.WithObjects(node))
}

func TestPodCountAndExtendedResources(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(sim.Deployment("gpu", 2, sim.Requests("example.com/gpu", "1"))))
		require.NoError(t, c.Settle())
		require.Contains(t, c.Pods(sim.Pending)[0].Status.Conditions[0].Message, "1 Insufficient example.com/gpu.")
		require.NoError(t, c.Add(sim.Deployment("web", 2)))
		require.NoError(t, c.Settle())
		require.Len(t, c.Pods(sim.Ready), 2)
		require.Contains(t, c.Pods(sim.Pending, sim.Labeled("app", "web"))[0].Status.Conditions[0].Message, "1 Too many pods.")
	}, sim.WithNodes(1, sim.Capacity("pods", "2"), sim.Capacity("example.com/gpu", "1")))
}

func TestARefusedPreemptionIsTriedAgain(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		until := time.Now().Add(time.Minute)
		require.NoError(t, c.Admit(reactors.Validating("keep", func(r *reactors.Request[*corev1.Pod]) error {
			if r.Object == nil && time.Now().Before(until) {
				return errors.New("not yet")
			}
			return nil
		})))
		urgent := sim.Pod("urgent")
		urgent.Spec.PriorityClassName = "system-node-critical"
		for _, pod := range []*corev1.Pod{sim.Pod("holder"), urgent} {
			require.NoError(t, c.Add(pod))
			require.NoError(t, c.Settle())
		}
		require.Contains(t, c.Pods(sim.Pending)[0].Status.Conditions[0].Message, "not yet")
		time.Sleep(2 * time.Minute)
		require.Len(t, c.Pods(sim.Ready, sim.Named("urgent")), 1)
	}, sim.WithNodes(1, sim.Capacity("pods", "1")))
}

func TestASampleFindsWhatIsRareOrPreferred(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		host := func(app string) corev1.PodAffinityTerm {
			return corev1.PodAffinityTerm{TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}}
		}
		apart, near, fussy := sim.Deployment("apart", 302), sim.Deployment("near", 5), sim.Deployment("fussy", 5)
		apart.Spec.Template.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{host("apart")},
		}}
		near.Spec.Template.Spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{Weight: 1, PodAffinityTerm: host("db")}},
		}}
		fussy.Spec.Template.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{Weight: 1, Preference: corev1.NodeSelectorTerm{
				MatchExpressions: []corev1.NodeSelectorRequirement{{Key: "fast", Operator: corev1.NodeSelectorOpExists}},
			}}},
		}}
		require.NoError(t, c.Add(sim.Pod("db", sim.OnNode("node-7"), sim.Labeled("app", "db")), apart, near, fussy))
		require.NoError(t, c.Settle())
		require.Len(t, c.Pods(sim.Pending), 1)
		require.Contains(t, c.Pods(sim.Pending)[0].Status.Conditions[0].Message, "301 node(s) didn't match pod anti-affinity rules.")
		require.NotEmpty(t, c.Pods(sim.OnNode("node-7"), sim.Labeled("app", "near")))
		require.NotEmpty(t, c.Pods(sim.OnNode("node-301"), sim.Labeled("app", "fussy")))
	}, sim.WithNodes(300), sim.WithNodes(1, sim.NodeLabel("fast", "yes")))
}
