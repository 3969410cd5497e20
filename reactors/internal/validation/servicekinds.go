package validation

import (
	"github.com/fakecluster/fakecluster/internal/kinds"
)

func serviceKinds(obj kinds.Object) checker {
	return nil
}
