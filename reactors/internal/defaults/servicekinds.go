package defaults

import (
	"github.com/fakecluster/fakecluster/internal/kinds"
)

func serviceKinds(obj kinds.Object) filler {
	return nil
}
