// Package rootca is the controller that keeps the cluster's root certificate in a ConfigMap in every namespace.
package rootca

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/authority"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

const (
	actor          = "root-ca-cert-publisher"
	name           = "kube-root-ca.crt"
	descriptionKey = "kubernetes.io/description"
	description    = "Contains a CA bundle that can be used to verify the kube-apiserver when using internal endpoints such as the internal service IP or kubernetes.default.svc. " +
		"No other usage is guaranteed across distributions of Kubernetes clusters."
)

// Start adds the controller to e. It reacts to a change after about delay, and at once to a namespace
// that is a fixture or that the cluster comes with. A ConfigMap that is a fixture keeps its own certificate.
func Start(e *engine.Engine, delay time.Duration) {
	client, configMaps := e.Client(actor), store.ViewOf[*corev1.ConfigMap](e.Store)
	queue := workload.ForEachNamespace(e, actor, delay, func(namespace string) error {
		entry := configMaps.Entry(store.Key{Namespace: namespace, Name: name})
		if entry == nil {
			return client.Create(publish(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}))
		}
		if current := entry.Object.(*corev1.ConfigMap); !entry.Fixture && !published(current) {
			return client.Update(publish(current.DeepCopy()))
		}
		return nil
	})
	configMaps.Subscribe(func(c store.Change) {
		if c.Object().GetName() == name && c.Cause.Actor != actor {
			queue.Add(c.Object().GetNamespace())
		}
	})
}

func published(configMap *corev1.ConfigMap) bool {
	return len(configMap.Data) == 1 && configMap.Data[corev1.ServiceAccountRootCAKey] == authority.Certificate && configMap.Annotations[descriptionKey] != ""
}

func publish(configMap *corev1.ConfigMap) *corev1.ConfigMap {
	configMap.Data = map[string]string{corev1.ServiceAccountRootCAKey: authority.Certificate}
	metav1.SetMetaDataAnnotation(&configMap.ObjectMeta, descriptionKey, description)
	return configMap
}
