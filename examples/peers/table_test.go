package peers

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// figures are what one side took. Zero is not measured.
type figures struct {
	start, drain, fill, scenario time.Duration
	fastestDrain, slowestDrain   time.Duration
	memory                       int64   // bytes
	evicted                      float64 // pods in a drain
}

type row struct {
	work       string
	ours, peer float64
	format     func(float64) string
	target     float64 // the least ratio
	applies    bool    // whether the work is the one that the target is for
}

func table(s sizes, ours, peer figures) string {
	usual, full := s.retryDelay == fullSize.retryDelay, s.nodes == fullSize.nodes && s.pods == fullSize.pods
	var b strings.Builder
	b.WriteString("| work | fakecluster | peer | ratio | target | result |\n|---|---|---|---|---|---|\n")
	for _, r := range []row{
		{"A new cluster, ready for calls", ours.start.Seconds(), peer.start.Seconds(), seconds, 10_000, true},
		{"6 replicas under a budget brought up, drained by kubectl's package, Ready again", ours.drain.Seconds(), peer.drain.Seconds(), seconds, 2_000, usual},
		{fmt.Sprintf("%d nodes and %d pods in Deployments of %d, until Ready", s.nodes, s.pods, deploymentSize), ours.fill.Seconds(), peer.fill.Seconds(), seconds, 300, full},
		{"Peak resident memory for that", float64(ours.memory), float64(peer.memory), mebibytes, 10, full},
		{"One generated drain scenario, invariants on, against the peer's drain", ours.scenario.Seconds(), peer.drain.Seconds(), seconds, 1_000, usual},
	} {
		fmt.Fprintln(&b, r)
	}
	fmt.Fprintf(&b, "\n%s, %s/%s, %d cores. Both sides create their nodes within the time, and kubectl retries after %s.\n",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), s.retryDelay)
	fmt.Fprintf(&b, "fakecluster: %s The scenarios are drained by drain.Node.\n", ours.note(s.rounds))
	if peer == (figures{}) {
		b.WriteString("No peer was measured: FAKECLUSTER_PEER_KUBECONFIG names none.\n")
	} else {
		fmt.Fprintf(&b, "The peer: %s\n", peer.note(s.peerRounds))
	}
	return b.String()
}

// note gives the drains' range, because a peer's differ by a whole retry delay: whether it refuses an eviction is a race.
func (f figures) note(rounds int) string {
	return fmt.Sprintf("the first two rows are means of %d. A drain evicted %.1f pods, and took %s to %s.",
		rounds, f.evicted, seconds(f.fastestDrain.Seconds()), seconds(f.slowestDrain.Seconds()))
}

func (r row) String() string {
	cell := func(value float64) string {
		if value == 0 {
			return "not measured"
		}
		return r.format(value)
	}
	var ratio, result string
	if r.ours != 0 && r.peer != 0 {
		ratio = threeDigits(r.peer/r.ours) + "×"
		switch {
		case !r.applies:
			result = "not the target's work"
		case r.peer/r.ours >= r.target:
			result = "met"
		default:
			result = "missed"
		}
	}
	return fmt.Sprintf("| %s | %s | %s | %s | %.0f× | %s |", r.work, cell(r.ours), cell(r.peer), ratio, r.target, result)
}

func threeDigits(value float64) string {
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.3g", value), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func seconds(value float64) string {
	if value < 1 {
		return threeDigits(value*1000) + " ms"
	}
	return threeDigits(value) + " s"
}

func mebibytes(bytes float64) string { return fmt.Sprintf("%.0f MiB", bytes/(1<<20)) }

func TestTable(t *testing.T) {
	ours := figures{start: 250 * time.Microsecond, drain: 4 * time.Millisecond, fill: time.Second, scenario: 5 * time.Millisecond, memory: 200 << 20}
	peer := figures{start: 3210 * time.Millisecond, drain: 6 * time.Second, fill: 300 * time.Second}
	got := table(fullSize, ours, peer)
	for _, want := range []string{
		"| 0.25 ms | 3.21 s | 12800× | 10000× | met |",
		"| 4 ms | 6 s | 1500× | 2000× | missed |",
		"| 1 s | 300 s | 300× | 300× | met |",
		"| 200 MiB | not measured |  | 10× |  |",
		"| 5 ms | 6 s | 1200× | 1000× | met |",
	} {
		require.Contains(t, got, want)
	}
	small := fullSize
	small.pods = 100
	require.Contains(t, table(small, ours, peer), "| 300× | 300× | not the target's work |")
}
