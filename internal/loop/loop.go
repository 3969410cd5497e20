// Package loop is the discrete-event core: one queue of timers, ordered by time
// and then by the order in which they were set. It is not safe for concurrent use.
//
// A timer is either work in progress, which settling waits for, or a deadline,
// which it does not.
package loop

import (
	"fmt"
	"slices"
	"time"
)

// Resolution is the step of virtual time. It is coarser than a nanosecond so
// that the one-nanosecond sleeps that yield to other goroutines do not show.
const Resolution = time.Microsecond

// A Loop holds the clock and the pending timers.
type Loop struct {
	seed   uint64
	salt   uint64 // see Avoid
	now    int64  // Unix nanoseconds
	seq    uint64
	steps  int
	timers timerHeap

	awaited   int    // pending timers that the current settling waits for
	work      int    // pending work timers, awaited or not
	settling  uint64 // counts calls of BeginSettling, from 1
	inFallout bool   // the running timer is a deadline, or was caused by one

	owner  string // of the queues that are being made
	owners []string
	pauses []pause
}

type timer struct {
	at      int64
	index   int
	work    bool
	fallout uint64 // the settling during which a deadline caused this work
	task    task
}

type task interface {
	fmt.Stringer
	run()
}

// New returns a loop whose clock reads start.
func New(start time.Time, seed uint64) *Loop {
	return &Loop{seed: seed, now: start.Truncate(Resolution).UnixNano(), settling: 1}
}

// Now returns the virtual time.
func (l *Loop) Now() time.Time { return time.Unix(0, l.now).UTC() }

// Steps returns how many timers have fired.
func (l *Loop) Steps() int { return l.steps }

// Next returns when the first pending timer is due.
func (l *Loop) Next() (at time.Time, ok bool) {
	if len(l.timers) == 0 {
		return time.Time{}, false
	}
	return time.Unix(0, l.timers[0].at), true
}

// RunUntil fires every timer due by t, each at its own time, and moves the clock to t.
func (l *Loop) RunUntil(t time.Time) {
	end := t.Truncate(Resolution).UnixNano()
	for len(l.timers) > 0 && l.timers[0].at <= end {
		next := l.timers[0].timer
		l.now, l.inFallout = next.at, !l.awaits(next)
		l.cancel(next)
		l.steps++
		next.task.run()
	}
	l.now, l.inFallout = max(l.now, end), false
}

// BeginSettling makes Busy cover all the work pending now and whatever follows
// from it, but not the work that deadlines cause from here on.
func (l *Loop) BeginSettling() {
	l.settling++
	l.awaited = l.work
}

// Busy reports whether awaited work is pending.
func (l *Loop) Busy() bool { return l.awaited > 0 }

// Pending describes the awaited work, soonest first.
func (l *Loop) Pending() []string {
	timers := slices.DeleteFunc(slices.Clone(l.timers), func(s slot) bool { return !l.awaits(s.timer) })
	slices.SortFunc(timers, compare)
	names := make([]string, len(timers))
	for i, t := range timers {
		names[i] = t.task.String()
	}
	return names
}

func (l *Loop) awaits(t *timer) bool { return t.work && t.fallout != l.settling }

// set arms t. A timer that is already armed keeps the earlier of the two times
// and the stronger of the two claims on settling.
func (l *Loop) set(t *timer, armed bool, at int64, work bool) {
	const step = int64(Resolution)
	at = max(l.now, (at+step-1)/step*step)
	if armed {
		l.count(t, -1)
	}
	if work && !l.awaits(t) {
		t.work, t.fallout = true, 0
		if l.inFallout {
			t.fallout = l.settling
		}
	}
	l.count(t, +1)
	if armed && t.at <= at {
		return
	}
	l.seq++
	if t.at = at; armed {
		l.timers.raise(slot{at, l.seq, t}, t.index)
	} else {
		l.timers.push(slot{at, l.seq, t})
	}
}

func (l *Loop) cancel(t *timer) {
	l.count(t, -1)
	l.timers.remove(t.index)
}

func (l *Loop) count(t *timer, delta int) {
	if t.work {
		l.work += delta
	}
	if l.awaits(t) {
		l.awaited += delta
	}
}
