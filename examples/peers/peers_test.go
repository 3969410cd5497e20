package peers

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type sizes struct {
	nodes, pods, rounds, peerRounds, scenarios int
	retryDelay                                 time.Duration
}

var (
	fullSize = sizes{nodes: 500, pods: 15_000, rounds: 500, peerRounds: 10, scenarios: 300, retryDelay: 5 * time.Second}

	enabled    = flag.Bool("peers", false, "run TestPeers")
	nodes      = flag.Int("nodes", fullSize.nodes, "nodes of the large cluster")
	pods       = flag.Int("pods", fullSize.pods, "pods of the large cluster")
	rounds     = flag.Int("rounds", fullSize.rounds, "starts and drains to time on fakecluster")
	peerRounds = flag.Int("peer-rounds", fullSize.peerRounds, "starts and drains to time on the peer")
	scenarios  = flag.Int("scenarios", fullSize.scenarios, "generated scenarios to time")
	retryDelay = flag.Duration("retry-delay", fullSize.retryDelay, "kubectl's wait after a refused eviction, on both sides")
)

// TestPeers is a benchmark in the form of a test, since a bubble needs a *testing.T.
// It fails if the work was not done, and never on a figure.
func TestPeers(t *testing.T) {
	if !*enabled {
		t.Skip("run by make peers")
	}
	s := sizes{*nodes, *pods, *rounds, *peerRounds, *scenarios, *retryDelay}
	require.Positive(t, min(s.nodes, s.pods, s.rounds, s.peerRounds, s.scenarios), "every size must be at least 1")
	require.LessOrEqual(t, s.pods, s.nodes*podsPerNode, "a node has room for %d pods", podsPerNode)
	p := peerFromEnvironment(t)
	if p.kubeconfig == "" {
		fmt.Print(table(s, measureSimulator(t, s), figures{}))
		return
	}
	p.check(t)
	ours := measureSimulator(t, s) // first, so that a peer that we start does not share the cores
	fmt.Print(table(s, ours, p.measure(t, s)))
}

// repeat returns n results of f, after one that warms the side up and does not count.
func repeat[T any](n int, f func() T) (results []T) {
	for range n + 1 {
		results = append(results, f())
	}
	return results[1:]
}

func mean(times []time.Duration) (sum time.Duration) {
	for _, d := range times {
		sum += d
	}
	return sum / time.Duration(len(times))
}

// timeDrains times n drains, each on a bed of its own.
func (f *figures) timeDrains(n int, retryDelay time.Duration, onBed func(work func(bed))) {
	var times []time.Duration
	evicted := 0
	for _, d := range repeat(n, func() (d drained) {
		onBed(func(b bed) { d = b.drain(retryDelay) })
		return d
	}) {
		times, evicted = append(times, d.took), evicted+d.evicted
	}
	f.drain, f.fastestDrain, f.slowestDrain = mean(times), slices.Min(times), slices.Max(times)
	f.evicted = float64(evicted) / float64(n)
}

func TestSmallSizeOnTheSimulator(t *testing.T) {
	s := sizes{nodes: 3, pods: 120, rounds: 2, scenarios: 3, retryDelay: fullSize.retryDelay}
	ours := measureSimulator(t, s)
	require.InDelta(t, 2, ours.evicted, 0)
	require.Contains(t, table(s, ours, figures{}), "No peer was measured")
}

func TestOnlyAnUnusedPeerIsTakenAndItIsLeftSo(t *testing.T) {
	onSimulator(t, func(b bed) {
		require.ErrorContains(b.t, checkUnused(b.ctx, b.client), "already has the namespace")
		b.fill(2, 4)
		require.ErrorContains(b.t, checkUnused(b.ctx, b.client), "already has nodes")

		cleanUp(b)

		require.NoError(b.t, checkUnused(b.ctx, b.client))
		left, err := b.client.CoreV1().Pods("").List(b.ctx, metav1.ListOptions{})
		require.NoError(b.t, err)
		require.Empty(b.t, left.Items)
	})
}
