package props

import (
	"github.com/fakecluster/fakecluster/internal/invariant"
	"github.com/fakecluster/fakecluster/props/internal/safety"
	"github.com/fakecluster/fakecluster/sim"
)

// Invariants returns all the invariants of this package, for any test:
//
//	sim.Test(t, f, sim.WithInvariants(props.Invariants()...))
func Invariants() []sim.Invariant {
	return []sim.Invariant{PodsMoveForward()}
}

// PodsMoveForward is "pods-move-forward": phases and restart counts do not go back.
func PodsMoveForward() sim.Invariant {
	return sim.Invariant(invariant.New("pods-move-forward", safety.Forward))
}
