package props

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/sim"
)

// A stage is a cluster on which a scenario is played to the code.
type stage struct {
	*trial
	scenario    Scenario
	cluster     *sim.Cluster
	engine      *engine.Engine
	node        string // empty if there is none
	nodes, pods int
	player      *player
	code        *code
	// excusesFlood may be nil. It is asked only about calls between which time passes.
	excusesFlood func() bool
	timeline
}

// newStage returns the scenario's settled cluster, or nil if it cannot be made.
func (t *trial) newStage(s Scenario) *stage {
	c, err := sim.New(slices.Concat([]sim.Option{sim.WithSeed(s.Seed), sim.WithoutActions(), sim.WithInvariants(Invariants()...)}, t.clusterOptions)...)
	if err != nil {
		t.reject(err)
		return nil
	}
	st := &stage{trial: t, scenario: s, cluster: c, engine: engine.Of(c)}
	st.player = newPlayer(st)
	t.latest.Store(st.engine)
	t.stages = append(t.stages, st)
	if c.Seed() != s.Seed {
		t.reject(errors.New("props.WithCluster has sim.WithSeed, but each scenario has a seed of its own: use props.WithSeed"))
		return nil
	}
	if err := st.prepare(); err != nil {
		t.reject(err)
		return nil
	}
	return st
}

func (st *stage) prepare() error {
	for _, setUp := range st.setUp {
		if err := setUp(st.cluster); err != nil {
			return fmt.Errorf("props.WithSetUp: %w", err)
		}
	}
	if err := st.scenario.populate(st.cluster); err != nil {
		return err
	}
	if err := st.engine.Do(st.chooseNode); err != nil {
		return err
	}
	return st.player.check()
}

// chooseNode takes the scenario's node, or else the first of those with the most pods.
func (st *stage) chooseNode() error {
	nodes := store.Sort(store.ViewOf[*corev1.Node](st.engine.Store).List(store.Query{}))
	pods, most := store.ViewOf[*corev1.Pod](st.engine.Store), -1
	st.nodes, st.pods = len(nodes), len(pods.List(store.Query{}))
	for _, node := range nodes {
		if n := len(pods.List(store.Query{Node: node.Name})); node.Name == st.scenario.Node || st.scenario.Node == "" && n > most {
			st.node, most = node.Name, n
		}
	}
	if st.node == "" && st.scenario.Node != "" {
		return fmt.Errorf("node: there is no node %q", st.scenario.Node)
	}
	for _, change := range st.scenario.Changes {
		if pod, ok := change.Object.(*corev1.Pod); ok && !change.Delete && pods.Get(store.Key{Namespace: namespaceOf(pod), Name: pod.Name}) == nil {
			st.pods++
		}
	}
	return nil
}

// follow has f called, under the cluster's lock, with each later entry of the trace.
func (st *stage) follow(f func(*trace.Entry)) { st.read(func() { st.engine.Trace.Subscribe(f) }) }

// read runs f under the cluster's lock, where it may use the store, unless the cluster has stopped.
func (st *stage) read(f func()) {
	_ = st.engine.Do(func() error {
		f()
		return nil
	})
}

// podsOnNode returns the stored pods of the scenario's node, by name. It needs the lock.
func (st *stage) podsOnNode() []*corev1.Pod {
	if st.node == "" {
		return nil
	}
	return store.Sort(store.ViewOf[*corev1.Pod](st.engine.Store).List(store.Query{Node: st.node}))
}

// storedNode returns the scenario's node, or nil if it has gone. It needs the lock.
func (st *stage) storedNode() *corev1.Node {
	return store.ViewOf[*corev1.Node](st.engine.Store).Get(store.Key{Name: st.node})
}

func (st *stage) checkInvariants() {
	for _, v := range st.cluster.Violations() {
		st.failAt(v.Time.Add(time.Microsecond), Property(v.Invariant), v.Object+": "+v.Message) // harm that the check saw in the same write comes first
	}
	if err := st.engine.Failure(); err != nil {
		st.fail(Panicked, "%s", strings.TrimSpace(err.Error()))
	}
}

func (st *stage) abandoned() bool { return st.code != nil && st.code.abandoned.Load() }

func (st *stage) close() {
	if st.player.stop(); st.code != nil {
		st.code.cancel()
	}
	_ = st.cluster.Advance(0) // lets informers see their context end before their watches do
	st.cluster.Close()
}
