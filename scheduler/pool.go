package scheduler

import (
	"container/heap"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/fakecluster/fakecluster/internal/fit"
)

// needs is what a pod asks of a Node, whatever is on it.
type needs struct {
	key         string
	tolerations []corev1.Toleration
	selective   bool // it has a node selector or affinity
	required    nodeaffinity.RequiredNodeAffinity
	preferred   *nodeaffinity.PreferredSchedulingTerms
}

func needsOf(pod *corev1.Pod) *needs {
	var key fingerprint
	key.needs(&pod.Spec)
	n := &needs{key: string(key), tolerations: pod.Spec.Tolerations, selective: len(pod.Spec.NodeSelector) > 0, required: nodeaffinity.GetRequiredNodeAffinity(pod)}
	if affinity := affinityOf(&pod.Spec).NodeAffinity; affinity != nil {
		// Only a fixture's terms can be invalid, and then none are preferred.
		n.preferred, _ = nodeaffinity.NewPreferredSchedulingTerms(affinity.PreferredDuringSchedulingIgnoredDuringExecution)
		n.selective = true
	}
	return n
}

func (n *needs) matches(node *corev1.Node) bool {
	matches, _ := n.required.Match(node) // a term that does not parse matches nothing
	return matches
}

func (n *needs) tolerates(node *corev1.Node) bool {
	taints := node.Spec.Taints
	return fit.Untolerated(taints, n.tolerations, corev1.TaintEffectNoSchedule)+fit.Untolerated(taints, n.tolerations, corev1.TaintEffectNoExecute) == 0
}

func toleratesCordon(tolerations []corev1.Toleration) bool {
	return fit.Tolerates(tolerations, &corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
}

// A suitability is how a Node meets some needs.
type suitability struct {
	verdict verdict
	preference
}

type preference struct {
	affinity int64 // sum of the weights of the preferred terms that match
	taints   int64 // PreferNoSchedule taints that the pod does not tolerate
}

func (n *needs) judge(node *corev1.Node) (s suitability) {
	switch {
	case node.Spec.Unschedulable && !toleratesCordon(n.tolerations):
		s.verdict = reject(byNode, "node(s) were unschedulable")
	case !n.tolerates(node):
		s.verdict = reject(byNode, "node(s) had untolerated taint(s)")
	case !n.matches(node):
		s.verdict = reject(byNode, "node(s) didn't match Pod's node affinity/selector")
	default:
		s.taints = int64(fit.Untolerated(node.Spec.Taints, n.tolerations, corev1.TaintEffectPreferNoSchedule))
		if n.preferred != nil {
			s.affinity = n.preferred.Score(node)
		}
	}
	return s
}

// A pool knows how each node meets some needs, and keeps those that do in order of
// emptiness. It looks again at a node that was edited or lost a pod, and at one that
// has only gained pods when that comes near the top.
type pool struct {
	needs *needs
	asOf  uint64
	seats []*seat // by slot
	tiers []*tier
}

type seat struct {
	suitability
	node  *nodeInfo
	rank  uint64 // of the node, when it was last looked at
	tier  *tier  // nil if the node does not suit
	index int
}

func (s *seat) before(other *seat) bool { return s.rank > other.rank }
func (s *seat) moveTo(index int)        { s.index = index }

// A tier is a heap of the nodes that suit and have one preference.
type tier struct {
	preference
	seats  ranked[*seat]
	cursor int // where the next sample starts
}

func (p *pool) catchUp(c *cluster) {
	if missing := len(c.slots) - len(p.seats); missing > 0 {
		fresh := make([]seat, missing)
		for i := range fresh {
			fresh[i].node = c.slots[len(p.seats)]
			p.seats = append(p.seats, &fresh[i])
		}
	}
	for e := c.recent.Front(); e != nil && e.Value.(*nodeInfo).changedAt > p.asOf; e = e.Next() {
		if n := e.Value.(*nodeInfo); n.editedAt > p.asOf {
			p.reseat(p.seats[n.slot])
		} else {
			p.seats[n.slot].refresh()
		}
	}
	p.asOf = c.clock
}

func (p *pool) reseat(s *seat) {
	if old := s.tier; old != nil {
		if heap.Remove(&old.seats, s.index); len(old.seats) == 0 {
			p.tiers = without(p.tiers, old)
		}
		s.tier = nil
	}
	if s.node.object == nil {
		return
	}
	if s.suitability = p.needs.judge(s.node.object); !s.verdict.fits() {
		return
	}
	i := slices.IndexFunc(p.tiers, func(t *tier) bool { return t.preference == s.preference })
	if i < 0 {
		i, p.tiers = len(p.tiers), append(p.tiers, &tier{preference: s.preference})
	}
	s.tier, s.rank = p.tiers[i], s.node.rank
	heap.Push(&s.tier.seats, s)
}

// refresh moves a seat to where it now belongs, and reports whether its node's rank had changed.
func (s *seat) refresh() bool {
	if s.tier == nil || s.rank == s.node.rank {
		return false
	}
	s.rank = s.node.rank
	heap.Fix(&s.tier.seats, s.index)
	return true
}
