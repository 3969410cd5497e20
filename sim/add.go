package sim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/internal/dump"
	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
)

// fieldManager owns the fields that Add and Load write.
const fieldManager = "fakecluster"

// Add creates objects, typed or unstructured, through the API, in whatever order they need, in the default
// namespace unless they name one. It adds all or none, leaves the arguments
// unchanged, and stays out of the client's Actions.
//
// An object that describes a state is stored as a fixture (see [WithObjects]): one
// with a UID or an [Age], or a pod with a phase.
func (c *Cluster) Add(objs ...runtime.Object) error {
	objects, err := c.engine.Kinds.Import(objs...)
	if err != nil {
		return fmt.Errorf("sim: Add: %w", err)
	}
	slices.SortStableFunc(objects, byDependency)
	return c.engine.PutAll(objects, func(_ int, obj kinds.Object) error { return c.put(obj, metav1.NamespaceDefault, false) })
}

// byDependency puts what admission looks for, and owners, before what needs them.
func byDependency(a, b kinds.Object) int {
	rank := func(obj kinds.Object) int {
		switch obj.(type) {
		case *corev1.Namespace, *kinds.CRD:
			return 0
		case *corev1.Node, *schedulingv1.PriorityClass, *corev1.ServiceAccount, *corev1.LimitRange, *corev1.ResourceQuota, *storagev1.StorageClass:
			return 1
		case *corev1.Pod:
			return 4
		}
		return 2 + min(1, len(obj.GetOwnerReferences()))
	}
	return cmp.Compare(rank(a), rank(b))
}

func describesState(obj kinds.Object) bool {
	pod, isPod := obj.(*corev1.Pod)
	return obj.GetUID() != "" || obj.GetAnnotations()[kinds.AsOfAnnotation] != "" || isPod && pod.Status.Phase != ""
}

// replaceWith turns a create into a write over the object that exists. A pod is
// patched, since it cannot lose what admission and binding have given it.
func replaceWith(req *engine.Request, obj kinds.Object) (err error) {
	req.Verb, req.Name = trace.Update, obj.GetName()
	if _, isPod := obj.(*corev1.Pod); isPod {
		req.Verb, req.PatchType = trace.Patch, types.StrategicMergePatchType
		req.Patch, err = json.Marshal(obj)
	}
	return err
}

// put stores one object, which the caller gives up. Its error names the object.
func (c *Cluster) put(obj kinds.Object, defaultNamespace string, replace bool) error {
	resource, err := c.engine.Kinds.Bind(obj)
	if err != nil {
		return fmt.Errorf("%s: %w", obj.GetName(), err)
	}
	api, namespace := c.engine.API, ""
	if resource.Namespaced {
		namespace = cmp.Or(obj.GetNamespace(), defaultNamespace)
	}
	obj.SetNamespace(namespace)
	obj.SetResourceVersion("")
	table := c.engine.Store.Table(resource)
	existing := table.Entry(store.KeyOf(obj))
	if existing != nil && dump.IsStandIn(existing) {
		if replace = true; dump.Disposable(obj) {
			table.Remove(existing, trace.Cause{Actor: user, Verb: trace.Delete})
			existing = nil
		}
	}
	switch replace = replace && existing != nil; {
	case describesState(obj) && replace:
		err = api.Overwrite(user, obj)
	case describesState(obj):
		err = api.AddFixture(user, obj)
	default:
		api.ResolveOwners(obj)
		req := &engine.Request{Cause: trace.Cause{Actor: user, Verb: trace.Create, Manager: fieldManager}, Resource: resource, Namespace: namespace, Object: obj}
		if replace {
			obj.SetResourceVersion(existing.Object.GetResourceVersion())
			err = replaceWith(req, obj)
		}
		if err == nil {
			_, err = api.Handle(req)
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", resource.Describe(namespace, cmp.Or(obj.GetName(), obj.GetGenerateName())), err)
	}
	return nil
}
