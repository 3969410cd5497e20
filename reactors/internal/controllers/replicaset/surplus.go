package replicaset

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

// A set with no more pods than this is ranked afresh for each scale-down.
const smallSet = 16

// rankings has, for each family, the ranking of the set that was last scaled down. They
// are kept so that a rollout in small steps does not rank every pod at each.
type rankings map[types.UID]*ranking

// familyOf identifies the sets that have one controller. A set without one is a family of its own.
func familyOf(set metav1.Object) types.UID { return cmp.Or(store.ControllerUID(set), set.GetUID()) }

// surplus picks the n pods that a scale-down removes.
func (c *controller[T]) surplus(owner T, t *tally, n int) []*corev1.Pod {
	r := c.rankings[t.family]
	if r == nil || r.set != t.owner {
		r = newRanking(t.owner, c.crowds(owner))
		for _, pod := range c.Pods.ControlledBy(owner) {
			if podstate.Active(pod) && (*t.selector).Matches(labels.Set(pod.Labels)) {
				r.add(c.Pods.Entry(store.KeyOf(pod)))
			}
		}
	}
	if c.rankings[t.family] = r; int(t.active)-n <= smallSet {
		delete(c.rankings, t.family)
	}
	return r.take(n, c.Engine.Loop.Now())
}

// crowds counts the active pods of a set and its siblings on each node. As in a real
// cluster, it is nil for a set that has no controller, whose nodes thus make no difference.
func (c *controller[T]) crowds(set T) map[string]int {
	family := store.ControllerUID(set)
	if family == "" || !c.kind.ThinsOutNodes {
		return nil
	}
	crowds := map[string]int{}
	for _, entry := range c.Engine.Store.Dependents(family) {
		if sibling, ok := entry.Object.(T); ok && store.ControllerUID(sibling) == family {
			for _, pod := range c.Pods.ControlledBy(sibling) {
				if podstate.Active(pod) {
					crowds[pod.Spec.NodeName]++
				}
			}
		}
	}
	return crowds
}

// rerank tells the ranking of a pod's family that this version of the pod has come or gone.
func (c *controller[T]) rerank(pod *corev1.Pod, sign int) {
	if pod == nil || !podstate.Active(pod) {
		return
	}
	key, _ := workload.ControllerKey(pod, c.kindName)
	t := c.tallies[key]
	if t == nil || t.owner != store.ControllerUID(pod) {
		return
	}
	switch r := c.rankings[t.family]; {
	case r == nil:
	case r.set == t.owner && sign > 0:
		delete(c.rankings, t.family)
	default:
		r.crowd(pod.Spec.NodeName, sign)
	}
}

// ranksAlike reports whether two versions of a pod have the same place in any ranking.
func ranksAlike(a, b *corev1.Pod) bool {
	if !podstate.Active(a) || !podstate.Active(b) {
		return podstate.Active(a) == podstate.Active(b)
	}
	return a.Spec.NodeName == b.Spec.NodeName && store.ControllerUID(a) == store.ControllerUID(b) && standingOf(a) == standingOf(b)
}
