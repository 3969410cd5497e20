package kubeletsim

import (
	"cmp"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/loop"
)

const (
	probeOffset = 400 * time.Millisecond // from a pod's volumes being mounted to the first tick of its probes
	recheckTime = 40 * time.Millisecond  // from a status with an unready container to the extra probe that it prompts
)

// probes is what an instance's probes have found. They tick at whole periods from
// the pod's epoch, but only a tick that changes or records something gets a pass.
type probes struct {
	started, ready bool
	probedAt       time.Time
	recheckAt      time.Time
	// The runs of results that go against readiness as it stands, and against liveness.
	readyStreak, deadStreak int32
}

func period(p *corev1.Probe) time.Duration { return cmp.Or(seconds(p.PeriodSeconds), 10*time.Second) }

func failureThreshold(p *corev1.Probe) int32 { return cmp.Or(max(p.FailureThreshold, 0), 3) }

// afterTicks returns the time n periods after t.
func afterTicks(t time.Time, p *corev1.Probe, n int32) time.Time {
	return t.Add(seconds(int64(max(n, 0)) * int64(period(p)/time.Second)))
}

// probedFrom returns when the initial delay is over. It counts from the start that the status gives, in whole seconds.
func (c *container) probedFrom(p *corev1.Probe) time.Time {
	return latest(c.since, c.since.Truncate(time.Second).Add(seconds(p.InitialDelaySeconds)))
}

// tick returns when the probe first runs at or after from.
func (w *worker) tick(c *container, p *corev1.Probe, from time.Time) time.Time {
	if from = latest(from, c.probedFrom(p)); !from.Before(loop.End) {
		return from
	}
	every := period(p)
	return from.Add((every - from.Sub(w.probeEpoch)%every) % every)
}

func (w *worker) ticks(c *container, p *corev1.Probe) bool {
	return !c.probedAt.Equal(w.now) && w.tick(c, p, w.now).Equal(w.now)
}

// nextTick is tick, for the future.
func (w *worker) nextTick(c *container, p *corev1.Probe, from time.Time) time.Time {
	return w.tick(c, p, latest(from, w.now.Add(loop.Resolution)))
}

func (w *worker) probe(c *container) {
	spec, wasStarted := w.spec(c), c.started
	if c.role == initializer {
		c.started = true
		return
	}
	if !c.started && c.signalledAt.IsZero() {
		w.probeStartup(c, spec.StartupProbe)
	}
	if !c.started {
		c.probedAt = w.now
		return
	}
	if !wasStarted {
		c.probedAt, c.recheckAt = w.now, w.now.Add(recheckTime)
	}
	if spec.LivenessProbe != nil && c.signalledAt.IsZero() {
		w.probeLiveness(c, spec.LivenessProbe)
	}
	if spec.ReadinessProbe != nil {
		w.probeReadiness(c, spec.ReadinessProbe)
	} else if from := w.readyFrom(c); c.ready != w.due(from, w.willReach(c, from)) {
		c.ready = !c.ready
	}
	c.probedAt = w.now
}

func (w *worker) probeStartup(c *container, p *corev1.Probe) {
	if p == nil {
		c.started = true
		return
	}
	passesFrom := c.since.Add(c.script.startupAfter)
	lastChance := afterTicks(w.tick(c, p, c.since.Add(loop.Resolution)), p, failureThreshold(p)-1)
	if w.ticks(c, p) && w.now.After(c.since) {
		if c.started = !passesFrom.After(w.now); c.started {
			return
		}
		if w.unhealthy(c, "Startup", p); !lastChance.After(w.now) {
			w.killUnhealthy(c, "startup", p)
			return
		}
	}
	passes, kill := w.nextTick(c, p, passesFrom), w.nextTick(c, p, lastChance)
	w.due(earliest(passes, kill), !passes.After(kill) && w.willReach(c, passes))
	if w.mayWarn() {
		w.due(w.nextTick(c, p, w.now), false)
	}
}

func (c *container) deadFrom() time.Time { return c.since.Add(ptr.Deref(c.script.liveFor, never)) }

func (w *worker) probeLiveness(c *container, p *corev1.Probe) {
	switch {
	case !w.ticks(c, p):
	case c.deadFrom().After(w.now):
		c.deadStreak = 0
	default:
		w.unhealthy(c, "Liveness", p)
		if c.deadStreak++; c.deadStreak >= failureThreshold(p) {
			w.killUnhealthy(c, "liveness", p)
			return
		}
	}
	if c.deadStreak > 0 {
		w.due(w.nextTick(c, p, w.now), false)
	} else {
		w.due(w.nextTick(c, p, c.deadFrom()), false)
	}
}

func (w *worker) killUnhealthy(c *container, kind string, p *corev1.Probe) {
	if name := w.spec(c).Name; w.pod.Spec.RestartPolicy == corev1.RestartPolicyNever && c.role == regular {
		w.signal(c, "Stopping container "+name, w.gracePeriod(p.TerminationGracePeriodSeconds))
	} else {
		w.restart(c, "Container "+name+" failed "+kind+" probe, will be restarted", p.TerminationGracePeriodSeconds)
	}
}

// readyFrom returns the time from which the container would pass a readiness probe.
func (w *worker) readyFrom(c *container) time.Time {
	switch {
	case c.state == exited:
		return loop.End
	case c.ready && c.script.readyAfter != never:
		return c.since
	}
	return c.since.Add(c.script.readyAfter)
}

func (w *worker) probeReadiness(c *container, p *corev1.Probe) {
	if c.recheckAt.Before(c.probedFrom(p)) {
		c.recheckAt = time.Time{}
	}
	if rechecks := !c.recheckAt.IsZero() && !c.recheckAt.After(w.now); rechecks || w.ticks(c, p) {
		if rechecks {
			c.recheckAt = time.Time{}
		}
		w.noteReadiness(c, p, !w.readyFrom(c).After(w.now))
	}
	from, next := w.readyFrom(c), w.nextTick(c, p, w.now)
	if !c.recheckAt.IsZero() {
		next = earliest(next, c.recheckAt)
	}
	switch {
	case c.ready && from.After(w.now):
		w.due(next, true)
	case c.readyStreak > 0 || !c.ready && w.mayWarn():
		w.due(next, false)
	}
	if !c.ready {
		if from.After(next) {
			next = w.nextTick(c, p, from)
		}
		w.due(next, w.willReach(c, next))
	}
}

func (w *worker) noteReadiness(c *container, p *corev1.Probe, passed bool) {
	threshold := p.SuccessThreshold
	if !passed {
		threshold = failureThreshold(p)
		w.unhealthy(c, "Readiness", p)
	}
	if c.readyStreak++; passed == c.ready {
		c.readyStreak = 0
	} else if c.readyStreak >= threshold {
		c.ready, c.readyStreak = passed, 0
		if !passed && w.stop == nil {
			c.recheckAt = w.now.Add(recheckTime)
		}
	}
}

// willReach reports whether the instance lives to do something at t, so that settling can wait for it.
func (w *worker) willReach(c *container, t time.Time) bool {
	if !t.After(w.now) {
		return true
	}
	doom := w.naturalEnding(c).at
	if p := w.spec(c).LivenessProbe; p != nil {
		doom = earliest(doom, afterTicks(c.deadFrom(), p, failureThreshold(p)-1))
	}
	return t.Before(doom) && w.worthAwaiting(c, t)
}

func (w *worker) unhealthy(c *container, kind string, p *corev1.Probe) {
	if w.mayWarn() {
		w.warning(c, "Unhealthy", kind+" probe failed: "+cmp.Or(c.script.probeOutput, w.refusal(w.spec(c), p)))
	}
}

// refusal is what a probe says of a container that does not listen.
func (w *worker) refusal(spec *corev1.Container, p *corev1.Probe) string {
	address := func(host string, port intstr.IntOrString) string {
		number := port.IntValue()
		for _, named := range spec.Ports {
			if port.Type == intstr.String && named.Name == port.StrVal {
				number = int(named.ContainerPort)
			}
		}
		return net.JoinHostPort(cmp.Or(host, w.podIP), strconv.Itoa(number))
	}
	const refused = "dial tcp %s: connect: connection refused"
	switch {
	case p.TCPSocket != nil:
		return fmt.Sprintf(refused, address(p.TCPSocket.Host, p.TCPSocket.Port))
	case p.HTTPGet != nil:
		to, scheme := address(p.HTTPGet.Host, p.HTTPGet.Port), strings.ToLower(string(cmp.Or(p.HTTPGet.Scheme, corev1.URISchemeHTTP)))
		return fmt.Sprintf("Get %q: "+refused, scheme+"://"+to+"/"+strings.TrimPrefix(p.HTTPGet.Path, "/"), to)
	case p.GRPC != nil:
		return fmt.Sprintf("timeout: failed to connect service %q within %s: context deadline exceeded", address("", intstr.FromInt32(p.GRPC.Port)), seconds(max(p.TimeoutSeconds, 1)))
	}
	return ""
}
