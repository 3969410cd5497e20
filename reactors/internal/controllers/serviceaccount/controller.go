// Package serviceaccount is the controller that keeps a default service account in every namespace.
package serviceaccount

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
)

const (
	actor       = "serviceaccount-controller"
	defaultName = "default"
)

// Start adds the controller to e. It reacts to a change after about delay, and at
// once to a namespace that is a fixture or that the cluster comes with.
func Start(e *engine.Engine, delay time.Duration) {
	client := e.Client(actor)
	namespaces, accounts := store.ViewOf[*corev1.Namespace](e.Store), store.ViewOf[*corev1.ServiceAccount](e.Store)
	var queue *loop.Queue[string]
	queue = loop.NewQueue(e.Loop, actor, delay, func(namespace string) {
		ns := namespaces.Get(store.Key{Name: namespace})
		var err error
		if ns != nil && ns.DeletionTimestamp == nil && accounts.Get(store.Key{Namespace: namespace, Name: defaultName}) == nil {
			err = client.Create(&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: defaultName}})
		}
		if !apierrors.IsForbidden(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
			err = nil // a fixture's odd name or phase will not mend, and the trace shows it
		}
		queue.Retry(namespace, err)
	})
	namespaces.OnChange(func(old, ns *corev1.Namespace, entry *store.Entry) {
		switch {
		case old != nil:
		case entry.Fixture || entry.Simulated:
			queue.AddAt(ns.Name, e.Loop.Now())
		default:
			queue.Add(ns.Name)
		}
	})
	accounts.OnChange(func(old, account *corev1.ServiceAccount, _ *store.Entry) {
		if account == nil && old.Name == defaultName {
			queue.Add(old.Namespace)
		}
	})
}
