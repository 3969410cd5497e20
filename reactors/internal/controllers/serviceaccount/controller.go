// Package serviceaccount is the controller that keeps a default service account in every namespace.
package serviceaccount

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

const (
	actor       = "serviceaccount-controller"
	defaultName = "default"
)

// Start adds the controller to e. It reacts to a change after about delay, and at
// once to a namespace that is a fixture or that the cluster comes with.
func Start(e *engine.Engine, delay time.Duration) {
	client, accounts := e.Client(actor), store.ViewOf[*corev1.ServiceAccount](e.Store)
	queue := workload.ForEachNamespace(e, actor, delay, func(namespace string) error {
		if accounts.Get(store.Key{Namespace: namespace, Name: defaultName}) != nil {
			return nil
		}
		return client.Create(&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: defaultName}})
	})
	accounts.OnChange(func(old, account *corev1.ServiceAccount, _ *store.Entry) {
		if account == nil && old.Name == defaultName {
			queue.Add(old.Namespace)
		}
	})
}
