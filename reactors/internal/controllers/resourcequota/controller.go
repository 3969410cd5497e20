// Package resourcequota keeps the status of ResourceQuotas. Admission adds to their use; this gives it back, and counts what admission never saw.
package resourcequota

import (
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/quota"
)

const (
	actor  = "resourcequota-controller"
	resync = 5 * time.Minute // after which a status that a caller wrote is put right
)

type controller struct {
	engine   *engine.Engine
	quotas   store.View[*corev1.ResourceQuota]
	queue    *loop.Queue[store.Key]
	expiries *loop.Queue[*store.Entry] // of terminating pods
	accounts map[string][]*account     // by namespace
}

// An account is one quota.
type account struct {
	key   store.Key
	tally *quota.Tally // nil until the next sync
}

// Start adds the controller to e. It reacts to a change after about delay.
func Start(e *engine.Engine, delay time.Duration) {
	c := &controller{engine: e, quotas: store.ViewOf[*corev1.ResourceQuota](e.Store)}
	owner := e.Loop.Owner()
	c.quotas.Subscribe(func(change store.Change) {
		if c.accounts == nil {
			e.Loop.Own(owner, func() { c.begin(delay) })
		}
		c.quotaChanged(change)
	})
}

// begin waits for the first quota, so that a cluster without any pays nothing.
func (c *controller) begin(delay time.Duration) {
	c.accounts = map[string][]*account{}
	c.queue, c.expiries = loop.NewQueue(c.engine.Loop, actor, delay, c.sync), loop.NewQueue(c.engine.Loop, "quota of terminating pods", 0, c.count)
	c.engine.Store.Subscribe(c.objectChanged)
}

func (c *controller) find(key store.Key) int {
	return slices.IndexFunc(c.accounts[key.Namespace], func(a *account) bool { return a.key == key })
}

func (c *controller) quotaChanged(change store.Change) {
	key := store.KeyOf(change.Object())
	accounts, i := c.accounts[key.Namespace], c.find(key)
	switch {
	case change.Old == nil:
		c.accounts[key.Namespace] = append(accounts, &account{key: key})
		c.queue.Add(key)
	case change.New == nil:
		if c.accounts[key.Namespace] = slices.Delete(accounts, i, i+1); len(accounts) == 1 {
			delete(c.accounts, key.Namespace)
		}
		c.queue.Forget(key)
	case change.Cause.Simulated && change.Cause.Subresource == "status":
	case !change.Entry.Resource().SameContent(change.Old, change.New):
		accounts[i].tally = nil
		c.queue.Add(key)
	default:
		c.queue.AddDeadline(key, c.engine.Loop.Now().Add(resync))
	}
}

func (c *controller) objectChanged(change store.Change) {
	switch obj := change.Object().(type) {
	case *kinds.CRD:
		c.recountAll()
		return
	case *corev1.Pod:
		if change.New == nil {
			c.expiries.Forget(change.Entry)
		} else if old, ok := change.Old.(*corev1.Pod); ok && change.Cause.Subresource != "" && old.DeletionTimestamp == obj.DeletionTimestamp &&
			podstate.Finished(old) == podstate.Finished(obj) {
			return
		}
	}
	c.count(change.Entry)
}

func (c *controller) count(entry *store.Entry) {
	for _, a := range c.accounts[entry.Object.GetNamespace()] {
		if a.tally != nil && a.tally.Count(entry, c.engine.Loop.Now()) {
			c.queue.Add(a.key)
		}
		c.awaitExpiry(entry)
	}
}

func (c *controller) awaitExpiry(entry *store.Entry) {
	if pod, ok := entry.Object.(*corev1.Pod); ok && quota.Expiry(pod).After(c.engine.Loop.Now()) && !entry.Removed() {
		c.expiries.AddDeadline(entry, quota.Expiry(pod))
	}
}

// recountAll follows a change to the kinds that there are.
func (c *controller) recountAll() {
	for _, namespace := range slices.Sorted(maps.Keys(c.accounts)) {
		for _, a := range c.accounts[namespace] {
			a.tally = nil
			c.queue.Add(a.key)
		}
	}
}

func (c *controller) sync(key store.Key) {
	q, a := c.quotas.Get(key), c.accounts[key.Namespace][c.find(key)]
	if a.tally == nil {
		a.tally = quota.NewTally(c.engine.Store, q, c.engine.Loop.Now(), c.awaitExpiry)
		for name := range q.Spec.Hard {
			if strings.HasSuffix(string(name), ".deviceclass.resource.k8s.io/devices") {
				c.engine.WarnAbout(q, "spec.hard", "the devices of resource claims are neither counted nor limited")
			}
		}
	}
	if next := a.tally.Updated(q); next != nil {
		c.engine.Client(actor).UpdateStatus(next)
	}
}
