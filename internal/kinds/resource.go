// Package kinds lists the API resources, as read from client-go's own clientset,
// so that the list follows whichever version of client-go is linked in.
package kinds

import (
	"reflect"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Object is an API object with metadata.
type Object interface {
	metav1.Object
	runtime.Object
}

// A Resource is one kind in one API version. Resources are shared and immutable.
type Resource struct {
	schema.GroupVersionResource
	Kind       string
	Namespaced bool
	// Stored is false for the kinds that only answer a question, such as TokenReview.
	Stored    bool
	HasStatus bool // has the status subresource
	HasScale  bool // has the scale subresource

	structType reflect.Type
	status     int   // index of the Status field, or -1
	content    []int // indexes of the fields besides TypeMeta, ObjectMeta and Status
}

// GroupVersionKind returns the resource's kind.
func (r *Resource) GroupVersionKind() schema.GroupVersionKind {
	return r.GroupVersion().WithKind(r.Kind)
}

// GroupKind returns the resource's kind without a version.
func (r *Resource) GroupKind() schema.GroupKind { return r.GroupVersionKind().GroupKind() }

// Singular returns the lower-case kind.
func (r *Resource) Singular() string { return strings.ToLower(r.Kind) }

// Stable reports whether the version is neither alpha nor beta. A real cluster
// serves only stable versions by default.
func (r *Resource) Stable() bool { return !strings.ContainsAny(r.Version, "ab") }

// New returns an empty object.
func (r *Resource) New() Object { return reflect.New(r.structType).Interface().(Object) }

// Holds reports whether obj is a non-nil object of this resource.
func (r *Resource) Holds(obj runtime.Object) bool {
	v := reflect.ValueOf(obj)
	return v.Kind() == reflect.Pointer && !v.IsNil() && v.Type().Elem() == r.structType
}

// Clone returns a shallow copy of obj.
func (r *Resource) Clone(obj Object) Object {
	clone := r.New()
	fields(clone).Set(fields(obj))
	return clone
}

// CopyStatus shares the status of src with dst.
func (r *Resource) CopyStatus(dst, src Object) {
	if r.status >= 0 {
		fields(dst).Field(r.status).Set(fields(src).Field(r.status))
	}
}

// ClearStatus empties the status of obj.
func (r *Resource) ClearStatus(obj Object) {
	if r.status >= 0 {
		fields(obj).Field(r.status).SetZero()
	}
}

// CopyContent shares everything of src but its metadata and status with dst.
func (r *Resource) CopyContent(dst, src Object) {
	for _, i := range r.content {
		fields(dst).Field(i).Set(fields(src).Field(i))
	}
}

// SameContent compares everything but metadata and status.
func (r *Resource) SameContent(a, b Object) bool {
	for _, i := range r.content {
		if !Equal(fields(a).Field(i).Addr().Interface(), fields(b).Field(i).Addr().Interface()) {
			return false
		}
	}
	return true
}

func fields(obj Object) reflect.Value { return reflect.ValueOf(obj).Elem() }
