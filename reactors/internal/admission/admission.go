// Package admission holds the admission rules: one ordered list, as in the API server.
package admission

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
)

// A Chain admits the requests of one cluster.
type Chain struct {
	store      *store.Store
	rand       *loop.Rand
	namespaces store.View[*corev1.Namespace]
	accounts   store.View[*corev1.ServiceAccount]
	classes    store.View[*schedulingv1.PriorityClass]
	token      *corev1.ProjectedVolumeSource // shared by every pod
}

// New returns the chain for e.
func New(e *engine.Engine) *Chain {
	return &Chain{
		store: e.Store, rand: e.Loop.Rand("admission"), token: tokenSource(),
		namespaces: store.ViewOf[*corev1.Namespace](e.Store),
		accounts:   store.ViewOf[*corev1.ServiceAccount](e.Store),
		classes:    store.ViewOf[*schedulingv1.PriorityClass](e.Store),
	}
}

// Create admits a new object, and may change it.
func (c *Chain) Create(resource *kinds.Resource, obj kinds.Object) error {
	name := obj.GetName()
	if name == "" {
		name = obj.GetGenerateName()
	}
	if err := c.Namespace(resource, obj.GetNamespace(), name); err != nil {
		return err
	}
	switch obj := obj.(type) {
	case *corev1.Pod:
		for _, rule := range [...]func(*Chain, *corev1.Pod) error{(*Chain).serviceAccount, (*Chain).priority, (*Chain).defaultTolerations} {
			if err := rule(c, obj); err != nil {
				return apierrors.NewForbidden(resource.GroupResource(), name, err)
			}
		}
	case *corev1.Node:
		notReady := corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule}
		if !slices.ContainsFunc(obj.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&notReady) }) {
			obj.Spec.Taints = append(obj.Spec.Taints, notReady)
		}
	}
	return nil
}

// Update admits the next version of an object, and may change it. It is not called for a status.
func (c *Chain) Update(resource *kinds.Resource, obj, old kinds.Object) error { return nil }

// Validate has the last word on a valid object. For a create, old is nil.
func (c *Chain) Validate(resource *kinds.Resource, obj, old kinds.Object) error { return nil }

// Namespace admits a create, of an object or of a subresource, into a namespace.
// A namespace that holds fixtures need not exist.
func (c *Chain) Namespace(resource *kinds.Resource, namespace, name string) error {
	if !resource.Namespaced {
		return nil
	}
	switch ns := c.namespaces.Get(store.Key{Name: namespace}); {
	case ns == nil && !c.store.HasFixtures(namespace):
		return apierrors.NewNotFound(corev1.Resource("namespaces"), namespace)
	case ns != nil && ns.Status.Phase == corev1.NamespaceTerminating:
		err := apierrors.NewForbidden(resource.GroupResource(), name,
			fmt.Errorf("unable to create new content in namespace %s because it is being terminated", namespace))
		err.ErrStatus.Details.Causes = []metav1.StatusCause{{
			Type: corev1.NamespaceTerminatingCause, Field: "metadata.namespace",
			Message: fmt.Sprintf("namespace %s is being terminated", namespace),
		}}
		return err
	}
	return nil
}

// Delete admits a deletion.
func (c *Chain) Delete(resource *kinds.Resource, name string) error {
	if resource == kinds.For[*corev1.Namespace]() &&
		(name == metav1.NamespaceDefault || name == metav1.NamespaceSystem || name == metav1.NamespacePublic) {
		return apierrors.NewForbidden(resource.GroupResource(), name, errors.New("this namespace may not be deleted"))
	}
	return nil
}
