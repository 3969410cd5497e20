package tables

import (
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
)

// hollow gives every pointer a zero value and every slice one zero item, to this depth.
func hollow(v reflect.Value, depth int) {
	if depth == 0 || !v.CanSet() {
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		hollow(v.Elem(), depth-1)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		hollow(v.Index(0), depth-1)
	case reflect.Struct:
		for i := range v.NumField() {
			hollow(v.Field(i), depth)
		}
	}
}

func TestZeroAndHollowObjectsGiveACellForEachColumn(t *testing.T) {
	for gvk, kind := range scheme.Scheme.AllKnownTypes() {
		for depth := range 4 {
			value := reflect.New(kind)
			hollow(value.Elem(), depth)
			object := value.Interface().(runtime.Object)
			table := Of(object, []runtime.Object{object}, time.Unix(0, 0))
			want := len(table.ColumnDefinitions)
			if _, ok := object.(*networkingv1.IPAddress); ok {
				want++ // its age
			}
			require.Len(t, table.Rows[0].Cells, want, gvk)
			require.Equal(t, table, table.DeepCopy(), "copying panics on a cell that is not JSON")
		}
	}
}
