// Package bubble runs tests in testing/synctest bubbles, and turns the ways in
// which a bubble hangs or aborts into failures that name their cause.
package bubble

import (
	"context"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// Inside reports whether the calling goroutine is in a bubble. A bubble's clock
// is the only one without a monotonic reading, which is far cheaper to check than
// a stack trace. Neither sign is documented, so a test pins both.
func Inside() bool {
	now := time.Now()
	return now == now.Round(0) //nolint:staticcheck // Equal ignores the monotonic reading
}

// The last of apimachinery's error handlers limits the rate of errors by the time
// of the previous one. If that was read off the real clock, it sleeps for decades
// in a bubble. Without any sleep, a loop that logs errors would stop the clock.
// The slice has no lock, so it is only safe to change during initialisation.
func init() {
	const rateLimiter = 1
	if len(utilruntime.ErrorHandlers) <= rateLimiter {
		return
	}
	original := utilruntime.ErrorHandlers[rateLimiter]
	utilruntime.ErrorHandlers[rateLimiter] = func(ctx context.Context, err error, msg string, keysAndValues ...any) {
		if Inside() {
			time.Sleep(time.Millisecond)
			return
		}
		original(ctx, err, msg, keysAndValues...)
	}
}
