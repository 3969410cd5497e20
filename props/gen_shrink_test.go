package props

import (
	"flag"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/fakecluster/fakecluster/props/internal/model"
	"github.com/fakecluster/fakecluster/props/internal/shape"
)

// genQuietT keeps a failure that is meant to happen from the test.
type genQuietT struct{ *testing.T }

func (genQuietT) Errorf(string, ...any) {}
func (genQuietT) Logf(string, ...any)   {}
func (genQuietT) Log(...any)            {}
func (genQuietT) FailNow()              {}

// genSmallest returns what rapid shrinks a bad value to.
func genSmallest[T any](t *testing.T, values *rapid.Generator[T], isBad func(T) bool) (last T) {
	old := flag.Lookup("rapid.nofailfile").Value.String()
	require.NoError(t, flag.Set("rapid.nofailfile", "true"))
	defer func() { require.NoError(t, flag.Set("rapid.nofailfile", old)) }()
	rapid.Check(genQuietT{t}, func(t *rapid.T) {
		if value := values.Draw(t, "value"); isBad(value) {
			last = value
			t.Fatal("bad")
		}
	})
	return last
}

func TestRapidShrinksToAMinimalCase(t *testing.T) {
	guarded := func(s Scenario) bool {
		return slices.ContainsFunc(s.Objects, func(obj runtime.Object) bool { _, ok := obj.(*policyv1.PodDisruptionBudget); return ok })
	}
	web := shape.New(shape.Deployment, "web", 1)
	want := Scenario{Seed: 1, Objects: []runtime.Object{shape.Node("node-1"), web.Object(), web.Budget(1, 0)}}
	require.Equal(t, want, genSmallest(t, Clusters(Bounds{}), guarded))

	small := genSmallest(t, Drains(Bounds{}), guarded)
	require.Len(t, small.Objects, 3)
	require.Empty(t, small.Faults)
	require.Empty(t, small.Changes)

	faults := genSmallest(t, Faults(want, Bounds{}), func(faults []Fault) bool {
		return slices.ContainsFunc(faults, func(f Fault) bool { return f.Kind == Killed })
	})
	require.Len(t, faults, 1)

	pod := genSmallest(t, ReachablePods(), func(*corev1.Pod) bool { return true })
	require.Len(t, pod.Spec.Containers, 1)
	require.Equal(t, corev1.ConditionTrue, model.Condition(pod, corev1.PodReady).Status)
}

func BenchmarkDrawing(b *testing.B) {
	clusters, drains, pods := Clusters(Bounds{}), Drains(Bounds{}), ReachablePods()
	for name, example := range map[string]func(int){
		"Clusters": func(i int) { clusters.Example(i) }, "Drains": func(i int) { drains.Example(i) }, "ReachablePods": func(i int) { pods.Example(i) },
	} {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				example(i)
			}
		})
	}
}
