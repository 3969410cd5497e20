package props

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/fakecluster/fakecluster/props/internal/draw"
	"github.com/fakecluster/fakecluster/props/internal/shape"
)

// Nodes generates the nodes of a cluster, node-1 and up. Some are small, in a zone, tainted or cordoned.
// What a node does not say is left to its kubelet.
func Nodes(bounds Bounds) *rapid.Generator[[]*corev1.Node] {
	b := bounds.filled("Nodes")
	return rapid.Custom(func(t *rapid.T) []*corev1.Node { return drawNodes(t, b.Nodes.length(80, 55), shape.AnyNode) })
}

func drawNodes(t *rapid.T, length draw.Length, node func(*rapid.T) *corev1.Node) []*corev1.Node {
	nodes := draw.List(t, length, node)
	for i, node := range nodes {
		node.Name = shape.NodeName(i)
	}
	return nodes
}

// PodSpecs generates the specs of pods with the label app=web, which need no other object. Beside the container "main" they may have
// requests, probes, a preStop hook, a grace period, "helper", "init" and "sidecar" containers, rules of placement and a local volume.
func PodSpecs() *rapid.Generator[corev1.PodSpec] {
	return rapid.Custom(func(t *rapid.T) corev1.PodSpec {
		w := shape.New(shape.Pod, "web", 1)
		w.Apply(shape.Features(t))
		return w.Template.Spec
	})
}

// Workloads generates one workload, whose pods are like those of [PodSpecs] and have the label app=NAME.
// Its name, such as web or db, goes by its kind. For several, use [Clusters].
func Workloads(bounds Bounds) *rapid.Generator[runtime.Object] {
	b := bounds.filled("Workloads")
	return rapid.Custom(func(t *rapid.T) runtime.Object { return newDraft(b).anyWorkload(t).Object() })
}

// Budgets generates budgets over a workload's pods, in each form that its kind allows. Most allow one disruption or none.
// It panics if the object is not one of [Bounds.WorkloadKinds] whose pods have labels.
func Budgets(workload runtime.Object) *rapid.Generator[*policyv1.PodDisruptionBudget] {
	w := labelledWorkload("Budgets", workload)
	return rapid.Custom(func(t *rapid.T) *policyv1.PodDisruptionBudget {
		return w.AnyBudget(draw.Roll(t), draw.Roll(t), draw.Roll(t))
	})
}

func labelledWorkload(generator string, obj runtime.Object) *shape.Workload {
	if isObject(obj) {
		if w := shape.Read(obj.DeepCopyObject()); w != nil && w.Label() != "" {
			return w
		}
	}
	panic(fmt.Sprintf("props.%s: the %T is not a workload whose pods have labels: want any of %v", generator, obj, shape.Kinds()))
}

// A Volume is a pod's volume, with the objects that must exist for the pod to start.
type Volume struct {
	Volume  corev1.Volume
	Objects []runtime.Object
}

// Volumes generates volumes: an emptyDir, a hostPath, a ConfigMap, a Secret, and ephemeral or
// lasting claims of the default class. The volume and its objects are named "data".
func Volumes() *rapid.Generator[Volume] {
	return rapid.Custom(func(t *rapid.T) Volume {
		volume, objects := shape.AnyVolume(metav1.ObjectMeta{Name: "data"}, draw.Roll(t), draw.Roll(t))
		return Volume{volume, objects}
	})
}

// Scripts generates scripts for a workload's containers, which are slow, never ready, crash, exit or cannot be pulled.
// It panics as [Budgets] does.
func Scripts(workload runtime.Object) *rapid.Generator[Script] {
	w := labelledWorkload("Scripts", workload)
	return rapid.Custom(func(t *rapid.T) Script { return drawScript(t, w) })
}

func pickSeconds(d draw.Die, choices ...time.Duration) time.Duration {
	return draw.Pick(d, choices...) * time.Second
}

func drawScript(t *rapid.T, w *shape.Workload) Script {
	s, spec := Script{Pods: w.Label()}, &w.Template.Spec
	target, exits := draw.Roll(t), false
	if named := len(spec.InitContainers) + max(0, len(spec.Containers)-1); named > 0 && target.Chance(50) {
		if i := (2*target - 1).Below(named); i < len(spec.InitContainers) {
			s.Container, exits = spec.InitContainers[i].Name, spec.InitContainers[i].RestartPolicy == nil
		} else {
			s.Container = spec.Containers[1+i-len(spec.InitContainers)].Name
		}
	}
	for _, dice := range draw.List(t, draw.Length{Least: 1, Most: 3, First: 35, Next: 30}, func(t *rapid.T) [2]draw.Die { return [2]draw.Die{draw.Roll(t), draw.Roll(t)} }) {
		which, how := dice[0].Below(16), dice[1]
		switch {
		case which < 2:
			s.StartsAfter = pickSeconds(how, 2, 5, 10)
		case which < 8 && s.Container == "" && s.PreStopTakes == 0 && hasTimedHook(spec):
			s.PreStopTakes = pickSeconds(how, 2, 5, 20)
		case which < 5 && !exits:
			s.ReadyAfter = pickSeconds(how, 2, 5, 10, 20)
		case which < 8 && !exits:
			s.StopsAfter = pickSeconds(how, 2, 5, 20, 40)
		case which == 8 && !exits:
			s.StopsAfter = Never
		case which < 11 && !exits:
			s.ReadyAfter = Never
		case which < 12:
			s.ExitsAfter, s.ExitCode = pickSeconds(how, 2, 5, 20), 0
		case which == 12:
			s.ExitsAfter, s.ExitCode = pickSeconds(how, 2, 5, 20), 1
		case which < 15:
			s.Crashes = draw.Pick(how, 1, 2, 3)
		default:
			s.Unpullable = true
		}
	}
	return s
}

// hasTimedHook reports whether a container has a preStop hook whose time a script decides.
func hasTimedHook(spec *corev1.PodSpec) bool {
	return slices.ContainsFunc(spec.Containers, func(c corev1.Container) bool {
		return c.Lifecycle != nil && c.Lifecycle.PreStop != nil && c.Lifecycle.PreStop.Sleep == nil
	})
}
