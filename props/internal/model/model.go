// Package model works out what is true of a cluster, for the invariants and the check of convergence.
// It shares no logic with the components that they judge, and never copies or changes an object.
package model

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
)

// Lag is how old a view a user's scheduler or controller may act on.
const Lag = 10 * time.Second

// Follow calls f with each object of a kind, as if it were added as a fixture now, and then with each
// write to one. old is nil for a creation, and now for a removal. In a batch the store is ahead of f.
func Follow[T kinds.Object](e *engine.Engine, f func(write *trace.Entry, old, now T)) {
	each(e, f)
	resource := kinds.For[T]()
	e.Trace.Subscribe(func(write *trace.Entry) {
		if write.Resource == resource && write.Revision != 0 {
			old, _ := write.Old.(T)
			now, _ := write.New.(T)
			f(write, old, now)
		}
	})
}

// each is the first half of Follow.
func each[T kinds.Object](e *engine.Engine, f func(write *trace.Entry, old, now T)) {
	write := &trace.Entry{Cause: trace.Cause{Verb: trace.Add}, Time: e.Loop.Now(), Revision: e.Store.Revision()}
	for _, obj := range All[T](e.Store) {
		f(write, *new(T), obj)
	}
}

// All returns the objects of a kind.
func All[T kinds.Object](s *store.Store) []T {
	if s.LenOf(kinds.For[T]()) == 0 {
		return nil
	}
	return store.ViewOf[T](s).List(store.Query{})
}

// Staged reports whether a write of a pod may have set the scene, past the API's rules.
// Through the API, a plain update changes neither a pod's node nor its status.
func Staged(write *trace.Entry) bool {
	return write.Verb == trace.Add || write.Verb == trace.Update && write.Subresource == ""
}

// Finished reports whether a pod has succeeded or failed.
func Finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// Active reports whether a pod is neither finished nor terminating.
func Active(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && !Finished(pod) }

// Condition returns one of a pod's conditions, or an empty one.
func Condition(pod *corev1.Pod, name corev1.PodConditionType) corev1.PodCondition {
	for i := range pod.Status.Conditions {
		if pod.Status.Conditions[i].Type == name {
			return pod.Status.Conditions[i]
		}
	}
	return corev1.PodCondition{}
}

// Ready reports whether a pod has the Ready condition, as a terminating one may.
func Ready(pod *corev1.Pod) bool {
	return Condition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

// Healthy reports whether there is a pod, Ready and not terminating.
func Healthy(pod *corev1.Pod) bool { return pod != nil && pod.DeletionTimestamp == nil && Ready(pod) }

// Available reports whether a pod has been healthy for long enough.
func Available(pod *corev1.Pod, minReadySeconds int32, now time.Time) bool {
	return Healthy(pod) && (minReadySeconds == 0 ||
		Condition(pod, corev1.PodReady).LastTransitionTime.Add(time.Duration(minReadySeconds)*time.Second).Before(now))
}

// Controller returns the object of type T that controls obj, or nil.
func Controller[T kinds.Object](s *store.Store, obj kinds.Object) (owner T, ok bool) {
	if ref := metav1.GetControllerOfNoCopy(obj); ref != nil && ref.Kind == kinds.For[T]().Kind {
		if entry, _ := s.Owner(obj, ref); entry != nil {
			owner, ok = entry.Object.(T)
		}
	}
	return owner, ok
}

// Scaled returns a number, or a percentage of total. One that makes no sense is zero.
func Scaled(amount *intstr.IntOrString, total int, roundUp bool) int {
	n, _ := intstr.GetScaledValueFromIntOrPercent(amount, total, roundUp)
	return n
}

// Selector converts a selector. One that makes no sense selects nothing.
func Selector(given *metav1.LabelSelector) labels.Selector {
	selector, err := metav1.LabelSelectorAsSelector(given)
	if err != nil {
		return labels.Nothing()
	}
	return selector
}
