package kubeletsim

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/store"
)

// How long containers run, unless a script says otherwise.
const (
	initRunTime  = 750 * time.Millisecond
	jobRunTime   = 10 * time.Second
	crashRunTime = time.Second
)

type role uint8

const (
	regular role = iota
	initializer
	sidecar
)

type containerState uint8

const (
	waiting containerState = iota // has never run
	running
	exited
)

// A container is one of a pod's, over all its restarts.
type container struct {
	index int
	role  role
	path  string // of its field, as events give it
	image string // of the running instance, or else of the next

	script       *script
	rescriptedAt time.Time // when its way of ending last changed
	crashed      int       // how many of the script's crashes it has had

	instance
	restarts    int32
	last        *corev1.ContainerStateTerminated // how the instance before ended
	previousEnd time.Time                        // and exactly when

	creatingSince time.Time // zero unless the next instance is on its way
	lead          time.Duration
	// failure is why it could not start. The status has shown, which is one try behind, as a real one is.
	failure, shown     *failure
	awaited            bool // the cause of the failure may be gone, so the next try is work in progress
	crashLoop, pulling backOff
}

// An instance is one run of a container.
type instance struct {
	state       containerState
	id, imageID string
	ranImage    string
	startedAt   metav1.Time
	since       time.Time // what its script counts from
	probes
	crashedAt time.Time // zero unless it was made to crash

	signalledAt time.Time // when it was told to stop
	grace       time.Duration
	replace     bool // it was stopped to make way for another, whatever the restart policy

	exit    *corev1.ContainerStateTerminated
	endedAt time.Time
	unseen  bool // it has exited, but the status still has it running
}

// An ending is when and how an instance ends.
type ending struct {
	at     time.Time
	code   int32
	reason string
}

func (c *container) seenRunning() bool { return c.state == running || c.unseen }

// completed reports whether c is an init container that has done its work.
func (c *container) completed() bool {
	return c.role == initializer && c.state == exited && !c.unseen && c.exit.ExitCode == 0
}

// tend moves one container on as far as it can go now.
func (w *worker) tend(c *container, retry bool, lead *time.Duration) {
	for more := true; more; {
		if image := w.spec(c).Image; c.image != image && c.state != running {
			c.image, c.failure, c.crashLoop, c.pulling = image, nil, backOff{}, backOff{}
			w.rescript(c)
		}
		switch {
		case c.state == running:
			more = w.watch(c)
		case !w.wantsStart(c):
			more, c.failure, c.shown, c.awaited = false, nil, nil, false
		case !c.creatingSince.IsZero():
			more = w.create(c)
		default:
			more, retry = (c.failure == nil || retry) && w.attempt(c, lead), false
		}
	}
}

func (w *worker) wantsStart(c *container) bool {
	switch policy := w.pod.Spec.RestartPolicy; {
	case c.state != exited:
		return c.state == waiting
	case c.replace || c.role == sidecar:
		return true
	case c.exit.ExitCode != 0:
		return policy != corev1.RestartPolicyNever
	default:
		return c.role == regular && policy != corev1.RestartPolicyNever && policy != corev1.RestartPolicyOnFailure
	}
}

// attempt sets about creating the container, unless something is in the way.
func (w *worker) attempt(c *container, lead *time.Duration) bool {
	if w.sandbox && w.blocked(c) {
		if c.unseen { // the kubelet looks again when it sees the exit
			if c.unseen, c.replace = false, false; w.wantsStart(c) {
				w.blocked(c)
			} else {
				c.failure = nil
			}
		}
		return false
	}
	if at, crashed := c.lastCrash(); crashed {
		c.crashLoop.extend(at, w.now)
	}
	if *lead == 0 {
		if *lead = w.rand.Jitter(w.startTime); w.sandbox {
			*lead = *lead * 3 / 4
		}
	}
	c.creatingSince, c.lead = w.now, *lead
	return true
}

// create starts the container when the time for that has passed.
func (w *worker) create(c *container) bool {
	at := c.creatingSince.Add(ptr.Deref(c.script.startsAfter, c.lead)).Add(w.postStartTime(c))
	if !w.due(at, w.worthAwaiting(c, at)) {
		if c.unseen && at.Sub(c.creatingSince) > c.lead {
			c.unseen = false
		}
		return false
	}
	if !w.sandbox {
		w.createSandbox()
	}
	if w.blocked(c) {
		w.blocked(c) // the kubelet looks again when it sees the sandbox
		c.creatingSince, c.unseen, c.replace = time.Time{}, false, c.replace && c.role == initializer
		return false
	}
	w.begin(c)
	if c.restarts > 0 && w.exitOf(c).after == 0 { // too short a run for the kubelet to see
		w.end(c, w.naturalEnding(c))
	}
	return true
}

func (w *worker) createSandbox() {
	w.sandbox = true
	if w.pod.Spec.HostNetwork {
		w.podIP = w.hostIP
	} else {
		w.podIP = w.podIPs.takeOn(w.nodes.Get(store.Key{Name: w.pod.Spec.NodeName}))
	}
}

func hooks(spec *corev1.Container) corev1.Lifecycle {
	return ptr.Deref(spec.Lifecycle, corev1.Lifecycle{})
}

func sleepOf(hook *corev1.LifecycleHandler) time.Duration {
	if hook == nil || hook.Sleep == nil {
		return 0
	}
	return seconds(hook.Sleep.Seconds)
}

// postStartTime is how long hooks keep the kubelet from reporting a start. It starts
// a pod's ordinary containers one after another, and reports them together.
func (w *worker) postStartTime(c *container) (total time.Duration) {
	if c.role != regular || c.state != waiting {
		return sleepOf(hooks(w.spec(c)).PostStart)
	}
	for i := range w.pod.Spec.Containers {
		total += min(sleepOf(hooks(&w.pod.Spec.Containers[i]).PostStart), never-total)
	}
	return total
}

// begin is where every instance starts.
func (w *worker) begin(c *container) {
	name := w.spec(c).Name
	w.usageChanged(w.pod.Spec.NodeName, c.restarts == 0 && c.script.weighs() && !w.replacesEvicted(w.pod))
	w.recordPull(c)
	w.normal(c, "Created", "Created container: "+name)
	w.normal(c, "Started", "Started container "+name)
	if c.state == exited {
		c.last, c.previousEnd = c.exit, c.endedAt
		if c.restarts++; c.completed() { // it runs again in a new sandbox, which has no trace of the old one's
			c.last = nil
		}
	}
	c.instance = instance{
		state: running, id: w.rand.Hex("containerd://"), imageID: w.imageID(c.image), ranImage: c.image, startedAt: w.engine.Timestamp(), since: w.now,
	}
	c.creatingSince, c.failure, c.shown, c.awaited, c.pulling = time.Time{}, nil, nil, false, backOff{}
}

// end is where every instance ends.
func (w *worker) end(c *container, e ending) {
	reason := "Completed"
	if e.code != 0 {
		reason = "Error"
	}
	w.usageChanged(w.pod.Spec.NodeName, false)
	c.state, c.endedAt = exited, e.at
	c.exit = &corev1.ContainerStateTerminated{
		ExitCode: e.code, Reason: cmp.Or(e.reason, reason), Message: c.script.terminationMessage,
		StartedAt: c.startedAt, FinishedAt: metav1.Unix(e.at.Unix(), 0), ContainerID: c.id,
	}
	if c.crashing() && c.signalledAt.IsZero() && c.crashedAt.IsZero() {
		c.crashed++
	}
}

// watch looks after a running container, and reports whether it has ended.
func (w *worker) watch(c *container) bool {
	if spec := w.spec(c); c.image != spec.Image && c.role != initializer {
		w.restart(c, "Container "+spec.Name+" definition changed, will be restarted", nil)
	}
	if e := w.naturalEnding(c); c.signalledAt.IsZero() {
		// An exit is a deadline, unless it is part of starting or a script or a crash has just called for it.
		work := c.role == initializer && c.script.exit == nil && !c.crashing() || e.at.Equal(c.rescriptedAt) || !c.crashedAt.IsZero()
		if w.due(e.at.Add(w.notice), work) {
			w.end(c, e)
			return true
		}
	}
	w.probe(c)
	if c.signalledAt.IsZero() || !w.reap(c, w.forcedEnding(c, time.Time{}), w.notice) {
		return false
	}
	c.unseen = c.replace
	return true
}

// restart stops a container so that another instance can take its place.
func (w *worker) restart(c *container, message string, graceSeconds *int64) {
	if c.signalledAt.IsZero() {
		w.signal(c, message, w.gracePeriod(graceSeconds))
		c.replace = true
	}
}

func (c *container) crashing() bool { return c.crashed < c.script.crashes.times }

func (w *worker) exitOf(c *container) exit {
	switch {
	case c.crashing():
		return exit{after: crashRunTime, code: 1}
	case c.script.exit != nil:
		return *c.script.exit
	case c.role == initializer:
		return exit{after: initRunTime}
	case c.role == regular && controlledByJob(w.pod):
		return exit{after: jobRunTime}
	}
	return exit{after: never}
}

func controlledByJob(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && owner.Kind == "Job" && cmp.Or(owner.APIVersion, "batch/v1") == "batch/v1"
}

func (w *worker) naturalEnding(c *container) ending {
	if !c.crashedAt.IsZero() {
		return ending{at: c.crashedAt, code: 1}
	}
	e := w.exitOf(c)
	return ending{latest(c.since.Add(e.after), c.rescriptedAt), e.code, e.reason}
}

// worthAwaiting reports whether something that c does at t counts as work in progress.
// Settling must end, so the restarts of containers that will fail again must not
// make an unbroken chain: only one of them counts, and only while its back-off grows.
func (w *worker) worthAwaiting(c *container, t time.Time) bool {
	if !w.relapsing(c) {
		return true
	}
	first := slices.IndexFunc(w.containers, func(other container) bool { return w.relapsing(&other) })
	return first == c.index && t.Sub(w.now) < maxBackOff
}

func (w *worker) relapsing(c *container) bool {
	return (c.state == exited || c.restarts > 0) && (w.wantsStart(c) || c.state == running) &&
		(w.exitOf(c).after != never || c.script.startupAfter > 0 || ptr.Deref(c.script.liveFor, never) != never)
}
