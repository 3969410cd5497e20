package props_test

import (
	"context"
	"testing"

	"k8s.io/client-go/kubernetes"

	"github.com/fakecluster/fakecluster/props"
	"github.com/fakecluster/fakecluster/runners/drain"
)

func ourDrain(ctx context.Context, c kubernetes.Interface, node string) error {
	_, err := drain.Node(ctx, c, node)
	return err
}

func TestOurDrain(t *testing.T) { props.Drain(ourDrain).Run(t) }

func TestOurDrainOverHTTP(t *testing.T) {
	props.Drain(ourDrain, props.OverHTTP(), props.WithRuns(50)).Run(t)
}

func FuzzOurDrain(f *testing.F) { props.Drain(ourDrain).Fuzz(f) }
