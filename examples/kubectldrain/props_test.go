package kubectldrain

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/kubernetes"

	"github.com/fakecluster/fakecluster/props"
)

// asCommand has the command's defaults: five seconds between tries, and no timeout.
func asCommand(ctx context.Context, client kubernetes.Interface, node string) error {
	return Node(ctx, client, node, 5*time.Second, 0)
}

// findings are what the drain check finds in kubectl. Each has its counterexample in testdata/props.
var findings = []props.Property{
	props.ReplacementEvicted, // it retries an eviction by name, with no UID precondition
	props.PodsLeft,           // it lists the pods once, so it misses one that binds just after the cordon
	props.GaveUpOnFault,      // it does not retry a 500
	props.Hung,               // it drops a pod whose eviction fails, and holds that error back while another pod is refused
}

// caseFindings are what the fixed suite adds.
var caseFindings = []props.Property{
	props.CordonedInVain,      // it never reads budgets
	props.CauseUnnamed,        // its error names the pod, but no budget or finalizer
	props.VolumesLeftAttached, // it waits only for pods
}

func onBothDoors(t *testing.T, test func(*testing.T, ...props.Option)) {
	t.Run("fake", func(t *testing.T) { test(t) })
	t.Run("HTTP", func(t *testing.T) { test(t, props.OverHTTP()) })
}

func TestPropsFindings(t *testing.T) {
	onBothDoors(t, func(t *testing.T, door ...props.Option) {
		for _, want := range findings {
			scenario, err := props.ReadScenario("testdata/props/" + string(want) + ".yaml")
			require.NoError(t, err)
			failure := props.Drain(asCommand, door...).Try(t, scenario)
			require.NotNil(t, failure, want)
			require.Equal(t, want, failure.Property, "%s", failure)
			t.Log(failure)
		}
	})
}

func TestPropsFindNothingElse(t *testing.T) {
	onBothDoors(t, func(t *testing.T, door ...props.Option) {
		props.Drain(asCommand, append(door, props.Allow(findings...), props.WithRuns(50))...).Run(t)
	})
}

func TestPropsCasesFindNothingElse(t *testing.T) {
	onBothDoors(t, func(t *testing.T, door ...props.Option) {
		allowed := slices.Concat(caseFindings, []props.Property{props.ReplacementEvicted, props.PodsLeft})
		props.Drain(asCommand, append(door, props.Allow(allowed...))...).Cases(t)
	})
}
