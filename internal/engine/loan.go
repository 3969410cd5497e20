package engine

import "sync/atomic"

// A Loan is what a reactors.Handle is made of. It lends the engine to a user's function, which may keep it for too long.
type Loan struct{ engine *atomic.Pointer[Engine] }

// Lend returns a loan that lasts until it is ended.
func (e *Engine) Lend() Loan {
	l := Loan{&atomic.Pointer[Engine]{}}
	l.engine.Store(e)
	return l
}

// End ends the loan.
func (l Loan) End() { l.engine.Store(nil) }

// Engine returns nil if the loan has ended, or is the zero value.
func (l Loan) Engine() *Engine {
	if l.engine == nil {
		return nil
	}
	return l.engine.Load()
}
