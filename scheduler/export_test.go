package scheduler

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fakecluster/fakecluster/internal/component"
	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/seeded"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors"
)

func TestMain(m *testing.M) { seeded.Main(m) }

// Evaluate stores the objects as they are, and returns the sorted names of the nodes
// with the top score for pod, or else the message with which it would be left unschedulable.
func Evaluate(t testing.TB, objects []runtime.Object, pod *corev1.Pod) (best []string, message string) {
	t.Helper()
	e := engine.New(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC), 1, 0)
	defer e.Close()
	imported, err := e.Kinds.Import(objects...)
	require.NoError(t, err)
	require.NoError(t, e.Do(func() error {
		if _, err := reactors.Start(component.Config{Engine: e, Delays: component.Delays{Controller: time.Millisecond}, APIOnly: true}); err != nil {
			return err
		}
		s := start(e, time.Millisecond, time.Millisecond)
		for _, obj := range imported {
			if err := e.API.AddFixture("test", obj); err != nil {
				return err
			}
		}
		a := s.attempt(&podInfo{entry: &store.Entry{Object: pod}, shape: s.cluster.takeShape(pod), waiter: &waiter{}})
		found, rejected := a.search()
		if best = namesOf(a.best(found)); len(best) == 0 {
			message = a.explain(rejected).message
		}
		return nil
	}))
	return best, message
}

func namesOf(candidates []candidate) (names []string) {
	for _, c := range candidates {
		names = append(names, c.name)
	}
	slices.Sort(names)
	return names
}
