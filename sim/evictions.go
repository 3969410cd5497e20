package sim

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/ring"
	"github.com/fakecluster/fakecluster/internal/trace"
)

const evictionsKept = 100_000

// An Eviction is one call of the eviction API.
type Eviction struct {
	Time      time.Time
	Actor     string // the client's name
	Namespace string
	Pod       string
	Node      string // where the pod was; empty for a refusal
	Err       error  // why it was refused; nil if it was accepted
}

type evictionLog struct{ accepted, refused ring.Ring[Eviction] }

func (l *evictionLog) follow(t *trace.Trace) {
	l.accepted, l.refused = ring.New[Eviction](evictionsKept), ring.New[Eviction](evictionsKept)
	t.Subscribe(func(entry *trace.Entry) {
		if entry.Verb != trace.Evict {
			return
		}
		eviction := Eviction{Time: entry.Time, Actor: entry.Actor, Namespace: entry.Namespace, Pod: entry.Name, Err: entry.Err}
		if entry.Err != nil {
			l.refused.Push(eviction)
			return
		}
		eviction.Node = entry.Old.(*corev1.Pod).Spec.NodeName
		l.accepted.Push(eviction)
	})
}

// Evictions returns the evictions that were accepted, oldest first, without dry
// runs. The latest 100,000 are kept.
func (c *Cluster) Evictions() (evictions []Eviction) {
	c.engine.Read(func() { evictions = slices.Collect(c.evictions.accepted.All()) })
	return evictions
}

// RefusedEvictions is [Cluster.Evictions] for those that were refused.
func (c *Cluster) RefusedEvictions() (evictions []Eviction) {
	c.engine.Read(func() { evictions = slices.Collect(c.evictions.refused.All()) })
	return evictions
}
