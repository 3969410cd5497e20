package fault

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// ErrKilled is the answer to every call of code that was killed. It is no status: the call reaches no server.
var ErrKilled = errors.New("fakecluster: the process was killed")

// A Life is one run of launched code, which its clients share.
type Life struct {
	cancel   context.CancelCauseFunc
	killed   atomic.Bool
	downtime time.Duration
	over     bool
}

// NewLife returns a life whose context cancel ends.
func NewLife(cancel context.CancelCauseFunc) *Life { return &Life{cancel: cancel} }

// Killed is false of a nil Life. It needs no lock.
func (l *Life) Killed() bool { return l != nil && l.killed.Load() }

// Downtime returns how long the code stays down. It needs no lock once Killed is true.
func (l *Life) Downtime() time.Duration { return l.downtime }

// End says that the code has returned, so that it can no longer be killed. It needs the engine's lock.
func (l *Life) End() { l.over = true }

func (s *Set) kill(c *call, downtime time.Duration) {
	c.life.downtime = downtime
	c.life.killed.Store(true)
	c.life.cancel(ErrKilled)
	for _, w := range s.watches {
		if w.call.life == c.life {
			w.Drop()
		}
	}
	s.note(c, Kill, "killed before the %s, to start again after %s", c.action(), downtime)
}
