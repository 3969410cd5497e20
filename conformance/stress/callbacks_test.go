package stress

import (
	"context"
	"errors"
	"io"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiruntime "k8s.io/apimachinery/pkg/runtime"
	clienttesting "k8s.io/client-go/testing"

	"github.com/fakecluster/fakecluster/sim"
)

// A pipe calls a function whenever it is read or written.
type pipe func()

func (p pipe) Read([]byte) (int, error)    { p(); return 0, io.EOF }
func (p pipe) Write(b []byte) (int, error) { p(); return len(b), nil }

func beforeCreates(c *sim.Cluster, f func()) error {
	_, err := c.Inject(sim.Calls{Verbs: []string{"create"}}, sim.Before(func(sim.Call) { f() }))
	return err
}

func createThroughFake(c *sim.Cluster) error {
	_, err := c.Client().CoreV1().Pods("default").Create(context.Background(), sim.Pod("a"), metav1.CreateOptions{})
	return err
}

// callbacks are all those that run on their caller's goroutine, without the cluster's lock. Options,
// selectors, observers, scripts and sim.Calls are plain values, and call no code of a user's.
var callbacks = map[string]func(c *sim.Cluster, f func()) error{
	"an action before the fake": func(c *sim.Cluster, f func()) error { return errors.Join(beforeCreates(c, f), createThroughFake(c)) },
	"an action before HTTP":     func(c *sim.Cluster, f func()) error { return errors.Join(beforeCreates(c, f), createPod(c)) },
	"a prepended reactor": func(c *sim.Cluster, f func()) error {
		c.Client().PrependReactor("create", "pods", func(clienttesting.Action) (bool, apiruntime.Object, error) { f(); return false, nil, nil })
		return createThroughFake(c)
	},
	"launched code": func(c *sim.Cluster, f func()) error {
		return c.Launch(context.Background(), "code", func(context.Context, *sim.Process) error { f(); return nil })
	},
	"the reader of Load": func(c *sim.Cluster, f func()) error {
		return c.Load(io.MultiReader(pipe(f), strings.NewReader(manifest)))
	},
	"the writer of a timeline": func(c *sim.Cluster, f func()) error {
		timeline := c.Record()
		return errors.Join(c.Add(sim.Pod("a")), timeline.WriteHTML(pipe(f), ""))
	},
}

const manifest = "{apiVersion: v1, kind: Secret, metadata: {name: loaded}}"

func TestOtherCallbacksMayCallBack(t *testing.T) {
	inEachMode(t, func(t *testing.T, m mode) {
		for name, run := range callbacks {
			for _, on := range []func(func()){func(f func()) { f() }, await} {
				m.run(t, func(t *testing.T, c *sim.Cluster) {
					called := 0
					err := run(c, sync.OnceFunc(func() {
						for _, way := range waysBack {
							on(func() { assert.NoError(t, way.call(c), "%s calls %s", name, way.name) })
							called++
						}
					}))
					require.Len(t, waysBack, called, name)
					if err != nil {
						require.ErrorContains(t, err, closed, name)
					}
				}, sim.WithNodes(1))
			}
		}
	})
}

func TestOtherCallbacksPanicOrEndTheirCallerAndSpareTheCluster(t *testing.T) {
	for name, run := range callbacks {
		for want, end := range map[any]func(){"oops": func() { panic("oops") }, nil: runtime.Goexit} {
			stepped.run(t, func(t *testing.T, c *sim.Cluster) {
				await(func() {
					defer func() { assert.Equal(t, want, recover(), name) }()
					t.Errorf("%s returned %v", name, run(c, end))
				})
				_, err := c.Client().CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
				require.NoError(t, errors.Join(err, c.Add(sim.Pod("b")), c.Settle()), name)
				require.Len(t, c.Pods(sim.Named("b"), sim.Ready), 1, name)
			}, sim.WithNodes(1))
		}
	}
}

func TestAnActionsPanicReachesACallerOverASocket(t *testing.T) {
	stepped.run(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, beforeCreates(c, func() { panic("oops") }))
		_, err := served(t, c).CoreV1().Pods("default").Create(t.Context(), sim.Pod("a"), metav1.CreateOptions{})
		require.ErrorContains(t, err, "the call panicked: oops")
	})
}

func TestAnActionThatSetsItselfOffFromAnotherGoroutineComesToAnEnd(t *testing.T) {
	stepped.run(t, func(t *testing.T, c *sim.Cluster) {
		var innermost error
		_, err := c.Inject(sim.Calls{Resource: "nodes"}, sim.Before(func(sim.Call) {
			await(func() {
				if err := listNodes(c); innermost == nil {
					innermost = err
				}
			})
		}))
		require.NoError(t, errors.Join(err, listNodes(c)))
		require.ErrorContains(t, innermost, "sets itself off again")
	}, sim.WithoutActions())
}
