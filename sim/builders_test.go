package sim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/sim"
)

func TestEachStateBuildsWhatItSelects(t *testing.T) {
	c := stepped(t, sim.WithNodes(1))
	require.NoError(t, c.Advance(time.Hour))
	states := []sim.PodState{sim.Pending, sim.Unready, sim.Ready, sim.Terminating, sim.Succeeded, sim.Failed}
	for _, state := range states {
		require.NoError(t, c.Add(sim.Pod(string(state), state, sim.OnNode("node-1"), sim.Age(time.Minute))))
	}
	require.NoError(t, c.Settle())
	for _, state := range states {
		pods := c.Pods(state)
		require.Len(t, pods, 1)
		require.Equal(t, string(state), pods[0].Name)
		require.Equal(t, time.Minute, c.Clock().Now().Sub(pods[0].CreationTimestamp.Time))
		require.Empty(t, pods[0].Annotations)
	}
	require.Equal(t, 30*time.Second, c.Pods(sim.Terminating)[0].DeletionTimestamp.Sub(c.Clock().Now()))
}

func TestEachTraitBuildsWhatItSelects(t *testing.T) {
	for _, trait := range []sim.Trait{
		sim.OnNode("n"), sim.InNamespace("kube-system"), sim.Labeled("tier", ""), sim.Named("renamed"), sim.Image("i"), sim.OwnedBy(sim.DaemonSet("d")),
	} {
		c := stepped(t, sim.WithObjects(sim.Pod("with", trait), sim.Pod("without")))
		require.Len(t, c.Pods(trait), 1)
		require.NotEqual(t, "without", c.Pods(trait)[0].Name)
	}
}

func TestBuildersPanicOnNonsense(t *testing.T) {
	for want, build := range map[string]func(){
		`sim.Deployment("a"): a PodState does not apply to a Deployment`:                                    func() { sim.Deployment("a", 1, sim.Ready) },
		`sim.Deployment("a"): -1 is not a replica count`:                                                    func() { sim.Deployment("a", -1) },
		`sim.Budget("a"): OnNode does not apply to a Budget`:                                                func() { sim.Budget("a", sim.MinAvailable(1), sim.OnNode("n")) },
		`sim.Pod("a"): Age(-1s): an age must not be negative`:                                               func() { sim.Pod("a", sim.Age(-time.Second)) },
		`sim.Pod("a"): "Running" is not a PodState: use a constant such as sim.Ready`:                       func() { sim.Pod("a", sim.PodState("Running")) },
		`sim.Pod("a"): Requests("cpu", "x"): want a quantity that is not negative, such as "500m" or "2Gi"`: func() { sim.Pod("a", sim.Requests("cpu", "x")) },
	} {
		require.PanicsWithValue(t, want, build)
	}
}

func TestAddIsAllOrNothing(t *testing.T) {
	c := stepped(t, sim.WithNodes(1))
	w, err := c.Client().CoreV1().Pods("").Watch(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	shop := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}

	err = c.Add(sim.Pod("a", sim.Ready), sim.Deployment("web", 1, sim.InNamespace("shop")), shop, sim.Pod("Bad"))

	require.ErrorContains(t, err, `Pod default/Bad: Pod "Bad" is invalid: metadata.name`)
	require.NoError(t, c.Settle())
	require.Empty(t, c.Pods())
	require.Empty(t, w.ResultChan())
	require.NoError(t, c.Add(sim.Deployment("web", 1, sim.InNamespace("shop")), shop))
}

func TestObserverFollowsOwnershipNotLabels(t *testing.T) {
	c := stepped(t, sim.WithNodes(1))
	require.NoError(t, c.Add(sim.Deployment("web", 2), sim.Deployment("canary", 1, sim.Labeled("app", "web"), sim.Labeled("track", "canary"))))
	early := c.Observe("default/deployments/web")
	require.NoError(t, c.Settle())
	web := c.Observe("deployment/web")
	require.Equal(t, []int{0, 2, 2}, []int{early.LowestReady(), early.Ready(), web.LowestReady()})

	require.NoError(t, c.Client().CoreV1().Pods("default").DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	require.NoError(t, c.Settle())
	require.Equal(t, []int{0, 2}, []int{web.LowestReady(), web.Ready()})

	for name, want := range map[string]string{"web": "want kind/name", "secret/web": "not a kind of workload", "deployment/wbe": "there is no Deployment default/wbe"} {
		require.ErrorContains(t, c.Observe(name).Err(), want)
		require.Equal(t, -1, c.Observe(name).LowestReady())
	}
}
