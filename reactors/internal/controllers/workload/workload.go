// Package workload holds what the controllers that make pods have in common.
package workload

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	utilrand "k8s.io/apimachinery/pkg/util/rand"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/defaults"
)

// Get returns the object under key with its defaults set. ok is false if there
// is none, or if it is a fixture too incomplete to run, which gets a warning.
func Get[T kinds.Object](e *engine.Engine, view store.View[T], key store.Key) (obj T, ok bool) {
	entry := view.Entry(key)
	if entry == nil {
		return obj, false
	}
	if obj = entry.Object.(T); !entry.Fixture {
		return obj, true
	}
	obj = defaults.Copy(obj)
	return obj, Valid(e, obj)
}

// ControllerRef returns the reference by which owner controls an object.
func ControllerRef(owner kinds.Object) metav1.OwnerReference {
	return *metav1.NewControllerRef(owner, kinds.ForObject(owner).GroupVersionKind())
}

// ControllerKey returns the key of obj's controller, if it has one of that kind.
func ControllerKey(obj kinds.Object, kind string) (store.Key, bool) {
	ref := metav1.GetControllerOfNoCopy(obj)
	if ref == nil || ref.Kind != kind {
		return store.Key{}, false
	}
	return store.Key{Namespace: obj.GetNamespace(), Name: ref.Name}, true
}

// NewPod returns a pod made from the template, sharing nothing with it.
func NewPod(owner kinds.Object, template *corev1.PodTemplateSpec) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		GenerateName: owner.GetName() + "-", Namespace: owner.GetNamespace(),
		Labels: maps.Clone(template.Labels), Annotations: maps.Clone(template.Annotations), Finalizers: slices.Clone(template.Finalizers),
		OwnerReferences: []metav1.OwnerReference{ControllerRef(owner)},
	}}
	template.Spec.DeepCopyInto(&pod.Spec)
	return pod
}

// CreatePod creates a pod for owner, and records the outcome as an event,
// unless it is a refusal by a namespace that is terminating.
func CreatePod(client engine.Client, owner kinds.Object, pod *corev1.Pod) error {
	return RecordCreation(client, owner, pod, client.Create(pod))
}

// RecordCreation records the event of CreatePod, and returns err.
func RecordCreation(client engine.Client, owner kinds.Object, pod *corev1.Pod, err error) error {
	if err != nil {
		if !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
			client.Warning(owner, "FailedCreate", "Error creating: "+err.Error())
		}
		return err
	}
	client.Normal(owner, "SuccessfulCreate", "Created pod: "+pod.Name)
	return nil
}

// DeletePod deletes a pod of owner, and records the outcome as an event.
func DeletePod(client engine.Client, owner kinds.Object, pod *corev1.Pod) error {
	if err := client.Delete(pod, metav1.DeleteOptions{}); err != nil {
		client.Warning(owner, "FailedDelete", "Error deleting: "+err.Error())
		return err
	}
	client.Normal(owner, "SuccessfulDelete", "Deleted pod: "+pod.Name)
	return nil
}

// Claim has owner adopt the orphans that it selects and release the objects that
// it no longer selects, and returns the objects that it then controls.
// A refusal is only in the trace, and leaves the object whose it was.
func Claim[T kinds.Object](client engine.Client, view store.View[T], owner kinds.Object, selector labels.Selector) []T {
	controlled, _ := ClaimAmong(client, view, owner, selector, func(T) bool { return true })
	return controlled
}

// ClaimAmong is Claim for an owner that adopts and releases only the objects that it
// cares for. It also returns the first refusal.
func ClaimAmong[T kinds.Object](client engine.Client, view store.View[T], owner kinds.Object, selector labels.Selector, caresFor func(T) bool) ([]T, error) {
	releases := func(obj T) bool { return caresFor(obj) && !selector.Matches(labels.Set(obj.GetLabels())) }
	return claim(client, view, owner, selector, releases, func(obj T) bool { return Adoptable(obj) && caresFor(obj) })
}

// claim asks releases about the objects that owner controls, and then adopts about those that it selects.
// An owner that is being deleted does neither.
func claim[T kinds.Object](client engine.Client, view store.View[T], owner kinds.Object, selector labels.Selector, releases, adopts func(T) bool) (controlled []T, err error) {
	if controlled = view.ControlledBy(owner); owner.GetDeletionTimestamp() != nil {
		return controlled, nil
	}
	changed := false
	setOwner := func(obj T, refs ...metav1.OwnerReference) {
		obj = obj.DeepCopyObject().(T)
		others := slices.DeleteFunc(obj.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return ref.UID == owner.GetUID() })
		obj.SetOwnerReferences(append(others, refs...))
		err, changed = cmp.Or(err, client.Update(obj)), true
	}
	for _, obj := range controlled {
		if releases(obj) {
			setOwner(obj)
		}
	}
	for _, obj := range view.List(store.Query{Namespace: owner.GetNamespace(), Labels: selector}) {
		if adopts(obj) && obj.GetNamespace() == owner.GetNamespace() {
			setOwner(obj, ControllerRef(owner))
		}
	}
	if changed {
		controlled = view.ControlledBy(owner)
	}
	return controlled, err
}

// Adoptable reports whether a controller that selects obj would adopt it.
func Adoptable(obj kinds.Object) bool {
	if pod, ok := obj.(*corev1.Pod); ok && podstate.Finished(pod) {
		return false
	}
	return metav1.GetControllerOfNoCopy(obj) == nil && obj.GetDeletionTimestamp() == nil
}

// AvailableAt returns when a Ready pod has been so for long enough to be available.
func AvailableAt(pod *corev1.Pod, minReadySeconds int32) time.Time {
	if minReadySeconds == 0 {
		return time.Time{}
	}
	return podstate.Condition(pod, corev1.PodReady).LastTransitionTime.Add(time.Duration(minReadySeconds) * time.Second)
}

// Hash names a template. It has the form of a real cluster's hash, not its value.
func Hash(template *corev1.PodTemplateSpec, collisions *int32) string {
	encoded, err := template.DeepCopy().Marshal() // encoding a Quantity writes to it
	if err != nil {
		panic(fmt.Sprintf("cannot encode a pod template: %v", err))
	}
	if collisions != nil {
		encoded = fmt.Append(encoded, *collisions)
	}
	hash := fnv.New32a()
	hash.Write(encoded)
	return utilrand.SafeEncodeString(fmt.Sprint(hash.Sum32()))
}
