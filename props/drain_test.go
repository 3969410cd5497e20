package props_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/kubernetes"

	"github.com/fakecluster/fakecluster/props"
	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

func ourDrain(ctx context.Context, c kubernetes.Interface, node string) error {
	_, err := drain.Node(ctx, c, node)
	return err
}

func TestOurDrain(t *testing.T) { props.Drain(ourDrain).Run(t) }

func TestOurDrainOverHTTP(t *testing.T) {
	props.Drain(ourDrain, props.OverHTTP(), props.WithRuns(50)).Run(t)
}

func TestAFaultThatNeverEndsExcusesADrain(t *testing.T) {
	s := twoNodes(sim.Deployment("web", 2))
	s.Faults = []props.Fault{{Kind: props.ServerError, Calls: sim.Calls{Resource: "pods/eviction"}, For: props.Never}}
	require.Nil(t, props.Drain(ourDrain).Try(t, s))
	require.Nil(t, props.Drain(abortsOnEvictError.drain).Try(t, s))

	s.Faults[0].Calls.Times = 1
	require.Equal(t, props.GaveUpOnFault, props.Drain(abortsOnEvictError.drain).Try(t, s).Property)
}

func TestAHangNamesThePodThatCouldLeave(t *testing.T) {
	f := props.Drain(func(ctx context.Context, _ kubernetes.Interface, _ string) error {
		<-ctx.Done()
		return ctx.Err()
	}).Try(t, twoNodes(sim.Deployment("web", 2)))

	require.Contains(t, f.Message, "although it could have evicted default/web-")
}

func FuzzOurDrain(f *testing.F) { props.Drain(ourDrain).Fuzz(f) }
