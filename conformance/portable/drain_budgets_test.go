package portable

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

func TestCase01TwoBudgetsAreNamedBeforeTheCordon(t *testing.T) {
	drainEverywhere(t, func(t *testing.T, b *drainBed) {
		b.addPod("web")
		b.addBudget("first", "web", sim.MinAvailable(0), 1)
		b.ok(b.budgets().Create(b.ctx, sim.Budget("second", sim.MinAvailable(0), sim.InNamespace(b.ns), sim.Labeled("app", "web")), metav1.CreateOptions{}))

		report, err := b.drain(drain.WithUncordon(drain.UncordonNever))

		require.ErrorIs(t, err, drain.ErrBlocked)
		require.ErrorContains(t, err, "(first, second)")
		require.Zero(t, report.Pods[0].Attempts)
		require.False(t, b.getNode(b.node).Spec.Unschedulable)
	})
}

func TestCase02UnreadyPodsPointToAlwaysAllow(t *testing.T) {
	drainEverywhere(t, func(t *testing.T, b *drainBed) {
		b.addDeployment("web", 2, func(s *corev1.PodSpec) {
			s.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: "example.com/gate"}}
		})
		for _, pod := range b.list("web") { // KWOK opens the gate
			b.ok(b.pods.Patch(b.ctx, pod.Name, types.StrategicMergePatchType,
				[]byte(`{"status":{"conditions":[{"type":"Ready","status":"False"},{"type":"example.com/gate","status":"False"}]}}`), metav1.PatchOptions{}, "status"))
		}
		b.addBudget("web", "web", sim.MaxUnavailable(1), 0)

		_, err := b.drain(drain.WithTimeout(4 * time.Second))
		require.ErrorIs(t, err, drain.ErrTimeout)
		require.ErrorContains(t, err, "budget web needs 1 healthy pods and has 0")
		require.ErrorContains(t, err, "AlwaysAllow")

		b.ok(b.budgets().Patch(b.ctx, "web", types.MergePatchType, []byte(`{"spec":{"unhealthyPodEvictionPolicy":"AlwaysAllow"}}`), metav1.PatchOptions{}))
		b.ok(b.drain())
	})
}

func TestCase03OthersGoWhileOneIsGuarded(t *testing.T) {
	drainEverywhere(t, func(t *testing.T, b *drainBed) {
		b.addPod("guarded")
		b.addPod("other")
		b.addBudget("guarded", "guarded", sim.MinAvailable(1), 1)

		report, err := b.drain(b.once(func(r *drain.Report) bool { return drainPod(r, "other").Outcome == drain.Evicted }, func() {
			require.NoError(t, b.budgets().Delete(b.ctx, "guarded", metav1.DeleteOptions{}))
		}))

		require.NoError(t, err)
		require.Greater(t, drainPod(report, "guarded").Attempts, 1)
	})
}

func TestCase04ConcurrencyIsBoundedAndFailureUncordons(t *testing.T) {
	drainEverywhere(t, func(t *testing.T, b *drainBed) {
		nodes := []string{b.node, b.addNode("b"), b.addNode("c")}
		b.addDeployment("web", 3)
		b.addBudget("web", "web", sim.MaxUnavailable(1), 3)

		reports, err := drain.Nodes(b.ctx, b.client, nodes, drain.WithConcurrency(3), drain.WithTimeout(5*time.Second))
		require.ErrorIs(t, err, drain.ErrTimeout)
		for _, report := range reports {
			require.Equal(t, report.Err == nil, b.getNode(report.Node).Spec.Unschedulable)
			b.setCordon(report.Node, false)
		}

		var drained []string
		b.ok(drain.Nodes(b.ctx, b.client, nodes, drain.WithTimeout(2*time.Minute), drain.WithUncordon(drain.UncordonAlways),
			drain.WithAfterDrain(func(_ context.Context, r *drain.Report) error {
				for _, node := range nodes {
					require.Equal(t, node == r.Node, b.getNode(node).Spec.Unschedulable)
				}
				drained = append(drained, r.Node)
				return nil
			})))
		require.Equal(t, nodes, drained)
	})
}

func TestCase05RefusalsBackOff(t *testing.T) {
	drainEverywhere(t, func(t *testing.T, b *drainBed) {
		b.addPod("guarded")
		b.addBudget("guarded", "guarded", sim.MinAvailable(1), 1)
		evictions := 0
		b.beforeEviction(func() { evictions++ })

		_, err := b.drain(drain.WithTimeout(5*time.Second), drain.WithPollInterval(50*time.Millisecond))

		require.ErrorIs(t, err, drain.ErrTimeout)
		require.Contains(t, []int{2, 3}, evictions) // at 0, 1 and 3 s, if the machine keeps up
	})
}

func TestCase18TheWholeChainIsExplained(t *testing.T) {
	drainEverywhere(t, func(t *testing.T, b *drainBed) {
		second := b.addNode("b")
		b.addNode("c")
		b.addDeployment("web", 3, func(s *corev1.PodSpec) {
			s.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{
				TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}},
			}}}}
		})
		b.addBudget("web", "web", sim.MaxUnavailable(1), 3)
		b.ok(b.drain())

		_, err := drain.Node(b.ctx, b.client, second, drain.WithTimeout(4*time.Second))

		require.ErrorIs(t, err, drain.ErrTimeout)
		require.Regexp(t, `web-\S+: The disruption budget web needs 2 healthy pods and has 2 currently, because web-\S+ has no node \(.*anti-affinity`, err.Error())
	})
}

func TestCase19BudgetsMatchWithinTheNamespace(t *testing.T) {
	drainEverywhere(t, func(t *testing.T, b *drainBed) {
		b.addDeployment("web", 1)
		elsewhere := &drainBed{bed: newBed(t, b.client, b.config)}
		elsewhere.addBudget("web", "web", sim.MinAvailable(1), 0)
		autoscaler := drain.WithPolicy(drain.ClusterAutoscaler(drain.AutoscalerFlags{}))

		b.addBudget("own", "web", sim.MinAvailable(1), 1)
		plan, err := drain.Plan(b.ctx, b.client, b.node, autoscaler)
		require.ErrorIs(t, err, drain.ErrBlocked)
		require.Contains(t, plan.Pods[0].Message, "its budget own")
		require.Empty(t, plan.Pods[0].Also)

		require.NoError(t, b.budgets().Delete(b.ctx, "own", metav1.DeleteOptions{}))
		b.ok(b.drain(autoscaler))
	})
}
