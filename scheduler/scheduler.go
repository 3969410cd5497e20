package scheduler

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

const (
	actor    = corev1.DefaultSchedulerName
	cycleKey = "pending pods"
)

type scheduler struct {
	engine   *engine.Engine
	client   engine.Client
	pods     store.View[*corev1.Pod]
	cycle    *loop.Queue[string]
	nodes    *nodeCache
	rankings rankings
	queue    *queue
	assigned map[*store.Entry]*demand // what each pod takes of its node

	lowestPriority int32 // of any pod that was ever assigned
	hopes          hopes
}

// Start adds a scheduler to e, which reacts to a change after about delay. It is for package sim.
func Start(e *engine.Engine, delay time.Duration) { start(e, delay) }

func start(e *engine.Engine, delay time.Duration) *scheduler {
	s := &scheduler{
		engine: e, client: e.Client(actor), pods: store.ViewOf[*corev1.Pod](e.Store),
		nodes: newNodeCache(e.Loop.Rand("scheduler ties")), queue: newQueue(), assigned: map[*store.Entry]*demand{},
	}
	s.cycle = loop.NewQueue(e.Loop, actor, delay, func(string) { s.run() })
	s.pods.OnChange(s.podChanged)
	store.ViewOf[*corev1.Node](e.Store).OnChange(func(old, node *corev1.Node, _ *store.Entry) {
		if s.nodes.setNode(old, node) && s.queue.anyParked() {
			s.hopes.stale = true
			s.hope(cmp.Or(node, old).Name)
		}
	})
	return s
}

func (s *scheduler) wake() { s.cycle.Add(cycleKey) }

func occupies(pod *corev1.Pod) bool {
	return pod != nil && pod.Spec.NodeName != "" && !podstate.Finished(pod)
}

// sameSpec is true of versions that share their spec, as those of a status update do.
func sameSpec(a, b *corev1.Pod) bool {
	return a.Spec.NodeName == b.Spec.NodeName && len(a.Spec.Containers) > 0 && len(b.Spec.Containers) > 0 && &a.Spec.Containers[0] == &b.Spec.Containers[0]
}

func (s *scheduler) podChanged(old, pod *corev1.Pod, entry *store.Entry) {
	if occupies(old) && occupies(pod) && sameSpec(old, pod) {
		return
	}
	if occupies(old) {
		s.nodes.addDemand(old.Spec.NodeName, s.assigned[entry], -1)
		delete(s.assigned, entry)
		if s.queue.anyParked() {
			s.hope(old.Spec.NodeName)
		}
	}
	if occupies(pod) {
		s.assign(pod, entry)
	}
	if pod == nil || pod.Spec.NodeName != "" || entry.Held || !podstate.Active(pod) || len(pod.Spec.SchedulingGates) > 0 ||
		pod.Spec.SchedulerName != "" && pod.Spec.SchedulerName != actor {
		s.queue.remove(entry)
	} else if old == nil || !s.queue.has(entry) || !sameSpec(old, pod) {
		s.warnOfUnsimulated(pod)
		s.queue.add(entry, pod)
		s.wake()
	}
}

func (s *scheduler) assign(pod *corev1.Pod, entry *store.Entry) {
	var d *demand
	if entry.Writer == actor {
		d = s.queue.demandOf(entry)
	}
	ours := d != nil
	if !ours {
		d = demandOf(pod)
	}
	s.assigned[entry], s.lowestPriority = d, min(s.lowestPriority, priority(pod))
	node := s.nodes.addDemand(pod.Spec.NodeName, d, +1)
	if !ours && !entry.Fixture && node.object != nil && node.overfull() {
		s.engine.WarnAbout(pod, "spec.nodeName", "the kubelet's admission is not simulated: the pod runs although its node has no room")
	}
}

// run places every pod that can be placed, by priority and then by arrival.
func (s *scheduler) run() {
	retell := s.unpark()
	for g := s.queue.next(); g != nil; g = s.queue.next() {
		node, verdicts := s.choose(g.shape)
		if node != nil {
			s.bind(g.first(), node)
			continue
		}
		message := s.explain(g.first().Object.(*corev1.Pod), verdicts)
		for _, entry := range s.queue.park(g, message, retell) {
			s.refuse(entry.Object.(*corev1.Pod), message)
		}
	}
}

// choose returns the best node, or else what the filters said of those that it tried.
func (s *scheduler) choose(shape *shape) (*nodeInfo, []*placement) {
	var r *ranking
	if shape.pinned == nil {
		r = s.rankings.current(shape, s.nodes)
	} else {
		r = newRanking(shape)
		for i, name := range shape.pinned {
			if node := s.nodes.byName[name]; node != nil {
				r.evaluate(i, node)
			}
		}
	}
	return r.best(), r.placements
}

func (s *scheduler) bind(entry *store.Entry, node *nodeInfo) {
	pod := entry.Object.(*corev1.Pod)
	if err := s.client.Bind(pod, node.name); err != nil {
		s.queue.remove(entry) // only a terminating namespace refuses, and that is final
		s.client.Record(pod, engine.Event{Warning: true, Action: "Scheduling", Reason: "FailedScheduling", Message: fmt.Sprintf("Binding rejected: %v", err)})
		return
	}
	s.client.Record(pod, engine.Event{
		Action: "Binding", Reason: "Scheduled", Message: "Successfully assigned " + pod.Namespace + "/" + pod.Name + " to " + node.name,
	})
}

func (s *scheduler) refuse(pod *corev1.Pod, message string) {
	s.client.Record(pod, engine.Event{Warning: true, Action: "Scheduling", Reason: "FailedScheduling", Message: message})
	if pod, changed := podstate.WithCondition(pod, corev1.PodCondition{
		Type: corev1.PodScheduled, Status: corev1.ConditionFalse, ObservedGeneration: pod.Generation,
		Reason: corev1.PodReasonUnschedulable, Message: message,
	}, s.engine.Timestamp()); changed {
		s.client.UpdateStatus(pod)
	}
}
