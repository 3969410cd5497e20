// Package defaults fills in the fields that the API server would: those that a
// caller left out, and those that belong to the server.
package defaults

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

// rules are what the server writes into one kind. Any may be nil. An old object is
// shared and must not change, and may be a fixture that has no defaults.
type rules[T kinds.Object] struct {
	defaults func(obj T)                       // see Apply
	create   func(obj T, now metav1.Time)      // see OnCreate
	update   func(obj, old T)                  // see OnUpdate
	status   func(obj, old T, now metav1.Time) // see OnStatusUpdate
}

type filler interface {
	fill(obj kinds.Object)
	onCreate(obj kinds.Object, now metav1.Time)
	onUpdate(obj, old kinds.Object)
	onStatusUpdate(obj, old kinds.Object, now metav1.Time)
}

var noRules = &rules[kinds.Object]{}

func fillerOf(obj kinds.Object) filler {
	for _, family := range [...]func(kinds.Object) filler{podKinds, workloadKinds, clusterKinds, serviceKinds, storageKinds, extensionKinds} {
		if f := family(obj); f != nil {
			return f
		}
	}
	return noRules
}

// Apply sets the defaults of obj, in place, as decoding a request does. Applying
// them again changes nothing. Kinds that the simulator does not act on get none.
func Apply(obj kinds.Object) { fillerOf(obj).fill(obj) }

// Copy returns a deep copy of obj with its defaults set.
func Copy[T kinds.Object](obj T) T {
	obj = obj.DeepCopyObject().(T)
	Apply(obj)
	return obj
}

// OnCreate sets the server's fields in a new object that is admitted and has its name and UID.
func OnCreate(obj kinds.Object, now metav1.Time) {
	if _, isNode := obj.(*corev1.Node); !isNode { // a kubelet registers with its status
		kinds.ForObject(obj).ClearStatus(obj)
	}
	fillerOf(obj).onCreate(obj, now)
}

// OnUpdate sets the server's fields in an update of the main resource. obj shares its status with old.
func OnUpdate(obj, old kinds.Object) { fillerOf(obj).onUpdate(obj, old) }

// OnStatusUpdate sets the server's fields in an update of the status. obj may share
// with old all that is behind a pointer, slice or map, so that must not change.
func OnStatusUpdate(obj, old kinds.Object, now metav1.Time) {
	fillerOf(obj).onStatusUpdate(obj, old, now)
}

func (r *rules[T]) fill(obj kinds.Object) {
	if r.defaults != nil {
		r.defaults(obj.(T))
	}
}

func (r *rules[T]) onCreate(obj kinds.Object, now metav1.Time) {
	if r.create != nil {
		r.create(obj.(T), now)
	}
}

func (r *rules[T]) onUpdate(obj, old kinds.Object) {
	if r.update != nil {
		r.update(obj.(T), old.(T))
	}
}

func (r *rules[T]) onStatusUpdate(obj, old kinds.Object, now metav1.Time) {
	if r.status != nil {
		r.status(obj.(T), old.(T), now)
	}
}

func set[T comparable](field *T, value T) {
	var zero T
	if *field == zero {
		*field = value
	}
}

func pointTo[T any](field **T, value T) {
	if *field == nil {
		*field = new(T)
		**field = value
	}
}
