package props_test

import (
	"context"
	"testing"

	"github.com/fakecluster/fakecluster/props"
)

// converges holds the simulator itself to its invariants while faults last, and to convergence after them.
func converges(_ context.Context, r *props.Run) error {
	if r.OutlastFaults(); len(r.Cluster.Pods()) > 0 {
		r.Cover("the cluster had pods at the end")
	}
	return props.Converge(r.Cluster)
}

func clusterFaults() props.Option {
	return props.WithBounds(props.Bounds{FaultKinds: []props.FaultKind{props.NodeLost, props.KubeletDown, props.PodCrashes, props.PodDeleted, props.ControllerPaused}})
}

func TestOurSimulator(t *testing.T) { props.Custom(converges, clusterFaults()).Run(t) }

func TestSavedScenariosRaiseNoAlarm(t *testing.T) {
	props.Custom(converges).Replay(t, "testdata/scenarios")
}

func FuzzOurSimulator(f *testing.F) { props.Custom(converges, clusterFaults()).Fuzz(f) }
