// Package replicaset is the ReplicaSet controller.
package replicaset

import (
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

const (
	actor = "replicaset-controller"
	burst = 500 // pods made in one sync
	// maxReplicas keeps a slip of the keyboard from using up the machine's memory.
	maxReplicas = 500_000
)

type controller struct {
	workload.Controller
	sets    store.View[*appsv1.ReplicaSet]
	tallies map[store.Key]*tally // a missing one is rebuilt by the next sync
}

// Start adds the controller to e. It reacts to a change after about delay.
func Start(e *engine.Engine, delay time.Duration) {
	c := &controller{
		tallies: map[store.Key]*tally{},
		sets:    store.ViewOf[*appsv1.ReplicaSet](e.Store),
	}
	c.Controller = workload.NewController(e, actor, delay, func(rs *appsv1.ReplicaSet) *metav1.LabelSelector { return rs.Spec.Selector }, c.sync)
	c.sets.Subscribe(c.setChanged)
	c.Pods.OnChange(c.podChanged)
}

func (c *controller) setChanged(change store.Change) {
	key := store.KeyOf(change.Object())
	if change.New == nil {
		delete(c.tallies, key)
	}
	if change.Entry.Writer != actor {
		c.Queue.Add(key)
	}
}

func (c *controller) podChanged(old, pod *corev1.Pod, _ *store.Entry) {
	if old != nil && pod != nil && countsAlike(old, pod) {
		if key, _ := workload.ControllerKey(pod, "ReplicaSet"); podstate.Active(pod) && !ranksAlike(old, pod) && c.tallies[key] != nil {
			c.tallies[key].removals = nil
		}
		return
	}
	c.recount(old, -1)
	c.recount(pod, +1)
	if pod != nil && workload.Adoptable(pod) {
		for _, key := range c.Selectors.Selecting(pod.Namespace, pod.Labels) {
			delete(c.tallies, key)
			c.Queue.Add(key)
		}
	}
}

func (c *controller) recount(pod *corev1.Pod, sign int32) {
	if pod == nil {
		return
	}
	key, ok := workload.ControllerKey(pod, "ReplicaSet")
	if !ok {
		return
	}
	if t := c.tallies[key]; t != nil && !t.count(pod, sign) {
		delete(c.tallies, key)
	}
	c.Queue.Add(key)
}

func (c *controller) sync(key store.Key) {
	rs, ok := workload.Get(c.Engine, c.sets, key)
	if !ok {
		c.Queue.Retry(key, nil)
		return
	}
	t, selector := c.tallies[key], c.Selectors.Of(key)
	if t == nil || !t.fits(rs, selector) {
		delete(c.tallies, key)
		t = newTally(rs, selector, workload.Claim(c.Client, c.Pods, rs, *selector))
		c.tallies[key] = t
	}

	// As in a real cluster, the status shows this sync's own work only after the next.
	status, nextAvailable := t.status(c.Engine.Loop.Now())
	var err error
	if rs.DeletionTimestamp == nil {
		err = c.resize(rs, t, *rs.Spec.Replicas-status.Replicas)
	}
	status.ObservedGeneration, status.Conditions = rs.Generation, c.conditions(rs.Status.Conditions, err, *rs.Spec.Replicas < status.Replicas)
	if !sameStatus(&status, &rs.Status) {
		next := *rs
		next.Status = status
		c.Client.UpdateStatus(&next)
	}
	c.Queue.Retry(key, err)
	if !nextAvailable.IsZero() {
		c.Queue.AddAt(key, nextAvailable)
	}
}

func sameStatus(a, b *appsv1.ReplicaSetStatus) bool {
	return a.Replicas == b.Replicas && a.ReadyReplicas == b.ReadyReplicas && kinds.Equal(a, b)
}

func (c *controller) resize(rs *appsv1.ReplicaSet, t *tally, missing int32) error {
	if *rs.Spec.Replicas > maxReplicas {
		err := fmt.Errorf("fakecluster simulates at most %d replicas of one workload", maxReplicas)
		c.Engine.WarnAbout(rs, "spec.replicas", err.Error())
		return err
	}
	for range min(missing, burst) {
		if err := workload.CreatePod(c.Client, rs, workload.NewPod(rs, &rs.Spec.Template)); err != nil {
			return err
		}
	}
	if missing < 0 {
		for _, pod := range c.surplus(rs, t, int(-missing)) {
			if err := workload.DeletePod(c.Client, rs, pod); err != nil {
				t.removals = nil // it has lost pods that are still there
				return err
			}
		}
	}
	return nil
}

// conditions has ReplicaFailure follow the outcome of a sync. It keeps its first message.
func (c *controller) conditions(conditions []appsv1.ReplicaSetCondition, err error, shrinking bool) []appsv1.ReplicaSetCondition {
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
			Type: appsv1.ReplicaSetReplicaFailure, Status: corev1.ConditionTrue, Reason: reason,
			Message: err.Error(), LastTransitionTime: c.Engine.Timestamp(),
		})
	}
	return conditions
}
