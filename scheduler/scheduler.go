package scheduler

import (
	"container/list"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/component"
	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

const (
	actor    = corev1.DefaultSchedulerName
	cycleKey = "pending pods"
)

// A scheduler is the default scheduler of one cluster.
type scheduler struct {
	engine   *engine.Engine
	client   engine.Client
	cycle    *loop.Queue[string]
	bindings *loop.Queue[*batch]
	retries  *loop.Queue[*podInfo]
	respread *loop.Queue[string]

	cluster *cluster
	pods    map[*store.Entry]*podInfo
	peers   *peers
	budgets *store.Selectors
	storage storage

	queue       queue
	nominees    map[string][]*podInfo // by node
	idle        list.List             // of *shape, the latest first
	passCordons int                   // how many waiting pods tolerate one
	hopes       hopes
	stale       bool // a Node changed, and the messages have not followed
	retoldAt    time.Time
	// prospecting is true in a cycle whose groups may be parked again without trying every node.
	prospecting bool

	filters, scores []Plugin

	current  attempt
	found    []candidate // scratch
	rejected []rejection // scratch
}

// Start is how package sim starts a cluster's scheduler. Its types are internal, so it is no part of the API.
func Start(config component.Config) component.Scheduler[Plugin] {
	return start(config.Engine, config.Delays.Scheduler, config.Delays.Binding)
}

// start adds a scheduler to e. It chooses a node about delay after a change, and
// the pod is bound about binding after that.
func start(e *engine.Engine, delay, binding time.Duration) *scheduler {
	s := &scheduler{
		engine: e, client: e.Client(actor), pods: map[*store.Entry]*podInfo{},
		queue: queue{groups: map[groupKey]*group{}}, nominees: map[string][]*podInfo{},
	}
	s.cycle = loop.NewQueue(e.Loop, actor, delay, func(string) { s.run() })
	s.bindings = loop.NewQueue(e.Loop, actor+" binding", binding, s.bind)
	s.retries = loop.NewQueue(e.Loop, actor+" back-off", 0, s.enqueue)
	s.respread = loop.NewQueue(e.Loop, actor+" retry", 0, s.retrySpread)
	s.follow(e.Store)
	return s
}

func (s *scheduler) wake() { s.cycle.Add(cycleKey) }

// run places every pod that can be placed, by priority and then by arrival.
func (s *scheduler) run() {
	retell, assumed := s.unpark(), &batch{}
	for len(s.queue.active) > 0 {
		g := s.queue.active[0]
		a := s.attempt(g.head())
		if g.prospects != nil && !a.hasProspects(g) {
			s.queue.park(g)
			continue
		}
		found, rejected := a.search()
		best := a.best(found)
		switch {
		case a.user.err != nil:
			s.fail(a.pod, a.user.err)
		case len(best) > 0:
			a.assume(best[s.cluster.rand.Uint64()%uint64(len(best))].nodeInfo, assumed)
		default:
			a.refuse(a.explain(rejected), retell)
		}
	}
	if s.prospecting = false; len(assumed.pods) > 0 {
		s.bindings.Add(assumed)
	}
}

// A batch is the pods that one cycle found nodes for.
type batch struct{ pods []*podInfo }

func (b *batch) String() string { return fmt.Sprintf("%v and %d more", b.pods[0], len(b.pods)-1) }

// assume gives the pod its room on the node, ahead of the binding.
func (a *attempt) assume(n *nodeInfo, assumed *batch) {
	a.pod.assumed = true
	if a.place(a.pod, n.name); a.plan.pool != nil {
		a.plan.pool.seats[n.slot].refresh()
	}
	if a.dequeue(a.pod); len(a.volumes.unbound) > 0 {
		a.claimVolumes(n.object)
		return
	}
	assumed.pods = append(assumed.pods, a.pod)
}

// bind does not look at the nodes again, so a pod may land on one that has just been cordoned or deleted.
func (s *scheduler) bind(b *batch) {
	for _, p := range b.pods {
		if !p.assumed {
			continue
		}
		pod, node := p.object(), p.node.name
		if err := s.client.Bind(pod, node); err != nil {
			s.unplace(p)
			s.fail(p, fmt.Errorf(`running Bind plugin "DefaultBinder": %w`, err))
			continue
		}
		s.client.Record(pod, engine.Event{
			Action: "Binding", Reason: "Scheduled", Message: "Successfully assigned " + pod.Namespace + "/" + pod.Name + " to " + node,
		})
	}
}

// refuse parks the pod's group, or only the pod if it preempts.
func (a *attempt) refuse(r refusal, retell bool) {
	p, nominated := a.pod, a.pod.waiter.nominated
	if a.user.err != nil {
		a.fail(p, a.user.err)
		return
	}
	if r.offer != nil {
		nominated, p.waiter.told = r.offer.node.name, ""
		a.queue.add(p, true)
	} else if r.hopeless && nominated != "" {
		nominated, p.waiter.told = "", ""
	}
	g := p.waiter.group
	g.triedAt, g.causes, g.repelledBy = a.cluster.clock, r.causes, a.repelledBy
	if a.queue.park(g); r.causes&byUser != 0 {
		a.backOff(p)
	}
	for _, p := range g.untold(r.message, retell) {
		a.tell(p, corev1.PodReasonUnschedulable, r.message, nominated)
	}
	if r.offer != nil {
		if err := a.preempt(r.offer); err != nil {
			a.fail(p, err)
		}
	}
}

// fail has a pod wait out a back-off, for something that went wrong.
func (s *scheduler) fail(p *podInfo, err error) {
	if p.waiter.group == nil {
		s.countWaiting(p.shape, +1)
	}
	s.queue.add(p, true)
	p.waiter.group.causes = byError
	s.queue.park(p.waiter.group)
	if s.backOff(p); p.waiter.told != err.Error() {
		s.tell(p, corev1.PodReasonSchedulerError, err.Error(), "")
	}
}

func (s *scheduler) tell(p *podInfo, reason, message, nominated string) {
	old := p.object()
	p.waiter.told = message
	s.client.Record(old, engine.Event{Warning: true, Action: "Scheduling", Reason: "FailedScheduling", Message: message})
	pod, changed := podstate.WithCondition(old, corev1.PodCondition{
		Type: corev1.PodScheduled, Status: corev1.ConditionFalse, ObservedGeneration: old.Generation, Reason: reason, Message: message,
	}, s.engine.Timestamp())
	if changed || nominated != old.Status.NominatedNodeName {
		next := *pod
		next.Status.NominatedNodeName = nominated
		s.client.UpdateStatus(&next)
	}
}
