package kubeletsim

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

// Typical times, from recordings of a real kubelet that starts.
const (
	bootTime    = 300 * time.Millisecond // to its first report of the node
	catchUpTime = 900 * time.Millisecond // from then to its first of a pod
	reprobeTime = 2 * time.Second        // from then until it finds that it has no results of readiness probes

	lostExitCode = 255
)

// down reports whether a node's kubelet is stopped.
func (k *kubelets) down(node string) bool {
	_, silent := k.engine.Heartbeats.Silent(node)
	return silent
}

// StopKubelet stops a node's kubelet, and calls off any start of it. The caller holds the engine's lock.
func (k *kubelets) StopKubelet(name string) error {
	node, err := k.node(name)
	if err != nil {
		return err
	}
	if k.machine(name).bootAt = (time.Time{}); !k.down(name) {
		k.engine.Heartbeats.Stop(name, k.lastBeat(node))
	}
	k.nodeQueue.Forget(name)
	k.pressureQueue.Forget(name)
	for _, entry := range append(k.podsOn(name), k.staticPodsOn(name)...) {
		if entry.Dumped && podstate.Healthy(entry.Object.(*corev1.Pod)) { // it shares its node's fate
			k.pods.Release(entry)
		}
		k.podQueue.Forget(entry)
	}
	k.followers.wakeAll()
	return nil
}

// StartKubelet starts a node's kubelet, unless it runs or is about to. The caller holds the engine's lock.
func (k *kubelets) StartKubelet(name string) error {
	if _, err := k.node(name); err != nil {
		return err
	}
	if m := k.machine(name); k.down(name) && m.bootAt.IsZero() {
		m.bootAt = k.after(bootTime)
		k.nodeQueue.AddAt(name, m.bootAt)
	}
	return nil
}

// Reboot switches a node off, and on again after downtime. The caller holds the engine's lock.
func (k *kubelets) Reboot(name string, downtime time.Duration) error {
	bootAt := k.after(bootTime).Add(downtime)
	if downtime < 0 || !bootAt.Before(loop.End) {
		return fmt.Errorf("a downtime of %s makes no sense: to keep a node down, use StopKubelet", downtime)
	}
	if err := k.StopKubelet(name); err != nil {
		return err
	}
	m := k.machine(name)
	m.bootAt, m.bootID, m.cutAt = bootAt, k.rand.UUID(), earliest(m.cutAt, k.engine.Loop.Now())
	k.warnOfFixtures(k.nodes.Get(store.Key{Name: name}), "a reboot")
	k.nodeQueue.AddAt(name, bootAt)
	return nil
}

// boot starts a stopped kubelet if its time has come, and reports whether it has.
func (k *kubelets) boot(node *corev1.Node, m *machine) bool {
	now := k.engine.Loop.Now()
	if m.bootAt.After(now) {
		k.nodeQueue.AddAt(node.Name, m.bootAt)
	}
	if m.bootAt.IsZero() || m.bootAt.After(now) {
		return false
	}
	k.engine.Heartbeats.Resume(node.Name)
	k.leases.renewSoon()
	catchUpAt := k.after(catchUpTime)
	for _, entry := range append(k.podsOn(node.Name), k.staticPodsOn(node.Name)...) {
		pod := entry.Object.(*corev1.Pod)
		if s := k.static[store.KeyOf(pod)]; entry.Held || s != nil && s.mirror == entry {
			continue
		}
		if k.workers[entry] == nil && pod.Status.Phase == corev1.PodRunning { // it was handed over meanwhile
			k.workerFor(entry, node)
		}
		if w := k.workers[entry]; w != nil {
			w.resume(catchUpAt, m.cutAt)
		}
		k.podQueue.AddAt(entry, catchUpAt)
	}
	m.started, m.bootAt, m.announce, m.cutAt, m.victim = now, time.Time{}, true, time.Time{}, nil
	m.memory.until, m.disk.until = earliest(now, m.memory.until), earliest(now, m.disk.until)
	k.usageChanged(node.Name, true)
	return true
}

// warnOfFixtures says that something spares the node's fixture pods, if it has any.
func (k *kubelets) warnOfFixtures(node *corev1.Node, what string) {
	if slices.ContainsFunc(k.podsOn(node.Name), func(e *store.Entry) bool { return e.Held && podstate.Active(e.Object.(*corev1.Pod)) }) {
		k.engine.WarnAbout(node, "", what+" leaves fixture pods as they are: give them to HandOver first")
	}
}

// A recovery is what a worker has to do after a start of the kubelet.
type recovery struct {
	reprobeAt   time.Time
	sandboxLost bool
}

// resume has the worker forget what only the kubelet's memory held and, after a power cut, all that ran.
func (w *worker) resume(at, cutAt time.Time) {
	if w.now.IsZero() || w.terminal() { // it has yet to begin, or is over
		return
	}
	w.now, w.reportedReady = w.engine.Loop.Now(), podstate.Ready(w.entry.Object.(*corev1.Pod))
	powerCut := !cutAt.IsZero()
	w.recovery = &recovery{reprobeAt: at.Add(reprobeTime), sandboxLost: powerCut && (w.sandbox || w.recovery != nil && w.recovery.sandboxLost)}
	for i := range w.containers {
		c := &w.containers[i]
		if c.crashLoop, c.pulling = (backOff{}), (backOff{}); !powerCut {
			continue
		}
		if e := w.naturalEnding(c); c.state == running && e.at.Before(cutAt) {
			w.end(c, e)
		} else if c.state == running {
			c.signalledAt = w.now // so that it counts as none of a script's crashes
			w.end(c, ending{at: w.now, code: lostExitCode, reason: "Unknown"})
		}
		c.creatingSince, c.failure, c.shown, c.unseen = time.Time{}, nil, nil, false
		c.replace = c.completed() && w.pod.Spec.RestartPolicy != corev1.RestartPolicyNever
	}
	if powerCut {
		w.podIPs.release(w.podIP)
		w.sandbox, w.podIP = false, ""
		if w.stop == nil && w.pod.Spec.RestartPolicy != corev1.RestartPolicyNever {
			w.turn = 0
		}
	}
}

// catchUp is the part of a pass that follows a start of the kubelet.
func (w *worker) catchUp() {
	r := w.recovery
	if r.sandboxLost && w.stop == nil && w.pod.Spec.RestartPolicy != corev1.RestartPolicyNever {
		w.normal(nil, "SandboxChanged", "Pod sandbox changed, it will be killed and re-created.")
	}
	probed := false
	for i := range w.containers {
		if c := &w.containers[i]; c.state == running && c.ready && w.stop == nil && w.spec(c).ReadinessProbe != nil {
			if probed = true; w.due(r.reprobeAt, true) {
				c.ready, c.recheckAt = false, w.now.Add(recheckTime)
			}
		}
	}
	if !probed || !r.reprobeAt.After(w.now) {
		w.recovery = nil
	}
}
