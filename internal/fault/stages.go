package fault

import (
	"context"
	"fmt"
	"time"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/trace"
)

// mostActions ends the chain of an action whose calls, made by another goroutine, set it off again.
const mostActions = 10_000

// Prelude runs the actions and sleeps the latency that come before a call. The goroutine must hold no lock.
func (s *Set) Prelude(ctx context.Context, req *engine.Request, life *Life) error {
	if s.preludes.Load() == 0 {
		return nil
	}
	c, nested := newCall(req, life), s.acting.Load() > 0 && engine.CalledFrom((*Set).act)
	var actions []*Injection
	var latency time.Duration
	pickLatency := func() error {
		if life.Killed() {
			return ErrKilled
		}
		if latency = total(s.every(c, Latency)); latency > 0 {
			s.note(c, Latency, "the %s waits %s", c.action(), latency)
		}
		return nil
	}
	err := s.engine.Do(func() error {
		if !nested && !life.Killed() {
			actions = s.every(c, Before)
		}
		if len(actions) > 0 {
			return nil
		}
		return pickLatency()
	})
	if len(actions) > 0 && s.acting.Load() >= mostActions {
		return fmt.Errorf("fakecluster: %d actions of Before are running: one that has another goroutine make its calls sets itself off again, "+
			"so give its Calls a Times or a Caller", mostActions)
	}
	if len(actions) > 0 {
		s.act(actions, c.export())
		err = s.engine.Do(pickLatency)
	}
	if err != nil || latency == 0 {
		return err
	}
	return s.engine.SleepForCaller(ctx, latency)
}

func (s *Set) act(actions []*Injection, c Call) {
	s.acting.Add(1)
	defer s.acting.Add(-1)
	for _, i := range actions {
		i.Action(c)
	}
}

func total(injections []*Injection) (sum time.Duration) {
	for _, i := range injections {
		sum = min(sum+i.Delay, longest)
	}
	return sum
}

// Handle has the API server answer a client's request, as far as the faults let it. life is nil unless the client was launched.
func (s *Set) Handle(req *engine.Request, life *Life) (engine.Response, error) {
	if life.Killed() {
		return engine.Response{}, ErrKilled
	}
	if len(s.injections) == 0 && req.Verb != trace.Watch {
		return s.engine.API.Handle(req)
	}
	c := newCall(req, life)
	if i := s.first(c, Kill); i != nil {
		s.kill(c, i.Delay)
		return engine.Response{}, ErrKilled
	}
	if i := s.first(c, Throttled, ServerError, Timeout, Conflict); i != nil {
		err := i.refusal(c)
		s.engine.TraceRefusal(req, err)
		return engine.Response{}, err
	}
	if i := s.first(c, StaleReads); i != nil {
		s.age(c, i.Delay)
	}
	if req.Verb == trace.Watch {
		return s.watch(c)
	}
	resp, err := s.engine.API.Handle(req)
	if err == nil {
		if i := s.first(c, LostReply); i != nil {
			resp, err = engine.Response{}, i.refusal(c)
			s.note(c, LostReply, "the %s was applied, but the caller got: %v", c.action(), err)
		}
	}
	return resp, err
}

// age has a read answered from the past.
func (s *Set) age(c *call, lag time.Duration) {
	now := s.engine.Loop.Now()
	then := now.Add(now.Sub(s.engine.AfterForCaller(lag)))
	if revision := s.engine.Store.RevisionAt(then); revision < s.engine.Store.Revision() {
		c.AsOf = revision
		s.note(c, StaleReads, "the %s sees the state of %s ago", c.action(), lag)
	}
}
