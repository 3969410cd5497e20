package safety

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/invariant"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/props/internal/model"
)

// A ghost is a pod that left the API before its kubelet had stopped it.
type ghost struct {
	pod       *corev1.Pod
	deletion  trace.Entry
	stillRuns func() bool
}

// Identity finds a StatefulSet's pod that starts while an earlier one of its name still runs.
func Identity(c invariant.Cluster, report func(invariant.Breach)) error {
	if c.Lingers == nil {
		return nil // nothing runs
	}
	ghosts := map[store.Key]ghost{}
	forced := map[types.UID]trace.Entry{} // the deletions of pods that only finalizers keep
	haunts := func(g ghost) bool {
		node := store.ViewOf[*corev1.Node](c.Store).Get(store.Key{Name: g.pod.Spec.NodeName})
		// The taint is somebody's word that the machine is off.
		return node != nil && g.stillRuns() && !slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeOutOfService })
	}
	model.Follow(c.Engine, func(write *trace.Entry, old, now *corev1.Pod) {
		switch {
		case old == nil || !stateful(old):
		case ptr.Deref(old.Spec.TerminationGracePeriodSeconds, 1) == 0: // every deletion of it is forced, so Kubernetes promises nothing
		case now == nil:
			deletion, ok := forced[old.UID]
			if delete(forced, old.UID); !ok {
				deletion = *write
			}
			if runs(old) {
				maps.DeleteFunc(ghosts, func(_ store.Key, g ghost) bool { return !haunts(g) })
				ghosts[store.KeyOf(old)] = ghost{old, deletion, c.Lingers(old)}
			}
		case ptr.Deref(now.DeletionGracePeriodSeconds, 1) == 0 && ptr.Deref(old.DeletionGracePeriodSeconds, 1) != 0:
			forced[old.UID] = *write
		case len(ghosts) > 0 && runs(now):
			g, ok := ghosts[store.KeyOf(now)]
			if delete(ghosts, store.KeyOf(now)); ok && haunts(g) {
				report(invariant.Breach{Write: g.deletion, Object: now, Involved: []kinds.Object{g.pod}, Message: fmt.Sprintf(
					"it runs on %s while the pod before it still runs on %s: %s deleted that one without waiting for it to stop",
					now.Spec.NodeName, g.pod.Spec.NodeName, g.deletion.Actor)})
			}
		}
	})
	return nil
}

func stateful(pod *corev1.Pod) bool {
	ref := metav1.GetControllerOfNoCopy(pod)
	return ref != nil && ref.Kind == "StatefulSet"
}

func runs(pod *corev1.Pod) bool {
	running := func(s corev1.ContainerStatus) bool { return s.State.Running != nil }
	return !model.Finished(pod) && (slices.ContainsFunc(pod.Status.ContainerStatuses, running) || slices.ContainsFunc(pod.Status.InitContainerStatuses, running))
}
