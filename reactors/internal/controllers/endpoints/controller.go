// Package endpoints is the controller that lists a Service's pods in the Endpoints of the same name.
//
//nolint:staticcheck // Endpoints are deprecated, but still served
package endpoints

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/backends"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

const (
	actor          = "endpoint-controller"
	managedByLabel = "endpoints.kubernetes.io/managed-by"
)

type controller struct {
	client    engine.Client
	services  store.View[*corev1.Service]
	endpoints store.View[*corev1.Endpoints]
	follower  *backends.Follower
	rosters   map[store.Key]*roster
}

// Start adds the controller to e. It reacts to a change after about delay. Like the real one,
// it replaces deleted Endpoints at once, but undoes an edit only when it next looks at the Service.
func Start(e *engine.Engine, delay time.Duration) {
	c := &controller{
		client: e.Client(actor), rosters: map[store.Key]*roster{},
		services: store.ViewOf[*corev1.Service](e.Store), endpoints: store.ViewOf[*corev1.Endpoints](e.Store),
	}
	queue := loop.NewRetryQueue(e.Loop, actor, delay, c.sync)
	workload.RetryEarly(e, queue)
	c.follower = backends.Follow(e, queue)
	c.services.Subscribe(func(change store.Change) {
		if change.New == nil && c.endpoints.Entry(store.KeyOf(change.Old)) != nil {
			queue.Add(store.KeyOf(change.Old))
		}
	})
	c.endpoints.Subscribe(func(change store.Change) {
		if change.New == nil && c.rosters[store.KeyOf(change.Old)] != nil {
			queue.Add(store.KeyOf(change.Old))
		}
	})
}

func (c *controller) sync(key store.Key) error {
	round, current := c.follower.Take(key), c.endpoints.Get(key)
	if round == nil {
		if delete(c.rosters, key); current != nil && c.services.Entry(key) == nil {
			return c.client.Delete(current, metav1.DeleteOptions{})
		}
		return nil
	}
	r := c.rosters[key]
	if r == nil || round.All {
		r = newRoster(r != nil && r.stirred)
		c.rosters[key] = r
	}
	if r.follow(round); !r.stirred && backends.Untouched(c.endpoints.Entry(key)) {
		return nil
	}
	err := c.write(round, r, current)
	r.stirred = err != nil
	return err
}

func (c *controller) write(round *backends.Round, r *roster, current *corev1.Endpoints) error {
	svc := round.Service
	next := &corev1.Endpoints{ObjectMeta: metav1.ObjectMeta{Namespace: svc.Namespace, Name: svc.Name}}
	if current != nil {
		next.ObjectMeta = *current.ObjectMeta.DeepCopy()
	}
	next.Labels = labels.Merge(svc.Labels, labels.Set{managedByLabel: actor})
	if delete(next.Labels, corev1.IsHeadlessService); svc.Spec.ClusterIP == corev1.ClusterIPNone {
		next.Labels[corev1.IsHeadlessService] = ""
	}
	var truncated bool
	if next.Subsets, truncated = r.subsets(); truncated {
		metav1.SetMetaDataAnnotation(&next.ObjectMeta, corev1.EndpointsOverCapacity, "truncated")
	} else {
		delete(next.Annotations, corev1.EndpointsOverCapacity)
	}
	if current != nil && maps.Equal(next.Labels, current.Labels) && maps.Equal(next.Annotations, current.Annotations) && slices.EqualFunc(next.Subsets, current.Subsets, sameSubset) {
		return nil
	}
	if next.Annotations = round.Annotate(next.Annotations); current == nil {
		err := backends.Mendable(c.client.Create(next))
		if err != nil {
			c.client.Warning(next, "FailedToCreateEndpoint", fmt.Sprintf("Failed to create endpoint for service %s: %v", store.KeyOf(svc), err))
		}
		return err
	}
	err := c.client.Update(next)
	if err != nil {
		c.client.Warning(current, "FailedToUpdateEndpoint", fmt.Sprintf("Failed to update endpoint %s: %v", store.KeyOf(svc), err))
	}
	return err
}
