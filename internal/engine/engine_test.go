package engine

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fakecluster/fakecluster/internal/loop"
)

func TestAPanicStopsTheEngineAndFreesTheLock(t *testing.T) {
	e := New(time.Unix(1e9, 0), 1, 0)
	loop.NewQueue(e.Loop, "broken", time.Second, func(key string) { panic("bad " + key) }).Add("key")

	require.ErrorContains(t, e.Settle(), "the simulator panicked, which is a bug in it: bad key")
	require.ErrorContains(t, e.Advance(time.Second), "bad key")
	e.Close()
	require.ErrorContains(t, e.Failure(), "bad key")
}

func TestWarningsAreBounded(t *testing.T) {
	e := New(time.Unix(1e9, 0), 1, 0)
	for i := range 2 * maxWarnings {
		e.Warn(Warning{Object: string(rune('a' + i))})
	}
	warnings := e.Warnings()
	require.Len(t, warnings, maxWarnings+1)
	require.Contains(t, warnings[maxWarnings].Message, "the rest are dropped")
}
