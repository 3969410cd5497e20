package sim_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/sim"
)

func TestAScriptThatReachesNothingIsAWarning(t *testing.T) {
	c := stepped(t, sim.WithNodes(1), sim.WithObjects(sim.Pod("fixture", sim.Ready)))
	slow := kubeletsim.StopsAfter(time.Second)
	for _, pods := range []sim.Trait{
		sim.Labeled("app", "web"), sim.Named("fixture"), sim.Named("brief"), sim.OwnedBy(sim.Deployment("web", 1)),
		sim.Labeled("app", "wbe"), sim.Named("web"), sim.OnNode("node1"), sim.Image("web"), sim.InNamespace("shop"), sim.OwnedBy(sim.Job("web")),
	} {
		require.NoError(t, c.Script(pods, slow))
	}
	require.NoError(t, c.Script(sim.Labeled("app", "web"), slow.In("main"), slow.In("mian")))
	require.NoError(t, c.Script(sim.Named("nobody"), kubeletsim.Defaults()))
	require.NoError(t, c.Add(sim.Deployment("web", 1), sim.Pod("brief")))
	require.NoError(t, c.Settle())
	require.NoError(t, c.Client().CoreV1().Pods("default").Delete(t.Context(), "brief", metav1.DeleteOptions{}))
	require.NoError(t, c.Settle())
	require.NoError(t, c.Script(sim.Named("brief"), slow))

	var want []sim.Warning
	for _, pod := range []string{
		"with the label app=wbe", `named "web"`, `on the node "node1"`, `with the image "web"`, `in the namespace "shop"`, "of Job default/web",
		`with the label app=web that has a container "mian"`,
	} {
		want = append(want, sim.Warning{Message: "a script has reached nothing so far: there has been no pod " + pod})
	}
	require.Equal(t, want, c.Warnings())
	require.Contains(t, c.Diagnosis(), "app=wbe")
}

func TestGetTakesNamesAsExplainDoes(t *testing.T) {
	c := stepped(t, sim.WithNodes(1), sim.WithObjects(
		sim.Deployment("web", 0), sim.Deployment("api", 0, sim.InNamespace("shop")),
		sim.Deployment("other", 0, sim.InNamespace("deploy")), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "deploy"}},
	))
	for _, name := range []string{"web", "default/web", "deployment/web", "default/deployments/web", "shop/deployment/api", "deploy/other"} {
		require.NotNil(t, sim.Get[*appsv1.Deployment](c, name), name)
	}
	for _, name := range []string{"api", "shop/web", "deployment/api", "deploy/web"} {
		require.Nil(t, sim.Get[*appsv1.Deployment](c, name), name)
	}
	require.NotNil(t, sim.Get[*corev1.Node](c, "node/node-1"))
	for want, get := range map[string]func(){
		`"shop/pod/api" cannot name a Deployment`: func() { sim.Get[*appsv1.Deployment](c, "shop/pod/api") },
		`"default/node-1" cannot name a Node`:     func() { sim.Get[*corev1.Node](c, "default/node-1") },
		"dynamic.NewForConfig":                    func() { sim.Get[*unstructured.Unstructured](c, "web") },
	} {
		func() {
			defer func() { require.Contains(t, fmt.Sprint(recover()), want) }()
			get()
		}()
	}
}

func TestLabelsReplaceTheSelectorOfABudgetOrService(t *testing.T) {
	front := map[string]string{"tier": "front"}
	require.Equal(t, front, sim.Budget("front-pdb", sim.MinAvailable(1), sim.Labeled("tier", "front")).Spec.Selector.MatchLabels)
	require.Equal(t, front, sim.Service("shop", sim.Labeled("tier", "front")).Spec.Selector)
	require.Equal(t, map[string]string{"app": "shop", "tier": "front"}, sim.Service("shop", sim.Labeled("app", "shop"), sim.Labeled("tier", "front")).Spec.Selector)
}

func TestNewRefusesOptionsThatOnlyTestHeeds(t *testing.T) {
	_, err := sim.New(sim.WithReport("run.html"))
	require.ErrorContains(t, err, "Record")
	_, err = sim.New(sim.WithTimeLimit(time.Hour))
	require.ErrorContains(t, err, "sim.WithTimeLimit is only for sim.Test")
}

func TestTheOuterTestsContextIsNoPartOfTheBubble(t *testing.T) {
	outer := t.Context()
	sim.Test(t, func(t *testing.T, _ *sim.Cluster) {
		require.NotNil(t, outer.Done()) // if that made the channel, ending the outer test would be fatal
	})
}

func TestACreationTimeSetOnABuiltPodStays(t *testing.T) {
	c := stepped(t, sim.WithStartTime(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)))
	pod, created := sim.Pod("a", sim.Ready), c.Clock().Now().Add(-time.Hour)
	pod.CreationTimestamp = metav1.NewTime(created)
	require.NoError(t, c.Add(pod))
	require.Equal(t, created, c.Pods()[0].CreationTimestamp.UTC())
}
