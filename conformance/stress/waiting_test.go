package stress

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/sim"
)

func listNodes(c *sim.Cluster) error { return waysBack[0].call(c) }

func TestOtherWaysForAHookToWaitForItself(t *testing.T) {
	for name, wait := range map[string]func(*testing.T, *sim.Cluster) func(){
		"over a socket": func(t *testing.T, c *sim.Cluster) func() {
			door := served(t, c)
			return func() {
				_, err := door.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
				assert.ErrorContains(t, err, blocked)
			}
		},
		"by polling": func(_ *testing.T, c *sim.Cluster) func() {
			return func() {
				var done atomic.Bool
				go func() { c.Pods(); done.Store(true) }()
				for !done.Load() {
					time.Sleep(time.Millisecond)
				}
			}
		},
		"for a mutex that a caller holds": func(_ *testing.T, c *sim.Cluster) func() {
			var mu sync.Mutex
			mu.Lock()
			entered := make(chan struct{})
			go func() { defer mu.Unlock(); <-entered; c.Pods() }()
			return func() { close(entered); mu.Lock() }
		},
	} {
		t.Run(name, func(t *testing.T) {
			stepped.run(t, func(t *testing.T, c *sim.Cluster) {
				require.NoError(t, validating(c, wait(t, c)))
				require.ErrorContains(t, createPod(c), blocked)
			}, sim.WithStallLimit(10*time.Millisecond))
		})
	}
}

// holdUp has a hook start callers that it does not wait for, and then dawdle. All must succeed.
func holdUp(t *testing.T, c *sim.Cluster, dawdle func()) {
	var innocent sync.WaitGroup
	require.NoError(t, validating(c, func() {
		for _, way := range waysBack[:len(waysBack)-1] {
			innocent.Go(func() { assert.NoError(t, way.call(c), way.name) })
		}
		dawdle()
	}))
	assert.NoError(t, createPod(c))
	innocent.Wait()
	require.NoError(t, c.Settle())
}

func TestASlowHookIsNotTakenForStuck(t *testing.T) {
	t.Run("it computes for many times the limit", func(t *testing.T) {
		stepped.run(t, func(t *testing.T, c *sim.Cluster) {
			holdUp(t, c, func() {
				for start := time.Now(); time.Since(start) < 100*time.Millisecond; {
					runtime.Gosched()
				}
			})
		}, sim.WithStallLimit(10*time.Millisecond))
	})
	t.Run("it waits within the limit", func(t *testing.T) {
		wallClock.run(t, func(t *testing.T, c *sim.Cluster) { holdUp(t, c, func() { <-time.After(20 * time.Millisecond) }) })
	})
	t.Run("it sleeps in a bubble", func(t *testing.T) {
		sim.Test(t, func(t *testing.T, c *sim.Cluster) { holdUp(t, c, func() { time.Sleep(9 * time.Minute) }) })
	})
	t.Run("many runs of it add up to more than the limit", func(t *testing.T) {
		sim.Test(t, func(t *testing.T, c *sim.Cluster) {
			require.NoError(t, validating(c, func() { time.Sleep(9 * time.Minute) }))
			var wg sync.WaitGroup
			wg.Go(func() { assert.NoError(t, c.Add(sim.Pod("a"), sim.Pod("b"), sim.Pod("c"))) })
			time.Sleep(time.Second)
			assert.Len(t, c.Pods(), 3)
			wg.Wait()
		})
	})
}

func TestAHookMayCallAnotherClusterWhoseOwnHookIsRunning(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		other, err := sim.New()
		require.NoError(t, err)
		defer other.Close()
		require.NoError(t, validating(other, func() { time.Sleep(2 * time.Second) }))
		require.NoError(t, validating(c, func() {
			time.Sleep(time.Second)
			assert.NoError(t, listNodes(other))
		}))
		var wg sync.WaitGroup
		wg.Go(func() { assert.NoError(t, createPod(other)) })
		assert.NoError(t, createPod(c))
		wg.Wait()
	})
}

func TestAHookIsKnownFromAnyDepthOfCalls(t *testing.T) {
	var dive func(depth int, f func() error) error
	dive = func(depth int, f func() error) error {
		if depth == 0 {
			return f()
		}
		return dive(depth-1, f)
	}
	stepped.run(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, validating(c, func() { _ = dive(1000, c.Settle) }))
		require.ErrorContains(t, dive(1000, func() error { return createPod(c) }), `the hook is "rogue"`)
	})
}

func TestCloseDoesNotWaitForEverForAHook(t *testing.T) {
	inEachMode(t, func(t *testing.T, m mode) {
		m.run(t, func(t *testing.T, c *sim.Cluster) {
			entered, release, created := make(chan struct{}), make(chan struct{}), make(chan error)
			w, err := c.Client().CoreV1().Secrets("").Watch(context.Background(), metav1.ListOptions{})
			require.NoError(t, errors.Join(err, validating(c, func() { close(entered); <-release })))
			go func() { created <- createPod(c) }()
			<-entered

			c.Close()

			close(release)
			require.ErrorContains(t, <-created, blocked)
			_, open := <-w.ResultChan()
			require.False(t, open)
			require.Empty(t, sim.List[*corev1.Namespace](c))
		}, sim.WithStallLimit(10*time.Millisecond))
	})
}
