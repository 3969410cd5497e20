package props_test

import (
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"pgregory.net/rapid"

	"github.com/fakecluster/fakecluster/props"
	"github.com/fakecluster/fakecluster/sim"
)

func TestCorrectControllers(t *testing.T) {
	t.Run("by name", checkMirror((*mirror).byName, flawless)(props.WithRuns(60)).Run)
	t.Run("generated names", checkMirror((*mirror).generated, flawless)(props.WithRuns(60)).Run)
	t.Run("finalizer", checkMirror((*mirror).finalized, flawless)(props.WithRuns(60)).Run)
	t.Run("pods", checkPodOwner(flawless)(props.WithRuns(40)).Run)
	t.Run("over HTTP", checkMirror((*mirror).byName, flawless)(props.OverHTTP(), props.WithRuns(20)).Run)
}

func FuzzController(f *testing.F) { checkMirror((*mirror).generated, flawless)().Fuzz(f) }

// reporter creates one ConfigMap, and exits if that fails. It is given the number of its start in this cluster.
func reporter(value func(start int) string) func(context.Context, *props.Run) error {
	starts := map[*sim.Cluster]int{}
	return func(ctx context.Context, r *props.Run) error {
		starts[r.Cluster]++
		report := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "report"}, Data: map[string]string{"value": value(starts[r.Cluster])}}
		if _, err := r.Client.CoreV1().ConfigMaps("default").Create(ctx, report, metav1.CreateOptions{}); err != nil {
			return err
		}
		<-ctx.Done()
		return nil
	}
}

func TestWhatAControllerMayDifferIn(t *testing.T) {
	s := props.Scenario{Faults: []props.Fault{{Kind: props.ServerError, Calls: sim.Calls{Times: 1}}}}
	f := props.Controller(reporter(strconv.Itoa)).Try(t, s)
	require.NotNil(t, f)
	require.Equal(t, props.Diverged, f.Property)
	require.Contains(t, f.Message, `ConfigMap default/report: data.value is "1" without faults, "2" with them`)

	for name, check := range map[string]*props.Check{
		"a time":       props.Controller(reporter(func(int) string { return time.Now().Format(time.RFC3339) })),
		"a password":   props.Controller(reporter(func(int) string { return rand.Text() })),
		"Allow":        props.Controller(reporter(strconv.Itoa), props.Allow(props.Diverged)),
		"a whole kind": props.Controller(reporter(strconv.Itoa), props.WithNormalizer(func(u *unstructured.Unstructured) bool { return u.GetKind() != "ConfigMap" })),
		"a field": props.Controller(reporter(strconv.Itoa), props.WithNormalizer(func(u *unstructured.Unstructured) bool {
			unstructured.RemoveNestedField(u.Object, "data", "value")
			return true
		})),
	} {
		require.Nil(t, check.Try(t, s), name)
	}
}

func TestAControllerThatExitsOrNeverWrites(t *testing.T) {
	exits := func(context.Context, *props.Run) error { return errors.New("no") }
	f := props.Controller(exits).Try(t, props.Scenario{})
	require.NotNil(t, f)
	require.Equal(t, props.Exited, f.Property)
	require.Nil(t, props.Controller(exits, props.Allow(props.Exited)).Try(t, props.Scenario{}))

	result := props.Controller(func(ctx context.Context, _ *props.Run) error {
		<-ctx.Done()
		return nil
	}, props.WithRuns(10)).Find(t)
	require.Nil(t, result.Failure)
	require.Contains(t, result.Coverage.String(), "never  the controller wrote something")
}

// poller calls f every tenth of a second for three seconds.
func poller(f func(context.Context, corev1client.ConfigMapInterface)) *props.Check {
	return props.Controller(func(ctx context.Context, r *props.Run) error {
		for i := 0; i < 30 && ctx.Err() == nil; i++ {
			f(ctx, r.Client.CoreV1().ConfigMaps("default"))
			time.Sleep(100 * time.Millisecond)
		}
		<-ctx.Done()
		return nil
	})
}

func TestWhatAControllerLeavesOfADeletedObject(t *testing.T) {
	source := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "source"}}
	s := props.Scenario{
		Objects: []runtime.Object{source},
		Changes: []props.Change{{When: props.When{After: time.Second}, Object: source, Delete: true}},
		Faults:  []props.Fault{{Kind: props.ServerError, For: 2 * time.Second}},
	}
	backUp := func(ctx context.Context, maps corev1client.ConfigMapInterface) {
		if _, err := maps.Get(ctx, "source", metav1.GetOptions{}); err == nil {
			_, _ = maps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "back-up"}}, metav1.CreateOptions{})
		}
	}
	keepsBackUp := poller(backUp)
	require.Nil(t, keepsBackUp.Try(t, s))

	seenOnlyWhenStale := s
	seenOnlyWhenStale.Changes = []props.Change{{When: props.When{After: 1500 * time.Millisecond}, Object: source, Delete: true}}
	seenOnlyWhenStale.Faults = []props.Fault{{Kind: props.StaleReads, Delay: time.Second}}
	result := props.Controller(func(ctx context.Context, r *props.Run) error {
		time.Sleep(2 * time.Second)
		backUp(ctx, r.Client.CoreV1().ConfigMaps("default"))
		<-ctx.Done()
		return nil
	}, props.WithGenerator(rapid.Just(seenOnlyWhenStale)), props.WithRuns(1)).Find(t)
	require.Nil(t, result.Failure)
	require.Equal(t, 1, result.Coverage.Situations["a difference was ignored, since it also arose without faults"])

	s.Changes, s.Faults[0].For = nil, 5*time.Second
	require.NotNil(t, keepsBackUp.Try(t, s), "the source is still there")
}

func TestAControllerThatFloods(t *testing.T) {
	for name, loop := range map[string]func(context.Context, corev1client.ConfigMapInterface){
		"retries a fault with no back-off": func(ctx context.Context, maps corev1client.ConfigMapInterface) {
			for ctx.Err() == nil {
				if _, err := maps.List(ctx, metav1.ListOptions{}); err == nil {
					return
				}
				time.Sleep(10 * time.Millisecond)
			}
		},
		"generates objects without end": func(ctx context.Context, maps corev1client.ConfigMapInterface) {
			for ctx.Err() == nil {
				_, _ = maps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "more-"}}, metav1.CreateOptions{})
			}
		},
	} {
		f := poller(loop).Try(t, props.Scenario{Faults: []props.Fault{{Kind: props.ServerError, For: 2 * time.Second}}})
		require.NotNil(t, f, name)
		require.Equal(t, props.APIFlooded, f.Property, name)
	}
}

func TestAControllersTimelineTellsOfFaultsAndTheCollector(t *testing.T) {
	source := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "a"}}
	f := checkMirror((*mirror).generated, retriesCreate)().Try(t, props.Scenario{
		Objects: []runtime.Object{source},
		Changes: []props.Change{{When: props.When{After: time.Second}, Object: source, Delete: true}, {When: props.When{After: 3 * time.Second}, Object: source}},
		Faults:  []props.Fault{{Kind: props.LostReply, When: props.When{After: 2 * time.Second}, Calls: sim.Calls{Times: 1}}},
	})
	require.NotNil(t, f)
	timeline := strings.Join(f.Timeline, "\n")
	require.Contains(t, timeline, ": LostReply: ")
	require.Contains(t, timeline, "garbage-collector delete Secret default/a-")
	require.NotContains(t, timeline, "cancelled")
}
