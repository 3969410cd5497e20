package scheduler

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

// follow subscribes to all that scheduling depends on.
func (s *scheduler) follow(st *store.Store) {
	namespaces := store.ViewOf[*corev1.Namespace](st)
	s.cluster = newCluster(s.engine.Loop.Rand("scheduler ties"), func(name string) map[string]string {
		if ns := namespaces.Get(store.Key{Name: name}); ns != nil {
			return ns.Labels
		}
		return nil
	})
	namespaces.OnChange(func(old, ns *corev1.Namespace, _ *store.Entry) {
		if (old == nil || ns == nil || !store.SameLabels(old.Labels, ns.Labels)) && s.cluster.relabelNamespace(cmp.Or(ns, old).Name) {
			s.hope(func(h *hopes) { h.relabeled = true })
		}
	})
	store.ViewOf[*corev1.Pod](st).OnChange(s.podChanged)
	store.ViewOf[*corev1.Node](st).OnChange(func(old, node *corev1.Node, _ *store.Entry) {
		if n := s.cluster.setNode(old, node); n != nil {
			s.hope(func(h *hopes) { h.edited = true })
			s.hopeFor(n)
			s.pollSoon(n.pods...)
		}
	})
	s.peers = followPeers(st)
	s.budgets = store.IndexSelectors(store.ViewOf[*policyv1.PodDisruptionBudget](st),
		func(b *policyv1.PodDisruptionBudget) *metav1.LabelSelector { return b.Spec.Selector })
	s.followStorage(st)
}

func occupies(pod *corev1.Pod) bool {
	return pod != nil && pod.Spec.NodeName != "" && !podstate.Finished(pod)
}

func waits(pod *corev1.Pod, entry *store.Entry) bool {
	return pod != nil && pod.Spec.NodeName == "" && !entry.Held && podstate.Active(pod) && len(pod.Spec.SchedulingGates) == 0 &&
		cmp.Or(pod.Spec.SchedulerName, actor) == actor
}

// sameShape is true of versions that share their containers, as those of a status update or a binding do.
func sameShape(a, b *corev1.Pod) bool {
	return a != nil && len(a.Spec.Containers) > 0 && len(b.Spec.Containers) > 0 && &a.Spec.Containers[0] == &b.Spec.Containers[0] &&
		store.SameLabels(a.Labels, b.Labels) && store.ControllerUID(a) == store.ControllerUID(b)
}

func (s *scheduler) podChanged(old, pod *corev1.Pod, entry *store.Entry) {
	if occupies(old) && occupies(pod) && old.Spec.NodeName == pod.Spec.NodeName && old.DeletionTimestamp == pod.DeletionTimestamp && sameShape(old, pod) {
		return
	}
	p := s.pods[entry]
	if !occupies(pod) && !waits(pod, entry) {
		if p != nil {
			s.forget(p)
		}
		return
	}
	changed := p == nil
	if p == nil {
		p = &podInfo{entry: entry, shape: s.cluster.takeShape(pod)}
		s.pods[entry] = p
	} else if !sameShape(old, pod) {
		changed = s.reshape(p, s.cluster.takeShape(pod)) || len(s.filters) > 0 && entry.Writer != actor
	}
	switch {
	case occupies(pod):
		s.bound(p, pod)
	case !p.assumed:
		s.unbound(p, pod, changed)
	}
}

func (s *scheduler) bound(p *podInfo, pod *corev1.Pod) {
	if p.waiter != nil {
		s.dequeue(p)
		p.waiter, p.assumed = nil, false
	}
	if p.node != nil && p.node.name != pod.Spec.NodeName {
		s.unplace(p)
	}
	if p.node == nil {
		s.place(p, pod.Spec.NodeName)
	}
	// Spread no longer counts a terminating pod. If it lingers, kube-scheduler notices only when it retries for no reason.
	if pod.DeletionTimestamp != nil && !p.terminating && len(p.shape.memberOf) > 0 && s.queue.parked.Len() > 0 {
		s.respread.AddDeadline(cycleKey, s.engine.Loop.Now().Add(retellInterval))
	}
	p.setTerminating(pod.DeletionTimestamp != nil)
}

func (s *scheduler) unbound(p *podInfo, pod *corev1.Pod, changed bool) {
	if p.node != nil { // a fixture took its place
		s.unplace(p)
	}
	if p.waiter == nil {
		p.waiter, p.terminating = &waiter{}, false
		s.warnOfUnsimulated(pod)
	}
	changed = changed || p.waiter.nominated != pod.Status.NominatedNodeName && p.entry.Writer != actor
	if s.nominate(p, pod.Status.NominatedNodeName); changed || p.waiter.group == nil {
		s.enqueue(p)
	}
}

// reshape takes over the caller's use of shape, and reports whether the pod had another.
func (s *scheduler) reshape(p *podInfo, shape *shape) bool {
	old := p.shape
	defer s.cluster.dropShape(old)
	switch {
	case shape == old:
		return false
	case p.node != nil:
		node, assumed := p.node.name, p.assumed
		s.unplace(p)
		p.shape, p.assumed = shape, assumed
		s.place(p, node)
	default:
		s.dequeue(p)
		p.shape = shape
	}
	return true
}

func (s *scheduler) forget(p *podInfo) {
	if p.waiter != nil {
		s.dequeue(p)
	}
	if p.node != nil {
		s.unplace(p)
	}
	s.cluster.dropShape(p.shape)
	delete(s.pods, p.entry)
}

// enqueue has a waiting pod tried in the next cycle.
func (s *scheduler) enqueue(p *podInfo) {
	if p.waiter.group == nil {
		s.countWaiting(p.shape, +1)
	}
	s.queue.add(p, p.waiter.nominated != "" || len(s.filters) > 0 || p.waiter.failures > 0)
	s.wake()
}

func (s *scheduler) dequeue(p *podInfo) {
	if p.waiter.group != nil {
		s.queue.remove(p)
		s.countWaiting(p.shape, -1)
	}
	s.stopPolling(p)
	if s.nominate(p, ""); p.waiter.failures > 0 {
		s.retries.Forget(p)
	}
}

func (s *scheduler) place(p *podInfo, node string) {
	if s.cluster.place(p, node); len(s.filters) > 0 {
		s.hopeFor(p.node)
	} else if len(p.shape.memberOf) > 0 {
		s.hope(func(*hopes) {}) // the counters tell the rest
	}
}

func (s *scheduler) unplace(p *podInfo) {
	s.hope(func(h *hopes) { h.freed = true })
	if n := p.node; n.object == nil || !n.object.Spec.Unschedulable || s.passCordons > 0 || len(s.nominees[n.name]) > 0 {
		s.hopeFor(n) // a drain would have every waiting group try the node after each of its pods
	}
	for _, claim := range p.shape.claims {
		s.hopeForClaim(claim.Key)
	}
	s.cluster.unplace(p)
	p.assumed = false
}

// warnOfUnsimulated names the fields by which a real scheduler might place the pod elsewhere, or nowhere.
func (s *scheduler) warnOfUnsimulated(pod *corev1.Pod) {
	const ignored = "is not simulated: the scheduler ignores it"
	if pod.Spec.RuntimeClassName != nil {
		s.engine.WarnAbout(pod, "spec.runtimeClassName", ignored)
	}
	if len(pod.Spec.ResourceClaims) > 0 {
		s.engine.WarnAbout(pod, "spec.resourceClaims", ignored)
	}
}
