package kinds

import (
	"errors"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
)

// Copies returns deep copies of a caller's objects, with lists flattened. It
// fails on anything that cannot be stored.
func Copies(objects ...runtime.Object) ([]Object, error) {
	var copies []Object
	for _, obj := range objects {
		if v := reflect.ValueOf(obj); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
			return nil, errors.New("an object is nil")
		}
		if resource := ForObject(obj); resource != nil && resource.Stored {
			copies = append(copies, obj.DeepCopyObject().(Object))
			continue
		}
		if !meta.IsListType(obj) {
			return nil, fmt.Errorf("cannot store a %T: only the typed objects of client-go's stored kinds are simulated", obj)
		}
		items, err := meta.ExtractList(obj)
		if err != nil {
			return nil, err
		}
		inner, err := Copies(items...)
		if err != nil {
			return nil, err
		}
		copies = append(copies, inner...)
	}
	return copies, nil
}
