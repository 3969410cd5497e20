// Package admission holds the admission rules: one ordered list, as in the API server.
package admission

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
)

// A Chain admits the requests of one cluster.
type Chain struct {
	store           *store.Store
	rand            *loop.Rand
	namespaces      store.View[*corev1.Namespace]
	accounts        store.View[*corev1.ServiceAccount]
	priorityClasses store.View[*schedulingv1.PriorityClass]
	storageClasses  store.View[*storagev1.StorageClass]
	limitRanges     store.View[*corev1.LimitRange]
	quotas          store.View[*corev1.ResourceQuota]
	token           *corev1.ProjectedVolumeSource // shared by every pod
	ignoresAccounts bool
}

// New returns the chain for e.
func New(e *engine.Engine) *Chain {
	return &Chain{
		store: e.Store, rand: e.Loop.Rand("admission"), token: tokenSource(),
		namespaces:      store.ViewOf[*corev1.Namespace](e.Store),
		accounts:        store.ViewOf[*corev1.ServiceAccount](e.Store),
		priorityClasses: store.ViewOf[*schedulingv1.PriorityClass](e.Store),
		storageClasses:  store.ViewOf[*storagev1.StorageClass](e.Store),
		quotas:          store.ViewOf[*corev1.ResourceQuota](e.Store),
		limitRanges:     store.ViewOf[*corev1.LimitRange](e.Store),
	}
}

// DisableServiceAccounts has pods admitted without an account or a token, as envtest does.
func (c *Chain) DisableServiceAccounts() { c.ignoresAccounts = true }

// Create admits a new object, and may change it. A second call changes nothing more.
func (c *Chain) Create(resource *kinds.Resource, obj kinds.Object) error {
	if err := c.Namespace(resource, obj.GetNamespace(), nameOf(obj)); err != nil {
		return err
	}
	switch obj := obj.(type) {
	case *corev1.Pod:
		c.defaultResources(obj)
		for _, rule := range [...]func(*Chain, *corev1.Pod) error{(*Chain).serviceAccount, (*Chain).priority} {
			if err := rule(c, obj); err != nil {
				return forbidden(resource, obj, err)
			}
		}
		defaultTolerations(obj)
	case *corev1.Node:
		notReady := corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule}
		if !slices.ContainsFunc(obj.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&notReady) }) {
			obj.Spec.Taints = append(obj.Spec.Taints, notReady)
		}
	case *corev1.PersistentVolumeClaim:
		c.defaultStorageClass(obj)
		protect(obj, ClaimProtection)
	case *corev1.PersistentVolume:
		protect(obj, VolumeProtection)
	}
	return nil
}

// ChangedSince reports whether Create may now treat a pod otherwise than it did at a revision.
func (c *Chain) ChangedSince(revision uint64) bool {
	return c.namespaces.ChangedSince(revision) || c.accounts.ChangedSince(revision) ||
		c.priorityClasses.ChangedSince(revision) || c.limitRanges.ChangedSince(revision)
}

// Update admits the next version of an object, and may change it, unless it is a
// fixture. It is not called for a status.
func (c *Chain) Update(resource *kinds.Resource, obj, old kinds.Object) error {
	if pod, ok := obj.(*corev1.Pod); ok && !isFixture(c.store.Table(resource), old) {
		keepPriority(pod, old.(*corev1.Pod))
		defaultTolerations(pod)
	}
	return nil
}

// Validate has the last word on a valid object. For a create, old is nil.
func (c *Chain) Validate(resource *kinds.Resource, obj, old kinds.Object) error {
	var err error
	switch obj := obj.(type) {
	case *corev1.Pod:
		before, _ := old.(*corev1.Pod)
		err = c.podWithinLimits(obj, before)
	case *corev1.PersistentVolumeClaim:
		before, _ := old.(*corev1.PersistentVolumeClaim)
		if err = c.claimWithinLimits(obj); err == nil && before != nil {
			err = c.resize(obj, before)
		}
	case *schedulingv1.PriorityClass:
		err = c.oneDefaultPriority(obj, old == nil)
	}
	if err != nil {
		return forbidden(resource, obj, err)
	}
	return nil
}

func forbidden(resource *kinds.Resource, obj kinds.Object, reason error) error {
	return apierrors.NewForbidden(resource.GroupResource(), nameOf(obj), reason)
}

// nameOf is what a refusal calls an object, whose name may not be generated yet.
func nameOf(obj kinds.Object) string { return cmp.Or(obj.GetName(), obj.GetGenerateName(), "Unknown") }

func isFixture(table *store.Table, obj kinds.Object) bool {
	entry := table.Entry(store.KeyOf(obj))
	return entry != nil && entry.Fixture
}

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
