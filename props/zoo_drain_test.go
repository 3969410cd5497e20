package props_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/kubernetes"

	"github.com/fakecluster/fakecluster/props"
	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

func TestZooOfDrainers(t *testing.T) {
	var animals []animal
	add := func(q quirk, want ...props.Property) {
		animals = append(animals, animal{string(q), func(opts ...props.Option) *props.Check { return props.Drain(q.drain, opts...) }, want})
	}
	add(deletesPods, props.BudgetBypassed)
	add(deletesWhenRefused, props.BudgetBypassed)
	add(deletesBudgets, props.BudgetBypassed)
	add(zeroGrace, props.GraceCutShort)
	add(fixedGrace, props.GraceCutShort)
	add(cappedGrace, props.GraceCutShort)
	add(leavesPending, props.PodsLeft)
	add(forcesOverdue, props.ForceDeleted)
	add(stripsFinalizers, props.FinalizerRemoved)
	add(evictsSiblings, props.OtherPodEvicted, props.ReplacementEvicted)
	add(retriesByName, props.ReplacementEvicted)
	add(chasesReplacements, props.EvictionLoop)
	add(liftsAnyCordon, props.CordonUndone)
	add(ignoresTerminating, props.PodsLeft)
	add(listsOnce, props.PodsLeft)
	add(failedListIsEmpty, props.PodsLeft)
	add(ignoresCordonError, props.LeftSchedulable, props.EvictionLoop)
	add(cordonMeansDone, props.PodsLeft)
	add(marksTooSoon, props.PodsLeft)
	add(noBackOff, props.APIFlooded)
	add(inOrder, props.Hung)
	add(awaitsFinished, props.Hung)
	add(ignoresContext, props.Hung)
	add(leaksGoroutine, props.GoroutineLeaked)
	add(abortsOnForbidden, props.GaveUp, props.GaveUpOnFault)
	add(anyNamespaceBudget, props.GaveUp, props.GaveUpOnFault)
	add(abortsOnEvictError, props.GaveUpOnFault)
	add(panicsOnBarePod, props.Panicked)
	runZoo(t, animals)
}

func TestDrainStylesRaiseNoAlarm(t *testing.T) {
	t.Run(string(plainDrainer), props.Drain(plainDrainer.drain).Run)
	for _, q := range []quirk{taints, goroutinePerPod, oneAtATime, deletesUnbudgeted, surges, watches} {
		t.Run(string(q), props.Drain(q.drain, props.WithRuns(60)).Run)
	}
}

func TestOurDrainPassesTheCases(t *testing.T) {
	t.Run("fake", props.Drain(ourDrain).Cases)
	t.Run("HTTP", props.Drain(ourDrain, props.OverHTTP()).Cases)
}

func TestOurDrainPassesTheCasesWithTheirOptions(t *testing.T) {
	for number, opt := range map[int]drain.Option{
		4:  drain.WithTimeout(time.Minute),
		10: drain.WithPolicy(drain.Karpenter()),
		13: drain.WithPolicy(drain.Default().With(drain.ClusterAPILabel())),
		14: drain.WithPolicy(drain.Default().With(drain.Overdue(time.Minute))),
	} {
		require.Nil(t, props.Drain(func(ctx context.Context, c kubernetes.Interface, node string) error {
			_, err := drain.Node(ctx, c, node, opt)
			return err
		}).TryDrainCase(t, number), "case %d", number)
	}
}

func TestEachDrainCaseCatchesItsFault(t *testing.T) {
	for _, tc := range []struct {
		number int
		quirk  quirk
		want   props.Property
	}{
		{1, plainDrainer, props.CordonedInVain},
		{2, plainDrainer, props.CauseUnnamed},
		{3, inOrder, props.Hung},
		{4, keepsCordon, props.LeftCordoned},
		{5, noBackOff, props.APIFlooded},
		{6, zeroGrace, props.GraceCutShort},
		{7, ignoresTerminating, props.PodsLeft},
		{8, plainDrainer, props.CauseUnnamed},
		{8, stripsFinalizers, props.FinalizerRemoved},
		{9, abortsOnForbidden, props.GaveUp},
		{10, evictsAgents, props.AgentStoppedFirst},
		{11, retriesByName, props.ReplacementEvicted},
		{12, chasesReplacements, props.EvictionLoop},
		{13, awaitsFinished, props.Hung},
		{14, forcesOverdue, props.ForceDeleted},
		{15, listsOnce, props.PodsLeft},
		{16, plainDrainer, props.VolumesLeftAttached},
		{17, deletesWhenRefused, props.BudgetBypassed},
		{18, plainDrainer, props.CauseUnnamed},
		{19, anyNamespaceBudget, props.GaveUp},
		{20, liftsAnyCordon, props.CordonUndone},
	} {
		t.Run(fmt.Sprint(tc.number, " ", tc.quirk), func(t *testing.T) {
			requireOnlyUntilAllowed(t, tc.want, func(opts ...props.Option) *props.Failure {
				return props.Drain(tc.quirk.drain, opts...).TryDrainCase(t, tc.number)
			})
			if tc.quirk != plainDrainer {
				require.Nil(t, props.Drain(plainDrainer.drain, props.Allow(props.CauseUnnamed)).TryDrainCase(t, tc.number))
			}
		})
	}
}

// These are the properties that no case above shows.
func TestDrainPropertiesFireUntilAllowed(t *testing.T) {
	const blocked, slow = 5, 7
	failing := func(calls sim.Calls) props.Scenario {
		s := props.DrainCaseScenario(slow)
		s.Faults = []props.Fault{{Kind: props.ServerError, Calls: calls}}
		return s
	}
	spread := props.Scenario{Node: "node-2", Objects: props.DrainCaseScenario(slow).Objects}
	elsewhere := sim.Pod("web-z", sim.Labeled("app", "web"), sim.OnNode("node-2"))
	spread.Objects = append(spread.Objects[:1], sim.Node("node-2"), elsewhere, sim.Pod("web-a", sim.Labeled("app", "web"), sim.OnNode("node-1")))
	for _, tc := range []struct {
		quirk    quirk
		scenario props.Scenario
		want     props.Property
	}{
		{evictsSiblings, spread, props.OtherPodEvicted},
		{ignoresCordonError, failing(sim.Calls{Verbs: []string{"patch"}}), props.LeftSchedulable},
		{abortsOnEvictError, failing(sim.Calls{Resource: "pods/eviction"}), props.GaveUpOnFault},
		{leaksGoroutine, props.DrainCaseScenario(blocked), props.GoroutineLeaked},
	} {
		t.Run(string(tc.want), func(t *testing.T) {
			requireOnlyUntilAllowed(t, tc.want, func(opts ...props.Option) *props.Failure {
				return props.Drain(tc.quirk.drain, opts...).Try(t, tc.scenario)
			})
		})
	}
}

func requireOnlyUntilAllowed(t *testing.T, want props.Property, try func(...props.Option) *props.Failure) {
	t.Helper()
	f := try()
	require.NotNil(t, f)
	require.Equal(t, want, f.Property, "%s", f)
	if f = try(props.Allow(want)); f != nil {
		require.NotEqual(t, want, f.Property, "%s", f)
	}
}
