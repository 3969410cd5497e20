// Package namespace is the controller that empties a deleted namespace, and then lets it go.
package namespace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/forecast"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
)

const actor = "namespace-controller"

type controller struct {
	engine      *engine.Engine
	client      engine.Client
	namespaces  store.View[*corev1.Namespace]
	queue       *loop.Queue[string]
	terminating map[string]bool // but not those that were stored so, as fixtures
}

// Start adds the controller to e. It reacts to a change after five seconds, whatever the delay.
func Start(e *engine.Engine, _ time.Duration) {
	c := &controller{engine: e, client: e.Client(actor), namespaces: store.ViewOf[*corev1.Namespace](e.Store), terminating: map[string]bool{}}
	c.queue = loop.NewQueue(e.Loop, actor, forecast.NamespacePause, c.sync)
	wake := func(name string) { c.queue.AddAt(name, e.Loop.Now().Add(forecast.NamespacePause)) }
	c.namespaces.OnChange(func(old, ns *corev1.Namespace, entry *store.Entry) {
		if ns == nil {
			delete(c.terminating, old.Name)
		} else if old != nil && ns.DeletionTimestamp != nil && entry.Writer != actor {
			c.terminating[ns.Name] = true
			wake(ns.Name)
		}
	})
	e.Store.Subscribe(func(change store.Change) {
		if len(c.terminating) > 0 && change.New == nil && change.Cause.Actor != actor && c.terminating[change.Old.GetNamespace()] {
			wake(change.Old.GetNamespace())
		}
	})
}

func (c *controller) sync(name string) {
	ns := c.namespaces.Get(store.Key{Name: name})
	if ns == nil || ns.DeletionTimestamp == nil || !slices.Contains(ns.Spec.Finalizers, corev1.FinalizerKubernetes) {
		c.queue.Retry(name, nil)
		return
	}
	// Pods go first, so that they never run without their network policies and the like.
	remaining, err := c.deleteAll(name, func(entry *store.Entry) bool { return entry.Resource() == kinds.For[*corev1.Pod]() })
	var reported []*store.Entry // the real conditions do not tell of pods
	if len(remaining) == 0 {
		remaining, err = c.deleteAll(name, func(*store.Entry) bool { return true })
		reported = remaining
	}
	ns = ns.DeepCopy()
	if c.setConditions(ns, reported, err) {
		c.client.UpdateStatus(ns)
	}
	if len(remaining) == 0 {
		ns = ns.DeepCopy()
		ns.Spec.Finalizers = slices.DeleteFunc(ns.Spec.Finalizers, func(f corev1.FinalizerName) bool { return f == corev1.FinalizerKubernetes })
		err = c.client.Finalize(ns)
	}
	c.queue.Retry(name, err)
}

// deleteAll deletes the chosen objects of a namespace, and returns those that linger.
func (c *controller) deleteAll(namespace string, chosen func(*store.Entry) bool) (remaining []*store.Entry, err error) {
	for _, entry := range c.engine.Store.InNamespace(namespace) {
		if !chosen(entry) {
			continue
		}
		if entry.Object.GetDeletionTimestamp() == nil || entry.Held { // a fixture may be stored as deleted
			err = cmp.Or(err, c.client.Delete(entry.Object, metav1.DeleteOptions{PropagationPolicy: ptr.To(metav1.DeletePropagationBackground)}))
		}
		if !entry.Removed() {
			remaining = append(remaining, entry)
		}
	}
	return remaining, err
}

func (c *controller) setConditions(ns *corev1.Namespace, remaining []*store.Entry, refusal error) (changed bool) {
	resources, finalizers := map[string]int{}, map[string]int{}
	for _, entry := range remaining {
		resources[entry.Resource().Resource+"."+entry.Resource().Group]++
		for _, finalizer := range entry.Object.GetFinalizers() {
			finalizers[finalizer]++
		}
	}
	set := func(kind corev1.NamespaceConditionType, holds bool, reason, message string) {
		condition := corev1.NamespaceCondition{Type: kind, Status: corev1.ConditionFalse, Reason: reason, Message: message, LastTransitionTime: c.engine.Timestamp()}
		if holds {
			condition.Status = corev1.ConditionTrue
		}
		switch i := slices.IndexFunc(ns.Status.Conditions, func(other corev1.NamespaceCondition) bool { return other.Type == kind }); {
		case i < 0:
			ns.Status.Conditions, changed = append(ns.Status.Conditions, condition), true
		case ns.Status.Conditions[i].Message != message:
			ns.Status.Conditions[i], changed = condition, true
		}
	}
	set(corev1.NamespaceDeletionDiscoveryFailure, false, "ResourcesDiscovered", "All resources successfully discovered")
	set(corev1.NamespaceDeletionGVParsingFailure, false, "ParsedGroupVersions", "All legacy kube types successfully parsed")
	if refusal == nil {
		set(corev1.NamespaceDeletionContentFailure, false, "ContentDeleted", "All content successfully deleted, may be waiting on finalization")
	} else {
		set(corev1.NamespaceDeletionContentFailure, true, "ContentDeletionFailed", "Failed to delete all resource types, 1 remaining: "+refusal.Error())
	}
	if len(resources) == 0 {
		set(corev1.NamespaceContentRemaining, false, "ContentRemoved", "All content successfully removed")
	} else {
		set(corev1.NamespaceContentRemaining, true, "SomeResourcesRemain", "Some resources are remaining: "+tally(resources, "has"))
	}
	if len(finalizers) == 0 {
		set(corev1.NamespaceFinalizersRemaining, false, "ContentHasNoFinalizers", "All content-preserving finalizers finished")
	} else {
		set(corev1.NamespaceFinalizersRemaining, true, "SomeFinalizersRemain", "Some content in the namespace has finalizers remaining: "+tally(finalizers, "in"))
	}
	return changed
}

func tally(counts map[string]int, word string) string {
	var parts []string
	for name, count := range counts {
		parts = append(parts, fmt.Sprintf("%s %s %d resource instances", name, word, count))
	}
	slices.Sort(parts)
	return strings.Join(parts, ", ")
}
