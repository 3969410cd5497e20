// Package arguments holds the checks that the runners' packages make of what they are given.
package arguments

import "reflect"

// IsNil also sees a nil pointer inside an interface.
func IsNil(v any) bool {
	value := reflect.ValueOf(v)
	return v == nil || value.Kind() == reflect.Pointer && value.IsNil()
}
