package fault

import (
	"slices"
	"time"

	"github.com/fakecluster/fakecluster/internal/engine"
)

// A Stream is a watch as the API server has it. Its methods need the engine's lock, and do nothing once it has ended.
type Stream interface {
	// Lag has each event delivered d after it was sent, those that are on their way too.
	Lag(d time.Duration)
	// Drop closes the stream. Events that lag are lost.
	Drop()
	// Expire is Drop with a last event that says 410 Gone.
	Expire()
	// Ended reports whether the stream has nothing more to deliver.
	Ended() bool
}

type openWatch struct {
	Stream
	call *call
	lags []*Injection
}

// watch opens a watch, and keeps it for the faults to come.
func (s *Set) watch(c *call) (engine.Response, error) {
	w, ending := &openWatch{call: c}, s.first(c, WatchDrops, WatchExpires)
	if ending == nil {
		w.lags = s.every(c, WatchLags)
	}
	c.Lag, c.Expired = total(w.lags), ending != nil && ending.Kind == WatchExpires
	resp, err := s.engine.API.Handle(c.Request)
	if w.Stream, _ = resp.Watch.(Stream); w.Stream == nil {
		return resp, err
	}
	s.watches = append(slices.DeleteFunc(s.watches, (*openWatch).Ended), w)
	if ending != nil {
		s.disturb(w, ending)
	} else if c.Lag > 0 {
		s.noteLag(w)
	}
	return resp, err
}

func (s *Set) disturb(w *openWatch, i *Injection) {
	switch i.Kind {
	case WatchDrops:
		w.Drop()
		s.note(w.call, i.Kind, "the watch is closed")
	case WatchExpires:
		w.Expire()
		s.note(w.call, i.Kind, "the watch ends with 410 Gone")
	default:
		w.lags = append(w.lags, i)
		w.Lag(total(w.lags))
		s.noteLag(w)
	}
}

func (s *Set) noteLag(w *openWatch) {
	s.note(w.call, WatchLags, "events come %s late", total(w.lags))
}
