package stress

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"

	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

const (
	closed = "the cluster is closed"
	decade = 10 * 365 * 24 * time.Hour
)

// A crowd is goroutines that only Close can end.
type crowd struct {
	t            *testing.T
	c            *sim.Cluster
	begun, ended sync.WaitGroup
}

// repeat calls f until it fails, which it must do for the reason given.
func (cr *crowd) repeat(name, reason string, f func(i int) error) {
	cr.begun.Add(1)
	cr.ended.Go(func() {
		cr.begun.Done()
		var err error
		for i := 0; err == nil; i++ {
			err = f(i)
			_ = cr.c.Clock().Sleep(context.Background(), 10*time.Millisecond) // f is to notice Close by itself
			runtime.Gosched()
		}
		assert.ErrorContains(cr.t, err, reason, name)
	})
}

// use keeps calls, a watch, a log and a delayed call going through a door. A socket just breaks, so the reason may be any.
func (cr *crowd) use(m mode, door kubernetes.Interface, name, reason string) {
	ctx := context.Background()
	cr.repeat(name+" writes", reason, func(i int) error { _, err := writeSecret(ctx, door, fmt.Sprint(name, i)); return err })
	cr.repeat(name+" watches", reason, func(int) error {
		w, err := door.CoreV1().Secrets("").Watch(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for range w.ResultChan() {
		}
		return errors.New(closed)
	})
	if name != "fake" {
		log, err := door.CoreV1().Pods("default").GetLogs("db-0", &corev1.PodLogOptions{Follow: true}).Stream(ctx)
		require.NoError(cr.t, err)
		cr.repeat(name+" follows a log", reason, func(int) error { _, err := io.Copy(io.Discard, log); return errors.Join(err, log.Close()) })
	}
	if m != stepped { // where a delay would only move the clock
		cr.repeat(name+" is delayed", reason, func(int) error {
			_, err := door.CoreV1().LimitRanges("default").Create(ctx, &corev1.LimitRange{ObjectMeta: named(name)}, metav1.CreateOptions{})
			return err
		})
	}
}

func (cr *crowd) drive(m mode) {
	c, ctx := cr.c, context.Background()
	cr.repeat("Settle", closed, func(i int) error { return errors.Join(c.Add(sim.Job(fmt.Sprint("job-", i))), c.Settle()) })
	cr.repeat("Advance", closed, func(int) error { return c.Advance(time.Second) })
	cr.repeat("Exec", closed, func(int) error { _, _, err := c.Exec(ctx, "", "db-0", "", "hostname"); return err })
	cr.repeat("Launch", closed, func(int) error {
		return c.Launch(ctx, "idle", func(ctx context.Context, _ *sim.Process) error { <-ctx.Done(); return context.Cause(ctx) })
	})
	if m == stepped {
		return
	}
	cr.repeat("a long sleep", closed, func(int) error { return c.Clock().Sleep(ctx, decade) })
	cr.repeat("a long Advance", closed, func(int) error { return c.Advance(decade) })
	cr.repeat("a long downtime", closed, func(int) error {
		return c.Launch(ctx, "doomed", func(ctx context.Context, p *sim.Process) error {
			_, err := p.Client().CoreV1().Nodes().List(ctx, metav1.ListOptions{})
			return err
		})
	})
}

func closeTwiceAtOnce(t *testing.T, c *sim.Cluster) {
	var wg sync.WaitGroup
	for range 2 {
		wg.Go(func() {
			c.Close()
			assert.ErrorContains(t, c.Advance(0), closed)
			c.Close()
		})
	}
	wg.Wait()
}

func TestCloseInTheMiddleOfEverything(t *testing.T) {
	inEachMode(t, func(t *testing.T, m mode) {
		for round := range 2 * *scale {
			m.run(t, func(t *testing.T, c *sim.Cluster) { closeAfter(t, m, c, round%8*10) }, sim.WithNodes(2))
		}
	})
}

// closeAfter starts everything, and closes the cluster once it has seen so many writes to Secrets.
func closeAfter(t *testing.T, m mode, c *sim.Cluster, writes int) {
	require.NoError(t, errors.Join(c.Add(sim.StatefulSet("db", 1)), c.Settle(), validating(c, runtime.Gosched)))
	_, delayErr := c.Inject(sim.Calls{Resource: "limitranges"}, sim.Latency(24*time.Hour))
	_, killErr := c.Inject(sim.Calls{Caller: "doomed"}, sim.Kill(24*time.Hour))
	_, lagErr := c.Inject(sim.Calls{Resource: "pods"}, sim.WatchLags(time.Second))
	progress, watchErr := c.Client().CoreV1().Secrets("").Watch(t.Context(), metav1.ListOptions{})
	require.NoError(t, errors.Join(delayErr, killErr, lagErr, watchErr))

	ctx, stopInformers := context.WithCancel(t.Context())
	cr := &crowd{t: t, c: c}
	for i, door := range everyDoor(t, m, c) {
		cr.use(m, door, []string{"fake", "http", "socket"}[i], []string{closed, closed, ""}[i])
		factory := informers.NewSharedInformerFactory(door, 0)
		factory.Core().V1().Pods().Informer()
		factory.Start(ctx.Done())
		if m == inBubble { // elsewhere client-go may be in a back-off, of real time, that it does not cut short
			defer factory.Shutdown()
		}
	}
	defer stopInformers()
	cr.drive(m)
	cr.begun.Wait()
	for range writes {
		<-progress.ResultChan()
	}

	before := c.Clock().Now()
	closeTwiceAtOnce(t, c)
	cr.ended.Wait()

	if m == inBubble {
		require.Less(t, time.Since(before), time.Second, "nobody sleeps on")
	}
}

func TestCloseCutsALongAdvanceShort(t *testing.T) {
	stepped.run(t, func(t *testing.T, c *sim.Cluster) {
		var calls atomic.Int64
		begun, advanced := make(chan struct{}), make(chan error)
		require.NoError(t, c.AddController("ticks", reactors.ControllerFunc(func(client reactors.Client, _ types.NamespacedName) error {
			if calls.Add(1) == 1 {
				close(begun)
			}
			client.RequeueAfter(time.Millisecond)
			return nil
		}), reactors.For[*corev1.Node]()))
		go func() { advanced <- c.Advance(decade) }() // weeks of work
		<-begun

		closeTwiceAtOnce(t, c)

		require.ErrorContains(t, <-advanced, closed)
	}, sim.WithNodes(1))
}
