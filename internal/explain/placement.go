package explain

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/forecast"
	"github.com/fakecluster/fakecluster/internal/nodestate"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/volumestate"
)

// unscheduled says why a pod has no node. It is never nil.
func (x *Explainer) unscheduled(pod *corev1.Pod) *cause {
	turn, known := x.scheduler.Turn(x.entry(pod))
	switch {
	case len(pod.Spec.SchedulingGates) > 0:
		gates := some(pod.Spec.SchedulingGates, func(g corev1.PodSchedulingGate) string { return g.Name })
		return of(pod, "SchedulingGate", "it is held by the scheduling gate "+gates).root(unless("remove the gate"))
	case !known:
		return of(pod, "OtherScheduler", "it is left to the scheduler "+pod.Spec.SchedulerName).root(unless("run that scheduler, or leave schedulerName out"))
	}
	if stopped := x.stopped(corev1.DefaultSchedulerName); stopped != nil {
		return stopped
	}
	if turn.Binding {
		return cmp.Or(x.claimsOf(pod), of(pod, "InProgress", "it is being bound to a node").root(in(moment)))
	}
	if nowhere := x.noPlace(pod, ""); nowhere != nil {
		return nowhere
	}
	if turn.Refusal != "" {
		return of(pod, "SchedulerRefusal", "the scheduler says: "+turn.Refusal).root(unless("change the filter or hook that refuses it"))
	}
	return of(pod, "InProgress", "the scheduler has yet to place it").root(in(moment))
}

// A shortage is why pods of one likeness fit nowhere.
type shortage struct {
	fits   bool // they do fit somewhere
	veto   string
	stages []stage
	left   []forecast.Verdict // the nodes that only their own state rules out
	closed *cause             // those states, once worded
}

// A stage is one obstacle, and the nodes that it rules out of those that the earlier stages left.
type stage struct {
	obstacle             forecast.Obstacle
	out                  []forecast.Verdict
	first, last          bool // no node was ruled out before it; none is left after it
	reason, text, remedy string
}

// noPlace says why a pod or its replacement fits no node but the closed one. It is nil if it fits one.
func (x *Explainer) noPlace(pod *corev1.Pod, closed string) *cause {
	turn, _ := x.scheduler.Turn(x.entry(pod))
	s := x.placed[turn.Likeness+closed]
	if s == nil {
		s = x.shortageOf(pod, closed)
		x.placed[turn.Likeness+closed] = s
	}
	switch {
	case x.nodes.Len() == 0 || s.veto == "" && len(s.stages)+len(s.left) == 0:
		return of(pod, "NoNodes", "the cluster has no nodes").root(unless("add a node"))
	case s.veto != "":
		return cmp.Or(x.claimsOf(pod), of(pod, "ClaimUnbound", s.veto).root(unless("correct its claims")))
	case s.fits:
		return nil
	}
	if vacancy := x.vacancy(pod, closed); vacancy != nil {
		return vacancy
	}
	return x.wordShortage(pod, s, closed)
}

// shortageOf rules nodes out by one obstacle after another, from those that are the pod's own choice to those
// that come and go, so the root is what keeps it off the nodes that it could otherwise have.
func (x *Explainer) shortageOf(pod *corev1.Pod, closed string) *shortage {
	placement := x.scheduler.Placement(x.entry(pod))
	s := &shortage{veto: placement.Veto, left: placement.Verdicts}
	for i := range s.left {
		if s.left[i].Node.Name == closed {
			s.left[i].Obstacles |= forecast.Cordon
		}
		s.fits = s.fits || s.left[i].Obstacles == 0
	}
	for o := forecast.Selector; o < forecast.Cordon && !s.fits; o <<= 1 {
		st := stage{obstacle: o, first: len(s.stages) == 0}
		s.left = slices.DeleteFunc(s.left, func(v forecast.Verdict) bool {
			if v.Obstacles&o != 0 {
				st.out = append(st.out, v)
			}
			return v.Obstacles&o != 0
		})
		if len(st.out) > 0 {
			st.last = len(s.left) == 0
			st.reason, st.text, st.remedy = x.wordStage(pod, st, placement.Repellers)
			s.stages = append(s.stages, st)
		}
	}
	return s
}

func (x *Explainer) wordShortage(pod *corev1.Pod, s *shortage, closed string) *cause {
	stages, root := s.stages, forecast.Cordon|forecast.Condition
	var c *cause
	if last := len(stages) - 1; len(s.left) == 0 {
		c, root, stages = of(pod, stages[last].reason, stages[last].text).root(unless(stages[last].remedy)), stages[last].obstacle, stages[:last]
	} else if last >= 0 && stages[last].obstacle == forecast.VolumeZone {
		zone := x.volumeZone(pod)
		return x.closedNodes(s.left, closed, "add a node in "+zone, func(all bool, nodes []forecast.Verdict) string {
			if all {
				return "its volume is in " + zone + ", where " + plural(len(nodes), "the only node", "every node")
			}
			return "its volume is in " + zone + ", where " + nodeNames(nodes)
		})
	} else if c = s.closed; c == nil {
		c = x.closedNodes(s.left, closed, "add a node that suits it", func(all bool, nodes []forecast.Verdict) string {
			switch {
			case !all:
				return nodeNames(nodes)
			case last < 0:
				return plural(len(nodes), "the only node, "+nodeNames(nodes)+",", "every node")
			}
			return plural(len(nodes), "the only node left, "+nodeNames(nodes)+",", "every node left")
		})
		s.closed = c
	}
	for _, st := range slices.Backward(stages) {
		// A stage is beside the point if the root would have ruled its nodes out anyway.
		if slices.ContainsFunc(st.out, func(v forecast.Verdict) bool { return v.Obstacles&root == 0 }) {
			c = x.dueTo(of(pod, st.reason, st.text), c)
		}
	}
	return c
}

// closedNodes says why nodes that suit a pod take none, in one cause for each state.
func (x *Explainer) closedNodes(verdicts []forecast.Verdict, closed, remedy string, name func(all bool, nodes []forecast.Verdict) string) *cause {
	var states []*cause
	groups := map[string][]forecast.Verdict{}
	for _, v := range verdicts {
		state := x.stateOf(v, closed)
		if groups[state.form] == nil {
			states = append(states, state)
		}
		groups[state.form] = append(groups[state.form], v)
	}
	for i, state := range states {
		nodes, f, outlook := groups[state.form], state.fact, state.outlook
		if all := len(nodes) == len(verdicts); all || len(nodes) == 1 {
			f.subject, f.text = "", name(all, nodes)+" "+f.text
		} else {
			f.subject, f.text = "", name(all, nodes[:1])+fmt.Sprintf(" (and %d like it) ", len(nodes)-1)+f.text
		}
		if !outlook.Helps {
			outlook.Remedy = strings.TrimPrefix(outlook.Remedy+", or "+remedy, ", or ")
		}
		states[i] = f.root(outlook)
		for _, v := range nodes[1:] {
			states[i].alike = append(states[i].alike, x.stateOf(v, closed).object)
		}
	}
	return x.dueToSome(fact{}, 1, states)
}

// A closure is a node whose state keeps a pod off it.
type closure struct {
	node               *corev1.Node
	draining, cordoned bool
}

// stateOf returns that state, as a root.
func (x *Explainer) stateOf(v forecast.Verdict, closed string) *cause {
	c := closure{v.Node, v.Node.Name == closed, v.Obstacles&forecast.Cordon != 0}
	if x.closures[c] == nil {
		x.closures[c] = x.wordClosure(c)
	}
	return x.closures[c]
}

func (x *Explainer) wordClosure(c closure) *cause {
	switch {
	case c.draining && !c.node.Spec.Unschedulable:
		return about(c.node, "Cordoned", "is being drained").root(unless(""))
	case c.cordoned:
		return cordoned(c.node)
	}
	if states := x.conditions(c.node); len(states) > 0 {
		return slices.MaxFunc(states, soonerFirst)
	}
	if x.stopped("node-lifecycle-controller") != nil || nodestate.OutOfService(c.node) {
		return about(c.node, "Taint", "has a taint that nothing removes").root(unless("remove the taint"))
	}
	if slices.ContainsFunc(c.node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeUnschedulable }) {
		return about(c.node, "Cordoned", "was cordoned until a moment ago").root(in(moment))
	}
	return about(c.node, "InProgress", "has a taint whose cause is over").root(in(5 * time.Second))
}

// leavers is the pods that are on their way off their nodes, the soonest first and the stuck last.
type leavers struct {
	entries []*store.Entry
	causes  []*cause
}

func (x *Explainer) leaving() *leavers {
	if x.leavers != nil {
		return x.leavers
	}
	x.leavers = &leavers{}
	pods := map[*cause]*store.Entry{}
	var causes []*cause
	stays := func(pod *corev1.Pod) bool {
		return pod.Spec.NodeName == "" || podstate.Finished(pod) ||
			pod.DeletionTimestamp == nil && cmp.Or(pod.Spec.RestartPolicy, corev1.RestartPolicyAlways) == corev1.RestartPolicyAlways
	}
	for _, pod := range store.Sort(slices.DeleteFunc(x.pods.List(store.Query{}), stays)) {
		var c *cause
		switch {
		case pod.DeletionTimestamp != nil:
			c = x.dueTo(about(pod, "Terminating", "is terminating"), x.stopping(pod))
		case x.held(pod) == nil && x.kubeletDown(pod.Spec.NodeName) == nil:
			if life := x.kubelets.Life(x.entry(pod), false); life.Ends {
				c = about(pod, "Running", "has yet to finish").root(in(life.EndsIn))
			}
		}
		if c != nil {
			pods[c], causes = x.entry(pod), append(causes, c)
		}
	}
	slices.SortStableFunc(causes, soonerFirst)
	for _, c := range causes {
		x.leavers.entries, x.leavers.causes = append(x.leavers.entries, pods[c]), append(x.leavers.causes, c)
	}
	return x.leavers
}

// A seating asks whether a pod gets a node once so many of the leavers are gone.
type seating struct {
	pod    *store.Entry
	gone   int
	closed string
}

func (x *Explainer) seated(q seating) bool {
	if _, known := x.seats[q]; !known {
		for pod, seated := range x.scheduler.Seats(q.pod, x.leaving().entries[:q.gone], q.closed) {
			x.seats[seating{pod, q.gone, q.closed}] = seated
		}
	}
	return x.seats[q]
}

// vacancy returns a cause if the pod gets a node once pods that are leaving have left.
func (x *Explainer) vacancy(pod *corev1.Pod, closed string) *cause {
	entry, leaving := x.entry(pod), x.leaving()
	if len(leaving.entries) == 0 {
		return nil
	}
	if !x.seated(seating{entry, len(leaving.entries), closed}) {
		ahead := slices.IndexFunc(leaving.entries, func(e *store.Entry) bool { return store.ControllerUID(e.Object) == store.ControllerUID(pod) })
		if ownerKind(pod) == "Job" && ahead >= 0 && leaving.causes[ahead].reason == "Running" {
			return of(pod, "AwaitsPlace", "it waits in line for the room that its Job's other pods take in turn").root(Outlook{Helps: true})
		}
		return nil
	}
	// The search stops short of single pods in a long list, so that many pods share its answers.
	stride := len(leaving.entries)/32 + 1
	gone := func(i int) int { return min((i+1)*stride, len(leaving.entries)) }
	last := gone(sort.Search(len(leaving.entries)/stride, func(i int) bool { return x.seated(seating{entry, gone(i), closed}) })) - 1
	f := of(pod, "AwaitsPlace", "it needs a place that another pod has yet to leave")
	if node := pod.Status.NominatedNodeName; node != "" && pod.Spec.NodeName == "" {
		f = of(pod, "Preempting", "it has preempted pods on "+node+", and waits for them to go")
	}
	return x.dueTo(f, leaving.causes[last])
}

// volumeZone says where the pod's first volume that is not everywhere is.
func (x *Explainer) volumeZone(pod *corev1.Pod) string {
	for key := range volumestate.ClaimsOf(pod) {
		claim := x.storage.Claims.Get(key)
		if claim == nil || x.storage.VolumeOf(claim) == nil {
			continue
		}
		pv := x.storage.VolumeOf(claim)
		if affinity := pv.Spec.NodeAffinity; affinity != nil && affinity.Required != nil {
			var places []string
			for _, term := range affinity.Required.NodeSelectorTerms {
				i := max(0, slices.IndexFunc(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool { return strings.HasSuffix(r.Key, "zone") }))
				if len(term.MatchExpressions) > 0 && term.MatchExpressions[i].Operator == corev1.NodeSelectorOpIn {
					places = append(places, term.MatchExpressions[i].Values...)
				}
			}
			return cmp.Or(words(places), "the place that "+pv.Name+" names")
		}
		if zone := cmp.Or(pv.Labels[corev1.LabelTopologyZone], pv.Labels[corev1.LabelFailureDomainBetaZone], pv.Labels[corev1.LabelTopologyRegion]); zone != "" {
			return zone
		}
	}
	return "one place"
}
