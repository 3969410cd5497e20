// Package scale reads and sets the replica count of the kinds that have one.
package scale

import (
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

type fields struct {
	wanted   **int32
	current  int32
	selector *metav1.LabelSelector

	selectorText string // in place of selector
}

func fieldsOf(obj kinds.Object) (fields, bool) {
	switch obj := obj.(type) {
	case *kinds.Custom:
		return customFields(obj)
	case *appsv1.Deployment:
		return fields{&obj.Spec.Replicas, obj.Status.Replicas, obj.Spec.Selector, ""}, true
	case *appsv1.ReplicaSet:
		return fields{&obj.Spec.Replicas, obj.Status.Replicas, obj.Spec.Selector, ""}, true
	case *appsv1.StatefulSet:
		return fields{&obj.Spec.Replicas, obj.Status.Replicas, obj.Spec.Selector, ""}, true
	case *corev1.ReplicationController:
		return fields{&obj.Spec.Replicas, obj.Status.Replicas, &metav1.LabelSelector{MatchLabels: obj.Spec.Selector}, ""}, true
	}
	return fields{}, false
}

// Replicas returns how many replicas obj wants, which is nil if it does not say.
// ok is false if its kind has no scale.
func Replicas(obj kinds.Object) (replicas *int32, ok bool) {
	f, ok := fieldsOf(obj)
	if !ok {
		return nil, false
	}
	return *f.wanted, true
}

// Of returns the scale subresource of obj, whose kind must have one.
func Of(obj kinds.Object) *autoscalingv1.Scale {
	f, _ := fieldsOf(obj)
	scale := &autoscalingv1.Scale{ObjectMeta: metav1.ObjectMeta{
		Name: obj.GetName(), Namespace: obj.GetNamespace(), UID: obj.GetUID(),
		ResourceVersion: obj.GetResourceVersion(), CreationTimestamp: obj.GetCreationTimestamp(),
	}}
	scale.Spec.Replicas, scale.Status.Replicas, scale.Status.Selector = ptr.Deref(*f.wanted, 1), f.current, f.selectorText
	if selector, err := metav1.LabelSelectorAsSelector(f.selector); err == nil && f.selector != nil {
		scale.Status.Selector = selector.String()
	}
	return scale
}

// Set sets the replica count of obj, whose kind must have a scale.
func Set(obj kinds.Object, replicas int32) error {
	if custom, ok := obj.(*kinds.Custom); ok {
		return unstructured.SetNestedField(custom.Fields, int64(replicas), Path(kinds.ForObject(obj))...)
	}
	f, _ := fieldsOf(obj)
	*f.wanted = &replicas
	return nil
}
