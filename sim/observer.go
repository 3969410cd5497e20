package sim

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
)

// An Observer follows one workload's pods through every write. A pod counts as
// Ready until it is deleted or evicted, as it does for a disruption budget.
type Observer struct {
	engine *engine.Engine
	ready  map[types.UID]bool
	lowest int
	err    error
}

// Observe starts to follow a workload: "deployment/web" in the default namespace,
// or "shop/deployment/web". Kinds are named as kubectl takes them.
//
// If there is no such workload, and no pod names it, [Test] fails, the observer's
// counts are -1, and [Observer.Err] says why.
func (c *Cluster) Observe(workload string) *Observer {
	o := &Observer{engine: c.engine, ready: map[types.UID]bool{}}
	ref, err := parseWorkload(workload)
	if err == nil {
		err = c.engine.Do(func() error { return o.follow(ref) })
	}
	if err != nil {
		o.err = fmt.Errorf("sim: Observe(%q): %w", workload, err)
		c.misused(o.err)
	}
	return o
}

func parseWorkload(text string) (workloadRef, error) {
	parts := strings.Split(text, "/")
	if len(parts) == 2 {
		parts = slices.Insert(parts, 0, metav1.NamespaceDefault)
	}
	if len(parts) != 3 {
		return workloadRef{}, fmt.Errorf("want kind/name or namespace/kind/name, such as %q", "deployment/web")
	}
	resource := kinds.Named(parts[1])
	if resource == nil || !slices.Contains([]string{"Deployment", "ReplicaSet", "DaemonSet", "StatefulSet", "ReplicationController", "Job"}, resource.Kind) {
		return workloadRef{}, fmt.Errorf("%q is not a kind of workload", parts[1])
	}
	return workloadRef{resource, store.Key{Namespace: parts[0], Name: parts[2]}}, nil
}

func (o *Observer) follow(ref workloadRef) error {
	s := o.engine.Store
	found := s.Table(ref.resource).Entry(ref.Key) != nil
	for _, pod := range store.ViewOf[*corev1.Pod](s).List(store.Query{Namespace: ref.Namespace}) {
		if ref.controls(s, pod) {
			if found = true; stateOf(pod) == Ready {
				o.ready[pod.UID] = true
			}
		}
	}
	if !found {
		return fmt.Errorf("there is no %s", ref.resource.Describe(ref.Namespace, ref.Name))
	}
	o.lowest = len(o.ready)
	o.engine.Trace.Subscribe(func(entry *trace.Entry) {
		if entry.Revision == 0 || entry.Resource.Kind != "Pod" || entry.Namespace != ref.Namespace {
			return
		}
		if pod, ok := entry.New.(*corev1.Pod); ok && stateOf(pod) == Ready && ref.controls(s, pod) {
			o.ready[pod.UID] = true
		} else if entry.Old != nil {
			delete(o.ready, entry.Old.GetUID())
			o.lowest = min(o.lowest, len(o.ready))
		}
	})
	return nil
}

// Ready returns how many of the workload's pods are Ready now.
func (o *Observer) Ready() int { return o.count(func() int { return len(o.ready) }) }

// LowestReady returns the fewest that have been Ready at once since Observe.
func (o *Observer) LowestReady() int { return o.count(func() int { return o.lowest }) }

// Err returns why the workload cannot be observed, or nil.
func (o *Observer) Err() error { return o.err }

func (o *Observer) count(read func() int) int {
	n := -1
	if o.err == nil {
		o.engine.Read(func() { n = read() })
	}
	return n
}
