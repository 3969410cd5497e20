// Package podgc removes the pods that no kubelet will: those of a node that is missing
// or out of service, those deleted before they had a node, and a surplus of finished ones.
//
// The real controller looks at every pod once a period. This one keeps to the same
// instants, which are deadlines, but looks only at the pods that a change has singled out.
package podgc

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/forecast"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/nodestate"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

const actor = "pod-garbage-collector"

type controller struct {
	engine *engine.Engine
	client engine.Client
	pods   store.View[*corev1.Pod]
	nodes  store.View[*corev1.Node]

	missing  map[string]absence // by node
	finished int

	quarantines *loop.Queue[string]
	stuck       *loop.Queue[*store.Entry]
	trims       *loop.Queue[string] // has the one key finishedPods
}

// Start adds the controller to e. It keeps to its own period, and so has no use for the delay.
func Start(e *engine.Engine, _ time.Duration) {
	c := &controller{
		engine: e, client: e.Client(actor), missing: map[string]absence{},
		pods: store.ViewOf[*corev1.Pod](e.Store), nodes: store.ViewOf[*corev1.Node](e.Store),
	}
	c.quarantines = loop.NewQueue(e.Loop, "pods of a missing node", 0, c.collectOrphans)
	c.stuck = loop.NewQueue(e.Loop, actor, 0, c.collectStuck)
	c.trims = loop.NewQueue(e.Loop, "surplus", 0, c.trim)
	c.pods.OnChange(c.podChanged)
	c.nodes.OnChange(c.nodeChanged)
}

func (c *controller) nextLook() time.Time {
	return c.engine.Loop.Now().Truncate(forecast.PodGCPeriod).Add(forecast.PodGCPeriod)
}

func (c *controller) podChanged(old, pod *corev1.Pod, entry *store.Entry) {
	c.countFinished(old, pod, entry.Held)
	if pod == nil {
		c.stuck.Forget(entry)
		c.stuck.Retry(entry, nil)
		return
	}
	if name := pod.Spec.NodeName; name != "" && !entry.Fixture && (old == nil || old.Spec.NodeName != name) && c.nodes.Get(store.Key{Name: name}) == nil {
		c.quarantine(name, neverSeen)
	}
	if !entry.Held && c.isStuck(pod) {
		c.stuck.AddDeadline(entry, c.nextLook())
	}
}

func (c *controller) nodeChanged(old, node *corev1.Node, entry *store.Entry) {
	switch {
	case node == nil:
		if len(c.pods.Select(store.Query{Node: old.Name})) > 0 {
			c.quarantine(old.Name, deleted)
		}
		return
	case old == nil:
		c.release(node.Name)
	}
	if outOfService(node) && !outOfService(old) && (old != nil || !entry.Fixture) {
		for _, pod := range c.pods.List(store.Query{Node: node.Name}) {
			if pod.DeletionTimestamp != nil {
				c.stuck.AddDeadline(c.pods.Entry(store.KeyOf(pod)), c.nextLook())
			}
		}
	}
}

func outOfService(node *corev1.Node) bool {
	return node != nil && nodestate.OutOfService(node) && nodestate.Condition(node, corev1.NodeReady) != corev1.ConditionTrue
}

// isStuck reports whether a pod is terminating with no kubelet to end it.
func (c *controller) isStuck(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp != nil && !collected(pod) && (pod.Spec.NodeName == "" || outOfService(c.nodes.Get(store.Key{Name: pod.Spec.NodeName})))
}

// collected reports whether only finalizers keep a pod.
func collected(pod *corev1.Pod) bool {
	grace := pod.DeletionGracePeriodSeconds
	return podstate.Finished(pod) && grace != nil && *grace == 0
}

func (c *controller) collectStuck(entry *store.Entry) {
	var err error
	if pod := entry.Object.(*corev1.Pod); c.isStuck(pod) {
		err = c.collect(pod)
	}
	c.stuck.Retry(entry, err)
}

// collect fails a pod, with any conditions, unless it has finished, and then deletes it at once.
func (c *controller) collect(pod *corev1.Pod, conditions ...corev1.PodCondition) error {
	if !podstate.Finished(pod) {
		failed := *pod
		failed.Status.Phase, failed.Status.ObservedGeneration = corev1.PodFailed, pod.Generation
		pod = &failed
		for _, condition := range conditions {
			condition.ObservedGeneration = pod.Generation
			pod, _ = podstate.WithCondition(pod, condition, c.engine.Timestamp())
		}
		c.client.UpdateStatus(pod)
	}
	return c.client.Delete(pod, *metav1.NewDeleteOptions(0))
}
