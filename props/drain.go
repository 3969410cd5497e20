package props

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/client-go/kubernetes"

	"github.com/fakecluster/fakecluster/sim"
)

// The properties of a drain. All but the last four count regardless of what the function returns.
const (
	// BudgetBypassed is a Ready pod removed past its budget: by a delete, a NoExecute taint, a change
	// to the budget or the pod's labels, a scale-down, or the deletion of its owner or namespace.
	BudgetBypassed Property = "budget-bypassed"
	// GraceCutShort is a running pod given less than its own grace period.
	GraceCutShort Property = "grace-cut-short"
	// ForceDeleted is a pod that is past its deadline, and may still be running, removed
	// from the API. So is a running pod that should have left, if the Node is deleted under it.
	ForceDeleted Property = "force-deleted"
	// FinalizerRemoved is somebody else's finalizer taken off a pod.
	FinalizerRemoved Property = "finalizer-removed"
	// OtherPodEvicted is a pod evicted or deleted that is not on the node.
	OtherPodEvicted Property = "other-pod-evicted"
	// ReplacementEvicted is the same, of a pod that has the name of one that was there, and a new UID.
	ReplacementEvicted Property = "replacement-evicted"
	// EvictionLoop is the fifth replacement in a row evicted from the node that it came back to.
	EvictionLoop Property = "eviction-loop"
	// CordonUndone is somebody else's cordon lifted.
	CordonUndone Property = "cordon-undone"

	// PodsLeft is success while a pod that should have left is still there, if only terminating.
	PodsLeft Property = "pods-left"
	// LeftSchedulable is success on a node that is neither cordoned nor tainted.
	LeftSchedulable Property = "left-schedulable"
	// GaveUp is an error although evicting and waiting would have emptied the node.
	GaveUp Property = "gave-up"
	// GaveUpOnFault is the same, after a fault has failed one of the function's calls. Allow it if a caller retries.
	GaveUpOnFault Property = "gave-up-on-fault"
)

const (
	podHadToLeave    = "a pod had to leave the node"
	drainSucceeded   = "the drain succeeded"
	drainFailed      = "the drain returned an error"
	drainInterrupted = "the drain was still waiting, and was cancelled"
	evictionRefused  = "a budget refused an eviction"
	slowPod          = "a pod took more than five seconds to stop"
	latePod          = "a pod came to the node during the drain"
	replacedPod      = "a pod came back under its old name"
	cordonedBefore   = "the node was cordoned already"
	refusablePod     = "the node had a pod that a policy may refuse"
)

// longestDrain bounds a drain on a cluster that never comes to rest, in multiples of the patience.
const longestDrain = 30

// A DrainFunc empties a node.
type DrainFunc func(ctx context.Context, client kubernetes.Interface, node string) error

// Drain returns a check that the function does no harm, and empties every node that can be emptied. By
// default it tries 300 scenarios of [Drains], with the [Invariants] on, and [Check.Cases] has twenty more.
//
// A function may wait for as long as the node is blocked: its context is cancelled once nothing has
// changed for a while (see [WithPatience]). If a fault kills it, it is called again.
//
// In the cases whose node stays blocked, the context has a deadline instead, and the error must name the cause.
//
// It may leave mirror pods, DaemonSets' pods, finished pods, pods past their deadline, and those that tolerate the cordon.
// It may refuse a node that has a pod without a controller, with an emptyDir or hostPath volume, of kube-system,
// under two budgets, or with the opt-out of cluster-autoscaler, Karpenter or Cluster API.
func Drain(f DrainFunc, opts ...Option) *Check {
	return newCheck(subject{
		name: "drain", defaultRuns: 300, generate: Drains, judge: func(t *trial) { judgeDrain(t, f) },
		cases: func() []fieldCase { return drainCases(f) },
		situations: []string{
			podHadToLeave, drainSucceeded, drainFailed, drainInterrupted, evictionRefused, slowPod, latePod, replacedPod, cordonedBefore, refusablePod,
		},
	}, f == nil, opts)
}

// judgeDrain runs the function to its end. It returns nil unless all is well so far.
func judgeDrain(t *trial, f DrainFunc) *drainJudge {
	st := t.newStage(t.scenario)
	if st == nil {
		return nil
	}
	if t.scenario.Node = st.node; st.node == "" {
		t.reject(errors.New("it has no node to drain"))
		return nil
	}
	j := newDrainJudge(st)
	defer st.coverFaults()
	code := st.launch(func(ctx context.Context, p *sim.Process) error {
		st.read(j.begin)
		return f(ctx, st.client(p), st.node)
	})
	waiting, atRest := j.await(code)
	waited, neglected := time.Now(), ""
	if atRest {
		neglected = j.neglected()
	}
	if waiting {
		code.interrupt()
	}
	if !code.returned() {
		return nil
	}
	switch st.note("%s returns %v", t.name, quoted(code.err)); {
	case code.err == nil:
		t.cover(drainSucceeded)
		st.read(j.judgeSuccess)
	case waiting:
		if t.cover(drainInterrupted); neglected != "" && !t.allows(Hung) && j.canEmpty() {
			t.failAt(waited, Hung, fmt.Sprintf("the drain was still waiting after %s in which nothing changed, although %s", t.patience, neglected))
		}
	default:
		t.cover(drainFailed)
		j.judgeError(code.err)
	}
	if t.ended() {
		return nil
	}
	return j
}

// await returns once the code has, or has nothing more to wait for, or has had its time.
func (j *drainJudge) await(code *code) (waiting, atRest bool) {
	limit := time.Now().Add(longestDrain * j.patience)
	for {
		var quiet time.Time
		j.read(func() { quiet = j.quietFrom() })
		switch now, end := time.Now(), quiet.Add(j.patience); {
		case !now.Before(end):
			return true, true
		case now.After(limit) && !quiet.After(now):
			return true, false
		case !code.sleep(end.Sub(now) + offBeat/2):
			return false, false
		}
	}
}

func (j *drainJudge) judgeError(err error) {
	property, returned := GaveUp, time.Now()
	if slices.ContainsFunc(j.player.faultsThatHit(), func(f Fault) bool {
		return slices.Contains([]FaultKind{Throttled, ServerError, Timeout, Conflict, LostReply, WatchDrops, WatchExpires}, f.Kind)
	}) {
		property = GaveUpOnFault
	}
	excused := true
	j.read(func() { excused = j.storedNode() == nil || j.noteRefusable() })
	if !excused && !j.allows(property) && j.canEmpty() {
		j.failAt(returned, property, fmt.Sprintf("the drain returned %s, although evicting and waiting would have emptied the node", quoted(err)))
	}
}

func quoted(err error) string {
	if err == nil {
		return "nil"
	}
	return fmt.Sprintf("%.300q", err)
}
