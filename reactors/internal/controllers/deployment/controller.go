// Package deployment is the Deployment controller.
package deployment

import (
	"cmp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/podstate"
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
}

// A rollout is one sync of one Deployment.
type rollout struct {
	*controller
	d       *appsv1.Deployment   // a shallow copy, which collects the status to write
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

// podChanged wakes a Recreate rollout, which waits for the last old pod to stop,
// and a Deployment that a fixture pod names.
func (c *controller) podChanged(old, pod *corev1.Pod, entry *store.Entry) {
	if old == nil && entry.Fixture {
		if key, ok := workload.ControllerKey(pod, "Deployment"); ok {
			c.Queue.Add(key)
		}
	}
	if old == nil || podstate.Finished(old) || pod != nil && !podstate.Finished(pod) {
		return
	}
	if key, ok := workload.ControllerKey(old, "ReplicaSet"); ok {
		if rs := c.sets.Get(key); rs != nil && rs.Status.Replicas == 0 {
			c.wakeOwner(rs)
		}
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
	r := c.newRollout(d, key)
	rolling := false
	switch {
	case d.DeletionTimestamp != nil:
	case r.notePause() || r.rescaled():
		r.refreshCurrent()
		r.rescale()
	case d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType:
		r.recreate()
		rolling = true
	default:
		r.roll()
		rolling = true
	}
	r.houseFixtures()
	r.updateCounts()
	if rolling {
		r.noteProgress(&d.Status)
	}
	if d.DeletionTimestamp == nil && (d.Spec.Paused || r.complete()) {
		r.trimHistory()
	}
	r.writeStatus(d)
	c.Queue.Retry(key, r.err)
	if deadline, ok := r.progressDeadline(); ok && deadline.After(c.Engine.Loop.Now()) {
		c.Queue.AddDeadline(key, deadline)
	}
}

func (c *controller) newRollout(d *appsv1.Deployment, key store.Key) *rollout {
	copied := *d
	copied.Status.Conditions = slices.Clone(d.Status.Conditions)
	r := &rollout{controller: c, d: &copied}
	sets := workload.Claim(c.Client, c.sets, d, *c.Selectors.Of(key))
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
func (r *rollout) update(rs *appsv1.ReplicaSet, change func(*appsv1.ReplicaSet)) {
	next := rs.DeepCopy()
	change(next)
	if err := r.Client.Update(next); err != nil {
		r.err = cmp.Or(r.err, err)
	} else if r.current == rs {
		r.current = r.defaulted(next)
	} else {
		r.old[slices.Index(r.old, rs)] = r.defaulted(next)
	}
}
