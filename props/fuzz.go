package props

import (
	"encoding/binary"
	"flag"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

const (
	corpusSize = 16
	// seedBytes is about what one scenario draws, so that most mutations matter.
	seedBytes = 8 << 10
	// paddingBytes follow every input, since rapid skips one that runs out.
	paddingBytes = 256 << 10
	// The fuzzing engine gives up on an input after ten seconds.
	fuzzShrinkTime = 4 * time.Second
)

// Fuzz makes the check a native fuzz target, with a seed corpus that a plain "go test" runs:
//
//	func FuzzDrain(f *testing.F) { props.Drain(myDrain).Fuzz(f) }
//
// The check shrinks scenarios itself, so -fuzzminimizetime defaults to zero.
func (c *Check) Fuzz(f *testing.F) {
	f.Helper()
	generator, padding := c.mustGenerate(f), randomBytes(corpusSize, paddingBytes)
	for seed := range uint64(corpusSize) {
		f.Add(randomBytes(seed, seedBytes))
	}
	defer withoutMinimizing(flag.CommandLine)()
	f.Fuzz(func(t *testing.T, input []byte) {
		var s Scenario
		// Drawing inside a generator keeps rapid from logging the value.
		draw := rapid.Custom(func(t *rapid.T) bool {
			s = generator.Draw(t, "scenario")
			return true
		})
		rapid.MakeFuzz(func(t *rapid.T) { draw.Draw(t, "a scenario") })(t, slices.Concat(input, padding))
		if out := c.mustTry(t, s); out.failure != nil {
			failure := c.shrink(t, out, fuzzShrinkTime)
			t.Fatalf("%s\n%s", failure, save(t, failure, "go test -run '^"+f.Name()+"$'"))
		}
	})
}

// withoutMinimizing keeps the fuzzing engine from minimizing inputs, unless the command line asks for that.
// Nearly every input reaches new code, and the engine would spend a minute on each.
func withoutMinimizing(flags *flag.FlagSet) (restore func()) {
	limit, given := flags.Lookup("test.fuzzminimizetime"), false
	flags.Visit(func(f *flag.Flag) { given = given || f == limit })
	if limit == nil || given {
		return func() {}
	}
	before := limit.Value.String()
	_ = limit.Value.Set("0s") // at worst, fuzzing is slow
	return func() { _ = limit.Value.Set(before) }
}

func randomBytes(seed uint64, n int) []byte {
	data := make([]byte, 0, n)
	for source := rand.NewPCG(seed, 0); len(data) < n; {
		data = binary.LittleEndian.AppendUint64(data, source.Uint64())
	}
	return data
}
