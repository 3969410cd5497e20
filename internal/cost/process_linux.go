package cost

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"
)

// CPUTime returns the user and system time that the process has used, or zero if that is unknown.
func CPUTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// resetPeak may be refused. The peak is then that of the process's whole life, so run one case at a time.
func resetPeak() { _ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) }

func peakBytes() (kib uint64) {
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, &kib)
	return kib << 10
}
