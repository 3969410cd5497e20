package validation

import (
	"github.com/fakecluster/fakecluster/internal/kinds"
)

func clusterKinds(obj kinds.Object) checker {
	return nil
}
