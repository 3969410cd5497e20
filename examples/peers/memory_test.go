package peers

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"
)

// resident sums a field of the processes' status, in bytes: VmRSS for now, or VmHWM for the peak. It is 0 outside Linux.
func resident(field string, pids ...string) (bytes int64, err error) {
	if runtime.GOOS != "linux" {
		return 0, nil
	}
	for _, pid := range pids {
		status, err := os.ReadFile("/proc/" + pid + "/status")
		var kib int64
		if err == nil {
			_, value, _ := strings.Cut(string(status), "\n"+field+":")
			_, err = fmt.Sscan(value, &kib)
		}
		if err != nil {
			return 0, fmt.Errorf("reading the memory of process %s: %w", pid, err)
		}
		bytes += kib << 10
	}
	return bytes, nil
}

// peakDuring samples what the processes hold together while f runs. The sum of their own peaks would overstate it.
func peakDuring(pids []string, f func()) (peak int64, err error) {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	var sampler sync.WaitGroup
	sampler.Go(func() {
		for err == nil && ctx.Err() == nil {
			select {
			case <-ctx.Done():
			case <-time.After(250 * time.Millisecond):
			}
			var now int64
			now, err = resident("VmRSS", pids...)
			peak = max(peak, now)
		}
	})
	f()
	stop()
	sampler.Wait()
	return peak, err
}
