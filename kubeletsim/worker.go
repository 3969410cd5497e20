package kubeletsim

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/podstate"
)

// Typical times, from recordings of a real kubelet.
const (
	probeTime   = 40 * time.Millisecond  // from a container's start to its first readiness result
	initRunTime = time.Second            // how long an init container runs
	noticeTime  = 250 * time.Millisecond // from a container's exit to the status that shows it
	cleanUpTime = 600 * time.Millisecond // from the terminal phase to the pod's removal
)

// A worker is what a kubelet knows of one pod. The pod's status is derived from it.
type worker struct {
	*Kubelets
	containers    []container // init containers first
	hostIP, podIP string
	startTime     metav1.Time
	sandbox       bool

	signalled time.Time // when the pod was told to stop
	stopped   bool
	removeAt  time.Time
}

type containerState uint8

const (
	waiting containerState = iota
	running
	exited
	lost // the pod was stopped before the container started
)

type container struct {
	state containerState
	ready bool
	// due is when the container next starts, becomes ready or exits; zero if nothing is coming.
	due time.Time

	id                    string
	startedAt, finishedAt metav1.Time
	exitCode, restarts    int32
}

type role uint8

const (
	regular role = iota
	initializer
	sidecar
)

func containerAt(pod *corev1.Pod, i int) (*corev1.Container, role) {
	if n := len(pod.Spec.InitContainers); i >= n {
		return &pod.Spec.Containers[i-n], regular
	}
	spec := &pod.Spec.InitContainers[i]
	if ptr.Deref(spec.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways {
		return spec, sidecar
	}
	return spec, initializer
}

// newWorker starts from what the pod's status says, which for a fixture may be that it runs.
func (k *Kubelets) newWorker(pod *corev1.Pod, node *corev1.Node) *worker {
	status := &pod.Status
	w := &worker{
		Kubelets: k, containers: make([]container, len(pod.Spec.InitContainers)+len(pod.Spec.Containers)),
		hostIP: cmp.Or(status.HostIP, internalIP(node)), podIP: status.PodIP, startTime: ptr.Deref(status.StartTime, k.engine.Timestamp()),
		sandbox: status.Phase == corev1.PodRunning || podstate.Ready(pod),
	}
	if !w.sandbox {
		return w
	}
	reported := slices.Concat(status.InitContainerStatuses, status.ContainerStatuses)
	for i := range w.containers {
		spec, role := containerAt(pod, i)
		c := container{state: running, ready: podstate.Ready(pod), startedAt: w.startTime, id: k.rand.Hex("containerd://")}
		if j := slices.IndexFunc(reported, func(s corev1.ContainerStatus) bool { return s.Name == spec.Name }); j >= 0 {
			c.id, c.restarts = cmp.Or(reported[j].ContainerID, c.id), reported[j].RestartCount
		}
		if role == initializer {
			c.state, c.ready, c.finishedAt = exited, true, w.startTime
		} else if !c.ready {
			c.due = k.engine.Loop.Now().Add(w.timeToReady(pod, spec))
		}
		w.containers[i] = c
	}
	return w
}

// describes is false if a write through the tracker has changed the number of containers.
func (w *worker) describes(pod *corev1.Pod) bool {
	return len(w.containers) == len(pod.Spec.InitContainers)+len(pod.Spec.Containers)
}

// advance makes the transitions that are due, and returns when the next one is.
func (w *worker) advance(pod *corev1.Pod) (moved bool, next time.Time) {
	if pod.DeletionTimestamp != nil {
		return w.terminate(pod)
	}
	now := w.engine.Loop.Now()
	var startTogether time.Time
	for i := range w.containers {
		c := &w.containers[i]
		_, role := containerAt(pod, i)
		if c.state == waiting && c.due.IsZero() {
			if startTogether.IsZero() {
				startTogether = w.after(w.Kubelets.startTime)
			}
			c.due, moved = startTogether, true
		}
		for !c.due.IsZero() && !c.due.After(now) {
			w.step(pod, i)
			moved = true
		}
		next = earliest(next, c.due)
		if role != regular && !c.initialized(role) {
			break
		}
	}
	return moved, next
}

// initialized reports whether an init container lets the next one start.
func (c *container) initialized(role role) bool {
	return c.state == exited && c.exitCode == 0 || role == sidecar && (c.state == running || c.state == exited)
}

func (w *worker) step(pod *corev1.Pod, i int) {
	c := &w.containers[i]
	spec, role := containerAt(pod, i)
	c.due = time.Time{}
	switch {
	case c.state == waiting:
		w.start(pod, i)
		if role == initializer {
			c.due = w.after(initRunTime)
		} else {
			c.due = w.engine.Loop.Now().Add(w.timeToReady(pod, spec))
		}
	case role == initializer:
		c.state, c.ready, c.finishedAt = exited, true, w.engine.Timestamp()
	default:
		c.ready = true
	}
}

func (w *worker) start(pod *corev1.Pod, i int) {
	if !w.sandbox {
		if w.sandbox, w.podIP = true, w.hostIP; !pod.Spec.HostNetwork {
			w.podIP = w.podIPs.take()
		}
	}
	c := &w.containers[i]
	spec, _ := containerAt(pod, i)
	c.state, c.id, c.startedAt = running, w.rand.Hex("containerd://"), w.engine.Timestamp()
	event := containerEvent(pod, i)
	event.Reason, event.Message = "Pulled", `Container image "`+spec.Image+`" already present on machine`
	w.client.Record(pod, event)
	event.Reason, event.Message = "Created", "Created container: "+spec.Name
	w.client.Record(pod, event)
	event.Reason, event.Message = "Started", "Started container "+spec.Name
	w.client.Record(pod, event)
}

func containerEvent(pod *corev1.Pod, i int) engine.Event {
	spec, role := containerAt(pod, i)
	list := "spec.containers{"
	if role != regular {
		list = "spec.initContainers{"
	}
	return engine.Event{Host: pod.Spec.NodeName, Container: list + spec.Name + "}"}
}

// timeToReady computes the outcome of the probes, which are never run.
func (w *worker) timeToReady(pod *corev1.Pod, spec *corev1.Container) time.Duration {
	d := w.scriptFor(pod).readyAfter
	for _, probe := range [...]*corev1.Probe{spec.StartupProbe, spec.ReadinessProbe} {
		if probe != nil {
			d = max(d, time.Duration(probe.InitialDelaySeconds)*time.Second+probeTime)
		}
	}
	return d
}

func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
