package kubeletsim

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

// noticeTime is the typical time from a container's exit to the status that shows it.
const noticeTime = 250 * time.Millisecond

// A worker is what a kubelet knows of one pod. The pod's status is derived from it.
type worker struct {
	*kubelets
	entry *store.Entry
	pod   *corev1.Pod // the version that it last saw
	pass

	containers []container // init containers first
	turn       int         // how many init containers have let the next one start
	scripted   bool        // the containers' scripts are up to date

	strayed   bool // its machine is gone, and no other of that name has admitted it
	admitted  bool
	claim     claim
	rejection *failure

	hostIP, podIP string
	acceptedAt    metav1.Time
	sandbox       bool
	mounts        mounts
	awaiting      []reference
	probeEpoch    time.Time     // every probe runs at whole periods from this
	notice        time.Duration // this pod's noticeTime
	retryAt       time.Time     // when containers that could not start are tried again
	reportedReady bool
	events        eventLimit

	stop     *podStop
	recovery *recovery // nil unless the kubelet has just started
}

// A pass is one call of syncPod.
type pass struct {
	now  time.Time
	next time.Time // when the next pass is needed
	busy bool      // work is in progress
}

func (k *kubelets) newWorker(entry *store.Entry, pod *corev1.Pod) *worker {
	w := &worker{kubelets: k, entry: entry, pod: pod, notice: k.rand.Jitter(noticeTime)}
	w.layOut()
	k.workers[entry] = w
	return w
}

// layOut makes the worker's containers, none of which has run.
func (w *worker) layOut() {
	pod := w.pod
	w.containers = make([]container, len(pod.Spec.InitContainers)+len(pod.Spec.Containers))
	for i := range w.containers {
		c := &w.containers[i]
		c.index = i
		spec := w.spec(c)
		c.image = spec.Image
		switch {
		case i >= len(pod.Spec.InitContainers):
			c.role, c.path = regular, "spec.containers{"+spec.Name+"}"
		case podstate.Sidecar(spec):
			c.role, c.path = sidecar, "spec.initContainers{"+spec.Name+"}"
		default:
			c.role, c.path = initializer, "spec.initContainers{"+spec.Name+"}"
		}
	}
}

func (w *worker) spec(c *container) *corev1.Container {
	if n := len(w.pod.Spec.InitContainers); c.index >= n {
		return &w.pod.Spec.Containers[c.index-n]
	}
	return &w.pod.Spec.InitContainers[c.index]
}

func (w *worker) regulars() []container { return w.containers[len(w.pod.Spec.InitContainers):] }

// describes is false if a write through the tracker has changed the number of containers.
func (w *worker) describes(pod *corev1.Pod) bool {
	return len(pod.Spec.InitContainers) == len(w.pod.Spec.InitContainers) && len(pod.Spec.Containers) == len(w.pod.Spec.Containers)
}

// open begins a pass over pod. The first takes the pod up from what its status says.
func (w *worker) open(pod *corev1.Pod, node *corev1.Node) {
	first := w.now.IsZero()
	w.pod, w.pass = pod, pass{now: w.engine.Loop.Now()}
	if first {
		w.hostIP, w.podIP = cmp.Or(pod.Status.HostIP, internalIP(node)), pod.Status.PodIP
		w.acceptedAt, w.reportedReady = ptr.Deref(pod.Status.StartTime, w.engine.Timestamp()), podstate.Ready(pod)
		w.adopt()
	}
	if w.hostIP == "" {
		w.hostIP = internalIP(node)
	}
	if !w.scripted {
		for i := range w.containers {
			w.rescript(&w.containers[i])
		}
		w.scripted = true
		w.noteReached()
		w.warnOfIdleBehaviors()
	}
}

// advance makes the transitions that are due, and notes when the next one is.
func (w *worker) advance() {
	if w.recovery != nil {
		w.catchUp()
	}
	w.heedDeletion()
	w.heedDeadline()
	if w.stop == nil && w.mount() {
		w.run()
		w.heedCompletion()
	}
	if w.stop != nil {
		w.terminate()
	}
}

// run tends the containers whose turn has come.
func (w *worker) run() {
	retry, inits := w.retryAt.Equal(w.now), len(w.pod.Spec.InitContainers)
	if !w.retryAt.After(w.now) {
		w.retryAt = time.Time{}
	}
	var lead time.Duration // shared, so that containers start together
	for i := 0; i < len(w.containers) && (i <= w.turn || w.turn == inits); i++ {
		c := &w.containers[i]
		w.tend(c, retry, &lead)
		if i == w.turn && i < inits && (c.completed() && !c.replace || c.role == sidecar && c.state == running && c.started) {
			w.turn++
		}
	}
	w.planRetry()
}

// due reports whether t has come. If it has not, it asks for a pass then, as work in progress or as a deadline.
func (w *worker) due(t time.Time, work bool) bool {
	if !t.After(w.now) {
		return true
	}
	if t.Before(loop.End) {
		w.next, w.busy = earliest(w.next, t), w.busy || work
	}
	return false
}

// earliest takes the zero time for none.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// seconds converts a field of the API, which may be negative or beyond a Duration.
func seconds[N int32 | int64](n N) time.Duration {
	return time.Duration(min(max(int64(n), 0), 1<<33)) * time.Second
}
