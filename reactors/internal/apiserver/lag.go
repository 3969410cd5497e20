package apiserver

import (
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/fault"
)

var _ fault.Stream = (*watcher)(nil)

// A lateEvent is one that a lag holds back.
type lateEvent struct {
	event
	sent time.Time
}

func (w *watcher) send(e event) {
	if w.lag == 0 {
		w.deliver(e)
		return
	}
	if w.late = append(w.late, lateEvent{e, w.engine.Loop.Now()}); len(w.late) == 1 {
		w.watches().release(w)
	}
}

func (w *watcher) watches() *watches { return Of(w.engine).watches }

// release delivers the late events whose time has come. The rest are a deadline, so that Settle leaves a watch behind.
func (ws *watches) release(w *watcher) {
	now := ws.engine.Loop.Now()
	lag := ws.engine.AfterForCaller(w.lag).Sub(now)
	for ; len(w.late) > 0; w.late[0], w.late = (lateEvent{}), w.late[1:] {
		if due := w.late[0].sent.Add(lag); due.After(now) {
			ws.lags.AddDeadline(w, due)
			return
		}
		w.deliver(w.late[0].event)
	}
	if ws.lags.Forget(w); w.ending {
		ws.end(w)
	}
}

// Lag implements fault.Stream.
func (w *watcher) Lag(d time.Duration) {
	if w.lag = d; len(w.late) > 0 {
		w.watches().release(w)
	}
}

// Drop implements fault.Stream.
func (w *watcher) Drop() {
	w.late = nil
	w.watches().end(w)
}

// Expire implements fault.Stream.
func (w *watcher) Expire() {
	if !w.Ended() {
		w.deliver(expiry(w.from, w.engine))
		w.Drop()
	}
}

// Ended implements fault.Stream.
func (w *watcher) Ended() bool { return w.ending && len(w.late) == 0 }

func tooOld(from, oldest uint64) event {
	return event{watch.Error, &apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d (%d)", from, oldest)).ErrStatus, 0}
}

// expiry is tooOld for a watch that a fault has left behind, even if nothing has been written since.
func expiry(from uint64, e *engine.Engine) event {
	return tooOld(from, max(from+1, e.Store.Revision()))
}
