package bubble

import (
	"fmt"
	"slices"
	"time"
)

// watch waits in real time for the bubble to end, or gives it up. It counts ticks
// and not seconds, so that a process paused in a debugger is not taken for stuck.
func (r *run) watch(ended <-chan string) string {
	const ticksToStall = 10
	ticker := time.NewTicker(max(r.StallLimit/ticksToStall, time.Millisecond))
	defer ticker.Stop()
	var lastCalls uint64
	var lastHolders []goroutine
	var stalledTicks, longTicks, idleTicks int
	for {
		select {
		case problem := <-ended:
			return problem
		case problem := <-r.abandoned:
			return problem
		case <-ticker.C:
		}
		calls, bounded := r.Progress()
		if r.isLong.Load() && !bounded {
			longTicks++
			r.overran.Store(longTicks >= ticksToStall)
		}
		var holders []goroutine
		if idleTicks++; calls == lastCalls {
			holders = r.holders()
		} else {
			idleTicks = 0
		}
		if bubble := r.bubble.Load(); r.brief && idleTicks == 2*ticksToStall && bubble != nil {
			return fmt.Sprintf("for %s of real time the code has neither made a call nor returned, as a loop that never sleeps would not:%s",
				2*r.StallLimit, describe(slices.DeleteFunc(goroutinesOf(*bubble), goroutine.durable)))
		}
		if stalledTicks++; len(holders) == 0 || !slices.EqualFunc(holders, lastHolders, func(a, b goroutine) bool { return a.id == b.id }) {
			stalledTicks = 0
		}
		if stalledTicks == ticksToStall {
			hint := "see sim.WithStallLimit"
			if r.brief {
				hint = "is a mutex held across a sleep, or across a call that a fault delays?"
			}
			return fmt.Sprintf("virtual time has stood still for %s (%s). It cannot move while a goroutine waits for "+
				"a mutex, a socket, or a channel or context from outside the bubble, such as wait.NeverStop:%s", r.StallLimit, hint, describe(holders))
		}
		lastCalls, lastHolders = calls, holders
	}
}

// holders returns the goroutines that keep the clock from moving, or nil if any is still working.
func (r *run) holders() []goroutine {
	bubble := r.bubble.Load()
	if bubble == nil {
		return nil
	}
	goroutines := goroutinesOf(*bubble)
	if slices.ContainsFunc(goroutines, func(g goroutine) bool { return !g.durable() && !g.blocked() }) {
		return nil
	}
	return slices.DeleteFunc(goroutines, goroutine.durable)
}
