package bubble

import (
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"
)

// Both signs of a bubble are undocumented behaviour of the Go runtime.
func TestSignsOfABubble(t *testing.T) {
	require.False(t, Inside())
	require.Empty(t, current().bubble)
	synctest.Test(t, func(t *testing.T) {
		require.True(t, Inside())
		require.NotEmpty(t, current().bubble)
	})
}

func TestGoroutinesAreNamedWithTheirCreators(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		go func() { <-t.Context().Done() }()
		time.Sleep(time.Second)

		text := describe(goroutinesOf(current().bubble))

		require.Contains(t, text, "[chan receive (durable)]")
		require.Regexp(t, `started by \S+TestGoroutinesAreNamedWithTheirCreators\.func1 \(\S+bubble_test.go:\d+\)`, text)
	})
}

func TestHandleErrorSleepsAMillisecond(t *testing.T) {
	ctx := klog.NewContext(t.Context(), textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(io.Discard))))
	utilruntime.HandleErrorWithContext(ctx, errors.New("outside"), "the limiter now remembers the real clock")
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		for range 3 {
			utilruntime.HandleErrorWithContext(ctx, errors.New("inside"), "in a bubble")
		}
		require.Equal(t, 3*time.Millisecond, time.Since(start))
	})
}
