package endpointslice

import (
	"time"

	"github.com/fakecluster/fakecluster/internal/engine"
)

// Start adds the controller to e. It reacts to a change after about delay.
func Start(*engine.Engine, time.Duration) { /* STUB */ }
