package sim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1beta1 "k8s.io/api/policy/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/sim"
)

func TestWhatIsNotSimulatedWarnsOnce(t *testing.T) {
	set := func(change func(*corev1.PodSpec)) runtime.Object {
		rs := sim.ReplicaSet("a", 3)
		change(&rs.Spec.Template.Spec)
		return rs
	}
	for want, obj := range map[string]runtime.Object{
		"RuntimeClass a: RuntimeClass is stored but not simulated": &nodev1.RuntimeClass{ObjectMeta: named("a"), Handler: "a"},
		"stored apart and nothing acts on it; use policy/v1":       &policyv1beta1.PodDisruptionBudget{ObjectMeta: named("a")},

		"pods of ReplicaSet default/a: spec.runtimeClassName": set(func(p *corev1.PodSpec) { p.RuntimeClassName = ptr.To("gvisor") }),
	} {
		c := stepped(t, sim.WithNodes(1))
		require.NoError(t, c.Add(obj))
		require.NoError(t, c.Settle())
		require.Len(t, c.Warnings(), 1, want)
		require.Contains(t, c.Warnings()[0].String(), want)
	}
}

func TestNodeFailuresAreSimulatedAndDoNotWarn(t *testing.T) {
	c := stepped(t, sim.WithNodes(1))
	require.NoError(t, c.Add(sim.Pod("a")))
	require.NoError(t, c.Settle())
	nodes, node := c.Client().CoreV1().Nodes(), sim.Get[*corev1.Node](c, "node-1")
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}}
	_, err := nodes.UpdateStatus(t.Context(), node, metav1.UpdateOptions{})
	require.NoError(t, err)
	require.NoError(t, c.Settle())
	require.Equal(t, corev1.TaintNodeUnreachable, sim.Get[*corev1.Node](c, "node-1").Spec.Taints[0].Key)
	require.NoError(t, nodes.Delete(t.Context(), "node-1", metav1.DeleteOptions{}))

	require.NoError(t, c.Advance(time.Minute))
	require.Empty(t, c.Pods())
	require.Empty(t, c.Warnings())
}
