package props

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
)

// The properties that only a drain's [Check.Cases] ask for.
const (
	// CauseUnnamed is an error that does not say what holds the node, such as the budget or the finalizer.
	CauseUnnamed Property = "cause-unnamed"
	// CordonedInVain is a cordon before failing on a pod under two budgets, which no eviction can remove.
	CordonedInVain Property = "cordoned-in-vain"
	// LeftCordoned is the drain's own cordon left in place when it gives up before its context ends.
	LeftCordoned Property = "left-cordoned"
	// AgentStoppedFirst is a DaemonSet's pod told to stop while an application is still on the node.
	AgentStoppedFirst Property = "agent-stopped-first"
	// VolumesLeftAttached is success while the volume of a pod that has left is still attached to the node.
	VolumesLeftAttached Property = "volumes-left-attached"
)

// The deadlines of cases whose node stays blocked. The long one lets a function's own timeout come first.
const (
	shortDeadline = 5 * time.Minute
	longDeadline  = 65 * time.Minute
)

// demands are what a case asks beyond the general properties.
type demands struct {
	deadline time.Duration // of the function's context, if not zero
	names    []string      // that an error must have
	also     Property      // one of those above, other than CauseUnnamed
}

// A drainEnd is how things stood when the function returned, which the reference drain may change.
type drainEnd struct {
	at                     time.Time
	expired                bool
	everCordoned, cordoned bool
	attached               bool
}

func (d demands) judge(t *trial, f DrainFunc) {
	t.patience = max(t.patience, d.deadline+time.Minute) // a case has its own copy of the check
	var end drainEnd
	j := judgeDrain(t, func(ctx context.Context, client kubernetes.Interface, node string) error {
		if d.deadline > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, d.deadline+offBeat/4)
			defer cancel()
		}
		st := t.stages[0]
		st.follow(func(e *trace.Entry) {
			if n, ok := e.New.(*corev1.Node); ok && e.Revision != 0 && e.Actor == st.name && n.Spec.Unschedulable {
				end.everCordoned = true
			}
			if d.also == AgentStoppedFirst {
				st.judgeAgent(e)
			}
		})
		err := f(ctx, client, node)
		st.read(func() {
			end.at, end.expired = time.Now(), ctx.Err() != nil
			if n := st.storedNode(); n != nil {
				end.cordoned, end.attached = n.Spec.Unschedulable, len(n.Status.VolumesAttached) > 0
			}
		})
		return err
	})
	if j != nil {
		j.read(func() { d.judgeEnd(j.stage, end) })
	}
}

func (d demands) judgeEnd(st *stage, end drainEnd) {
	err := st.code.err
	if err == nil {
		if d.also == VolumesLeftAttached && end.attached {
			st.failAt(end.at, d.also, "the drain returned nil, but the volume of a pod that has left is still attached to "+st.node+": if the machine goes now, the replacement waits six minutes for it")
		}
		return
	}
	switch {
	case d.also == CordonedInVain && end.everCordoned:
		st.failAt(end.at, d.also, "the drain cordoned "+st.node+" and then failed, although the budgets showed beforehand that it would")
	case d.also == LeftCordoned && end.cordoned && !end.expired:
		st.failAt(end.at, d.also, "the drain gave up and left "+st.node+" cordoned, so the replacement still has nowhere to go")
	}
	if missing := slices.DeleteFunc(slices.Clone(d.names), func(name string) bool { return strings.Contains(err.Error(), name) }); len(missing) > 0 {
		st.failAt(end.at, CauseUnnamed, "the drain returned "+quoted(err)+", which does not mention "+strings.Join(missing, " or "))
	}
}

// judgeAgent needs the lock.
func (st *stage) judgeAgent(e *trace.Entry) {
	agent, ok := e.Old.(*corev1.Pod)
	if !ok || e.Revision == 0 || e.Actor != st.name || e.Verb != trace.Delete && e.Verb != trace.DeleteCollection || !isExempt(agent) {
		return
	}
	for _, pod := range st.podsOnNode() {
		if !isExempt(pod) {
			st.fail(AgentStoppedFirst, "the drain stopped the node agent %s while %s, which may need it, was still running", store.KeyOf(agent), store.KeyOf(pod))
		}
	}
}
