// Package kinds lists the API resources. The built-in ones are read from client-go's
// own clientset, so that they follow whichever version of it is linked in; a
// Catalog adds one cluster's custom ones.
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
	// Definition is nil for a built-in resource.
	Definition *Definition

	storage    *Resource // see Storage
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

// Singular returns the resource's singular name.
func (r *Resource) Singular() string {
	if r.Definition != nil {
		return r.Definition.Names.Singular
	}
	return strings.ToLower(r.Kind)
}

// ListKind returns the kind of a list of the resource.
func (r *Resource) ListKind() schema.GroupVersionKind {
	if r.Definition != nil {
		return r.GroupVersion().WithKind(r.Definition.Names.ListKind)
	}
	return r.GroupVersion().WithKind(r.Kind + "List")
}

// Stable reports whether the version is neither alpha nor beta. A real cluster
// serves only the stable versions of built-in kinds by default.
func (r *Resource) Stable() bool { return !strings.ContainsAny(r.Version, "ab") }

// GoType returns the struct type of a built-in resource, and nil for a custom one.
func (r *Resource) GoType() reflect.Type { return r.structType }

// New returns an empty object.
func (r *Resource) New() Object {
	if r.Definition != nil {
		return &Custom{Fields: Fields{}, resource: r}
	}
	return reflect.New(r.structType).Interface().(Object)
}

// Holds reports whether obj is a non-nil object of this resource.
func (r *Resource) Holds(obj runtime.Object) bool { return !IsNil(obj) && ForObject(obj) == r }

// Clone returns a shallow copy of obj.
func Clone(obj Object) Object {
	clone := reflect.New(fields(obj).Type())
	clone.Elem().Set(fields(obj))
	return clone.Interface().(Object)
}

// Assign makes dst a shallow copy of src.
func Assign(dst, src Object) { fields(dst).Set(fields(src)) }

// CopyStatus shares the status of src with dst. The status of a custom resource
// that lacks the subresource is content, here and below.
func (r *Resource) CopyStatus(dst, src Object) {
	switch {
	case r.Definition == nil && r.status >= 0:
		fields(dst).Field(r.status).Set(fields(src).Field(r.status))
	case r.Definition != nil && r.HasStatus:
		dst.(*Custom).Fields = withField(dst.(*Custom).Fields, "status", src.(*Custom).Fields)
	}
}

// ClearStatus empties the status of obj.
func (r *Resource) ClearStatus(obj Object) {
	switch {
	case r.Definition == nil && r.status >= 0:
		fields(obj).Field(r.status).SetZero()
	case r.Definition != nil && r.HasStatus:
		delete(obj.(*Custom).Fields, "status")
	}
}

// CopyContent shares everything of src but its metadata and status with dst.
func (r *Resource) CopyContent(dst, src Object) {
	if dst, ok := dst.(*Custom); ok {
		dst.Fields = r.customContent(src, dst.Fields)
	}
	for _, i := range r.content {
		fields(dst).Field(i).Set(fields(src).Field(i))
	}
}

// SameContent compares everything but metadata and status.
func (r *Resource) SameContent(a, b Object) bool {
	if r.Definition != nil {
		return reflect.DeepEqual(r.customContent(a, nil), r.customContent(b, nil))
	}
	for _, i := range r.content {
		if !Equal(fields(a).Field(i).Addr().Interface(), fields(b).Field(i).Addr().Interface()) {
			return false
		}
	}
	return true
}

// customContent returns the fields of obj with the status of another object.
func (r *Resource) customContent(obj Object, statusFrom Fields) Fields {
	if !r.HasStatus {
		return obj.(*Custom).Fields
	}
	return withField(obj.(*Custom).Fields, "status", statusFrom)
}

func fields(obj Object) reflect.Value { return reflect.ValueOf(obj).Elem() }
