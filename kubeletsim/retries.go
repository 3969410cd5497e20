package kubeletsim

import (
	"fmt"
	"time"

	"github.com/fakecluster/fakecluster/internal/loop"
)

const (
	firstBackOff = 10 * time.Second
	maxBackOff   = 5 * time.Minute
	backOffReset = 10 * time.Minute

	// A kubelet tries a pod again 10 to 15 seconds after a failure.
	retryTime, retrySpread = 10 * time.Second, 5 * time.Second
)

// The reasons for a wait that ends by itself.
const (
	crashLoopBackOff = "CrashLoopBackOff"
	imagePullBackOff = "ImagePullBackOff"
)

// A failure is why a pod or a container cannot start.
type failure struct{ reason, message string }

// A backOff doubles with each failure, and starts again after ten minutes without one.
type backOff struct {
	wait       time.Duration
	extendedAt time.Time
}

// end returns when the back-off that follows a failure is over.
func (b backOff) end(failedAt time.Time) time.Time {
	if failedAt.Sub(b.extendedAt) > backOffReset {
		return failedAt
	}
	return failedAt.Add(b.wait)
}

func (b *backOff) extend(failedAt, now time.Time) {
	*b = backOff{min(max(2*b.end(failedAt).Sub(failedAt), firstBackOff), maxBackOff), now}
}

// lastCrash returns when the latest exit that the kubelet has seen was. It decides
// whether to replace a container before it sees the exit that it has itself caused.
func (c *container) lastCrash() (at time.Time, crashed bool) {
	if c.unseen {
		return c.previousEnd, !c.previousEnd.IsZero() && c.ranImage == c.image
	}
	return c.endedAt, c.state == exited
}

// blocked is one try at starting a container. It reports and records what is in the way.
func (w *worker) blocked(c *container) bool {
	c.shown = c.failure
	var f *failure
	if c.creatingSince.IsZero() {
		f = w.crashLoopFailure(c)
	}
	if f == nil {
		f = w.imageFailure(c)
	}
	if f == nil {
		f = w.envFailure(c)
	}
	if f == nil {
		return false
	}
	c.failure, w.retryAt = f, time.Time{}
	c.awaited = c.awaited && (f.reason == crashLoopBackOff || f.reason == imagePullBackOff)
	return true
}

func (w *worker) crashLoopFailure(c *container) *failure {
	if at, crashed := c.lastCrash(); !crashed || !c.crashLoop.end(at).After(w.now) {
		return nil
	}
	name, pod := w.spec(c).Name, w.pod.Name+"_"+w.pod.Namespace+"("+string(w.pod.UID)+")"
	w.warning(c, "BackOff", "Back-off restarting failed container "+name+" in pod "+pod)
	return &failure{crashLoopBackOff, fmt.Sprintf("back-off %s restarting failed container=%s pod=%s", c.crashLoop.wait, name, pod)}
}

// planRetry asks for another try at the containers that could not start.
func (w *worker) planRetry() {
	var from time.Time
	var work bool
	for i := range w.containers {
		if c := &w.containers[i]; c.failure != nil && c.creatingSince.IsZero() {
			from, work = earliest(from, w.worthRetryingFrom(c)), work || c.awaited
		}
	}
	if from.IsZero() || !from.Before(loop.End) {
		return
	}
	if w.retryAt.IsZero() {
		w.retryAt = w.nextRetry(latest(w.now, from.Add(-retryTime)).Truncate(loop.Resolution))
	}
	w.due(w.retryAt, work)
}

// worthRetryingFrom passes over the tries that would change no status and record no event.
func (w *worker) worthRetryingFrom(c *container) time.Time {
	switch {
	case c.shown == nil || *c.shown != *c.failure || w.mayWarn():
		return w.now
	case c.failure.reason == crashLoopBackOff:
		return c.crashLoop.end(c.endedAt)
	case c.awaited || c.failure.reason == imagePullBackOff && c.pulling.wait < maxBackOff:
		return w.now
	}
	return loop.End
}

func (k *kubelets) jitteredRetry(failedAt time.Time) time.Time {
	return failedAt.Add(retryTime + time.Duration(k.rand.Uint64()%uint64(retrySpread)).Truncate(time.Millisecond))
}
