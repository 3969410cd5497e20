package props

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

// A begunFault is one whose moment has come.
type begunFault struct {
	Fault
	injection *sim.Injection // nil for a fault of the cluster
	end       func()         // may be called again
}

// ofCalls returns what sim injects for a fault of calls or watches.
func (f Fault) ofCalls() (fault sim.Fault, ok bool) {
	switch f.Kind {
	case Throttled:
		return sim.Throttled(f.Delay), true
	case ServerError:
		return sim.ServerError(), true
	case Timeout:
		return sim.Timeout(), true
	case Conflict:
		return sim.Conflict(), true
	case LostReply:
		return sim.LostReply(), true
	case Latency:
		return sim.Latency(f.Delay), true
	case StaleReads:
		return sim.StaleReads(f.Delay), true
	case WatchLags:
		return sim.WatchLags(f.Delay), true
	case WatchDrops:
		return sim.WatchDrops(), true
	case WatchExpires:
		return sim.WatchExpires(), true
	case Killed:
		return sim.Kill(f.Delay), true
	}
	return sim.Fault{}, false
}

// refusesForGood reports whether no retry of a call that the fault has hit can succeed.
func (f Fault) refusesForGood() bool {
	return slices.Contains([]FaultKind{Throttled, ServerError, Timeout, Conflict}, f.Kind) &&
		f.For == Never && f.Calls.Times == 0 && (f.Calls.Chance == 0 || f.Calls.Chance == 1)
}

func (f Fault) validate() error {
	_, ofCalls := f.ofCalls()
	switch {
	case !ofCalls && hitsCalls(f.Kind):
		return fmt.Errorf("there is no kind of fault %q", f.Kind)
	case ofCalls && f.Target != "":
		return fmt.Errorf("a %s fault takes calls, and no target", f.Kind)
	case !ofCalls && f.Target == "":
		return fmt.Errorf("a %s fault needs a target", f.Kind)
	case hitsPod(f.Kind) && f.Target != AnyPod:
		return checkLabel("target", f.Target)
	case f.For == Never:
		return checkTime("delay", f.Delay)
	}
	return errors.Join(checkTime("for", f.For), checkTime("delay", f.Delay))
}

func (p *player) checkFault(f Fault) (err error) {
	if fault, ok := f.ofCalls(); ok {
		return p.checkCalls(&f.Calls, fault)
	}
	switch f.Kind {
	case ControllerPaused:
		return cmp.Or(p.cluster.Pause(reactors.ControllerName(f.Target)), p.cluster.Resume(reactors.ControllerName(f.Target)))
	case NodeLost, KubeletDown:
		p.read(func() {
			if store.ViewOf[*corev1.Node](p.engine.Store).Get(store.Key{Name: p.nodeOf(f)}) == nil {
				err = fmt.Errorf("there is no node %q", f.Target)
			}
		})
	}
	return err
}

func (p *player) nodeOf(f Fault) string {
	if f.Target == ThisNode {
		return p.node
	}
	return f.Target
}

func (p *player) begin(f Fault) {
	p.mu.Lock()
	calm := p.calm
	p.mu.Unlock()
	if calm {
		return
	}
	begun := &begunFault{Fault: f}
	var end func()
	if fault, ok := f.ofCalls(); ok {
		if f.Kind == Killed { // or the code would never get past that call
			f.Calls.Times = max(1, f.Calls.Times)
		}
		var err error
		if begun.injection, err = p.inject(f.Calls, fault); err != nil {
			return // the kind is no longer served
		}
		end = begun.injection.Stop
	} else if end, ok = p.strike(f); !ok {
		return
	}
	if begun.end = func() {}; end != nil {
		if begun.end = sync.OnceFunc(end); f.For != Never {
			p.after(cmp.Or(f.For, time.Minute), begun.end)
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.begun = append(p.begun, begun)
}

// strike does a fault of the cluster, if its target is still there, and returns how to end one that lasts.
func (p *player) strike(f Fault) (end func(), ok bool) {
	do := func(err error, format, target string) bool {
		if err == nil {
			p.note(format, target)
		}
		return err == nil
	}
	switch c, node, controller := p.cluster, p.nodeOf(f), reactors.ControllerName(f.Target); f.Kind {
	case NodeLost:
		return nil, do(c.RemoveNode(node), "fault: %s is lost", node)
	case KubeletDown:
		return func() { do(c.StartKubelet(node), "the kubelet of %s is back", node) }, do(c.StopKubelet(node), "fault: the kubelet of %s is down", node)
	case ControllerPaused:
		return func() { do(c.Resume(controller), "%s goes on", f.Target) }, do(c.Pause(controller), "fault: %s is paused", f.Target)
	}
	pod := p.victim(f.Target)
	switch {
	case pod == nil:
		return nil, false
	case f.Kind == PodCrashes:
		return nil, do(p.cluster.CrashPods(sim.InNamespace(pod.Namespace), sim.Named(pod.Name)), "fault: pod %s crashes", store.KeyOf(pod).String())
	}
	return nil, p.request(trace.Delete, pod, nil) == nil
}

// victim returns the first pod with the label that is not terminating, on the scenario's node if any is.
func (p *player) victim(label string) (victim *corev1.Pod) {
	var selectors []sim.PodSelector
	if label != AnyPod {
		selectors = append(selectors, labeled(label))
	}
	pods := p.cluster.Pods(selectors...)
	for i := range pods {
		if pod := &pods[i]; pod.DeletionTimestamp == nil && (victim == nil || victim.Spec.NodeName != p.node && pod.Spec.NodeName == p.node) {
			victim = pod
		}
	}
	return victim
}

// faultsThatHit returns the faults that have done something.
func (p *player) faultsThatHit() (hit []Fault) {
	p.mu.Lock()
	begun := slices.Clone(p.begun)
	p.mu.Unlock()
	for _, f := range begun {
		if f.injection == nil || f.injection.Hits() > 0 {
			hit = append(hit, f.Fault)
		}
	}
	return hit
}

func (st *stage) coverFaults() {
	for _, f := range st.player.faultsThatHit() {
		st.cover("a fault hit: " + string(f.Kind))
	}
}
