package reactors

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
)

// apiServicePeriod is how often a real API server looks whether its Service exists.
const apiServicePeriod = 10 * time.Second

// addAPIService creates the Service by which pods reach the API server, and does so again if it is deleted.
func addAPIService(e *engine.Engine) error {
	key, services := store.Key{Namespace: metav1.NamespaceDefault, Name: "kubernetes"}, store.ViewOf[*corev1.Service](e.Store)
	create := func() error {
		if services.Entry(key) != nil {
			return nil
		}
		return e.Client(actor).Create(&corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Labels: map[string]string{"component": "apiserver", "provider": "kubernetes"}},
			Spec:       corev1.ServiceSpec{ClusterIP: "10.96.0.1", Ports: []corev1.ServicePort{{Name: "https", Port: 443, TargetPort: intstr.FromInt32(6443)}}},
		})
	}
	var queue *loop.Queue[store.Key]
	queue = loop.NewQueue(e.Loop, actor, 0, func(store.Key) { queue.Retry(key, create()) })
	services.Subscribe(func(c store.Change) {
		if c.New == nil && store.KeyOf(c.Old) == key && services.Entry(key) == nil {
			queue.AddDeadline(key, e.Loop.Now().Add(apiServicePeriod))
		}
	})
	return create()
}
