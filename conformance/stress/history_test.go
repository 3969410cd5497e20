package stress

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/sim"
)

const callers = 64

// A history has the calls of many goroutines. Its clock is a counter, since a bubble's stands still.
type history struct {
	clock atomic.Int64
	mu    sync.Mutex
	calls []porcupine.Operation
}

func record[In, Out any](h *history, caller int, in In, call func(In) Out) Out {
	began := h.clock.Add(1)
	runtime.Gosched() // calls overlap even on one core
	out := call(in)
	ended := h.clock.Add(1)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.calls = append(h.calls, porcupine.Operation{ClientId: caller, Input: in, Call: began, Output: out, Return: ended})
	return out
}

func (h *history) check(model porcupine.Model) porcupine.CheckResult {
	return porcupine.CheckOperationsTimeout(model, h.calls, patience)
}

// amidWork runs the callers at once, while other goroutines scale a Deployment, call Settle and call Advance.
func amidWork(t *testing.T, c *sim.Cluster, caller func(int)) {
	require.NoError(t, c.Add(sim.Deployment("busy", 1)))
	var done atomic.Bool
	var drivers, group sync.WaitGroup
	drive := func(step func(int) error) {
		drivers.Go(func() {
			for i := 0; !done.Load() && assert.NoError(t, step(i)); i++ {
				assert.NoError(t, c.Advance(20*time.Millisecond))
				runtime.Gosched()
			}
		})
	}
	drive(func(int) error { return c.Settle() })
	drive(func(i int) error {
		_, err := c.Client().AppsV1().Deployments("default").Patch(t.Context(), "busy", types.MergePatchType,
			fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, 1+i%3), metav1.PatchOptions{})
		return err
	})
	for i := range callers {
		group.Go(func() { caller(i) })
	}
	group.Wait()
	done.Store(true)
	drivers.Wait()
}
