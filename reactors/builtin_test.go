package reactors_test

import (
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

type deed struct{ actor, verb, kind string }

// deedsWithout gives every controller something to do, and returns what was done.
func deedsWithout(t *testing.T, off ...reactors.ControllerName) map[deed]bool {
	c, err := sim.New(sim.WithNodes(3), sim.WithoutControllers(off...))
	require.NoError(t, err)
	defer c.Close()
	job := sim.Job("once")
	job.Spec.TTLSecondsAfterFinished = ptr.To[int32](0)
	require.NoError(t, c.Add(sim.Deployment("web", 2), sim.Service("web"), sim.Budget("web", sim.MinAvailable(1)), sim.DaemonSet("agent"),
		sim.StatefulSet("db", 3, sim.ClaimTemplate("data", "1Gi")), job, sim.CronJob("often", "*/5 * * * *")))
	if err := c.LoadFiles([]string{"testdata/everything.yaml"}); err != nil {
		require.Equal(t, []reactors.ControllerName{reactors.ServiceAccountController}, off, "%v", err) // a pod needs its account
	}
	require.NoError(t, c.Settle())
	_ = c.Client().CoreV1().Namespaces().Delete(t.Context(), "doomed", metav1.DeleteOptions{})
	_ = c.Client().CoreV1().Pods("default").Delete(t.Context(), "scratch", metav1.DeleteOptions{})
	require.NoError(t, c.StopKubelet("node-1"))
	require.NoError(t, c.RemoveNode("node-2"))
	require.NoError(t, c.Advance(7*time.Minute))
	deeds := map[deed]bool{}
	for _, entry := range c.Trace() {
		deeds[deed{entry.Actor, entry.Verb, entry.Kind}] = true
	}
	return deeds
}

func TestEachControllerCanBeSwitchedOff(t *testing.T) {
	all := deedsWithout(t)
	for _, name := range reactors.BuiltIns() {
		undone, done := maps.Clone(all), deedsWithout(t, name)
		maps.DeleteFunc(undone, func(d deed, _ bool) bool { return done[d] })
		require.NotEmpty(t, undone, "switching off %s changed nothing", name)
	}
}
