// Package garbagecollector deletes objects whose owners have gone, and carries
// out foreground and orphaning deletions.
package garbagecollector

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
)

const actor = "garbage-collector"

type controller struct {
	store  *store.Store
	client engine.Client
	queue  *loop.Queue[*store.Entry]
	// departed has the deleted owners of fixtures, and the custom ones, whose CRD may go too,
	// while they have dependents. An owner that a fixture names and the cluster never had causes no clean-up.
	departed map[types.UID]bool
}

// Start adds the controller to e. It reacts to a change after about delay.
func Start(e *engine.Engine, delay time.Duration) {
	c := &controller{store: e.Store, client: e.Client(actor), departed: map[types.UID]bool{}}
	c.queue = loop.NewRetryQueue(e.Loop, actor, delay, c.sync)
	e.Store.Subscribe(c.changed)
}

func (c *controller) changed(change store.Change) {
	obj := change.Object()
	if change.New == nil || deleting(obj, metav1.FinalizerDeleteDependents) {
		for _, dependent := range c.store.Dependents(obj.GetUID()) {
			if change.New == nil && (dependent.Fixture || change.Entry.Resource().Definition != nil) {
				c.departed[obj.GetUID()] = true
			}
			c.queue.Add(dependent)
		}
	}
	if change.New != nil && (deleting(obj, metav1.FinalizerDeleteDependents) || deleting(obj, metav1.FinalizerOrphanDependents)) {
		c.queue.Add(change.Entry)
	}
	if change.Old != nil && change.New != nil && slices.Equal(change.Old.GetOwnerReferences(), obj.GetOwnerReferences()) {
		return
	}
	if change.Old != nil {
		for _, ref := range change.Old.GetOwnerReferences() {
			if owner, _ := c.store.Owner(obj, &ref); owner != nil && deleting(owner.Object, metav1.FinalizerDeleteDependents) {
				c.queue.Add(owner)
			}
			if c.departed[ref.UID] && !c.store.HasDependents(ref.UID) {
				delete(c.departed, ref.UID)
			}
		}
	}
	if change.New != nil && len(c.lostOwners(change.Entry)) > 0 {
		c.queue.Add(change.Entry)
	}
}

func deleting(obj kinds.Object, finalizer string) bool {
	return obj.GetDeletionTimestamp() != nil && slices.Contains(obj.GetFinalizers(), finalizer)
}

// lostOwners returns the owners that have gone, or that wait for their dependents to go.
// An owner of a kind that is not served keeps the object from being judged at all.
func (c *controller) lostOwners(entry *store.Entry) (lost []types.UID) {
	refs := entry.Object.GetOwnerReferences()
	for i := range refs {
		switch owner, known := c.store.Owner(entry.Object, &refs[i]); {
		case owner != nil && deleting(owner.Object, metav1.FinalizerDeleteDependents),
			owner == nil && (known && !entry.Fixture || c.departed[refs[i].UID]):
			lost = append(lost, refs[i].UID)
		case !known:
			return nil
		}
	}
	return lost
}

func (c *controller) sync(entry *store.Entry) (err error) {
	if entry.Removed() {
		return nil
	}
	obj := entry.Object
	dependents := c.store.Dependents(obj.GetUID())
	switch lost := c.lostOwners(entry); {
	case deleting(obj, metav1.FinalizerOrphanDependents):
		for _, dependent := range dependents {
			err = cmp.Or(err, c.disown(dependent.Object, obj.GetUID()))
		}
		if err != nil {
			return err
		}
		return c.finalize(entry.Object, metav1.FinalizerOrphanDependents)
	case deleting(obj, metav1.FinalizerDeleteDependents):
		if !slices.ContainsFunc(dependents, func(d *store.Entry) bool { return blocks(d.Object, obj.GetUID()) }) {
			return c.finalize(obj, metav1.FinalizerDeleteDependents)
		}
	case len(lost) == 0 || obj.GetDeletionTimestamp() != nil:
	case len(lost) < len(obj.GetOwnerReferences()):
		return c.disown(obj, lost...)
	default:
		return c.collect(obj, dependents)
	}
	return nil
}

// collect deletes an object that has lost every owner. If one of them waits for
// it, it waits for its own dependents in turn, unless that would make a circle.
func (c *controller) collect(obj kinds.Object, dependents []*store.Entry) error {
	awaited := slices.ContainsFunc(obj.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
		owner, _ := c.store.Owner(obj, &ref)
		return owner != nil
	})
	circular := slices.ContainsFunc(dependents, func(d *store.Entry) bool { return deleting(d.Object, metav1.FinalizerDeleteDependents) })
	var opts metav1.DeleteOptions
	if !slices.Contains(obj.GetFinalizers(), metav1.FinalizerOrphanDependents) && !slices.Contains(obj.GetFinalizers(), metav1.FinalizerDeleteDependents) {
		opts.PropagationPolicy = ptr.To(metav1.DeletePropagationBackground) // even for a kind that orphans by default
	}
	if awaited && len(dependents) > 0 && !circular {
		opts.PropagationPolicy = ptr.To(metav1.DeletePropagationForeground)
	}
	return c.client.Delete(obj, opts)
}

func blocks(dependent kinds.Object, owner types.UID) bool {
	return slices.ContainsFunc(dependent.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
		return ref.UID == owner && ptr.Deref(ref.BlockOwnerDeletion, false)
	})
}

func (c *controller) disown(obj kinds.Object, owners ...types.UID) error {
	obj = obj.DeepCopyObject().(kinds.Object)
	obj.SetOwnerReferences(slices.DeleteFunc(obj.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return slices.Contains(owners, ref.UID) }))
	return c.client.Update(obj)
}

func (c *controller) finalize(obj kinds.Object, finalizer string) error {
	obj = obj.DeepCopyObject().(kinds.Object)
	obj.SetFinalizers(slices.DeleteFunc(obj.GetFinalizers(), func(f string) bool { return f == finalizer }))
	return c.client.Update(obj)
}
