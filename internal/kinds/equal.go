package kinds

import (
	"reflect"

	"k8s.io/apimachinery/pkg/api/equality"
)

// Equal reports whether two API values mean the same. It does not compare their
// encodings, since encoding a Quantity writes to it, and stored objects are shared.
func Equal[T any](a, b T) bool { return reflect.DeepEqual(a, b) || equality.Semantic.DeepEqual(a, b) }

// Same reports whether two objects of one resource mean the same.
func Same(a, b Object) bool {
	if a, ok := a.(*Custom); ok {
		return Equal(&a.ObjectMeta, &b.(*Custom).ObjectMeta) && reflect.DeepEqual(a.Fields, b.(*Custom).Fields)
	}
	return Equal(a, b)
}
