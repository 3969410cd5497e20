// Package seeded makes this module's property tests repeatable, and quick.
package seeded

import (
	"cmp"
	"flag"
	"os"
	"runtime/debug"
	"testing"
)

// Main runs a package's tests with a fixed seed for rapid. For other cases, set
// RAPID_SEED to another number, or to 0 for a random one.
//
// It also spends memory to save collections, unless GOGC is set or benchmarks run:
// those measure what users get.
func Main(m *testing.M) {
	if err := flag.Set("rapid.seed", cmp.Or(os.Getenv("RAPID_SEED"), "1")); err != nil {
		panic(err)
	}
	flag.Parse() // the command line wins
	if os.Getenv("GOGC") == "" && flag.Lookup("test.bench").Value.String() == "" {
		debug.SetGCPercent(400)
	}
	os.Exit(m.Run())
}
