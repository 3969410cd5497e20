package props

import (
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/fakecluster/fakecluster/props/internal/draw"
	"github.com/fakecluster/fakecluster/props/internal/shape"
	"github.com/fakecluster/fakecluster/runners"
)

// The properties of a counting function on any pods, however odd their statuses.
const (
	// NotCountedOnce is a pod that is in none of the counts from Ready to Unknown, or in several.
	NotCountedOnce Property = "not-counted-once"
	// OrderMatters is a result that changes with the order of the pods.
	OrderMatters Property = "order-matters"
	// NotAdditive is a count of some pods that is not the sum of the counts of each.
	NotAdditive Property = "not-additive"
	// InputChanged is a write to the pods, or to their order.
	InputChanged Property = "input-changed"
)

// The properties of a counting function on a cluster's pods. Allow those of the counts that yours lacks.
// Pods in such a state may then be in any one count, though in Ready only if they are.
const (
	// ReadyMiscounted is a ready pod that is not counted as Ready, or another pod that is.
	ReadyMiscounted Property = "ready-miscounted"
	// RunningNotReadyMiscounted is a pod in the wrong count whose containers have started, and are not all ready.
	RunningNotReadyMiscounted Property = "running-not-ready-miscounted"
	// WaitingMiscounted is a pod in the wrong count that has no node.
	WaitingMiscounted Property = "waiting-miscounted"
	// PendingMiscounted is a pod in the wrong count whose kubelet has yet to start its containers.
	PendingMiscounted Property = "pending-miscounted"
	// InactiveMiscounted is a pod in the wrong count that has succeeded or failed.
	InactiveMiscounted Property = "inactive-miscounted"
	// TerminatingMiscounted is a pod in the wrong count that has been deleted.
	TerminatingMiscounted Property = "terminating-miscounted"
	// CreatedMiscounted is a Created that is not the number of pods less those counted as Inactive or Terminating.
	CreatedMiscounted Property = "created-miscounted"
	// RestartsMiscounted is a Restarts that is not how often the kubelet started containers, of any sort, again.
	RestartsMiscounted Property = "restarts-miscounted"
	// RestartNodesMiscounted is a RestartNodes that lacks a node on which that happened, or has another.
	RestartNodesMiscounted Property = "restart-nodes-miscounted"
)

// A StartupFunc counts pods, as [runners.Startup] does. No count may depend on expected.
type StartupFunc func(pods []corev1.Pod, expected int) runners.StartupStatus

// Startup returns a check that the function's counts are consistent, and match what the simulated scheduler and kubelets did.
// By default it tries 200 scenarios, and [Check.Cases] has four more. A scenario that has only pods is counted as it
// is written. Any other is run, and its pods are counted after every write to one.
//
// To check a function with a result of its own, copy its counts to the fields that are nearest in
// meaning, put the pods that it does not count in Unknown, and [Allow] the properties of the fields that are left.
func Startup(f StartupFunc, opts ...Option) *Check {
	situations := []string{podCounted, loosePods, podRestarted, initRestarted, podDisrupted, podUnheard}
	for state := range stateUnknown {
		situations = append(situations, state.situation())
	}
	return newCheck(subject{
		name: "counter", defaultRuns: 200, generate: startups, judge: func(t *trial) { counter{t, f}.judgeScenario() },
		situations: situations, cases: startupCases,
	}, f == nil, opts)
}

// startups generates loose pods, and clusters in which pods crash, are evicted and lose their nodes.
func startups(b Bounds) *rapid.Generator[Scenario] {
	if len(b.FaultKinds) == 0 {
		b.FaultKinds = []FaultKind{PodCrashes, PodDeleted, KubeletDown, NodeLost}
	}
	clusters, pods := eventful(b), rapid.OneOf(ArbitraryPods(), ReachablePods())
	return rapid.Custom(func(t *rapid.T) (s Scenario) {
		if !draw.Roll(t).Chance(50) {
			for i, pod := range rapid.SliceOfN(pods, 1, 6).Draw(t, "pods") {
				if pod.Name += "-" + strconv.Itoa(i%3+1); pod.Spec.NodeName != "" {
					pod.Spec.NodeName = shape.NodeName(i % 2)
				}
				if i >= 3 { // a namesake
					pod.Namespace = "other"
				}
				s.Objects = append(s.Objects, pod)
			}
			return s
		}
		s = clusters.Draw(t, "cluster")
		for i := range s.Changes { // the function makes no calls to wait for
			s.Changes[i].When.Before = nil
		}
		for i := range s.Faults {
			s.Faults[i].When.Before = nil
		}
		for _, obj := range s.Objects {
			if d, ok := obj.(*appsv1.Deployment); ok && len(b.Base) == 0 && draw.Roll(t).Chance(25) {
				d.Spec.Template.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: "example.com/gate"}} // nobody opens it
			}
		}
		for _, w := range topWorkloads(s.Objects) {
			for _, c := range w.Template.Spec.InitContainers {
				if draw.Roll(t).Chance(40) {
					s.Scripts = append(s.Scripts, Script{Pods: w.Label(), Container: c.Name, Crashes: 1})
				}
			}
		}
		if draw.Roll(t).Chance(20) && len(s.Changes) < b.filled("Startup").Changes.most {
			s.Changes = append(s.Changes, evictAll(s.Objects)...)
		}
		return s
	})
}

// evictAll taints the first node, if there is one, so that its pods are evicted.
func evictAll(objects []runtime.Object) []Change {
	for _, obj := range objects {
		if node, ok := obj.(*corev1.Node); ok {
			node = node.DeepCopy()
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: "example.com/evict", Effect: corev1.TaintEffectNoExecute})
			return []Change{{When: When{After: 10 * time.Second}, Object: node}}
		}
	}
	return nil
}

func startupCases() []fieldCase {
	web := func(replicas int, edit func(*shape.Workload)) runtime.Object {
		w := shape.New(shape.Deployment, "web", replicas)
		edit(w)
		return w.Object()
	}
	onNode := func(objects ...runtime.Object) []runtime.Object {
		return slices.Insert(objects, 0, runtime.Object(shape.Node(shape.NodeName(0))))
	}
	probed := (*shape.Workload).AddReadinessProbe
	return []fieldCase{
		{name: "a started sidecar beside a crash loop", scenario: Scenario{
			Seed: 1, Objects: onNode(web(1, (*shape.Workload).AddSidecar)),
			Scripts: []Script{{Pods: "app=web", ExitsAfter: 2 * time.Second, ExitCode: 1}},
		}},
		{name: "all running and none ready", scenario: Scenario{
			Seed: 1, Objects: onNode(web(3, probed)), Scripts: []Script{{Pods: "app=web", ReadyAfter: Never}},
		}},
		{name: "failed pods beside live ones", scenario: Scenario{
			Seed: 1, Objects: onNode(web(2, probed), shape.New(shape.Job, "job", 1).Object()),
			Scripts: []Script{{Pods: "app=job", ExitsAfter: 2 * time.Second, ExitCode: 1}},
		}},
		{name: "a rollout with surge", scenario: Scenario{
			Seed: 1, Objects: onNode(web(2, probed)), Scripts: []Script{{Pods: "app=web", ReadyAfter: 5 * time.Second, StopsAfter: 5 * time.Second}},
			Changes: []Change{{Object: web(2, func(w *shape.Workload) {
				probed(w)
				w.Template.Spec.Containers[0].Image = "app:2"
			})}},
		}},
	}
}
