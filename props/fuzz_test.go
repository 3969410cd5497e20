package props

import (
	"flag"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestFuzzingMinimizesOnlyWhenAsked(t *testing.T) {
	const name = "test.fuzzminimizetime"
	require.NotNil(t, flag.Lookup(name), "package testing has renamed its flag")
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	limit := flags.Duration(name, time.Minute, "")

	restore := withoutMinimizing(flags)
	require.Zero(t, *limit)
	restore()
	require.Equal(t, time.Minute, *limit)

	require.NoError(t, flags.Set(name, "5s"))
	withoutMinimizing(flags)
	require.Equal(t, 5*time.Second, *limit)
}
