package props

// A Property names something that must not happen. [Allow] switches one off.
// The name of an invariant is one too.
//
// It is an error, so that a [Custom] check can name its own:
//
//	fmt.Errorf("%w: %d claims are left", props.Property("claims-leaked"), n)
type Property string

// Error returns the name.
func (p Property) Error() string { return string(p) }

// The properties of every check.
const (
	// Panicked is a panic on the goroutine that the code was called on.
	Panicked Property = "panicked"
	// Hung is code that does not return when its context ends, stops the clock, or waits with nothing to wait for.
	Hung Property = "hung"
	// GoroutineLeaked is a goroutine that outlives the code's context by a minute.
	GoroutineLeaked Property = "goroutine-leaked"
	// APIFlooded is one call made more than a hundred times in five seconds.
	APIFlooded Property = "api-flooded"
)
