package props

import (
	"context"
	"errors"
	"strings"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"pgregory.net/rapid"

	"github.com/fakecluster/fakecluster/sim"
)

// Failed is an error of a [Custom] check that names no property of its own.
const Failed Property = "failed"

// customLimit is the virtual time in which a custom check's function must return.
const customLimit = 24 * time.Hour

// A Run is one scenario, as the function of a [Custom] or [Controller] check sees it.
type Run struct {
	// Scenario must not be changed. Its Node is filled in.
	Scenario Scenario
	// Cluster is for looking at the outcome. Faults spare its clients.
	Cluster *sim.Cluster
	// Client and RESTConfig are for the code under test. Faults hit their calls.
	Client     kubernetes.Interface
	RESTConfig *rest.Config

	stage *stage
}

func (st *stage) newRun(p *sim.Process) *Run {
	s := st.scenario
	s.Node = st.node
	return &Run{Scenario: s, Cluster: st.cluster, Client: st.client(p), RESTConfig: restConfig(p), stage: st}
}

// Cover notes that a situation arose, for the check's [Coverage].
func (r *Run) Cover(situation string) { r.stage.cover(situation) }

// OutlastFaults sleeps until the changes and faults that are set for a time have happened, and ends every fault that was to end.
func (r *Run) OutlastFaults() {
	for time.Now().Before(r.stage.player.horizon()) {
		time.Sleep(time.Until(r.stage.player.horizon()) + time.Microsecond)
	}
	r.stage.player.endFaults()
}

// Custom returns a check of a property of your own, with the [Invariants] on. It calls f once each scenario's cluster
// has settled, and again if a fault kills it. An error is a violation of the [Property] that it wraps, or else of [Failed].
//
// By default it tries 100 scenarios of [Clusters], with [Changes] and [Faults]. f has a virtual day.
func Custom(f func(context.Context, *Run) error, opts ...Option) *Check {
	return newCheck(subject{name: "code", defaultRuns: 100, generate: eventful, judge: func(t *trial) {
		st := t.newStage(t.scenario)
		if st == nil {
			return
		}
		code := st.launch(func(ctx context.Context, p *sim.Process) error { return f(ctx, st.newRun(p)) })
		if code.sleep(customLimit) {
			t.fail(Hung, "the function has not returned after %s of virtual time", customLimit)
		}
		st.coverFaults()
		if property := Failed; code.returned() && code.err != nil {
			errors.As(code.err, &property)
			t.fail(property, "%s", strings.TrimPrefix(code.err.Error(), string(property)+": "))
		}
	}}, f == nil, opts)
}

// eventful generates clusters with changes and faults.
func eventful(b Bounds) *rapid.Generator[Scenario] {
	clusters := Clusters(b)
	return rapid.Custom(func(t *rapid.T) Scenario {
		s := clusters.Draw(t, "cluster")
		s.Changes, s.Faults = Changes(s, b).Draw(t, "changes"), Faults(s, b).Draw(t, "faults")
		return s
	})
}
