package stress

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fakecluster/fakecluster/props"
	"github.com/fakecluster/fakecluster/sim"
)

// Clusters that share a seed share their names and UIDs, so anything kept by those outside a cluster would show.
func TestTwoHundredClustersAtOnceEachRunAsAlone(t *testing.T) {
	const clusters, seeds = 200, 5
	objects := []runtime.Object{sim.Deployment("web", 2, sim.Requests("cpu", "100m")), sim.Budget("web", sim.MinAvailable(1))}
	shared := []sim.Option{sim.WithNodes(2), sim.WithInvariants(props.Invariants()...), sim.WithStallLimit(10 * patience)}
	story := func(t *testing.T, i int, midway func()) (lines []string) {
		[]mode{stepped, inBubble}[i%2].run(t, func(t *testing.T, c *sim.Cluster) {
			require.NoError(t, errors.Join(c.Add(objects...), c.Settle()))
			midway()
			err := bothDoors(c)[i/2%2].CoreV1().Pods("default").EvictV1(t.Context(), &policyv1.Eviction{ObjectMeta: named(c.Pods()[0].Name)})
			require.NoError(t, errors.Join(err, c.Settle()))
			require.Empty(t, c.Violations())
			for _, entry := range c.Trace() {
				lines = append(lines, briefly(entry))
			}
		}, append([]sim.Option{sim.WithSeed(uint64(i % seeds))}, shared...)...)
		return lines
	}
	var alone [4 * seeds][]string // each seed, in each mode, through each door
	for i := range alone {
		alone[i] = story(t, i, func() {})
	}
	require.NotEqual(t, alone[0], alone[4])

	// Subtests that are run from goroutines are not held to -parallel.
	var tests sync.WaitGroup
	arrivals, allAlive := make(chan struct{}, clusters), make(chan struct{})
	for i := range clusters {
		tests.Go(func() {
			arrive := sync.OnceFunc(func() { arrivals <- struct{}{} })
			defer arrive() // if it has failed, or -run has left it out
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				require.Equal(t, alone[i%len(alone)], story(t, i, func() { arrive(); <-allAlive }))
			})
		})
	}
	for range clusters {
		<-arrivals
	}
	close(allAlive)
	tests.Wait()
}

// briefly gives an entry with its exact time, and the UID and version of its object.
func briefly(entry sim.TraceEntry) string {
	line := fmt.Sprint(entry.Time.UnixMicro(), " ", entry)
	if obj, ok := entry.Object.(sim.Object); ok {
		line += fmt.Sprint(" ", obj.GetUID(), " ", obj.GetResourceVersion())
	}
	return line
}
