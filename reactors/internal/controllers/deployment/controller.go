// Package deployment is the Deployment controller.
package deployment

import (
	"cmp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
	"github.com/fakecluster/fakecluster/reactors/internal/defaults"
)

const actor = "deployment-controller"

type controller struct {
	workload.Controller
	deployments store.View[*appsv1.Deployment]
	sets        store.View[*appsv1.ReplicaSet]
	matched     map[store.Key]templatePair
	emptied     *loop.Queue[store.Key] // Recreate Deployments that may have lost their last pod
	scratch     appsv1.Deployment      // for each rollout in turn
}

// A rollout is one sync of one Deployment.
type rollout struct {
	*controller
	d       *appsv1.Deployment   // a shallow copy, which collects the status to write
	written *appsv1.Deployment   // as it was last stored
	current *appsv1.ReplicaSet   // has the Deployment's template; nil until it is made
	old     []*appsv1.ReplicaSet // the others, oldest first
	err     error                // the first write that was refused
}

// Start adds the controller to e. It reacts to a change after about delay.
func Start(e *engine.Engine, delay time.Duration) {
	c := &controller{
		matched: map[store.Key]templatePair{}, deployments: store.ViewOf[*appsv1.Deployment](e.Store),
		sets: store.ViewOf[*appsv1.ReplicaSet](e.Store),
	}
	c.Controller = workload.NewController(e, actor, delay, func(d *appsv1.Deployment) *metav1.LabelSelector { return d.Spec.Selector }, c.sync)
	c.emptied = loop.NewQueue(e.Loop, actor+" (recreate)", delay, c.syncIfEmpty)
	c.deployments.Subscribe(func(change store.Change) {
		if change.Entry.Writer != actor {
			c.Queue.Add(store.KeyOf(change.Object()))
		}
	})
	c.sets.OnChange(func(old, rs *appsv1.ReplicaSet, _ *store.Entry) {
		c.wakeOwner(old)
		c.wakeOwner(rs)
	})
	c.Pods.OnChange(c.podChanged)
}

func (c *controller) wakeOwner(rs *appsv1.ReplicaSet) {
	if rs == nil {
		return
	}
	if key, ok := workload.ControllerKey(rs, "Deployment"); ok {
		c.Queue.Add(key)
	} else if workload.Adoptable(rs) {
		for _, key := range c.Selectors.Selecting(rs.Namespace, rs.Labels) {
			c.Queue.Add(key)
		}
	}
}

// podChanged wakes a Recreate rollout, which waits for the last old pod to go,
// and a Deployment that a fixture pod names.
func (c *controller) podChanged(old, pod *corev1.Pod, entry *store.Entry) {
	if old == nil && entry.Fixture {
		if key, ok := workload.ControllerKey(pod, "Deployment"); ok {
			c.Queue.Add(key)
		}
	}
	if pod != nil {
		return
	}
	key, _ := workload.ControllerKey(old, "ReplicaSet")
	if rs := c.sets.Get(key); rs != nil && rs.Status.Replicas == 0 {
		key, _ = workload.ControllerKey(rs, "Deployment")
		if d := c.deployments.Get(key); d != nil && d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
			c.emptied.Add(key)
		}
	}
}

// syncIfEmpty counts finished pods too, as the real controller does. So a failed pod
// that nobody deletes holds a Recreate rollout up until something else causes a sync.
func (c *controller) syncIfEmpty(key store.Key) {
	d := c.deployments.Get(key)
	if d != nil && !slices.ContainsFunc(c.sets.ControlledBy(d), func(rs *appsv1.ReplicaSet) bool { return len(c.Pods.ControlledBy(rs)) > 0 }) {
		c.sync(key)
	}
}

func (c *controller) sync(key store.Key) {
	d, ok := workload.Get(c.Engine, c.deployments, key)
	if !ok {
		delete(c.matched, key)
		c.Queue.Retry(key, nil)
		return
	}
	if _, selectsHash := d.Spec.Selector.MatchLabels[hashLabel]; selectsHash {
		c.Engine.WarnAbout(d, "spec.selector", "selects by "+hashLabel+", which its ReplicaSets would not match, so its controller leaves it alone")
		return
	}
	r := c.newRollout(d, *c.Selectors.Of(key))
	if r.err == nil {
		r.step()
	}
	c.Queue.Retry(key, r.err)
	if deadline, ok := r.progressDeadline(); ok && deadline.After(c.Engine.Loop.Now()) {
		c.Queue.AddDeadline(key, deadline)
	}
}

// step moves the rollout on, and reports on it unless a write was refused.
func (r *rollout) step() {
	if r.d.DeletionTimestamp != nil {
		r.updateCounts()
		r.writeStatus()
		return
	}
	r.notePause()
	r.refreshCurrent()
	r.writeStatus()
	revision, rollingBack := r.rollbackRevision()
	rolling := false
	switch {
	case r.err != nil:
	case rollingBack && !r.d.Spec.Paused:
		r.rollBack(revision)
		return
	case r.d.Spec.Paused || r.rescaled():
		r.rescale()
	case r.d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType:
		r.recreate()
		rolling = true
	default:
		r.roll()
		rolling = true
	}
	if r.houseFixtures(); r.err != nil {
		return
	}
	if r.updateCounts(); rolling {
		r.noteProgress()
		r.noteReplicaFailure()
	}
	if r.d.Spec.Paused && !rollingBack || !r.d.Spec.Paused && r.complete() {
		r.trimHistory()
	}
	r.writeStatus()
}

func (c *controller) newRollout(d *appsv1.Deployment, selector labels.Selector) *rollout {
	conditions := append(c.scratch.Status.Conditions[:0], d.Status.Conditions...)
	c.scratch = *d
	c.scratch.Status.Conditions = conditions
	sets, err := workload.ClaimAmong(c.Client, c.sets, d, selector, func(*appsv1.ReplicaSet) bool { return true })
	r := &rollout{controller: c, d: &c.scratch, written: d, err: err}
	// Of two with the template, the choice must not depend on revisions, which it changes.
	slices.SortFunc(sets, func(a, b *appsv1.ReplicaSet) int { return cmp.Or(byAge(a, b), cmp.Compare(a.Name, b.Name)) })
	for _, rs := range sets {
		if rs = c.defaulted(rs); r.current == nil && c.hasTemplate(rs, d) {
			r.current = rs
		} else {
			r.old = append(r.old, rs)
		}
	}
	// Creation times are whole seconds, so revisions tell the older of two apart.
	slices.SortStableFunc(r.old, func(a, b *appsv1.ReplicaSet) int {
		return cmp.Or(byAge(a, b), cmp.Compare(revisionOf(a), revisionOf(b)))
	})
	return r
}

// defaulted fills in a stored ReplicaSet, if it is a fixture.
func (c *controller) defaulted(rs *appsv1.ReplicaSet) *appsv1.ReplicaSet {
	if entry := c.sets.Entry(store.KeyOf(rs)); entry == nil || entry.Fixture {
		return defaults.Copy(rs)
	}
	return rs
}

func byAge(a, b *appsv1.ReplicaSet) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) }

// all returns every ReplicaSet, the current one last.
func (r *rollout) all() []*appsv1.ReplicaSet {
	if r.current == nil {
		return slices.Clone(r.old)
	}
	return append(slices.Clone(r.old), r.current)
}

// update writes a changed deep copy of rs, and keeps the rollout's view in step.
// It does nothing after a refusal, since later steps rest on earlier ones.
func (r *rollout) update(rs *appsv1.ReplicaSet, change func(*appsv1.ReplicaSet)) {
	if r.err != nil {
		return
	}
	next := rs.DeepCopy()
	change(next)
	if err := r.Client.Update(next); err != nil {
		r.err = err
	} else if r.current == rs {
		r.current = r.defaulted(next)
	} else {
		r.old[slices.Index(r.old, rs)] = r.defaulted(next)
	}
}
