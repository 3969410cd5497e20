package rehearsal_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fakecluster/fakecluster/props/rehearsal"
	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

func newCluster(t testing.TB, nodes int, objects ...runtime.Object) *sim.Cluster {
	c, err := sim.New(sim.WithNodes(nodes), sim.WithoutActions())
	require.NoError(t, err)
	t.Cleanup(c.Close)
	require.NoError(t, c.Add(objects...))
	return c
}

func rehearse(t testing.TB, c *sim.Cluster, nodes []string, opts ...rehearsal.Option) *rehearsal.Result {
	t.Helper()
	result, err := rehearsal.Drain(t.Context(), c, nodes, opts...)
	require.NoError(t, err)
	return result
}

var first = []string{"node-1"}

func TestAHopelessDrainEndsEarlyAndABubbleAgrees(t *testing.T) {
	objects := []runtime.Object{sim.Deployment("web", 2), sim.Budget("web", sim.MinAvailable(1))}
	stepped := rehearse(t, newCluster(t, 1, objects...), first)
	require.Equal(t, rehearsal.Blocked, stepped.Verdict)
	require.Less(t, stepped.DurationSeconds, 30.0)
	require.Len(t, stepped.Stranded, 1)
	require.Contains(t, stepped.Nodes[0].Blockers[0].Chains[0].String(), "cordoned")
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(objects...))
		require.Equal(t, stepped, rehearse(t, c, first))
	}, sim.WithNodes(1))
}

func TestAStuckNodeWaitsForAnotherToComeBack(t *testing.T) {
	c := newCluster(t, 2, sim.Deployment("web", 2, sim.Requests("cpu", "5")), sim.Budget("web", sim.MinAvailable(1)))
	result := rehearse(t, c, []string{"node-1", "node-2"}, rehearsal.WithBatchSize(2), rehearsal.WithReturn(20*time.Minute))
	require.Equal(t, rehearsal.Drained, result.Verdict)
	require.InDelta(t, 40*60, result.DurationSeconds, 30)
	require.Equal(t, []rehearsal.Workload{
		{Object: "default/deployment/web", Desired: 2, ReadyBefore: 2, LowestReady: 1, ReadyAfter: 2, DisruptedPods: 2},
	}, result.Workloads)
}

func TestANodeThatIsRefusedForNowIsTriedAgain(t *testing.T) {
	for timeout, want := range map[time.Duration]rehearsal.Verdict{time.Hour: rehearsal.Drained, time.Minute: rehearsal.TimedOut} {
		web := sim.Deployment("web", 2, sim.Requests("cpu", "5"))
		web.Spec.Template.Spec.Containers[0].ReadinessProbe = &corev1.Probe{
			InitialDelaySeconds: 300, ProbeHandler: corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"true"}}},
		}
		result := rehearse(t, newCluster(t, 2, web, sim.Budget("web", sim.MinAvailable(1))), []string{"node-1", "node-2"},
			rehearsal.WithPolicy(drain.ClusterAutoscaler(drain.AutoscalerFlags{})), rehearsal.WithReturn(time.Minute), rehearsal.WithTimeout(timeout))
		require.Equal(t, want, result.Verdict)
		require.InDelta(t, min(timeout.Seconds(), 310), result.Nodes[1].DurationSeconds, 20)
		require.Len(t, result.Nodes[1].Pods, 1)
		require.Empty(t, result.Outages())
	}
}

func TestAPolicyThatGoesByTheTimeIsWaitedFor(t *testing.T) {
	for name, tc := range map[string]struct {
		change  func(*corev1.Pod)
		policy  drain.Policy
		verdict rehearsal.Verdict
		seconds float64
	}{
		"a finalizer":       {func(p *corev1.Pod) { p.Finalizers = []string{"example.com/x"} }, drain.Kubectl(drain.KubectlFlags{Force: true}), rehearsal.Blocked, 11},
		"an overdue pod":    {func(p *corev1.Pod) { p.Finalizers = []string{"example.com/x"} }, drain.Kubectl(drain.KubectlFlags{Force: true, SkipWaitForDeleteTimeout: time.Minute}), rehearsal.Drained, 63},
		"a timed opt-out":   {func(p *corev1.Pod) { p.Annotations = map[string]string{"karpenter.sh/do-not-disrupt": "10m"} }, drain.Karpenter(), rehearsal.Drained, 610},
		"a lasting opt-out": {func(p *corev1.Pod) { p.Annotations = map[string]string{"karpenter.sh/do-not-disrupt": "true"} }, drain.Karpenter(), rehearsal.TimedOut, 3600},
	} {
		pod := sim.Pod("a")
		tc.change(pod)
		node := rehearse(t, newCluster(t, 1, pod), first, rehearsal.WithPolicy(tc.policy)).Nodes[0]
		require.Equal(t, tc.verdict, node.Verdict, name)
		require.InEpsilon(t, tc.seconds, node.DurationSeconds, 0.1, name)
		require.Equal(t, tc.verdict != rehearsal.Drained, len(node.Blockers) == 1, name)
	}
}

func TestAReplacementIsOfThePoolButAnotherMachine(t *testing.T) {
	pinned := sim.Deployment("pinned", 1)
	pinned.Spec.Template.Spec.NodeSelector = map[string]string{corev1.LabelHostname: "old"}
	pool := sim.Taint("pool", "blue", corev1.TaintEffectPreferNoSchedule)
	old := sim.Node("old", pool, sim.Capacity("cpu", "3"), sim.NodeLabel(corev1.LabelTopologyZone, "zone-z"), sim.NodeLabel("disks/node", "old"))
	c := newCluster(t, 0, old, pinned, sim.DaemonSet("agent"))
	result := rehearse(t, c, []string{"old"}, rehearsal.WithReplacement(0), rehearsal.WithSurge(2))
	require.Equal(t, []string{"old-spare", "old-spare-2"}, result.SpareNodes)
	require.Nil(t, sim.Get[*corev1.Node](c, "old"))
	node := sim.Get[*corev1.Node](c, "old-new")
	require.Equal(t, old.Spec.Taints, node.Spec.Taints)
	require.Subset(t, node.Labels, map[string]string{corev1.LabelTopologyZone: "zone-z", corev1.LabelHostname: "old-new", "disks/node": "old-new"})
	require.EqualValues(t, 3, node.Status.Allocatable.Cpu().Value())
	require.Len(t, c.Pods(sim.Ready), 3)
	require.Len(t, result.Stranded, 1)
	require.Len(t, result.Workloads, 1)
}

func TestWhatWasWrongBeforeIsToldApart(t *testing.T) {
	c := newCluster(t, 1, sim.Deployment("huge", 1, sim.Requests("cpu", "100")), sim.Job("batch"))
	result := rehearse(t, c, first, rehearsal.WithSurge(1))
	require.Empty(t, result.Stranded)
	require.Equal(t, []rehearsal.Workload{{Object: "default/deployment/huge", Desired: 1, UnhealthyBefore: true}}, result.Workloads)
	require.Equal(t, []string{"default/job/batch"}, result.InterruptedJobs)
}

func TestBadArgumentsChangeNothing(t *testing.T) {
	c := newCluster(t, 1)
	before := c.Trace()
	for _, opt := range []rehearsal.Option{
		rehearsal.WithBatchSize(0), rehearsal.WithSurge(-1), rehearsal.WithTimeout(0), rehearsal.WithReturn(-1),
		rehearsal.WithGracePeriod(-1), rehearsal.WithPolicy(drain.Policy{Rules: []drain.Rule{{}}}),
	} {
		_, err := rehearsal.Drain(t.Context(), c, first, rehearsal.WithSurge(1), opt)
		require.Error(t, err)
	}
	for _, nodes := range [][]string{nil, {""}, {"node-2"}, {"node-1", "node-1"}} {
		_, err := rehearsal.Drain(t.Context(), c, nodes)
		require.Error(t, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := rehearsal.Drain(ctx, c, first)
	require.ErrorIs(t, err, context.Canceled)
	require.Equal(t, before, c.Trace())
}

func TestSummarizeRanksEachFigure(t *testing.T) {
	s := rehearsal.Summarize(nil, &rehearsal.Result{Seed: 1, DurationSeconds: 9}, &rehearsal.Result{Seed: 2, DurationSeconds: 5},
		&rehearsal.Result{Seed: 3, DurationSeconds: 1, Stranded: make([]rehearsal.StrandedPod, 2)})
	require.Equal(t, rehearsal.Summary{
		Runs: 3, WorstSeed: 3, MedianSeed: 1, Workloads: []rehearsal.WorkloadSummary{},
		DurationSeconds: rehearsal.Spread[float64]{Worst: 9, Median: 5}, StrandedPods: rehearsal.Spread[int]{Worst: 2},
	}, s)
}

func TestAStepNamesFewOfManyAlikeNodes(t *testing.T) {
	c := newCluster(t, 15, sim.Deployment("web", 1))
	var nodes []string
	for _, node := range sim.List[*corev1.Node](c) {
		nodes = append(nodes, node.Name)
	}
	steps := rehearse(t, c, nodes).Stranded[0].Chains[0].Steps
	root := steps[len(steps)-1]
	require.Equal(t, "every node is cordoned", root.Message)
	require.Len(t, root.Alike, 10)
}
