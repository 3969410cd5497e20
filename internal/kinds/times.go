package kinds

import (
	"reflect"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AsOfAnnotation gives, in RFC 3339, the moment at which a fixture was as its
// timestamps say. They are shifted to the cluster's present when it is stored.
const AsOfAnnotation = "fakecluster/as-of"

// Epoch is where virtual time starts, as it does in a synctest bubble, and the moment that built fixtures show.
func Epoch() time.Time { return time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC) }

// AssumedAnnotation marks a stand-in for an object that a load lacked. Such a ConfigMap or Secret has every key.
const AssumedAnnotation = "fakecluster/assumed"

// EachTime calls f with every timestamp that is set in obj. f may change it.
func EachTime(obj Object, f func(*metav1.Time)) { eachTime(reflect.ValueOf(obj), f) }

func eachTime(v reflect.Value, f func(*metav1.Time)) {
	if !v.CanInterface() {
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			eachTime(v.Elem(), f)
		}
	case reflect.Slice:
		for i := 0; i < v.Len() && v.Type().Elem().Kind() == reflect.Struct; i++ {
			eachTime(v.Index(i), f)
		}
	case reflect.Map:
		if times, ok := reflect.TypeAssert[map[string]metav1.Time](v); ok {
			for key, t := range times {
				f(&t)
				times[key] = t
			}
		}
	case reflect.Struct:
		switch t := v.Addr().Interface().(type) {
		case *metav1.Time:
			if !t.IsZero() {
				f(t)
			}
		case *metav1.MicroTime:
			if whole := metav1.Unix(t.Unix(), 0); !t.IsZero() {
				f(&whole)
				t.Time = whole.Add(time.Duration(t.Nanosecond()))
			}
		default:
			for i := range v.NumField() {
				eachTime(v.Field(i), f)
			}
		}
	}
}
