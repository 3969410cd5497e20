// Package seeded makes this module's property tests repeatable.
package seeded

import (
	"cmp"
	"flag"
	"os"
	"testing"
)

// Main runs a package's tests with a fixed seed for rapid. For other cases, set
// RAPID_SEED to another number, or to 0 for a random one.
func Main(m *testing.M) {
	if err := flag.Set("rapid.seed", cmp.Or(os.Getenv("RAPID_SEED"), "1")); err != nil {
		panic(err)
	}
	os.Exit(m.Run()) // parses the command line, which thus wins
}
