// Package cost measures, for benchmarks, what package testing does not: CPU time and memory.
package cost

import (
	"flag"
	"runtime"
	"runtime/debug"
	"testing"
	"time"
)

var full = flag.Bool("bench.full", false, "also run the benchmarks of 5,000 nodes, which take minutes and gigabytes")

// PodsPerNode is how full the benchmarks' clusters are.
const PodsPerNode = 30

// Nodes returns the sizes of cluster to try: those given and, with -bench.full, 5,000.
func Nodes(sizes ...int) []int {
	if *full {
		return append(sizes, 5_000)
	}
	return sizes
}

// A Meter sums up runs of some work in a benchmark's loop.
type Meter struct {
	cpu        time.Duration
	live, peak uint64 // bytes
}

// Measure times work and nothing else of the loop's turn. The process first gives its
// free memory back, so that the work starts as it would in a new one.
func (m *Meter) Measure(b *testing.B, work func()) {
	b.StopTimer()
	debug.FreeOSMemory()
	resetPeak()
	before := CPUTime()
	b.StartTimer()
	work()
	b.StopTimer()
	m.cpu, m.peak = m.cpu+CPUTime()-before, max(m.peak, peakBytes())
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	m.live = memory.HeapAlloc
}

// Report adds the figures to the benchmark's line. CPU time and the peak of resident memory are known on Linux only.
func (m *Meter) Report(b *testing.B, pods int) {
	perPod := func(d time.Duration) float64 { return float64(d.Microseconds()) / float64(b.N*pods) }
	b.ReportMetric(perPod(b.Elapsed()), "µs/pod")
	b.ReportMetric(float64(m.live)/float64(pods)/(1<<10), "live-KiB/pod")
	if m.peak > 0 {
		b.ReportMetric(perPod(m.cpu), "cpu-µs/pod")
		b.ReportMetric(float64(m.peak)/(1<<20), "peak-MiB")
	}
}
