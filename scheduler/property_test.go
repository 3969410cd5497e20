package scheduler

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"pgregory.net/rapid"

	"github.com/fakecluster/fakecluster/internal/component"
	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/reactors"
)

// A world is a scheduler, with no kubelets, whose objects are written past the API's rules.
type world struct {
	*scheduler
	t *rapid.T
}

func newWorld(t *rapid.T) world {
	e := engine.New(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC), 1, 0)
	t.Cleanup(e.Close)
	_, err := reactors.Start(component.Config{Engine: e, Delays: component.Delays{Controller: time.Millisecond}, APIOnly: true})
	require.NoError(t, err)
	return world{start(e, time.Millisecond, time.Millisecond), t}
}

func (w world) put(obj kinds.Object) {
	w.engine.Store.Table(kinds.ForObject(obj)).Put(obj, trace.Cause{Actor: "test"})
}

func (w world) remove(obj kinds.Object) {
	table := w.engine.Store.Table(kinds.ForObject(obj))
	if entry := table.Entry(store.KeyOf(obj)); entry != nil {
		table.Remove(entry, trace.Cause{Actor: "test"})
	}
}

func listed[T kinds.Object](w world) []T { return store.ViewOf[T](w.engine.Store).List(store.Query{}) }

func pick[T any](w world, values ...T) T { return rapid.SampledFrom(values).Draw(w.t, "choice") }

func (w world) drawNode(name string) *corev1.Node {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name}}}
	if zone := pick(w, "a", "b", "c", ""); zone != "" {
		node.Labels["zone"] = zone
	}
	node.Spec.Unschedulable = pick(w, false, false, false, true)
	node.Status.Allocatable = corev1.ResourceList{"cpu": resource.MustParse(pick(w, "2", "4")), "pods": resource.MustParse("9")}
	return node
}

func (w world) drawPod(name string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, Labels: map[string]string{"app": pick(w, "x", "y")}}}
	pod.Spec.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse(pick(w, "1", "2"))}}}}
	pod.Spec.Priority, pod.Spec.TerminationGracePeriodSeconds = ptr.To(pick[int32](w, 0, 0, 1)), ptr.To[int64](0)
	key, selector := pick(w, "zone", corev1.LabelHostname), selecting(map[string]string{"app": pick(w, "x", "y")})
	terms := []corev1.PodAffinityTerm{{TopologyKey: key, LabelSelector: selector}}
	switch pick(w, "plain", "spread", "soft", "near", "apart", "likes") {
	case "spread":
		pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{MaxSkew: 1, TopologyKey: key, LabelSelector: selector, WhenUnsatisfiable: corev1.DoNotSchedule}}
	case "soft":
		pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{MaxSkew: 1, TopologyKey: key, LabelSelector: selector, WhenUnsatisfiable: corev1.ScheduleAnyway}}
	case "near":
		pod.Spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}}
	case "apart":
		pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}}
	case "likes":
		pod.Spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{Weight: 5, PodAffinityTerm: terms[0]}},
		}}
	}
	return pod
}

func (w world) step(i int) {
	name, pods := pick(w, "n0", "n1", "n2", "n3"), listed[*corev1.Pod](w)
	switch action := pick(w, "pod", "pod", "pod", "node", "node", "no node", "no pod", "relabel", "instant"); {
	case action == "node":
		w.put(w.drawNode(name))
	case action == "no node":
		w.remove(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}})
	case action == "no pod" && len(pods) > 0:
		w.remove(pick(w, pods...))
	case action == "relabel" && len(pods) > 0:
		pod := pick(w, pods...).DeepCopy()
		pod.Labels["app"] = pick(w, "x", "y")
		w.put(pod)
	case action == "instant": // the next step comes while the binding is under way
		w.put(w.drawPod(fmt.Sprint("p", i)))
		w.run()
		return
	default:
		w.put(w.drawPod(fmt.Sprint("p", i)))
	}
	require.NoError(w.t, w.engine.Settle())
}

// plainFits decides from the objects alone, for the pods that drawPod makes.
func plainFits(pod *corev1.Pod, node *corev1.Node, nodes map[string]*corev1.Node, placed []*corev1.Pod) bool {
	selects := func(selector *metav1.LabelSelector, p *corev1.Pod) bool {
		return selector.MatchLabels["app"] == p.Labels["app"]
	}
	count := func(key string, near *corev1.Node, counts func(*corev1.Pod) bool) (n int) {
		for _, p := range placed {
			if value := nodes[p.Spec.NodeName].Labels[key]; value != "" && (near == nil || value == near.Labels[key]) && counts(p) {
				n++
			}
		}
		return n
	}
	fits, cpu := !node.Spec.Unschedulable, pod.Spec.Containers[0].Resources.Requests.Cpu().Value()
	for _, p := range placed {
		if p.Spec.NodeName == node.Name {
			cpu += p.Spec.Containers[0].Resources.Requests.Cpu().Value()
		}
		_, apart := podAffinities(p)
		for _, t := range apart.RequiredDuringSchedulingIgnoredDuringExecution {
			fits = fits && count(t.TopologyKey, node, func(other *corev1.Pod) bool { return other == p && selects(t.LabelSelector, pod) }) == 0
		}
	}
	near, apart := podAffinities(pod)
	for _, t := range apart.RequiredDuringSchedulingIgnoredDuringExecution {
		fits = fits && count(t.TopologyKey, node, func(p *corev1.Pod) bool { return selects(t.LabelSelector, p) }) == 0
	}
	for _, t := range near.RequiredDuringSchedulingIgnoredDuringExecution {
		friend := func(p *corev1.Pod) bool { return selects(t.LabelSelector, p) }
		fits = fits && node.Labels[t.TopologyKey] != "" && (count(t.TopologyKey, node, friend) > 0 || friend(pod) && count(t.TopologyKey, nil, friend) == 0)
	}
	for _, c := range pod.Spec.TopologySpreadConstraints {
		peer, lowest := func(p *corev1.Pod) bool { return selects(c.LabelSelector, p) }, math.MaxInt
		for _, n := range nodes {
			if n.Labels[c.TopologyKey] != "" {
				lowest = min(lowest, count(c.TopologyKey, n, peer))
			}
		}
		skew := count(c.TopologyKey, node, peer) - lowest
		fits = fits && (c.WhenUnsatisfiable == corev1.ScheduleAnyway || node.Labels[c.TopologyKey] != "" && (skew < 1 || skew == 1 && !peer(pod)))
	}
	return fits && cpu <= node.Status.Allocatable.Cpu().Value()
}

func (w world) plainScan(pod *corev1.Pod) (fitting []string) {
	nodes := map[string]*corev1.Node{}
	for _, node := range listed[*corev1.Node](w) {
		nodes[node.Name] = node
	}
	placed := slices.DeleteFunc(listed[*corev1.Pod](w), func(p *corev1.Pod) bool { return nodes[p.Spec.NodeName] == nil })
	return slices.DeleteFunc(slices.Sorted(maps.Keys(nodes)), func(name string) bool { return !plainFits(pod, nodes[name], nodes, placed) })
}

// probe compares the kept counts with a plain scan and, where the search is full, the choice with that of a new scheduler.
func (w world) probe(t *testing.T, pod *corev1.Pod) {
	p := &podInfo{entry: &store.Entry{Object: pod}, shape: w.cluster.takeShape(pod), waiter: &waiter{}}
	w.countWaiting(p.shape, +1)
	defer w.cluster.dropShape(p.shape)
	defer w.countWaiting(p.shape, -1)
	a := w.attempt(p)
	found, _ := a.search()
	fitting := w.plainScan(pod)
	require.Subset(w.t, fitting, namesOf(found))
	require.Equal(w.t, len(fitting) == 0, len(found) == 0)
	if w.cluster.nodeCount > fullSearchNodes {
		return
	}
	require.Len(w.t, found, len(fitting))
	var objects []runtime.Object
	for _, node := range listed[*corev1.Node](w) {
		objects = append(objects, node)
	}
	for _, pod := range listed[*corev1.Pod](w) {
		objects = append(objects, pod)
	}
	best, _ := Evaluate(t, objects, pod)
	require.Equal(w.t, best, namesOf(a.best(found)))
}

func TestKeptCountsAgreeWithAPlainScan(outer *testing.T) {
	rapid.Check(outer, func(t *rapid.T) {
		w := newWorld(t)
		for i := range pick(w, 0, 0, 0, fullSearchNodes+sampleTries) { // nodes that no pod fits on, for a sample to get lost among
			node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("tiny", i)}}
			node.Status.Allocatable = corev1.ResourceList{"memory": resource.MustParse("1Gi"), "pods": resource.MustParse("9")}
			w.put(node)
		}
		for i := range 30 {
			if w.step(i); w.engine.Loop.Busy() || len(w.nominees) > 0 {
				continue
			}
			for _, p := range w.queue.pods() {
				require.Empty(t, w.plainScan(p.object()), "%s was not woken", p)
			}
			if i%5 == 4 {
				w.probe(outer, w.drawPod("probe"))
			}
		}
		w.requireNothingLeft()
	})
}

func (w world) requireNothingLeft() {
	for _, pod := range listed[*corev1.Pod](w) {
		w.remove(pod)
	}
	c := w.cluster
	for e := w.idle.Front(); e != nil; e = e.Next() {
		c.dropPlan(e.Value.(*shape))
	}
	for i, kept := range []any{w.pods, w.queue.groups, w.nominees, c.shapes, c.shapesByLabel, c.sets, c.setsByLabel, c.counters, c.topologies, c.scopes, c.pools} {
		require.Empty(w.t, kept, "map %d", i)
	}
}
