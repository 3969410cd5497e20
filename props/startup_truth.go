package props

import (
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/trace"
)

// A podState is one of the counts that share the pods between them.
type podState int

const (
	stateReady podState = iota
	stateNotReady
	stateWaiting
	statePending
	stateInactive
	stateTerminating
	stateUnknown
)

func (s podState) String() string {
	return [...]string{"Ready", "RunningNotReady", "Waiting", "Pending", "Inactive", "Terminating", "Unknown"}[s]
}

func (s podState) situation() string { return "a cluster's pod was " + s.String() }

// property is not defined for stateUnknown, which is never the truth.
func (s podState) property() Property {
	return [...]Property{ReadyMiscounted, RunningNotReadyMiscounted, WaitingMiscounted, PendingMiscounted, InactiveMiscounted, TerminatingMiscounted}[s]
}

// surelyRecorded is how many events about a pod a kubelet records before it may drop some.
const surelyRecorded = 25

// A podTruth is what had been done to a pod when it was written.
type podTruth struct {
	at      time.Time
	pod     *corev1.Pod
	removed bool
	// states are those that it may be counted in, deletion aside, the likeliest first. None means that nothing is known.
	states                 []podState
	restarts, initRestarts int
	exact                  bool // or there may have been more restarts
	unheard                bool
}

// A podHistory follows one pod. What the kubelet does counts from its next report, since no function can know of it sooner.
type podHistory struct {
	podTruth
	starts  map[string]int // by container
	events  int
	fixture bool // it came with a past
}

// A podLedger works out the truth from the trace. It needs the cluster's lock.
type podLedger struct {
	pods   map[string]*podHistory
	writes []podTruth
}

func (l *podLedger) observe(e *trace.Entry) {
	if e.Resource == nil || e.Resource.Kind != "Pod" {
		return
	}
	key, byKubelet := e.Namespace+"/"+e.Name, e.Actor == "kubelet"
	h := l.pods[key]
	pod, written := e.New.(*corev1.Pod)
	switch {
	case e.Verb == trace.Event && byKubelet && h != nil:
		if h.events++; e.Reason == "Started" {
			h.starts[strings.TrimPrefix(e.Message, "Started container ")]++
		}
	case e.Revision == 0:
	case written:
		if h == nil {
			h = &podHistory{starts: map[string]int{}, fixture: hasPast(pod)}
			h.exact, l.pods[key] = !h.fixture, h
		}
		h.update(pod, byKubelet && e.Subresource == "status")
		h.at = e.Time
		l.writes = append(l.writes, h.podTruth)
	case h != nil:
		delete(l.pods, key)
		l.writes = append(l.writes, podTruth{at: e.Time, pod: h.pod, removed: true})
	}
}

func hasPast(pod *corev1.Pod) bool {
	s := &pod.Status
	return s.Phase != "" && s.Phase != corev1.PodPending || len(s.ContainerStatuses)+len(s.InitContainerStatuses) > 0
}

func (h *podHistory) update(pod *corev1.Pod, reported bool) {
	before := h.pod
	if h.pod = pod; h.fixture {
		return
	}
	if reported {
		h.restarts, h.initRestarts, h.exact, h.unheard = 0, 0, h.events < surelyRecorded, false
		for n := range maps.Values(h.starts) {
			h.restarts += n - 1
		}
		for _, c := range pod.Spec.InitContainers {
			h.initRestarts += max(0, h.starts[c.Name]-1)
		}
	}
	switch {
	case podstate.Finished(pod): // no event tells of an end
		h.states = []podState{stateInactive}
	case pod.Spec.NodeName == "":
		h.states = []podState{stateWaiting}
	case reported:
		h.states = h.reportedStates()
	case before == nil || before.Spec.NodeName == "":
		h.states = []podState{statePending}
	case podstate.Ready(before) && !podstate.Ready(pod): // the control plane doubts the kubelet's last word
		h.states, h.unheard = []podState{stateNotReady, stateReady, stateUnknown}, true
	}
}

// reportedStates goes by the containers, and not by the phase or the Ready condition, which a function reads.
func (h *podHistory) reportedStates() []podState {
	spec, status := &h.pod.Spec, &h.pod.Status
	started := !slices.ContainsFunc(spec.Containers, func(c corev1.Container) bool { return h.starts[c.Name] == 0 })
	ready := !slices.ContainsFunc(slices.Concat(status.InitContainerStatuses, status.ContainerStatuses), func(c corev1.ContainerStatus) bool { return !c.Ready })
	gated := slices.ContainsFunc(spec.ReadinessGates, func(gate corev1.PodReadinessGate) bool {
		return !slices.ContainsFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == gate.ConditionType })
	})
	switch {
	case !started && h.exact:
		return []podState{statePending}
	case ready && gated:
		return []podState{stateNotReady}
	case ready && (len(spec.ReadinessGates) > 0 || h.pod.DeletionTimestamp != nil ||
		slices.ContainsFunc(status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.State.Running == nil })):
		return []podState{stateNotReady, stateReady}
	case ready:
		return []podState{stateReady}
	case !started:
		return []podState{stateNotReady, statePending}
	}
	return []podState{stateNotReady}
}
