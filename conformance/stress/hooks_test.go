package stress

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/scheduler"
	"github.com/fakecluster/fakecluster/sim"
)

type podRequest = reactors.Request[*corev1.Pod]

func createPod(c *sim.Cluster) error {
	_, err := c.RESTClientset().CoreV1().Pods("default").Create(context.Background(), sim.Pod("a"), metav1.CreateOptions{})
	return err
}

func settlePod(c *sim.Cluster) error { return errors.Join(c.Add(sim.Pod("a")), c.Settle()) }

func validating(c *sim.Cluster, f func()) error {
	return c.Admit(reactors.Validating("rogue", func(*podRequest) error { f(); return nil }))
}

func running(c *sim.Cluster, reconcile func(reactors.Client), watch reactors.Watch) error {
	return c.AddController("rogue", reactors.ControllerFunc(func(client reactors.Client, _ types.NamespacedName) error { reconcile(client); return nil }), watch)
}

// hooks are all the callbacks that run under the cluster's lock. Each is named "rogue", calls f, and is then set off.
var hooks = []struct {
	name string
	run  func(c *sim.Cluster, f func()) error
}{
	{"mutating", func(c *sim.Cluster, f func()) error {
		return errors.Join(c.Admit(reactors.Mutating("rogue", func(*podRequest) error { f(); return nil })), createPod(c))
	}},
	{"validating an Add", func(c *sim.Cluster, f func()) error { return errors.Join(validating(c, f), settlePod(c)) }},
	{"validating a built-in controller", func(c *sim.Cluster, f func()) error {
		return errors.Join(validating(c, f), c.Add(sim.ReplicaSet("web", 1)), c.Settle())
	}},
	{"validating a user's controller", func(c *sim.Cluster, f func()) error {
		write := func(client reactors.Client) { _, _ = reactors.Create(client, sim.Pod("a")) }
		return errors.Join(validating(c, f), running(c, write, reactors.For[*corev1.Node]()), c.Settle())
	}},
	{"validating an eviction", func(c *sim.Cluster, f func()) error {
		return errors.Join(c.Admit(reactors.Validating("rogue", func(*reactors.Request[*policyv1.Eviction]) error { f(); return nil })), settlePod(c),
			c.Client().CoreV1().Pods("default").EvictV1(context.Background(), &policyv1.Eviction{ObjectMeta: named("a")}))
	}},
	{"filter", func(c *sim.Cluster, f func()) error {
		return errors.Join(c.ExtendScheduler(scheduler.Filter("rogue", func(*corev1.Pod, scheduler.Node) error { f(); return nil })), settlePod(c))
	}},
	{"score", func(c *sim.Cluster, f func()) error {
		return errors.Join(c.ExtendScheduler(scheduler.Score("rogue", 1, func(*corev1.Pod, scheduler.Node) int64 { f(); return 0 })), settlePod(c))
	}},
	{"exec", func(c *sim.Cluster, f func()) error {
		setUp := errors.Join(c.Script(sim.Named("a"), kubeletsim.OnExec("rogue", func(*kubeletsim.Process) int { f(); return 0 })), settlePod(c))
		_, _, err := c.Exec(context.Background(), "", "a", "", "rogue")
		return errors.Join(setUp, err)
	}},
	{"invariant", func(c *sim.Cluster, f func()) error {
		return errors.Join(c.Enforce(sim.Always("rogue", func(sim.Write[*corev1.Pod]) error { f(); return nil })), settlePod(c))
	}},
	{"controller", func(c *sim.Cluster, f func()) error {
		return errors.Join(running(c, func(reactors.Client) { f() }, reactors.For[*corev1.Pod]()), settlePod(c))
	}},
	{"mapping", func(c *sim.Cluster, f func()) error {
		mapped := reactors.Mapped(func(*corev1.Pod) []types.NamespacedName { f(); return nil })
		return errors.Join(running(c, func(reactors.Client) {}, mapped), settlePod(c))
	}},
}

// waysBack are the ways into a cluster. Close comes last.
var waysBack = []struct {
	name string
	call func(*sim.Cluster) error
}{
	{"the fake", func(c *sim.Cluster) error {
		_, err := c.ClientFor("inner").CoreV1().Nodes().List(context.Background(), metav1.ListOptions{})
		return err
	}},
	{"HTTP", func(c *sim.Cluster) error {
		_, err := c.RESTClientset().CoreV1().Nodes().List(context.Background(), metav1.ListOptions{})
		return err
	}},
	{"Tracker", func(c *sim.Cluster) error {
		return c.Client().Tracker().Add(&corev1.Secret{ObjectMeta: named("tracked")})
	}},
	{"Pods", func(c *sim.Cluster) error { c.Pods(); return nil }},
	{"Warnings", func(c *sim.Cluster) error { c.Warnings(); return nil }},
	{"Add", func(c *sim.Cluster) error { return c.Add(&corev1.Secret{ObjectMeta: named("added")}) }},
	{"Settle", (*sim.Cluster).Settle},
	{"Advance", func(c *sim.Cluster) error { return c.Advance(time.Second) }},
	{"Close", func(c *sim.Cluster) error { c.Close(); return nil }},
}

// await runs f on a goroutine of its own, which f may end.
func await(f func()) {
	var wg sync.WaitGroup
	wg.Go(f)
	wg.Wait()
}

// complaints sets a hook off to misbehave once, and returns all that a user is then told: errors, the trace and violations.
func complaints(c *sim.Cluster, run func(*sim.Cluster, func()) error, misbehave func()) string {
	var err error
	first := true
	await(func() {
		err = run(c, func() {
			if first {
				first = false
				misbehave()
			}
		})
	})
	return fmt.Sprint(err, c.Settle(), c.Trace(), c.Violations())
}

func TestAHookThatPanicsIsNamed(t *testing.T) {
	inEachMode(t, func(t *testing.T, m mode) {
		for _, hook := range hooks {
			m.run(t, func(t *testing.T, c *sim.Cluster) {
				require.Regexp(t, `rogue" panicked: oops`, complaints(c, hook.run, func() { panic("oops") }), hook.name)
			}, sim.WithNodes(2))
		}
	})
}

func TestAHookThatEndsItsGoroutineStopsTheCluster(t *testing.T) {
	inEachMode(t, func(t *testing.T, m mode) {
		for _, hook := range hooks {
			m.run(t, func(t *testing.T, c *sim.Cluster) {
				w, err := c.Client().CoreV1().Secrets("").Watch(t.Context(), metav1.ListOptions{})
				require.NoError(t, err)

				complaints(c, hook.run, runtime.Goexit)

				require.ErrorContains(t, c.Settle(), `rogue" ended its goroutine, as t.Fatal and require do`, hook.name)
				_, open := <-w.ResultChan()
				require.False(t, open, "nobody is left waiting for an event")
			}, sim.WithNodes(2))
		}
	})
}

// pairs calls f with every hook and way back in or, unless all are asked for, with each of either in some pair.
func pairs(t *testing.T, m mode, all bool, f func(t *testing.T, c *sim.Cluster, run func(*sim.Cluster, func()) error, back func()), opts ...sim.Option) {
	for i, hook := range hooks {
		for j, way := range waysBack {
			if all || *scale > 1 || i%len(waysBack) == j {
				t.Run(hook.name+" calls "+way.name, func(t *testing.T) {
					m.run(t, func(t *testing.T, c *sim.Cluster) { f(t, c, hook.run, func() { _ = way.call(c) }) }, append(opts, sim.WithNodes(2))...)
				})
			}
		}
	}
}

func TestAHookThatCallsBackIsNamed(t *testing.T) {
	inEachMode(t, func(t *testing.T, m mode) {
		pairs(t, m, m == stepped, func(t *testing.T, c *sim.Cluster, run func(*sim.Cluster, func()) error, back func()) {
			require.Regexp(t, `use the hook's Handle: the hook is "(OnExec )?rogue"`, complaints(c, run, back))
		})
	})
}

const blocked = `rogue" has been blocked for over`

func TestAHookThatWaitsForAnotherGoroutineToCallBackStopsTheCluster(t *testing.T) {
	inEachMode(t, func(t *testing.T, m mode) {
		pairs(t, m, m == inBubble, func(t *testing.T, c *sim.Cluster, run func(*sim.Cluster, func()) error, back func()) {
			complaints(c, run, func() { await(back) })
			require.ErrorContains(t, c.Settle(), blocked)
		}, sim.WithStallLimit(10*time.Millisecond))
	})
}
