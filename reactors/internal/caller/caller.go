// Package caller takes a client's requests to the API server, whichever door they came through.
package caller

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/apis/meta/v1/validation"

	"github.com/fakecluster/fakecluster/internal/bubble"
	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/fault"
)

// A Caller is one client. It is safe for concurrent use.
type Caller struct {
	engine     *engine.Engine
	faults     *fault.Set
	life       *fault.Life  // nil unless its code was launched
	posthumous atomic.Int64 // calls since its code was killed

	mu      sync.Mutex // never held during a call or a sleep
	limiter limiter
}

// New returns a caller of e's API server.
func New(e *engine.Engine, faults *fault.Set, life *fault.Life) *Caller {
	return &Caller{engine: e, faults: faults, life: life}
}

// Alive returns an error if the caller's code was killed. It may sleep, as Call does.
func (c *Caller) Alive() error {
	if !c.life.Killed() {
		return nil
	}
	if c.posthumous.Add(1) > idleRepeats {
		c.pause()
	}
	return fault.ErrKilled
}

// Call answers a request. It may sleep first, so the goroutine must hold no mutex.
func (c *Caller) Call(ctx context.Context, req *engine.Request) (resp engine.Response, err error) {
	if err := c.Alive(); err != nil {
		return resp, err
	}
	key := callOf(req)
	c.mu.Lock()
	spinning := c.limiter.spinning(key, c.engine.Now())
	c.mu.Unlock()
	if spinning {
		c.slow(req.Actor, key)
	}
	var revision uint64
	if err = c.faults.Prelude(ctx, req, c.life); err == nil {
		err = c.engine.Do(func() (err error) {
			resp, err = c.faults.Handle(req, c.life)
			revision = c.engine.Store.Revision()
			if err != nil && req.Subresource == "log" && req.Log == nil { // the fake may ignore the error
				c.engine.Warn(engine.Warning{Object: req.Resource.Kind, Message: err.Error()})
			}
			return err
		})
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.limiter.count(key, c.engine.Now(), revision, err != nil)
	return resp, err
}

func (c *Caller) slow(actor string, key call) {
	_ = c.engine.Do(func() error {
		c.engine.Warn(engine.Warning{Object: key.resource.Describe(key.namespace, key.name), Message: fmt.Sprintf(
			"%s repeats %s without letting time pass, which would flood a real server: each repeat now takes %s", actor, key, slowDown)})
		return nil
	})
	c.pause()
}

func (c *Caller) pause() {
	if err := c.engine.Sleep(context.Background(), slowDown); err != nil && bubble.Inside() {
		time.Sleep(slowDown) // a loop on a closed cluster must not stop the clock either
	}
}

// Manager returns the field manager of a write that names none: the start of the client's user agent.
func Manager(userAgent string) string {
	name, _, _ := strings.Cut(userAgent, "/")
	name = strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return -1
	}, name)
	return cmp.Or(strings.ToValidUTF8(name[:min(len(name), validation.FieldManagerMaxLength)], ""), "unknown")
}
