// Package statefulset is the StatefulSet controller.
package statefulset

import (
	"cmp"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/revision"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

const (
	actor = "statefulset-controller"
)

type controller struct {
	workload.Controller
	sets    store.View[*appsv1.StatefulSet]
	claims  store.View[*corev1.PersistentVolumeClaim]
	keeper  *revision.Keeper[*appsv1.StatefulSet]
	rosters map[store.Key]*roster // a missing one is rebuilt by the next sync
}

// Start adds the controller to e. It reacts to a change after about delay.
func Start(e *engine.Engine, delay time.Duration) {
	c := &controller{
		sets: store.ViewOf[*appsv1.StatefulSet](e.Store), claims: store.ViewOf[*corev1.PersistentVolumeClaim](e.Store),
		rosters: map[store.Key]*roster{},
	}
	c.Controller = workload.NewController(e, actor, delay, func(set *appsv1.StatefulSet) *metav1.LabelSelector { return set.Spec.Selector }, c.sync)
	c.keeper = revision.NewKeeper(&c.Controller, actor, revision.Kind[*appsv1.StatefulSet]{
		HashLabel:   "controller.kubernetes.io/hash",
		Template:    func(set *appsv1.StatefulSet) *corev1.PodTemplateSpec { return &set.Spec.Template },
		Collisions:  func(set *appsv1.StatefulSet) *int32 { return set.Status.CollisionCount },
		ForeignHash: c.foreignHash,
		Disturbed:   func(key store.Key) { delete(c.rosters, key) }, // as in a real cluster, that causes no sync
	})
	c.sets.Subscribe(func(change store.Change) {
		if change.Cause.Actor != actor {
			c.rebuild(store.KeyOf(change.Object()))
		}
	})
	c.Pods.OnChange(c.podChanged)
	c.claims.Subscribe(c.claimChanged)
}

func (c *controller) rebuild(key store.Key) {
	delete(c.rosters, key)
	c.Queue.Add(key)
}

func (c *controller) podChanged(old, pod *corev1.Pod, _ *store.Entry) {
	if c.sets.Len() == 0 {
		return
	}
	if r, ordinal := c.rosterOf(old); r != nil {
		r.remove(ordinal)
	}
	if r, ordinal := c.rosterOf(pod); r != nil {
		r.add(ordinal, c.member(r, pod), c.Engine.Loop.Now())
	}
	either := cmp.Or(pod, old)
	name, ordinal, ok := splitOrdinal(either.Name)
	key := store.Key{Namespace: either.Namespace, Name: name}
	switch selector := c.Selectors.Of(key); {
	case !ok || selector == nil:
	case pod == nil:
		if r := c.rosters[key]; r == nil || r.wants(ordinal) { // it may have been somebody else's, and in the way
			c.Queue.Add(key)
		}
	case workload.Orphan(pod) && (*selector).Matches(labels.Set(pod.Labels)):
		c.rebuild(key)
	}
}

// rosterOf queues the StatefulSet that controls a pod, and returns its roster if the pod belongs on it.
func (c *controller) rosterOf(pod *corev1.Pod) (*roster, int) {
	if pod == nil {
		return nil, 0
	}
	key, ok := workload.ControllerKey(pod, "StatefulSet")
	if !ok {
		return nil, 0
	}
	c.Queue.Add(key)
	r := c.rosters[key]
	if r == nil || r.set.UID != store.ControllerUID(pod) {
		return nil, 0
	}
	ordinal, ok := ordinalIn(r.set, pod)
	if !ok || !r.selector.Matches(labels.Set(pod.Labels)) {
		delete(c.rosters, key)
		return nil, 0
	}
	return r, ordinal
}

func (c *controller) member(r *roster, pod *corev1.Pod) *member {
	m := &member{pod: pod, revision: pod.Labels[appsv1.StatefulSetRevisionLabel]}
	if original := r.history.Original(); m.revision == "" && original != nil && c.IsFixture(pod) {
		m.revision = original.Name
	}
	return m
}

// foreignHash goes by a fixture's status or, if it has none, by its last pod.
func (c *controller) foreignHash(set *appsv1.StatefulSet) string {
	if observed := set.Status.ObservedGeneration; observed > 0 && observed < set.Generation {
		return ""
	}
	name, last := "", -1
	for _, pod := range c.Pods.ControlledBy(set) {
		if ordinal, ok := ordinalIn(set, pod); ok && ordinal > last {
			name, last = pod.Labels[appsv1.StatefulSetRevisionLabel], ordinal
		}
	}
	return revision.HashIn(cmp.Or(set.Status.UpdateRevision, name), set)
}

func (c *controller) sync(key store.Key) {
	r, err := c.roster(key)
	if r == nil {
		c.Queue.Retry(key, err)
		return
	}
	r.mature(c.Engine.Loop.Now())
	status := r.status() // what this sync does shows at the next
	if r.set.DeletionTimestamp == nil {
		err = c.advance(r, &status)
	}
	c.report(key, r, status)
	if r.set.DeletionTimestamp == nil {
		err = cmp.Or(err, c.prune(r))
	}
	c.Queue.Retry(key, err)
	if len(r.maturing) > 0 {
		c.Queue.AddAt(key, r.maturing[0].at)
	}
}

// roster returns nil if there is nothing to sync, or with an error.
func (c *controller) roster(key store.Key) (*roster, error) {
	if r := c.rosters[key]; r != nil {
		return r, nil
	}
	set, ok := workload.Get(c.Engine, c.sets, key)
	if !ok {
		return nil, nil
	}
	selector := *c.Selectors.Of(key)
	history := c.keeper.Claim(set, selector)
	pods, err := c.ClaimMembers(set, selector, func(pod *corev1.Pod) bool { _, ok := ordinalIn(set, pod); return ok })
	if err == nil && set.DeletionTimestamp == nil {
		err = c.keeper.Record(set, history)
	}
	if err != nil {
		return nil, err
	}
	r := newRoster(set, selector, history)
	for _, pod := range pods {
		ordinal, _ := ordinalIn(set, pod)
		r.add(ordinal, c.member(r, pod), c.Engine.Loop.Now())
	}
	c.rosters[key] = r
	return r, nil
}

// report writes the status, and ends a rollout that has reached every pod.
func (c *controller) report(key store.Key, r *roster, status appsv1.StatefulSetStatus) {
	if replicas := *r.set.Spec.Replicas; r.rolls() && status.UpdatedReplicas >= replicas && status.ReadyReplicas >= replicas {
		status.CurrentRevision, status.CurrentReplicas = r.update, status.UpdatedReplicas
		r.current, r.currentTemplate = r.update, &r.set.Spec.Template
	}
	r.reportedCurrent = int(status.CurrentReplicas)
	next := *c.sets.Get(key)
	if status.Conditions = next.Status.Conditions; !kinds.Equal(&status, &next.Status) {
		next.Status = status
		c.Client.UpdateStatus(&next)
	}
}

// prune applies the history limit, toward which the revisions in use do not count.
func (c *controller) prune(r *roster) error {
	limit := int(*r.set.Spec.RevisionHistoryLimit)
	if limit < 0 || len(r.history.Revisions) <= limit+1 {
		return nil
	}
	inUse := func(rev *appsv1.ControllerRevision) bool {
		return rev.Name == r.current || rev.Name == r.update || r.byRevision[rev.Name].all > 0
	}
	unused := 0
	for _, rev := range r.history.Revisions {
		if !inUse(rev) {
			unused++
		}
	}
	return c.keeper.Prune(r.history, unused-limit, inUse)
}
