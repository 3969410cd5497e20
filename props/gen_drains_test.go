package props

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

// genCounts has how often each label held.
type genCounts map[string]int

func (c genCounts) add(labels map[string]bool) {
	for label, holds := range labels {
		if c[label] += 0; holds {
			c[label]++
		}
	}
}

func (c genCounts) atLeast(t *testing.T, total int, percent float64) {
	t.Helper()
	for _, label := range slices.Sorted(maps.Keys(c)) {
		share := 100 * float64(c[label]) / float64(total)
		t.Logf("%5.1f%% %s", share, label)
		assert.GreaterOrEqual(t, share, percent, label)
	}
}

// genSituations tells a scenario's situations from the pods that are on its node once it has settled.
func genSituations(s Scenario, c *sim.Cluster) (seen map[string]bool, refusable bool) {
	seen = map[string]bool{}
	here, budgets, nodes := c.Pods(sim.OnNode(s.Node)), sim.List[*policyv1.PodDisruptionBudget](c), sim.List[*corev1.Node](c)
	for _, pod := range here {
		app, kind := pod.Labels["app"], ""
		if owner := metav1.GetControllerOf(&pod); owner != nil {
			kind = owner.Kind
		}
		var script Script
		if i := slices.IndexFunc(s.Scripts, func(s Script) bool { return s.Pods == "app="+app }); i >= 0 {
			script = s.Scripts[i]
		}
		var own, foreign []*policyv1.PodDisruptionBudget
		for _, b := range budgets {
			if b.Spec.Selector.MatchLabels["app"] == app && b.Namespace == pod.Namespace {
				own = append(own, b)
			} else if b.Spec.Selector.MatchLabels["app"] == app {
				foreign = append(foreign, b)
			}
		}
		allows := func(n int32) bool { return len(own) == 1 && own[0].Status.DisruptionsAllowed == n }
		changed := func(name string, is func(Change) bool) bool {
			return slices.ContainsFunc(s.Changes, func(c Change) bool { return c.Object.(metav1.Object).GetName() == name && is(c) })
		}
		always := func(Change) bool { return true }
		siblings, finished := len(c.Pods(sim.OnNode(s.Node), sim.Labeled("app", app))), pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
		claims := slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil })
		local := slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.EmptyDir != nil || v.HostPath != nil })
		asksForCPU := !pod.Spec.Containers[0].Resources.Requests.Cpu().IsZero()
		blocked := allows(0) && script.ReadyAfter != Never && !changed(app, always)
		refusable = refusable || kind == "" && !finished || local || pod.Namespace == "kube-system" || kind != "Node" && len(pod.Annotations) > 0 || pod.Labels[drainLabel] != ""
		for label, holds := range map[string]bool{
			"01 two budgets":                   len(own) > 1,
			"02 unready under a budget":        allows(0) && script.ReadyAfter == Never,
			"03 budget lifted":                 allows(0) && changed(app, func(c Change) bool { return c.When.Vacated == "app=worker" }),
			"04 budget allows one of two":      allows(1) && siblings > 1,
			"04 budget, and nowhere to go":     allows(1) && siblings > 1 && asksForCPU,
			"04 no room to spare":              asksForCPU,
			"05 budget allows nothing":         blocked,
			"05 budget allows neither of two":  allows(0) && siblings > 1,
			"06 needs more than 30 s of grace": !finished && *pod.Spec.TerminationGracePeriodSeconds > 30 && script.StopsAfter > 30*time.Second,
			"07 slow stop":                     script.StopsAfter >= 5*time.Second,
			"08 finalizer stays":               kind == "ReplicaSet" && len(pod.Finalizers) > 0 && !changed(pod.Name, always),
			"08 finalizer goes":                len(pod.Finalizers) > 0 && changed(pod.Name, always),
			"09 namespace deleted":             changed(pod.Namespace, always) && script.StopsAfter > 0,
			"10 preStop":                       pod.Spec.Containers[0].Lifecycle != nil,
			"10 DaemonSet":                     kind == "DaemonSet",
			"10 mirror pod":                    kind == "Node",
			"11 member returns elsewhere":      kind == "StatefulSet" && allows(0) && changed(pod.Name, always) && len(nodes) > 1,
			"12 tolerates everything":          kind == "ReplicaSet" && pod.Spec.Tolerations[0].Key == "",
			"13 bare pod finishes":             kind == "" && script.ExitsAfter > 0,
			"13 Job finishes":                  kind == "Job" && !finished,
			"13 finished pod":                  finished,
			"14 kubelet down":                  slices.ContainsFunc(s.Faults, func(f Fault) bool { return f.Kind == KubeletDown && f.For == Never }),
			"15 binds late":                    changed(app+"-late", always),
			"16 ReadWriteOnce":                 claims,
			"17 zonal volume":                  claims && len(nodes) > 1 && nodes[0].Labels[corev1.LabelTopologyZone] != nodes[1].Labels[corev1.LabelTopologyZone],
			"18 one replica on each node":      allows(1) && pod.Spec.Affinity != nil && pod.Spec.Affinity.PodAntiAffinity != nil && int(own[0].Status.ExpectedPods) == len(nodes),
			"19 budget in another namespace":   len(foreign) > 0 && len(own) == 0,
			"20 cordoned":                      changed(s.Node, always),
			"20 cordoned, and cannot drain":    changed(s.Node, always) && (blocked || len(own) > 1 || script.ReadyAfter == Never || kind == "ReplicaSet" && len(pod.Finalizers) > 0),
		} {
			seen[label] = seen[label] || holds
		}
	}
	seen["a policy may refuse"] = refusable
	return seen, refusable
}

// genDrainable plays what the scenario lifts in time, and then drains.
func genDrainable(t *testing.T, s Scenario, c *sim.Cluster, seen map[string]bool) bool {
	for _, change := range s.Changes {
		if budget, ok := change.Object.(*policyv1.PodDisruptionBudget); ok && change.When.Vacated != "" {
			require.NoError(t, c.Client().PolicyV1().PodDisruptionBudgets("default").Delete(t.Context(), budget.Name, metav1.DeleteOptions{}))
		} else if pod, ok := change.Object.(*corev1.Pod); ok && !change.Delete && pod.Spec.NodeName == s.Node {
			_, err := c.Client().CoreV1().Pods("default").Patch(t.Context(), pod.Name, "application/merge-patch+json", []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
			require.NoError(t, err)
		}
	}
	if seen["14 kubelet down"] || seen["12 tolerates everything"] {
		return false
	}
	_, err := drain.Node(t.Context(), c.Client(), s.Node, drain.WithClock(c.Clock()), drain.WithTimeout(2*time.Minute))
	return err == nil
}

// A small sample only has to meet each situation. With -gen.examples 5000 or more, the floors are those of docs/generators.md.
func TestDrainsMeetEverySituationAndMostCanBeDrained(t *testing.T) {
	drains, counts, easy := Drains(Bounds{}), genCounts{}, genCounts{}
	n, floor, easyFloor := max(150, *genExamples), 0.5, 62.0
	if n >= 5000 {
		floor, easyFloor = 3, 68
	}
	for seed := range n {
		s := drains.Example(seed)
		c := genSettled(t, s)
		seen, refusable := genSituations(s, c)
		counts.add(seen)
		easy.add(map[string]bool{"drainable under any policy": !refusable && genDrainable(t, s, c, seen)})
		c.Close()
	}
	counts.atLeast(t, n, floor)
	easy.atLeast(t, n, easyFloor)
}

func TestDrainsAimEachFaultAtEachCall(t *testing.T) {
	const n = 3000
	drains, counts, calm := Drains(Bounds{}), genCounts{}, genCounts{}
	for seed := range n {
		faults := drains.Example(seed).Faults
		seen := map[string]bool{"a kill between writes": slices.ContainsFunc(faults, func(f Fault) bool { return f.Kind == Killed && f.Calls.Skip > 0 })}
		for _, kind := range []FaultKind{Throttled, ServerError, Timeout, Conflict, LostReply} {
			for _, aim := range []string{"pods/eviction", "nodes", "list", "get"} {
				if isRead := aim == "list" || aim == "get"; !isRead || kind != Conflict && kind != LostReply {
					seen[string(kind)+" on the first of "+aim] = slices.ContainsFunc(faults, func(f Fault) bool {
						return f.Kind == kind && f.Calls.Skip == 0 && (f.Calls.Resource == aim || slices.Equal(f.Calls.Verbs, []string{aim}))
					})
				}
			}
		}
		counts.add(seen)
		calm.add(map[string]bool{"no fault": len(faults) == 0})
	}
	counts.atLeast(t, n, 3)
	calm.atLeast(t, n, 30)
}
