// Package definition is the API server's own controller of CustomResourceDefinitions.
// It reports whether each is served, and deletes the objects of one that is deleted.
package definition

import (
	"cmp"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
)

const actor = "kube-apiserver"

type controller struct {
	engine   *engine.Engine
	client   engine.Client
	crds     store.View[*kinds.CRD]
	queue    *loop.Queue[string]
	emptying map[*kinds.Resource]string // the CRDs that wait for their tables to empty
}

// Start adds the controller to e. It reacts before the next call, so that waiting
// for a CRD to be established works even where time stands still.
func Start(e *engine.Engine) {
	c := &controller{engine: e, client: e.Client(actor), crds: store.ViewOf[*kinds.CRD](e.Store), emptying: map[*kinds.Resource]string{}}
	c.queue = loop.NewQueue(e.Loop, "definitions", 0, c.sync)
	c.crds.OnChange(func(old, crd *kinds.CRD, entry *store.Entry) {
		if crd != nil && entry.Writer == actor {
			return
		}
		for _, other := range c.crds.List(store.Query{}) { // its names may be free or taken now
			if other.Spec.Group == cmp.Or(crd, old).Spec.Group {
				c.queue.Add(other.Name)
			}
		}
	})
	e.Store.Subscribe(func(change store.Change) {
		if change.New == nil && len(c.emptying) > 0 && c.emptying[change.Entry.Resource()] != "" {
			c.queue.Add(c.emptying[change.Entry.Resource()])
		}
	})
}

func (c *controller) sync(name string) {
	old := c.crds.Get(store.Key{Name: name})
	if old == nil {
		c.queue.Retry(name, nil)
		return
	}
	crd := kinds.Clone(old).(*kinds.CRD)
	crd.Status = *old.Status.DeepCopy()
	c.reportNames(crd)
	var emptied bool
	var err error
	if crd.DeletionTimestamp != nil && slices.Contains(crd.Finalizers, apiextensionsv1.CustomResourceCleanupFinalizer) {
		emptied, err = c.empty(crd)
	}
	if !kinds.Equal(&crd.Status, &old.Status) {
		c.client.UpdateStatus(crd)
	}
	if emptied {
		crd = crd.DeepCopy()
		crd.Finalizers = slices.DeleteFunc(crd.Finalizers, func(f string) bool { return f == apiextensionsv1.CustomResourceCleanupFinalizer })
		err = c.client.Update(crd)
	}
	c.queue.Retry(name, err)
}

func (c *controller) reportNames(crd *kinds.CRD) {
	if conflict := c.engine.Kinds.Conflict(crd); conflict != nil {
		c.set(crd, apiextensionsv1.NamesAccepted, apiextensionsv1.ConditionFalse, conflict.Reason, fmt.Sprintf("%q is already in use", conflict.Name))
		if !c.engine.Kinds.Serves(crd) {
			c.set(crd, apiextensionsv1.Established, apiextensionsv1.ConditionFalse, "NotAccepted", "not all names are accepted")
		}
		return
	}
	crd.Status.AcceptedNames = crd.Spec.Names
	c.set(crd, apiextensionsv1.NamesAccepted, apiextensionsv1.ConditionTrue, "NoConflicts", "no conflicts found")
	c.set(crd, apiextensionsv1.Established, apiextensionsv1.ConditionTrue, "InitialNamesAccepted", "the initial names have been accepted")
}

// empty deletes the objects of a CRD, and reports whether they have all gone.
func (c *controller) empty(crd *kinds.CRD) (done bool, err error) {
	if storage := c.engine.Kinds.Storage(crd); storage != nil {
		table := c.engine.Store.Table(storage)
		delete(c.emptying, storage)
		for _, obj := range table.Select(store.Query{}) {
			if obj.GetDeletionTimestamp() == nil || len(obj.GetFinalizers()) == 0 { // a fixture may be stored as deleted
				err = cmp.Or(err, c.client.Delete(obj, metav1.DeleteOptions{}))
			}
		}
		if table.Len() > 0 {
			c.emptying[storage] = crd.Name
			c.set(crd, apiextensionsv1.Terminating, apiextensionsv1.ConditionTrue, "InstanceDeletionInProgress", "CustomResource deletion is in progress")
			return false, err
		}
	}
	c.set(crd, apiextensionsv1.Terminating, apiextensionsv1.ConditionFalse, "InstanceDeletionCompleted", "removed all instances")
	return true, nil
}

func (c *controller) set(crd *kinds.CRD, kind apiextensionsv1.CustomResourceDefinitionConditionType, status apiextensionsv1.ConditionStatus, reason, message string) {
	i := slices.IndexFunc(crd.Status.Conditions, func(other apiextensionsv1.CustomResourceDefinitionCondition) bool { return other.Type == kind })
	if i < 0 {
		i, crd.Status.Conditions = len(crd.Status.Conditions), append(crd.Status.Conditions, apiextensionsv1.CustomResourceDefinitionCondition{Type: kind})
	}
	condition := &crd.Status.Conditions[i]
	if condition.Status != status {
		condition.LastTransitionTime = c.engine.Timestamp()
	}
	condition.Status, condition.Reason, condition.Message = status, reason, message
}
