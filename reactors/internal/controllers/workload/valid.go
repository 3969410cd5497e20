package workload

import (
	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/reactors/internal/validation"
)

// Valid reports whether a fixture, with its defaults set, is complete enough to run. If not, it gets a warning.
func Valid(e *engine.Engine, obj kinds.Object) bool {
	errs := validation.Create(obj)
	if len(errs) > 0 {
		e.WarnAbout(obj, errs[0].Field, "this fixture is not valid, so its controller leaves it alone: "+errs[0].ErrorBody())
	}
	return len(errs) == 0
}
