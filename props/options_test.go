package props

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fakecluster/fakecluster/sim"
)

func TestOptionsThatWouldMisleadAreRefused(t *testing.T) {
	nothing := func(context.Context, *Run) error { return nil }
	require.ErrorContains(t, Custom(nothing, WithNormalizer(func(*unstructured.Unstructured) bool { return true })).err, "only for props.Controller")
	require.ErrorContains(t, Custom(nothing, WithCluster(sim.WithSeed(7))).try(t, Scenario{Seed: 1}).invalid, "use props.WithSeed")
}
