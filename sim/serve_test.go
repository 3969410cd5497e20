package sim_test

import (
	"context"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"

	"github.com/fakecluster/fakecluster/sim"
)

func TestServeCarriesAWatchUntilItIsClosed(t *testing.T) {
	for name, end := range map[string]func(*sim.Cluster, *sim.Server){
		"server":  func(_ *sim.Cluster, s *sim.Server) { s.Close(); s.Close() },
		"cluster": func(c *sim.Cluster, _ *sim.Server) { c.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			c := stepped(t)
			server, err := c.Serve(0)
			require.NoError(t, err)
			require.Regexp(t, `^https://127\.0\.0\.1:\d+$`, server.RESTConfig().Host)
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			pods := kubernetes.NewForConfigOrDie(server.RESTConfig()).CoreV1().Pods("default")
			w, err := pods.Watch(ctx, metav1.ListOptions{})
			require.NoError(t, err)
			defer w.Stop()
			require.NoError(t, c.Add(sim.Pod("a")))
			require.Equal(t, watch.Added, (<-w.ResultChan()).Type)

			end(c, server)
			for event := range w.ResultChan() {
				require.Equal(t, watch.Error, event.Type)
			}
			require.NoError(t, ctx.Err(), "Close did not end the watch")
		})
	}
}

func TestServeIsRefused(t *testing.T) {
	c := stepped(t)
	_, err := c.Serve(-1)
	require.ErrorContains(t, err, "invalid port")
	c.Close()
	_, err = c.Serve(0)
	require.ErrorContains(t, err, "closed")
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		_, err := c.Serve(0)
		require.ErrorContains(t, err, "use RESTConfig")
	})
}

func TestAWallClockMovesByItself(t *testing.T) {
	before := time.Now().Truncate(time.Second)
	c := stepped(t, sim.WithWallClock(100), sim.WithNodes(1))
	require.False(t, c.Clock().Now().Before(before))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	w, err := c.Client().AppsV1().Deployments("default").Watch(ctx, metav1.ListOptions{})
	require.NoError(t, err)
	defer w.Stop()
	require.NoError(t, c.Add(sim.Deployment("web", 2)))
	for ready := int32(0); ready < 2; { // with no call that could move the clock
		select {
		case event := <-w.ResultChan():
			ready = event.Object.(*appsv1.Deployment).Status.ReadyReplicas
		case <-ctx.Done():
			t.Fatal(c.Diagnosis())
		}
	}
	start := c.Clock().Now()
	require.NoError(t, c.Clock().Sleep(ctx, time.Second))
	require.NoError(t, c.Advance(time.Second))
	require.GreaterOrEqual(t, c.Clock().Now().Sub(start), 2*time.Second)
	require.NoError(t, c.Add(sim.Pod("a")))
	require.NoError(t, c.Settle())
	require.Len(t, c.Pods(sim.Ready), 3)
}

func TestAWallClockIsRefused(t *testing.T) {
	for _, speed := range []float64{0, -1, 1e-300, 1e300, math.Inf(1), math.NaN()} {
		_, err := sim.New(sim.WithWallClock(speed))
		require.ErrorContains(t, err, "the speed must be between", speed)
	}
	synctest.Test(t, func(t *testing.T) {
		_, err := sim.New(sim.WithWallClock(1))
		require.ErrorContains(t, err, "bubble")
	})
}
