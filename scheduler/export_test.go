package scheduler

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/reactors"
)

// Evaluate stores the objects as they are, and returns the sorted names of the nodes
// with the top score for pod, or else the message with which it would be left unschedulable.
func Evaluate(t testing.TB, objects []runtime.Object, pod *corev1.Pod) (best []string, message string) {
	t.Helper()
	e := engine.New(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC), 1, 0)
	defer e.Close()
	imported, err := e.Kinds.Import(objects...)
	require.NoError(t, err)
	require.NoError(t, e.Do(func() error {
		if _, err := reactors.Start(e, time.Millisecond, true, false); err != nil {
			return err
		}
		s := start(e, time.Millisecond)
		for _, obj := range imported {
			if err := e.API.AddFixture("test", obj); err != nil {
				return err
			}
		}
		node, placements := s.choose(newShape(pod, demandOf(pod), ""))
		if node == nil {
			message = s.explain(pod, placements)
			return nil
		}
		var highest preference
		placements = slices.DeleteFunc(slices.Clone(placements), func(p *placement) bool { return p == nil || p.tier == nil })
		for _, p := range placements {
			highest = preference{max(highest.affinity, p.tier.affinity), max(highest.taints, p.tier.taints)}
		}
		byScore := map[int64][]string{}
		var top int64
		for _, p := range placements {
			score := p.score + p.tier.score(highest)
			if byScore[score] = append(byScore[score], p.node.name); p.node == node {
				top = score
			}
		}
		best = slices.Sorted(slices.Values(byScore[top]))
		return nil
	}))
	return best, message
}
