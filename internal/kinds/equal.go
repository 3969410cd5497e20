package kinds

import (
	"bytes"

	"k8s.io/apimachinery/pkg/api/equality"
)

type marshaler interface{ Marshal() ([]byte, error) }

// Equal reports whether a and b, pointers to API values, mean the same. As in
// the real server, values whose encodings match are equal, which is also much
// quicker to find out than by reflection.
func Equal[T any](a, b T) bool {
	if left, ok := any(a).(marshaler); ok {
		x, errX := left.Marshal()
		y, errY := any(b).(marshaler).Marshal()
		if errX == nil && errY == nil && bytes.Equal(x, y) {
			return true
		}
	}
	return equality.Semantic.DeepEqual(a, b)
}
