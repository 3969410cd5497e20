package safety

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/props/internal/model"
)

func daemonLimits(ds *appsv1.DaemonSet) (unavailable, surge intstr.IntOrString) {
	if ds.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType {
		return unavailable, surge
	}
	rolling := ptr.Deref(ds.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateDaemonSet{})
	return ptr.Deref(rolling.MaxUnavailable, intstr.FromInt32(1)), ptr.Deref(rolling.MaxSurge, surge)
}

func (r *rollouts) wants(ds *appsv1.DaemonSet, node string) bool {
	return model.WantsDaemon(store.ViewOf[*corev1.Node](r.store).Get(store.Key{Name: node}), ds)
}

// daemonsOn returns the DaemonSet's active pods that are bound to a node.
func (r *rollouts) daemonsOn(ds *appsv1.DaemonSet, node string) []*corev1.Pod {
	if node == "" {
		return nil
	}
	return slices.DeleteFunc(store.ViewOf[*corev1.Pod](r.store).List(store.Query{Node: node}), func(pod *corev1.Pod) bool {
		return store.ControllerUID(pod) != ds.UID || !model.Active(pod)
	})
}

// daemonTaken judges the deletion of a DaemonSet's healthy pod.
func (r *rollouts) daemonTaken(write *trace.Entry, ds *appsv1.DaemonSet, pod *corev1.Pod) {
	node, state := pod.Spec.NodeName, r.byUID[ds.UID]
	// Of two pods on a node, the older may be kept whatever its health.
	kept := func(other *corev1.Pod) bool {
		return model.Ready(other) || !pod.CreationTimestamp.Before(&other.CreationTimestamp)
	}
	if !model.Available(pod, ds.Spec.MinReadySeconds, write.Time) || !r.wants(ds, node) || slices.ContainsFunc(r.daemonsOn(ds, node), kept) {
		return
	}
	unavailable, _ := daemonLimits(ds)
	if limit, over := r.exceeds(ds, &state.vacated, node, unavailable, func(node string) bool {
		return !slices.ContainsFunc(r.daemonsOn(ds, node), model.Ready)
	}); over {
		r.breach(write, ds, "deleted pod %s, which makes %d nodes without one where its update strategy allows %d", pod.Name, len(state.vacated), limit)
	}
}

// daemonAdded judges the creation of a DaemonSet's pod.
func (r *rollouts) daemonAdded(write *trace.Entry, ds *appsv1.DaemonSet, pod *corev1.Pod) {
	node, state := model.DaemonNode(pod), r.byUID[ds.UID]
	if !slices.ContainsFunc(r.daemonsOn(ds, node), func(other *corev1.Pod) bool { return model.Available(other, ds.Spec.MinReadySeconds, write.Time) }) {
		state.doubled.Delete(node) // a pod that is not available is replaced outside the limit
		return
	}
	_, surge := daemonLimits(ds)
	var live map[string]int
	if limit, over := r.exceeds(ds, &state.doubled, node, surge, func(node string) bool {
		if live == nil {
			live = map[string]int{}
			for _, p := range store.ViewOf[*corev1.Pod](r.store).ControlledBy(ds) {
				if model.Active(p) {
					live[model.DaemonNode(p)]++
				}
			}
		}
		return live[node] > 1
	}); over {
		r.breach(write, ds, "created pod %s, which makes %d nodes with two where maxSurge allows %d", pod.Name, len(state.doubled), limit)
	}
}

// exceeds adds a node to a set, and reports whether more of its nodes than the limit still belong there.
func (r *rollouts) exceeds(ds *appsv1.DaemonSet, nodes *sets.Set[string], node string, amount intstr.IntOrString, belongs func(string) bool) (limit int, over bool) {
	if *nodes == nil {
		*nodes = sets.New[string]()
	}
	if limit = model.Scaled(&amount, int(ds.Status.DesiredNumberScheduled), true); len(nodes.Insert(node)) <= limit {
		return limit, false
	}
	maps.DeleteFunc(*nodes, func(name string, _ sets.Empty) bool { return !r.wants(ds, name) || !belongs(name) })
	desired := 0 // the status may be behind
	for _, n := range model.All[*corev1.Node](r.store) {
		if model.WantsDaemon(n, ds) {
			desired++
		}
	}
	limit = max(limit, model.Scaled(&amount, desired, true))
	return limit, len(*nodes) > limit
}
