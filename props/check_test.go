package props_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"pgregory.net/rapid"

	"github.com/fakecluster/fakecluster/props"
	"github.com/fakecluster/fakecluster/sim"
)

func twoNodes(objects ...runtime.Object) props.Scenario {
	return props.Scenario{Seed: 1, Node: "node-1", Objects: append([]runtime.Object{sim.Node("node-1"), sim.Node("node-2")}, objects...)}
}

func always(s props.Scenario) props.Option {
	return props.WithGenerator(rapid.Custom(func(t *rapid.T) props.Scenario {
		s.Seed = rapid.Uint64().Draw(t, "seed")
		return s
	}))
}

func TestShrinkingTakesAScenarioApartAndStaysOnItsProperty(t *testing.T) {
	web := sim.Deployment("web", 9, sim.Requests("cpu", "100m"))
	web.Annotations = map[string]string{"matters": "yes", "other": "no"}
	s := twoNodes(sim.Deployment("db", 3), web, sim.Budget("web", sim.MinAvailable(8)), sim.Service("web"))
	s.Scripts = []props.Script{{Pods: "app=web", ReadyAfter: time.Second}}
	s.Faults = []props.Fault{{Kind: props.PodCrashes, Target: "app=db"}}

	f := props.Custom(func(_ context.Context, r *props.Run) error {
		if d := sim.Get[*appsv1.Deployment](r.Cluster, "web"); d != nil && d.Annotations["matters"] != "" && *d.Spec.Replicas >= 3 {
			return fmt.Errorf("%w: web has %d", props.Property("too-many"), *d.Spec.Replicas)
		}
		return errors.New("every smaller scenario fails too, but differently")
	}, always(s)).Find(t).Failure

	require.Equal(t, props.Property("too-many"), f.Property)
	require.Equal(t, "web has 3", f.Message)
	require.False(t, f.Flaky)
	require.Equal(t, `kind: Scenario
version: 1
seed: 1
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      matters: "yes"
    labels:
      app: web
    name: web
  spec:
    replicas: 3
    selector:
      matchLabels:
        app: web
    template:
      metadata:
        labels:
          app: web
      spec:
        containers:
        - image: example.com/app:1
          name: main
`, f.Scenario.String())
	require.EqualValues(t, 9, *web.Spec.Replicas, "the user's objects are left alone")
	require.Len(t, web.Annotations, 2)
}

func TestAFailureThatComesAndGoesSaysSo(t *testing.T) {
	for first := range 3 {
		runs := first
		f := props.Custom(func(context.Context, *props.Run) error {
			if runs++; runs%4 == 0 {
				return nil
			}
			return errors.New("mostly")
		}, always(props.Scenario{})).Find(t).Failure

		require.True(t, f.Flaky)
	}
}

func TestCodeThatMisbehavesFailsOnlyItsScenario(t *testing.T) {
	list := func(ctx context.Context, c kubernetes.Interface) {
		_, _ = c.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	}
	for _, test := range []struct {
		want    props.Property
		message string
		drain   func(context.Context, kubernetes.Interface)
	}{
		{props.Panicked, "(?s)oops.*check_test.go", func(context.Context, kubernetes.Interface) { panic("oops") }},
		{props.Hung, "(?s)did not return.*check_test.go", func(context.Context, kubernetes.Interface) { select {} }},
		{props.Hung, "did not return", func(ctx context.Context, c kubernetes.Interface) {
			for ; ; time.Sleep(time.Second) {
				list(ctx, c)
			}
		}},
		{props.APIFlooded, `"list pods" 101 times`, func(ctx context.Context, c kubernetes.Interface) {
			for {
				list(ctx, c)
			}
		}},
		{props.GoroutineLeaked, "(?s)started by .*check_test.go", func(context.Context, kubernetes.Interface) { go func() { select {} }() }},
	} {
		for _, opts := range [][]props.Option{nil, {props.OverHTTP()}} {
			f := props.Drain(func(ctx context.Context, c kubernetes.Interface, _ string) error {
				test.drain(ctx, c)
				return nil
			}, append(opts, props.Allow(props.LeftSchedulable))...).Try(t, twoNodes())

			require.NotNil(t, f, test.want)
			require.Equal(t, test.want, f.Property)
			require.Regexp(t, test.message, f.Message)
		}
	}
}

func TestChangesAndFaultsHappenAtTheirMoments(t *testing.T) {
	settings := func(data ...string) *corev1.ConfigMap {
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "settings"}, Data: map[string]string{data[0]: data[1]}}
	}
	s := twoNodes(settings("a", "1"), sim.Pod("slow", sim.OnNode("node-1")))
	s.Changes = []props.Change{
		{When: props.When{After: 2 * time.Second}, Object: settings("b", "2")},
		{When: props.When{After: 3 * time.Second, Before: &sim.Calls{Verbs: []string{"get"}, Skip: 1}}, Object: settings("a", "1"), Delete: true},
		{When: props.When{After: 6 * time.Second}, Object: settings("c", "3")},
		{When: props.When{Vacated: "app=slow"}, Object: settings("d", "4")},
	}
	s.Faults = []props.Fault{
		{Kind: props.ServerError, When: props.When{After: 7 * time.Second}, For: time.Second},
		{Kind: props.PodDeleted, When: props.When{After: 9 * time.Second}, Target: "app=slow"},
	}
	var seen []string

	f := props.Custom(func(ctx context.Context, r *props.Run) error {
		client := r.Client.CoreV1().ConfigMaps("default")
		_, err := client.Patch(ctx, "settings", "application/merge-patch+json", []byte(`{"data":{"ours":"0"}}`), metav1.PatchOptions{})
		time.Sleep(time.Second / 2)
		for ; len(seen) < 14; time.Sleep(time.Second) {
			if got, err := client.Get(ctx, "settings", metav1.GetOptions{}); err == nil {
				seen = append(seen, fmt.Sprint(got.Data))
			} else {
				seen = append(seen, strings.Fields(err.Error())[0])
			}
		}
		return err
	}).Try(t, s)

	require.Nil(t, f)
	require.Equal(t, []string{
		"map[a:1 ours:0]", "map[a:1 ours:0]", "map[b:2 ours:0]", "map[b:2 ours:0]", "configmaps", "configmaps", "map[c:3]", "Internal", "map[c:3]",
	}, seen[:9])
	require.Equal(t, "map[d:4]", seen[13])
}

func TestInvariantsOfOnesOwnAreProperties(t *testing.T) {
	noPods := sim.Always("no-pods", func(sim.Write[*corev1.Pod]) error { return errors.New("here is one") })
	nothing := func(context.Context, *props.Run) error { return nil }
	s := twoNodes(sim.Pod("a"))

	f := props.Custom(nothing, props.WithCluster(sim.WithInvariants(noPods))).Try(t, s)

	require.Equal(t, props.Property("no-pods"), f.Property)
	require.Equal(t, "Pod default/a: here is one", f.Message)
	require.Nil(t, props.Custom(nothing, props.WithCluster(sim.WithInvariants(noPods)), props.Allow("no-pods")).Try(t, s))
}

func TestCoverageCountsScenarios(t *testing.T) {
	n := 0
	coverage := props.Custom(func(_ context.Context, r *props.Run) error {
		if n++; n%2 == 0 {
			r.Cover("even")
			r.Cover("even")
		}
		return nil
	}, always(twoNodes()), props.WithRuns(6)).Find(t).Coverage

	require.Equal(t, props.Coverage{Scenarios: n, Situations: map[string]int{"even": n / 2}}, coverage)
}

// TestChild fails on purpose, so it does something only when TestFailingRuns starts it.
func TestChild(t *testing.T) {
	idle := func(context.Context, kubernetes.Interface, string) error { return nil }
	switch os.Getenv("PROPS_CHILD") {
	case "":
		require.NotNil(t, props.Drain(idle).Find(t).Failure)
	case "run":
		props.Drain(idle, props.Allow(props.LeftSchedulable)).Run(t)
	case "replay":
		props.Drain(idle).Replay(t, os.Getenv("PROPS_FOLDER"))
	case "vacuous":
		props.Drain(idle, props.Allow(props.LeftSchedulable), always(twoNodes()), props.WithRuns(2)).Run(t)
	case "option":
		props.Drain(idle, props.WithRuns(0)).Run(t)
	case "nil":
		props.Drain(nil).Run(t)
	case "seeded":
		props.Drain(idle, props.Allow(props.LeftSchedulable), props.WithSeed(7)).Run(t)
	case "misuse":
		t.Run("empty", new(props.Check).Run)
		t.Run("bounds", props.Drain(idle, props.WithBounds(props.Bounds{Nodes: props.Between(0, 2)})).Run)
		sim.Test(t, func(t *testing.T, _ *sim.Cluster) { props.Drain(idle).Run(t) })
	case "invalid":
		s := twoNodes()
		s.Faults = []props.Fault{{Kind: props.Timeout, When: props.When{After: time.Hour}, Calls: sim.Calls{Resource: "pdos"}}}
		props.Drain(idle).Try(t, s)
	}
}

func TestFailingRuns(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "saved")
	child := func(name string, env ...string) string {
		cmd := exec.Command(os.Args[0], "-test.run=^TestChild$")
		cmd.Env = append(append(os.Environ(), "PROPS_CHILD="+name, "PROPS_FOLDER="+folder, "RAPID_CHECKS=50", "FAKECLUSTER_SAVE="), env...)
		out, err := cmd.CombinedOutput()
		require.Error(t, err, "%s", out)
		return string(out)
	}
	story := regexp.MustCompile(`(?s)pods-left: .*The scenario has 1 node and 1 pod.*kind: Scenario.*What happened.*drain returns nil`)

	first := child("run", "FAKECLUSTER_SEED=random")
	require.Regexp(t, story, first)
	seed := regexp.MustCompile(`(FAKECLUSTER_SEED=\d+) go test -run '\^TestChild\$'`).FindStringSubmatch(first)[1]
	again := child("run", seed, "FAKECLUSTER_SAVE="+folder)
	require.Equal(t, story.FindString(first), story.FindString(again))
	require.Contains(t, again, "This was scenario 1.")
	require.Contains(t, again, "It is saved as "+filepath.Join(folder, "TestChild-pods-left-"))
	require.Regexp(t, story, child("replay"))

	require.Contains(t, child("vacuous"), "nothing was tested, since it never happened that a pod had to leave the node")
	require.Contains(t, child("option"), "props.WithRuns(0): the number must be positive")
	require.Contains(t, child("nil"), "the function to check is nil")
	require.Regexp(t, `scenario \d+\. To replay it:\s+RAPID_CHECKS=\d+ FAKECLUSTER_SEED=7 go test`, child("seeded"))
	require.Regexp(t, `(?s)the Check is empty.*a drain needs a node.*run it outside sim.Test`, child("misuse"))
	require.EqualError(t, props.Converge(nil), "props: Converge: the cluster is nil")
	require.Regexp(t, `the scenario cannot run: faults\[0\]: .*pdos`, child("invalid"))
}
