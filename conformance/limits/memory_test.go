package limits

import (
	"context"
	"flag"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/props"
	"github.com/fakecluster/fakecluster/sim"
)

var replacements = flag.Int("limits.pods", 1000, "how many pods each test of memory replaces")

// A footprint is what a cluster holds.
type footprint struct{ bytes, objects, timers int }

func liveHeap() footprint {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	return footprint{bytes: int(stats.HeapAlloc), objects: int(stats.HeapObjects)}
}

// A meter measures what a churn leaves behind.
type meter struct {
	*churn
	ways      []way
	gone      int // pods
	evictions int
}

func newMeter(t *testing.T, ways []way, opts ...sim.Option) *meter {
	c := newCluster(t, append(opts, sim.WithNodes(3), sim.WithoutActions())...)
	m := &meter{churn: &churn{T: t, Cluster: c, api: c.Client()}, ways: ways}
	m.inside(func(e *engine.Engine) {
		e.Trace.Subscribe(func(entry *trace.Entry) {
			if _, isPod := entry.Old.(*corev1.Pod); isPod && entry.New == nil && entry.Revision != 0 {
				m.gone++
			}
			if entry.Verb == trace.Evict {
				m.evictions++
			}
		})
	})
	m.add(quota("default"))
	for _, w := range ways {
		if w.start != nil {
			w.start(m.churn)
		}
	}
	return m
}

func (m *meter) inside(f func(*engine.Engine)) {
	e := engine.Of(m.Cluster)
	m.ok(e.Do(func() error { f(e); return nil }))
}

func (m *meter) round() {
	for _, w := range m.ways {
		w.round(m.churn)
	}
}

// rest empties what is bounded but takes long to fill, and measures the rest. Timers count if they fire within 200 days.
func (m *meter) rest() footprint {
	var timers int
	m.inside(func(e *engine.Engine) { timers = -e.Loop.Steps() })
	m.ok(m.Advance(200 * 24 * time.Hour))
	m.made(m.api.CoreV1().Events("").List(m.Context(), metav1.ListOptions{Limit: 1})) // they expire when read
	m.ok(m.Compact())
	m.inside(func(e *engine.Engine) {
		timers += e.Loop.Steps()
		e.Store.BeginTime()
		for range trace.Kept {
			e.Trace.Append(trace.Entry{})
		}
	})
	held := liveHeap()
	held.timers = timers
	return held
}

// requireFlat fails if a round, of about thirty pods, leaves one object or timer behind, or a pod two dozen bytes. The slack
// is for maps, which grow in steps for a while even when their size is steady: a short run notices one object in ten pods.
func (m *meter) requireFlat(pods int) {
	const slackBytes, slackObjects, perPod = 100 << 10, 64, 24
	for range 32 { // until the scheduler has all the plans that it keeps, and the kubelets all the image IDs
		m.round()
	}
	before, first, evictions, rounds := m.rest(), m.gone, m.evictions, 0
	for logged := 0; m.gone-first < pods || rounds%2 == 1; rounds++ {
		if m.round(); (m.gone-first)/100_000 > logged {
			logged++
			m.Logf("%d pods: %.1f MiB", m.gone-first, float64(liveHeap().bytes)/(1<<20))
		}
	}
	after := m.rest()
	grown := footprint{after.bytes - before.bytes, after.objects - before.objects, after.timers - before.timers}
	m.Logf("%d pods in %d rounds left %+v", m.gone-first, rounds, grown)
	evictions = min(m.evictions-evictions, 200_000) // that are on record
	require.Less(m.T, grown.bytes, slackBytes+perPod*pods+400*evictions)
	require.Less(m.T, grown.objects, slackObjects+rounds+3*evictions)
	require.Less(m.T, grown.timers, rounds)
	require.Empty(m.T, m.Violations())
}

func TestMemoryStaysFlat(t *testing.T) {
	quiet := slices.DeleteFunc(slices.Clone(ways), func(w way) bool { return w.name == "eviction" })
	newMeter(t, quiet).requireFlat(*replacements)
}

// The invariants keep thousands of writes, so only a long run tells a leak.
func TestMemoryStaysFlatOverHTTPUnderWatch(t *testing.T) {
	const pods = 100_000
	if *replacements < pods {
		t.Skip("it needs -limits.pods 100000 or more")
	}
	m := newMeter(t, ways, sim.WithInvariants(props.Invariants()...))
	m.api = m.RESTClientset()
	observer := m.Observe("deployment/rolled")
	w, err := m.api.CoreV1().Pods("").Watch(t.Context(), metav1.ListOptions{})
	m.ok(err)
	defer w.Stop()
	var deletions atomic.Int64
	go func() {
		for event := range w.ResultChan() {
			if event.Type == watch.Deleted {
				deletions.Add(1)
			}
		}
	}()
	m.ways = append(slices.Clone(ways), way{round: func(*churn) {
		require.Eventually(t, func() bool { return int(deletions.Load()) >= m.gone }, time.Minute, 100*time.Microsecond)
	}})
	for range 300 {
		m.round()
	}
	m.requireFlat(pods)
	require.Equal(t, 2, observer.LowestReady())
}

// Here a pod lives for microseconds, so nothing expires.
func TestMemoryStaysFlatWhileTimeStandsStill(t *testing.T) {
	const tick = time.Microsecond
	fast := sim.WithDelays(sim.Delays{Controller: tick, Scheduler: tick, Binding: tick, Kubelet: tick, ContainerStart: tick})
	newMeter(t, []way{{"forced deletion", ways[0].start, func(c *churn) {
		c.ok(c.api.CoreV1().Pods("default").DeleteCollection(c.Context(), *metav1.NewDeleteOptions(0), metav1.ListOptions{}))
		c.ok(c.Advance(20 * tick))
	}}}, fast).requireFlat(*replacements)
}

func TestWithoutActionsHoldsForEveryClient(t *testing.T) {
	c := newCluster(t, sim.WithoutActions())
	account, err := c.ClientAs("default", "default")
	require.NoError(t, err)
	attached := fake.NewClientset()
	require.NoError(t, c.Attach(attached))
	use := func(client *fake.Clientset) {
		for _, call := range []func() (any, error){
			func() (any, error) { return client.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{}) },
			func() (any, error) { return client.CoreV1().Pods("").Watch(t.Context(), metav1.ListOptions{}) },
			func() (any, error) { return client.Discovery().ServerVersion() },
		} {
			_, err := call()
			assert.NoError(t, err)
			assert.Empty(t, client.Actions())
		}
	}
	for _, client := range []*fake.Clientset{c.Client(), c.ClientFor("named"), account, attached} {
		use(client)
	}
	require.NoError(t, c.Launch(t.Context(), "program", func(_ context.Context, p *sim.Process) error { use(p.Client()); return nil }))
}

// BenchmarkActions reports the bytes that the fake's list of actions keeps of a call.
func BenchmarkActions(b *testing.B) {
	pod := sim.Pod("a", sim.Requests("cpu", "1"))
	for _, verb := range []string{"create", "delete"} {
		b.Run(verb, func(b *testing.B) {
			const calls = 10_000
			for b.Loop() {
				client := newCluster(b).Client()
				for range calls {
					if pods := client.CoreV1().Pods("default"); verb == "create" {
						_, _ = pods.Create(b.Context(), pod, metav1.CreateOptions{}) // a refused call is kept all the same
					} else {
						_ = pods.Delete(b.Context(), "a", metav1.DeleteOptions{})
					}
				}
				kept := liveHeap().bytes
				client.ClearActions()
				b.ReportMetric(float64(kept-liveHeap().bytes)/calls, "kept-B/call")
			}
		})
	}
}

func newCluster(t testing.TB, opts ...sim.Option) *sim.Cluster {
	t.Helper()
	c, err := sim.New(opts...)
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return c
}
