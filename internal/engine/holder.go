package engine

// A Holder is embedded in a public type, to let this module's other packages reach
// its engine with [Of] while it exports nothing more.
type Holder struct{ e *Engine }

// Hold returns a holder of e.
func Hold(e *Engine) Holder { return Holder{e} }

func (h Holder) heldEngine() *Engine { return h.e }

// Of returns the engine of a value that embeds a [Holder].
func Of(holder interface{ heldEngine() *Engine }) *Engine { return holder.heldEngine() }
