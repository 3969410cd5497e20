package props

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/fakecluster/fakecluster/sim"
)

// transcript runs a scenario and returns its trace, objects included, and its events.
func transcript(t *rapid.T, s scenario, steps []step) (lines []string) {
	c := s.start(t)
	defer c.Close()
	for _, step := range steps {
		s.take(t, c, step)
	}
	require.NoError(t, c.Settle())
	for _, entry := range c.Trace() {
		object, err := json.Marshal(entry.Object)
		require.NoError(t, err)
		lines = append(lines, entry.Time.String()+entry.String()+string(object))
	}
	for _, event := range sim.List[*corev1.Event](c) {
		lines = append(lines, event.String())
	}
	return append(lines, c.Clock().Now().String())
}

func TestSameSeedSameTraceSteppedOrInABubble(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, steps := scenarios.Draw(t, "scenario"), steps.Draw(t, "steps")
		stepped := transcript(t, s, steps)
		var bubbled []string
		rapid.SyncTest(t, func(t *rapid.T) { bubbled = transcript(t, s, steps) })

		if diff := cmp.Diff(stepped, bubbled); diff != "" {
			t.Log(diff)
			t.Fatal("the same seed gave two traces")
		}
	})
}

func TestAnotherSeedAnotherTrace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := scenarios.Draw(t, "scenario")
		first := transcript(t, s, nil)
		if s.Seed++; cmp.Equal(first, transcript(t, s, nil)) {
			t.Fatal("two seeds gave one trace")
		}
	})
}
