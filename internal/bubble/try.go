package bubble

import (
	"testing"
	"testing/synctest"
)

// An Ending says what was wrong with the way in which a bubble ended. Its zero value is nothing.
type Ending struct {
	Leaked  string // describes the goroutines that were left behind
	Stalled string // says why the bubble could not run on; it has been given up
}

// Try runs f in a bubble without ever failing t, so that a test can try many. Calls
// returns a count that grows while f works; it is called from outside the bubble.
func Try(t *testing.T, calls func() uint64, f func()) Ending {
	r := &run{brief: true, Test: Test{StallLimit: DefaultStallLimit, Progress: func() (uint64, bool) { return calls(), true }}}
	ended, leaked := make(chan string, 1), make(chan string, 1)
	go func() {
		defer func() {
			cause := recover()
			if goroutines, ok := r.leftBehind(cause); ok {
				leaked <- goroutines
				cause = nil
			}
			ended <- r.explain(cause)
		}()
		synctest.Test(t, func(*testing.T) {
			self := current()
			r.bubble.Store(&self.bubble)
			f()
		})
	}()
	ending := Ending{Stalled: r.watch(ended)}
	if len(leaked) > 0 {
		ending.Leaked = "goroutines were left behind:" + <-leaked
	}
	return ending
}

// Goroutines describes those of the caller's bubble.
func Goroutines() string {
	self := current()
	var others []goroutine
	for _, g := range goroutinesOf(self.bubble) {
		if g.id != self.id {
			others = append(others, g)
		}
	}
	return describe(others)
}
