package sim

import (
	"fmt"
	"io"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/timeline"
)

// A Timeline is a recording of a cluster's nodes, pods, evictions and disruption
// budgets. It is safe for concurrent use, and can be written after [Cluster.Close].
type Timeline struct {
	engine   *engine.Engine
	recorder *timeline.Recorder
	err      error // why nothing is recorded
}

// Record starts a timeline from the cluster's present state. It keeps the latest
// 200,000 changes, of which a pod's life takes about five; its page says if
// earlier ones were dropped. See also [WithReport].
func (c *Cluster) Record() *Timeline {
	e := c.engine
	t := &Timeline{engine: e}
	t.err = e.Do(func() error {
		t.recorder = timeline.Follow(e.Store, e.Trace, e.Loop.Now(), timeline.Words{
			PodState: func(pod *corev1.Pod) string { return string(stateOf(pod)) },
			Refusal:  describeError,
		})
		e.OnClose(func() { t.recorder.Extend(e.Now()) })
		return nil
	})
	if t.err != nil {
		t.err = fmt.Errorf("sim: Record: %w", t.err)
		c.misused(t.err)
	}
	return t
}

// WriteHTML writes the timeline so far as one page that needs no other file and no
// network. The same run gives the same bytes. It fails if w does, or if the cluster
// was already closed at [Cluster.Record].
func (t *Timeline) WriteHTML(w io.Writer, title string) error {
	if t.err != nil {
		return t.err
	}
	// A cluster that has stopped has no more to add.
	_ = t.engine.Do(func() error { t.recorder.Extend(t.engine.Loop.Now()); return nil })
	return t.recorder.WriteHTML(w, title)
}
