//go:build !linux

package cost

import "time"

// CPUTime returns the user and system time that the process has used, or zero if that is unknown.
func CPUTime() time.Duration { return 0 }

func resetPeak() {}

func peakBytes() uint64 { return 0 }
