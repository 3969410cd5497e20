package props

import (
	"errors"

	"github.com/fakecluster/fakecluster/props/internal/liveness"
	"github.com/fakecluster/fakecluster/sim"
)

// Converge lets a cluster run after its faults have stopped, and then says what has not come right:
//
//   - a workload whose pods or status differ from what its spec and its pods say
//   - a disruption budget whose status is stale
//   - a pod that waits although a node fits it
//   - a terminating pod that nothing holds
//   - an object that outlives its owners
//   - an object that one of the cluster's components keeps writing
//
// What has a cause is no error: a pod that fits nowhere or crashes, a rollout that waits for one, a quota or
// hook that refuses, a finalizer, a stopped kubelet. A controller that is paused or switched off is no such cause.
//
// A cluster that is in order and has no deadlines ahead costs no time. Otherwise
// fifteen minutes of virtual time pass, and about forty before an error.
func Converge(c *sim.Cluster) error {
	if c == nil {
		return errors.New("props: Converge: the cluster is nil")
	}
	return liveness.Converge(c)
}
