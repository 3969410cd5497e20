package conformance

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

var placementScenarios = slices.Concat(roomScenarios, nodeFilterScenarios, interPodScenarios, spreadScenarios, claimScenarios, rankingScenarios, queueScenarios)

// A site is a session that puts pods to the scheduler. It knows nodes by their role, which is their name less the prefix.
type site struct {
	*session
	roles  []string
	stale  bool // the scheduler may not have seen the latest write
	serial int
}

func placing(topic string, run func(*site)) scenario {
	return scenario{"placement-" + topic, func(s *session) {
		defer s.deletePodsAtOnce(s.ns) // so that none is left to land on a later scenario's nodes
		run(&site{session: s})
	}}
}

var withoutGrace = metav1.DeleteOptions{GracePeriodSeconds: ptr.To[int64](0)}

func (s *session) deletePodsAtOnce(ns string) {
	pods := s.client.CoreV1().Pods(ns)
	for _, pod := range must(pods.List(s.ctx, listOpts)).Items {
		_ = pods.Delete(s.ctx, pod.Name, withoutGrace)
	}
}

func (s *site) hostName(role string) string { return s.ns + "-" + role }

// host adds a node with 4 CPUs and 8 GiB, and waits until it takes pods.
func (s *site) host(role string, edits ...nodeEdit) {
	room, name := resources("cpu", "4", "memory", "8Gi", "pods", "20"), s.hostName(role)
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"role": role, byHost: name}},
		Status:     corev1.NodeStatus{Capacity: room, Allocatable: room, Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}
	for _, edit := range edits {
		edit(node)
	}
	nodes := s.client.CoreV1().Nodes()
	must(nodes.Create(s.ctx, node, createOpts))
	s.t.Cleanup(func() { _ = nodes.Delete(s.ctx, name, deleteOpts) })
	s.await("a ready node", func() bool { return len(must(nodes.Get(s.ctx, name, getOpts)).Spec.Taints) == len(node.Spec.Taints) })
	s.roles, s.stale = append(s.roles, role), true
}

// zones adds the nodes a, b and so on, one for each zone given. That of an empty zone has no such label.
func (s *site) zones(zones ...string) {
	for i, zone := range zones {
		if role := string(rune('a' + i)); zone == "" {
			s.host(role)
		} else {
			s.host(role, hostLabel(byZone, zone))
		}
	}
}

// keepFromKWOK takes the lease of a node yet to be added. KWOK would remove its terminating pods at once.
func (s *site) keepFromKWOK(role string) {
	leases := s.client.CoordinationV1().Leases(corev1.NamespaceNodeLease)
	must(leases.Create(s.ctx, &coordinationv1.Lease{ObjectMeta: named(s.hostName(role)), Spec: coordinationv1.LeaseSpec{
		HolderIdentity: &s.ns, LeaseDurationSeconds: ptr.To[int32](3600), RenewTime: ptr.To(metav1.NowMicro()),
	}}, createOpts))
	s.t.Cleanup(func() { _ = leases.Delete(s.ctx, s.hostName(role), deleteOpts) })
}

func (s *site) patchHost(role, patch string, subresource ...string) {
	must(s.client.CoreV1().Nodes().Patch(s.ctx, s.hostName(role), types.MergePatchType, []byte(patch), patchOpts, subresource...))
	s.stale = true
}

func (s *site) patchPod(name, patch string, subresource ...string) {
	must(s.pods().Patch(s.ctx, name, types.MergePatchType, []byte(patch), patchOpts, subresource...))
	s.stale = true
}

// otherNamespace adds the namespace NS-team, labelled with the team.
func (s *site) otherNamespace(team string) string {
	name, core := s.ns+"-"+team, s.client.CoreV1()
	must(core.Namespaces().Create(s.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"team": team}}}, createOpts))
	s.t.Cleanup(func() {
		s.deletePodsAtOnce(name)
		_ = core.Namespaces().Delete(s.ctx, name, deleteOpts)
	})
	s.await("a service account", func() bool { return errOf(core.ServiceAccounts(name).Get(s.ctx, "default", getOpts)) == nil })
	return name
}

func (s *site) fresh(prefix string) string {
	s.serial++
	return fmt.Sprint(prefix, s.serial)
}

func (s *site) submit(name string, edits ...podEdit) *corev1.Pod {
	pod := newPod(name, "none", "")
	pod.Namespace = s.ns
	for _, edit := range edits {
		edit(pod)
	}
	return must(s.client.CoreV1().Pods(pod.Namespace).Create(s.ctx, pod, createOpts))
}

// put creates a pod on a node, past the scheduler, and returns its name.
func (s *site) put(role string, edits ...podEdit) string {
	s.stale = true
	return s.submit(s.fresh("resident"), append(edits, func(p *corev1.Pod) { p.Spec.NodeName = s.hostName(role) })...).Name
}

// putTerminating leaves a pod terminating on a node that was kept from KWOK.
func (s *site) putTerminating(role string, edits ...podEdit) string {
	name := s.put(role, append(edits, func(p *corev1.Pod) {
		p.Spec.TerminationGracePeriodSeconds = ptr.To[int64](600)
		p.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 600}}}
	})...)
	s.settle() // only a pod that has started runs its hook
	check(s.pods().Delete(s.ctx, name, deleteOpts))
	return name
}

func (s *site) awaitRunning(name string) {
	s.await("a running pod", func() bool { return must(s.pods().Get(s.ctx, name, getOpts)).Status.Phase == corev1.PodRunning })
}

func (s *site) finish(name string, phase corev1.PodPhase) {
	s.awaitRunning(name)
	s.patchPod(name, fmt.Sprintf(`{"status":{"phase":%q}}`, phase), "status")
}

func (s *site) remove(name string) {
	check(s.pods().Delete(s.ctx, name, withoutGrace))
	s.stale = true
}

// verdict awaits the role of a pod's node, or else the reason and message of its refusal.
func (s *site) verdict(pod *corev1.Pod) (text string, bound bool) {
	s.await("a verdict on "+pod.Name, func() bool {
		now := must(s.client.CoreV1().Pods(pod.Namespace).Get(s.ctx, pod.Name, getOpts))
		text, bound = strings.CutPrefix(now.Spec.NodeName, s.ns+"-")
		for _, c := range now.Status.Conditions {
			if !bound && c.Type == corev1.PodScheduled {
				text = c.Reason + ": " + c.Message
			}
		}
		return text != ""
	})
	return text, bound
}

// offer returns the verdict on a pod, which it then deletes.
func (s *site) offer(edits ...podEdit) (text string, bound bool) {
	s.catchUp()
	pod := s.submit(s.fresh("probe"), edits...)
	defer func() { check(s.client.CoreV1().Pods(pod.Namespace).Delete(s.ctx, pod.Name, withoutGrace)) }()
	return s.verdict(pod)
}

// catchUp returns once the scheduler has seen the writes so far. It labels a node, and
// offers pods that fit nowhere until one is refused for a reason that needs the label.
func (s *site) catchUp() {
	if !s.stale || len(s.roles) == 0 {
		return
	}
	const key = "example.com/sentinel"
	mark := s.fresh("mark")
	s.patchHost(s.roles[0], fmt.Sprintf(`{"metadata":{"labels":{%q:%q}}}`, key, mark))
	s.stale = false
	s.await("the scheduler's cache", func() bool {
		text, _ := s.offer(selecting(key, mark), bearing(corev1.Toleration{Operator: corev1.TolerationOpExists}), needs(key, "1"))
		return strings.Contains(text, key)
	})
}

// try notes every node that would take a pod, by offering one that prefers each in turn, or else why none does.
func (s *site) try(label string, edits ...podEdit) {
	takers := map[string]bool{}
	for _, preferred := range s.roles {
		text, bound := s.offer(append(edits, leaning(100, preferred))...)
		if !bound {
			s.notef("%s: %s", label, text)
			return
		}
		takers[text] = true
	}
	s.notef("%s: fits %s", label, strings.Join(slices.Sorted(maps.Keys(takers)), ", "))
}

// keep notes the verdict on a pod that stays.
func (s *site) keep(name string, edits ...podEdit) {
	s.catchUp()
	text, _ := s.verdict(s.submit(name, edits...))
	s.notef("%s: %s", name, text)
}

// lands notes where a waiting pod goes.
func (s *site) lands(name, after string) {
	var node string
	s.await(name+" after "+after, func() bool {
		node = must(s.pods().Get(s.ctx, name, getOpts)).Spec.NodeName
		return node != ""
	})
	s.notef("%s, after %s: %s", name, after, strings.TrimPrefix(node, s.ns+"-"))
}

// eventsOf notes a pod's events with one reason, once there is one.
func (s *site) eventsOf(name, reason string) {
	before := len(s.lines)
	s.await("an event", func() bool {
		s.events("Pod", name, reason)
		return len(s.lines) > before
	})
}
