package kinds

import (
	"reflect"

	"k8s.io/apimachinery/pkg/api/equality"
)

// Equal reports whether two API values mean the same. It does not compare their
// encodings, since encoding a Quantity writes to it, and stored objects are shared.
func Equal[T any](a, b T) bool { return reflect.DeepEqual(a, b) || equality.Semantic.DeepEqual(a, b) }
