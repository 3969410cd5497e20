// Package replicaset is the controller of ReplicaSets, and of any kind that behaves as they do.
package replicaset

import (
	"cmp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

const (
	burst = 500 // pods made or deleted in one sync
)

// A Kind says how to treat objects of type T as ReplicaSets.
type Kind[T kinds.Object] struct {
	// Actor is the name under which the controller writes and records events.
	Actor string
	// Selector returns the selector of an object, which may be a fixture without its defaults.
	Selector func(T) *metav1.LabelSelector
	// View returns a valid object's metadata, spec and status as a ReplicaSet's. It need not fill in the selector.
	View func(T) *appsv1.ReplicaSet
	// WithStatus returns a shallow copy of an object that has the status.
	WithStatus func(T, appsv1.ReplicaSetStatus) T
	// ThinsOutNodes has a scale-down prefer the nodes with the most pods of the set and its siblings.
	ThinsOutNodes bool
}

type controller[T kinds.Object] struct {
	workload.Controller
	kind     Kind[T]
	kindName string
	sets     store.View[T]
	tallies  map[store.Key]*tally // a missing one is rebuilt by the next sync
	rankings rankings
}

// Start adds the ReplicaSet controller to e. It reacts to a change after about delay.
func Start(e *engine.Engine, delay time.Duration) {
	StartFor(e, delay, Kind[*appsv1.ReplicaSet]{
		Actor: "replicaset-controller", ThinsOutNodes: true,
		Selector: func(rs *appsv1.ReplicaSet) *metav1.LabelSelector { return rs.Spec.Selector },
		View:     func(rs *appsv1.ReplicaSet) *appsv1.ReplicaSet { return rs },
		WithStatus: func(rs *appsv1.ReplicaSet, status appsv1.ReplicaSetStatus) *appsv1.ReplicaSet {
			next := *rs
			next.Status = status
			return &next
		},
	})
}

// StartFor is Start for any kind.
func StartFor[T kinds.Object](e *engine.Engine, delay time.Duration, kind Kind[T]) {
	c := &controller[T]{
		kind: kind, kindName: kinds.For[T]().Kind, sets: store.ViewOf[T](e.Store),
		tallies: map[store.Key]*tally{}, rankings: rankings{},
	}
	c.Controller = workload.NewController(e, kind.Actor, delay, kind.Selector, c.sync)
	c.sets.Subscribe(c.setChanged)
	c.Pods.OnChange(c.podChanged)
}

func (c *controller[T]) setChanged(change store.Change) {
	key := store.KeyOf(change.Object())
	if change.New == nil {
		c.forget(key)
	}
	if change.Entry.Writer != c.kind.Actor {
		if t := c.tallies[key]; t != nil {
			t.model = nil
		}
		c.Queue.Add(key)
	}
}

// forget drops what has been counted for a set.
func (c *controller[T]) forget(key store.Key) {
	if t := c.tallies[key]; t != nil {
		delete(c.rankings, t.family)
		delete(c.tallies, key)
	}
}

func (c *controller[T]) podChanged(old, pod *corev1.Pod, _ *store.Entry) {
	if c.sets.Len() == 0 {
		return
	}
	if len(c.rankings) > 0 && (old == nil || pod == nil || !ranksAlike(old, pod)) {
		c.rerank(old, -1)
		c.rerank(pod, +1)
	}
	if old != nil && pod != nil && countsAlike(old, pod) {
		return
	}
	c.recount(old, -1)
	c.recount(pod, +1)
	if pod != nil && workload.Adoptable(pod) {
		for _, key := range c.Selectors.Selecting(pod.Namespace, pod.Labels) {
			c.forget(key)
			c.Queue.Add(key)
		}
	}
}

func (c *controller[T]) recount(pod *corev1.Pod, sign int32) {
	if pod == nil {
		return
	}
	key, ok := workload.ControllerKey(pod, c.kindName)
	if !ok {
		return
	}
	if t := c.tallies[key]; t != nil && !t.count(pod, sign) {
		c.forget(key)
	}
	c.Queue.Add(key)
}

func (c *controller[T]) sync(key store.Key) {
	owner, ok := workload.Get(c.Engine, c.sets, key)
	if !ok {
		c.Queue.Retry(key, nil)
		return
	}
	rs := c.kind.View(owner)
	t, err := c.tallyOf(owner, rs)
	if err != nil {
		c.Queue.Retry(key, err)
		return
	}

	// As in a real cluster, the status shows this sync's own work only after the next.
	status, nextAvailable := t.status(c.Engine.Loop.Now())
	missing := *rs.Spec.Replicas - status.Replicas
	switch {
	case rs.DeletionTimestamp != nil:
	case missing > 0:
		err = c.grow(owner, rs, t, min(missing, burst))
	case missing < 0:
		err = c.shrink(owner, t, min(-missing, burst))
	}
	status.ObservedGeneration, status.Conditions = rs.Generation, conditions(rs.Status.Conditions, err, missing < 0, c.Engine.Timestamp())
	if !sameStatus(&status, &rs.Status) {
		c.Client.UpdateStatus(c.kind.WithStatus(owner, status))
	}
	c.Queue.Retry(key, err)
	if !nextAvailable.IsZero() {
		c.Queue.AddAt(key, nextAvailable)
	}
}

// tallyOf returns a set's tally. Before it makes one, it adopts and releases pods.
func (c *controller[T]) tallyOf(owner T, rs *appsv1.ReplicaSet) (*tally, error) {
	key := store.KeyOf(owner)
	selector := c.Selectors.Of(key)
	if t := c.tallies[key]; t != nil && t.fits(rs, selector) {
		return t, nil
	}
	c.forget(key)
	pods, err := workload.ClaimAmong(c.Client, c.Pods, owner, *selector, podstate.Active)
	if err != nil {
		return nil, err
	}
	t := newTally(rs, selector, pods)
	c.tallies[key] = t
	delete(c.rankings, t.family) // it has not heard of this set's pods
	return t, nil
}

func sameStatus(a, b *appsv1.ReplicaSetStatus) bool {
	return a.Replicas == b.Replicas && a.ReadyReplicas == b.ReadyReplicas && kinds.Equal(a, b)
}

// grow creates n pods in batches that double, and stops after a batch in which one is refused.
func (c *controller[T]) grow(owner T, rs *appsv1.ReplicaSet, t *tally, n int32) (err error) {
	err = c.CheckLimit(owner)
	for batch := int32(1); n > 0 && err == nil; n, batch = n-batch, 2*batch {
		for range min(batch, n) {
			err = cmp.Or(err, c.create(owner, rs, t))
		}
	}
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	return err
}

// create makes one pod, like an earlier one if it can, so that the two share most of their memory.
func (c *controller[T]) create(owner T, rs *appsv1.ReplicaSet, t *tally) error {
	if pod, err := c.Client.CreateLike(t.model); pod != nil {
		return workload.RecordCreation(c.Client, owner, pod, err)
	}
	pod := workload.NewPod(owner, &rs.Spec.Template)
	err := workload.CreatePod(c.Client, owner, pod)
	if err == nil {
		t.model = pod
	}
	return err
}

// shrink deletes n pods. One that is refused does not spare the others.
func (c *controller[T]) shrink(owner T, t *tally, n int32) (err error) {
	for _, pod := range c.surplus(owner, t, int(n)) {
		err = cmp.Or(err, workload.DeletePod(c.Client, owner, pod))
	}
	if err != nil {
		delete(c.rankings, t.family) // it has lost pods that are still there
	}
	return err
}

// conditions has ReplicaFailure follow the outcome of a sync. It keeps its first message.
func conditions(conditions []appsv1.ReplicaSetCondition, err error, shrinking bool, now metav1.Time) []appsv1.ReplicaSetCondition {
	isFailure := func(c appsv1.ReplicaSetCondition) bool { return c.Type == appsv1.ReplicaSetReplicaFailure }
	switch failed := slices.ContainsFunc(conditions, isFailure); {
	case failed && err == nil:
		return slices.DeleteFunc(slices.Clone(conditions), isFailure)
	case !failed && err != nil:
		reason := "FailedCreate"
		if shrinking {
			reason = "FailedDelete"
		}
		return append(slices.Clip(conditions), appsv1.ReplicaSetCondition{
			Type: appsv1.ReplicaSetReplicaFailure, Status: corev1.ConditionTrue, Reason: reason, Message: err.Error(), LastTransitionTime: now,
		})
	}
	return conditions
}
