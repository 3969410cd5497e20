// Package daemonset is the DaemonSet controller.
package daemonset

import (
	"cmp"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

const actor = "daemonset-controller"

type controller struct {
	workload.Controller
	sets    store.View[*appsv1.DaemonSet]
	nodes   store.View[*corev1.Node]
	daemons map[store.Key]*daemon // a missing one is rebuilt by the next sync
}

// Start adds the controller to e. It reacts to a change after about delay.
func Start(e *engine.Engine, delay time.Duration) {
	c := &controller{
		daemons: map[store.Key]*daemon{}, sets: store.ViewOf[*appsv1.DaemonSet](e.Store),
		nodes: store.ViewOf[*corev1.Node](e.Store),
	}
	c.Controller = workload.NewController(e, actor, delay, func(ds *appsv1.DaemonSet) *metav1.LabelSelector { return ds.Spec.Selector }, c.sync)
	c.sets.Subscribe(func(change store.Change) {
		if change.Entry.Writer != actor {
			c.rebuild(store.KeyOf(change.Object()))
		}
	})
	c.Pods.OnChange(c.podChanged)
	c.nodes.OnChange(c.nodeChanged)
}

func (c *controller) rebuild(key store.Key) {
	delete(c.daemons, key)
	c.Queue.Add(key)
}

func (c *controller) podChanged(old, pod *corev1.Pod, _ *store.Entry) {
	if key, d := c.daemonOf(old); d != nil {
		d.removePod(old)
		c.Queue.Add(key)
	}
	if key, d := c.daemonOf(pod); d != nil {
		d.addPod(pod)
		c.Queue.Add(key)
		if !d.selector.Matches(labels.Set(pod.Labels)) {
			c.rebuild(key)
		}
	}
	if pod != nil && workload.Adoptable(pod) {
		for _, key := range c.Selectors.Selecting(pod.Namespace, pod.Labels) {
			c.rebuild(key)
		}
	}
}

func (c *controller) daemonOf(pod *corev1.Pod) (store.Key, *daemon) {
	if pod == nil || len(c.daemons) == 0 {
		return store.Key{}, nil
	}
	key, ok := workload.ControllerKey(pod, "DaemonSet")
	if d := c.daemons[key]; ok && d != nil && d.set.UID == store.ControllerUID(pod) {
		return key, d
	}
	return key, nil
}

// nodeChanged syncs at once only if a pod must come or go; otherwise, as in a real
// cluster, the status catches up at the next sync.
func (c *controller) nodeChanged(old, node *corev1.Node, _ *store.Entry) {
	if len(c.daemons) == 0 {
		return
	}
	name := cmp.Or(node, old).Name
	for _, key := range slices.SortedFunc(maps.Keys(c.daemons), store.Key.Compare) {
		d := c.daemons[key]
		place := d.touch(name)
		if wanted, tolerated := d.eligible(node); node == nil || wanted && len(place.pods) == 0 || !tolerated && len(place.pods) > 0 {
			c.Queue.Add(key)
		}
	}
}

func (c *controller) sync(key store.Key) {
	ds, ok := workload.Get(c.Engine, c.sets, key)
	if !ok {
		c.Queue.Retry(key, nil)
		return
	}
	d := c.daemons[key]
	if d == nil {
		selector := *c.Selectors.Of(key)
		d = newDaemon(ds, selector, workload.Claim(c.Client, c.Pods, ds, selector), c.nodes.List(store.Query{}))
		c.daemons[key] = d
	}

	var err error
	touched := d.takeTouched()
	for _, place := range touched {
		node := c.nodes.Get(store.Key{Name: place.node})
		c.count(key, d, place, node)
		if ds.DeletionTimestamp == nil && node != nil {
			err = cmp.Or(err, c.staff(key, d, place, node, err != nil))
		}
	}
	if ds.DeletionTimestamp == nil {
		c.roll(d, touched)
	}
	if c.Queue.Retry(key, cmp.Or(err, d.refusal)); d.refusal != nil {
		delete(c.daemons, key)
	}

	status := d.total.status()
	status.ObservedGeneration, status.Conditions, status.CollisionCount = ds.Generation, ds.Status.Conditions, ds.Status.CollisionCount
	if !kinds.Equal(&status, &ds.Status) {
		next := *ds
		next.Status = status
		c.Client.UpdateStatus(&next)
	}
}
