package props

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

// fieldsOf returns a new JSON tree of an object, with its apiVersion and kind.
func fieldsOf(obj runtime.Object) (fields kinds.Fields, err error) {
	if kinds.IsNil(obj) {
		return nil, errors.New("it is nil")
	}
	gvk := obj.GetObjectKind().GroupVersionKind()
	if resource := kinds.ForObject(obj); resource != nil {
		gvk = resource.GroupVersionKind()
	}
	if gvk.Kind == "" || gvk.Version == "" {
		return nil, fmt.Errorf("a %T needs its apiVersion and kind: set them, or use props.WithScheme", obj)
	}
	data, err := json.Marshal(obj)
	if err == nil {
		err = utiljson.Unmarshal(data, &fields)
	}
	if err != nil {
		return nil, err
	}
	fields["apiVersion"], fields["kind"] = gvk.ToAPIVersionAndKind()
	return fields, nil
}

// objectLike returns an object of like's Go type with the fields.
func objectLike(like runtime.Object, fields kinds.Fields) (runtime.Object, error) {
	obj := reflect.New(reflect.TypeOf(like).Elem()).Interface().(runtime.Object)
	data, err := json.Marshal(fields)
	if err == nil {
		err = utiljson.Unmarshal(data, obj)
	}
	if err == nil {
		obj.GetObjectKind().SetGroupVersionKind(like.GetObjectKind().GroupVersionKind())
	}
	return obj, err
}

// manifestOf is fieldsOf without what a built-in Go type writes although nobody set it, such as "resources: {}".
func manifestOf(obj runtime.Object) (kinds.Fields, error) {
	fields, err := fieldsOf(obj)
	if err != nil || kinds.ForObject(obj) == nil {
		return fields, err
	}
	whole, err := objectLike(obj, fields)
	if err != nil {
		return nil, err
	}
	for _, p := range slices.Backward(pathsIn(fields, nil)) {
		if _, inMap := p[len(p)-1].(string); !inMap || !isBlank(p.get(fields)) {
			continue
		}
		less := p.without(fields).(kinds.Fields)
		if same, err := objectLike(obj, less); err == nil && equality.Semantic.DeepEqual(same, whole) {
			fields = less
		}
	}
	return fields, nil
}

func isBlank(value any) bool {
	fields, isMap := value.(kinds.Fields)
	return value == nil || isMap && len(fields) == 0 || reflect.ValueOf(value).IsZero()
}

// A fieldPath leads into a JSON tree, by keys (strings) and indexes (ints).
type fieldPath []any

// pathsIn returns the path of every value below the one at a path, each before those inside it.
func pathsIn(value any, at fieldPath) (paths []fieldPath) {
	enter := func(step, child any) {
		path := append(slices.Clip(at), step)
		paths = append(append(paths, path), pathsIn(child, path)...)
	}
	switch value := value.(type) {
	case kinds.Fields:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			enter(key, value[key])
		}
	case []any:
		for i, item := range value {
			enter(i, item)
		}
	}
	return paths
}

func (p fieldPath) get(value any) any {
	for _, step := range p {
		if key, ok := step.(string); ok {
			value = value.(kinds.Fields)[key]
		} else {
			value = value.([]any)[step.(int)]
		}
	}
	return value
}

// without returns a tree that lacks the value at p, and shares the rest.
func (p fieldPath) without(value any) any {
	if key, ok := p[0].(string); ok {
		fields := maps.Clone(value.(kinds.Fields))
		if len(p) == 1 {
			delete(fields, key)
		} else {
			fields[key] = p[1:].without(fields[key])
		}
		return fields
	}
	items, i := slices.Clone(value.([]any)), p[0].(int)
	if len(p) == 1 {
		return slices.Delete(items, i, i+1)
	}
	items[i] = p[1:].without(items[i])
	return items
}

// withKinds returns s with the apiVersion and kind set on those objects whose Go types only the scheme knows.
func (s Scenario) withKinds(scheme *runtime.Scheme) Scenario {
	if scheme == nil {
		return s
	}
	label := func(obj *runtime.Object) {
		if kinds.IsNil(*obj) || kinds.ForObject(*obj) != nil || !(*obj).GetObjectKind().GroupVersionKind().Empty() {
			return
		}
		if gvks, _, err := scheme.ObjectKinds(*obj); err == nil {
			*obj = (*obj).DeepCopyObject()
			(*obj).GetObjectKind().SetGroupVersionKind(gvks[0])
		}
	}
	s = s.clone()
	for i := range s.Objects {
		label(&s.Objects[i])
	}
	for i := range s.Changes {
		label(&s.Changes[i].Object)
	}
	return s
}
