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
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/revision"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

const actor = "daemonset-controller"

type controller struct {
	workload.Controller
	sets    store.View[*appsv1.DaemonSet]
	nodes   store.View[*corev1.Node]
	keeper  *revision.Keeper[*appsv1.DaemonSet]
	daemons map[store.Key]*daemon
	alarms  *loop.Queue[alarm]
}

// An alarm has a DaemonSet look at one node again.
type alarm struct {
	set  store.Key
	node string
}

func (a alarm) String() string { return a.set.String() + " on " + a.node }

// Start adds the controller to e. It reacts to a change after about delay.
func Start(e *engine.Engine, delay time.Duration) {
	c := &controller{
		daemons: map[store.Key]*daemon{}, sets: store.ViewOf[*appsv1.DaemonSet](e.Store),
		nodes: store.ViewOf[*corev1.Node](e.Store),
	}
	c.Controller = workload.NewController(e, actor, delay, func(ds *appsv1.DaemonSet) *metav1.LabelSelector { return ds.Spec.Selector }, c.sync)
	c.alarms = loop.NewQueue(e.Loop, actor, delay, func(a alarm) {
		c.daemons[a.set].touch(a.node)
		c.Queue.AddAt(a.set, e.Loop.Now())
	})
	c.keeper = revision.NewKeeper(&c.Controller, actor, revision.Kind[*appsv1.DaemonSet]{
		HashLabel:   hashLabel,
		Template:    func(ds *appsv1.DaemonSet) *corev1.PodTemplateSpec { return &ds.Spec.Template },
		Collisions:  func(ds *appsv1.DaemonSet) *int32 { return ds.Status.CollisionCount },
		ForeignHash: c.foreignHash,
		Disturbed:   c.rebuild,
	})
	c.sets.Subscribe(func(change store.Change) {
		if change.Cause.Actor != actor {
			c.rebuild(store.KeyOf(change.Object()))
		}
	})
	c.Pods.OnChange(c.podChanged)
	c.nodes.OnChange(c.nodeChanged)
}

func (c *controller) rebuild(key store.Key) {
	if d := c.daemons[key]; d != nil {
		d.stale = true
	}
	c.Queue.Add(key)
}

func (c *controller) podChanged(old, pod *corev1.Pod, entry *store.Entry) {
	if d := c.daemonOf(old); d != nil {
		d.removePod(old)
		c.Queue.Add(d.key)
	}
	if d := c.daemonOf(pod); d != nil {
		d.addPod(pod, entry.Fixture)
		if c.Queue.Add(d.key); !d.selector.Matches(labels.Set(pod.Labels)) {
			d.stale = true
		}
	}
	if pod != nil && workload.Orphan(pod) {
		for _, key := range c.Selectors.Selecting(pod.Namespace, pod.Labels) {
			c.rebuild(key)
		}
	}
}

func (c *controller) daemonOf(pod *corev1.Pod) *daemon {
	if pod == nil || len(c.daemons) == 0 {
		return nil
	}
	key, ok := workload.ControllerKey(pod, "DaemonSet")
	if d := c.daemons[key]; ok && d != nil && d.set.UID == store.ControllerUID(pod) {
		return d
	}
	return nil
}

// nodeChanged syncs at once only if a pod must come, or a bound one go; otherwise,
// as in a real cluster, the next sync catches up.
func (c *controller) nodeChanged(old, node *corev1.Node, _ *store.Entry) {
	if len(c.daemons) == 0 || old != nil && node != nil && maps.Equal(old.Labels, node.Labels) && kinds.Equal(old.Spec.Taints, node.Spec.Taints) {
		return
	}
	name := cmp.Or(node, old).Name
	for _, key := range slices.SortedFunc(maps.Keys(c.daemons), store.Key.Compare) {
		d := c.daemons[key]
		bound := slices.ContainsFunc(d.touch(name).pods, func(m member) bool { return m.Spec.NodeName != "" })
		if wanted, tolerated := d.eligible(node); node != nil && (wanted && (!bound || old == nil) || !tolerated && bound) {
			c.Queue.Add(key)
		}
	}
}

// foreignHash is that of a pod of the fixture's template, which shows by its generation or by the status.
func (c *controller) foreignHash(ds *appsv1.DaemonSet) (hash string) {
	status, generation := &ds.Status, ds.Annotations[appsv1.DeprecatedTemplateGeneration]
	rolled := status.ObservedGeneration >= ds.Generation && status.UpdatedNumberScheduled == status.CurrentNumberScheduled
	for _, pod := range c.Pods.ControlledBy(ds) {
		if generation != "" && pod.Labels[generationLabel] == generation {
			return pod.Labels[hashLabel]
		}
		if rolled || generation == "" {
			hash = cmp.Or(hash, pod.Labels[hashLabel])
		}
	}
	return hash
}

func (c *controller) sync(key store.Key) {
	d, err := c.daemon(key)
	if d == nil {
		c.Queue.Retry(key, err)
		return
	}
	for _, p := range d.takeTouched() {
		node := c.nodes.Get(store.Key{Name: p.node})
		c.count(d, p, node)
		if refusal := c.staff(d, p, node, err != nil); refusal != nil {
			d.touch(p.node)
			err = refusal
		}
	}
	if len(d.touched) == 0 { // nothing was written, so the counts hold
		err = c.roll(d)
	}
	excess := len(d.history.Revisions) - 1 - int(*d.set.Spec.RevisionHistoryLimit)
	err = cmp.Or(err, c.keeper.Prune(d.history, excess, func(r *appsv1.ControllerRevision) bool { return d.byHash[hashOf(r)] > 0 }))
	c.Queue.Retry(key, err)

	next, status := *c.sets.Get(key), d.total.status()
	status.ObservedGeneration, status.Conditions, status.CollisionCount = next.Generation, next.Status.Conditions, d.history.Collisions
	if !kinds.Equal(&status, &next.Status) {
		next.Status = status
		c.Client.UpdateStatus(&next)
	}
}

// daemon returns nil if there is nothing to sync, or with an error.
func (c *controller) daemon(key store.Key) (*daemon, error) {
	old := c.daemons[key]
	if old != nil && !old.stale {
		return old, nil
	}
	if delete(c.daemons, key); old != nil {
		for node := range old.places {
			c.alarms.Forget(alarm{key, node})
		}
	}
	ds, ok := workload.Get(c.Engine, c.sets, key)
	if !ok || ds.DeletionTimestamp != nil {
		return nil, nil
	}
	selector := *c.Selectors.Of(key)
	history := c.keeper.Claim(ds, selector)
	pods, err := c.ClaimMembers(ds, selector, func(*corev1.Pod) bool { return true })
	if err == nil {
		err = c.keeper.Record(ds, history)
	}
	if err != nil {
		return nil, err
	}
	d := newDaemon(ds, selector, history)
	for _, node := range c.nodes.List(store.Query{}) {
		p := d.touch(node.Name)
		if old != nil && old.set.UID == ds.UID && old.set.Generation == ds.Generation && old.places[node.Name] != nil {
			p.backoff = old.places[node.Name].backoff
		}
	}
	for _, pod := range pods {
		d.addPod(pod, c.IsFixture(pod))
	}
	c.daemons[key] = d
	return d, nil
}
