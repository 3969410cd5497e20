package props_test

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fakecluster/fakecluster/props"
)

var costScenarios = flag.Int("cost.scenarios", 0, "time this many drain scenarios in TestDrainScenarioCost")

// TestDrainScenarioCost is a benchmark in the form of a test, since a bubble needs a *testing.T. It asserts nothing
// about time. One round draws a scenario of the default generator, and judges drain.Node on it with the invariants on.
func TestDrainScenarioCost(t *testing.T) {
	if *costScenarios == 0 {
		t.Skip("run by make bench")
	}
	if os.Getenv("GOGC") == "" {
		defer debug.SetGCPercent(debug.SetGCPercent(100)) // Go's default, which TestMain raises
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start := time.Now()
	result := props.Drain(ourDrain, props.WithRuns(*costScenarios), props.WithSeed(1)).Find(t)
	elapsed := time.Since(start)
	runtime.ReadMemStats(&after)
	require.Nil(t, result.Failure)
	n := uint64(result.Coverage.Scenarios)
	fmt.Printf("BenchmarkDrainScenario\t%d\t%d ns/op\t%d B/op\t%d allocs/op\n",
		n, uint64(elapsed)/n, (after.TotalAlloc-before.TotalAlloc)/n, (after.Mallocs-before.Mallocs)/n)
}
