package kinds

import (
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AsOfAnnotation gives, in RFC 3339, the moment at which a fixture was as its
// timestamps say. They are shifted to the cluster's present when it is stored.
const AsOfAnnotation = "fakecluster/as-of"

// EachTime calls f with every timestamp that is set in obj's structs and slices.
func EachTime(obj Object, f func(*metav1.Time)) { eachTime(reflect.ValueOf(obj), f) }

func eachTime(v reflect.Value, f func(*metav1.Time)) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			eachTime(v.Elem(), f)
		}
	case reflect.Slice:
		for i := 0; i < v.Len() && v.Type().Elem().Kind() == reflect.Struct; i++ {
			eachTime(v.Index(i), f)
		}
	case reflect.Struct:
		if !v.CanInterface() {
			return
		}
		if t, ok := v.Addr().Interface().(*metav1.Time); ok {
			if !t.IsZero() {
				f(t)
			}
			return
		}
		for i := range v.NumField() {
			eachTime(v.Field(i), f)
		}
	}
}
