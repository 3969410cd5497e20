package props

import (
	"context"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"

	"github.com/fakecluster/fakecluster/internal/bubble"
	"github.com/fakecluster/fakecluster/sim"
)

// More than floodCalls repeats of one call within floodWindow are a flood. That is the
// rate at which the real controller manager makes all its calls together.
const (
	floodCalls  = 100
	floodWindow = 5 * time.Second
	// floodCreations takes the place of floodCalls for objects with generated names.
	floodCreations = 1000
)

// code is the code under test, running.
type code struct {
	*stage
	cancel context.CancelFunc
	// done is closed once it has returned err.
	done      chan struct{}
	err       error
	abandoned atomic.Bool // it would not return
}

// launch starts the scenario's changes and faults, and the code. Main is called again each time that a fault has killed it.
func (st *stage) launch(main func(context.Context, *sim.Process) error) *code {
	ctx, cancel := context.WithCancel(context.Background())
	c := &code{stage: st, cancel: cancel, done: make(chan struct{})}
	st.code = c
	st.record(st)
	st.watchCalls()
	st.player.play()
	go func() {
		defer close(c.done)
		returned, runs := false, 0
		defer func() {
			if cause := recover(); cause != nil {
				st.fail(Panicked, "%v\n%s", cause, ownStack(debug.Stack()))
			} else if !returned {
				st.fail(Panicked, goroutineEnded)
			}
			if !returned {
				c.abandoned.Store(true)
			}
		}()
		c.err = st.cluster.Launch(ctx, st.name, func(ctx context.Context, p *sim.Process) error {
			if runs++; runs > 1 {
				st.note("%s starts again", st.name)
			}
			return main(ctx, p)
		})
		returned = true
	}()
	return c
}

// ownStack cuts a panic's stack down to the frames between the panic and the check.
func ownStack(stack []byte) string {
	_, text, _ := strings.Cut(string(stack), "\npanic(")
	lines := strings.Split(text, "\n")
	end := 2
	for end+1 < len(lines) && (!strings.Contains(lines[end], "/fakecluster/props.") || strings.Contains(lines[end+1], "_test.go:")) {
		end += 2
	}
	return strings.Join(lines[min(2, len(lines)):min(end, len(lines))], "\n")
}

// client returns the process's client of the chosen door.
func (st *stage) client(p *sim.Process) kubernetes.Interface {
	if st.overHTTP {
		return kubernetes.NewForConfigOrDie(restConfig(p))
	}
	return p.Client()
}

func restConfig(p *sim.Process) *rest.Config {
	config := p.RESTConfig()
	config.RateLimiter = &spinGuard{RateLimiter: flowcontrol.NewFakeAlwaysRateLimiter()}
	return config
}

// A spinGuard slows a loop of calls whose context has ended, which would stop the
// clock. Client-go refuses those itself, and asks only its rate limiter first.
type spinGuard struct {
	flowcontrol.RateLimiter
	refused atomic.Int64
}

func (g *spinGuard) Wait(ctx context.Context) error {
	if ctx.Err() != nil && g.refused.Add(1) > floodCalls {
		time.Sleep(floodWindow / floodCalls)
	}
	return nil
}

// watchCalls fails a flood.
func (st *stage) watchCalls() {
	type window struct {
		since time.Time
		calls int
	}
	var mu sync.Mutex
	windows := map[sim.Call]window{}
	_, err := st.cluster.Inject(sim.Calls{Caller: st.name}, sim.Before(func(call sim.Call) {
		limit := floodCalls + st.pods                 // a call for each pod is no loop
		if call.Verb == "create" && call.Name == "" { // each makes another object
			limit += floodCreations - floodCalls
		}
		mu.Lock()
		defer mu.Unlock()
		w := windows[call]
		if now := time.Now(); now.Sub(w.since) >= floodWindow {
			w = window{since: now}
		}
		w.calls++
		if windows[call] = w; w.calls == limit+1 {
			if st.excusesFlood != nil && time.Since(w.since) >= floodCalls*time.Millisecond && st.excusesFlood() {
				delete(windows, call)
				return
			}
			st.fail(APIFlooded, "%s made the call %q %d times in %s: it needs to back off",
				st.name, strings.TrimSpace(call.Verb+" "+call.Resource+" "+call.Name), w.calls, time.Since(w.since).Round(time.Millisecond))
		}
	}))
	if err != nil {
		st.reject(err)
	}
}

// sleep lets d pass, and returns false at once if the code returns or the trial ends.
func (c *code) sleep(d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-c.done:
	case <-c.over:
	}
	return false
}

// interrupt ends the code's context, and reports whether it then returned.
func (c *code) interrupt() bool {
	c.note("%s has its context cancelled", c.name)
	c.cancel()
	if c.sleep(windDown) && !c.overHTTP {
		// The fake ignores contexts, so code that waits for a call to fail would go on for ever.
		_, _ = c.cluster.Inject(sim.Calls{Caller: c.name}, sim.Kill(0)) // it cannot be refused
	}
	if c.sleep(windDown + c.patience) {
		c.fail(Hung, "%s did not return in the %s after its context ended. It waits here:%s", c.name, 2*windDown+c.patience, bubble.Goroutines())
		c.abandoned.Store(true)
	}
	return c.returned()
}

// returned reports whether the code has returned, and there is more to judge.
func (c *code) returned() bool { return isClosed(c.done) && !c.abandoned.Load() && !c.ended() }
