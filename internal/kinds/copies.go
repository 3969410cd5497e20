package kinds

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// IsNil reports whether obj is nil, or a nil pointer.
func IsNil(obj runtime.Object) bool {
	v := reflect.ValueOf(obj)
	return !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil()
}

// Import returns copies of a caller's objects, typed or unstructured, with lists
// flattened. It fails on anything that cannot be stored. Custom ones are not yet bound.
func (c *Catalog) Import(objects ...runtime.Object) ([]Object, error) {
	var copies []Object
	for _, obj := range objects {
		if IsNil(obj) {
			return nil, errors.New("an object is nil")
		}
		if _, named := obj.(Object); named && !meta.IsListType(obj) || ForObject(obj) != nil {
			imported, err := c.importOne(obj)
			if err != nil {
				return nil, err
			}
			copies = append(copies, imported)
			continue
		}
		items, err := meta.ExtractList(obj)
		if err != nil {
			return nil, fmt.Errorf("cannot store a %T: it is neither an object with metadata nor a list", obj)
		}
		inner, err := c.Import(items...)
		if err != nil {
			return nil, err
		}
		copies = append(copies, inner...)
	}
	return copies, nil
}

func (c *Catalog) importOne(obj runtime.Object) (Object, error) {
	if r := ForObject(obj); r != nil && r.Stored {
		return obj.DeepCopyObject().(Object), nil
	}
	gvk, ok := c.goKinds[reflect.TypeOf(obj)]
	if !ok {
		gvk = obj.GetObjectKind().GroupVersionKind()
	}
	var imported Object = &Custom{}
	switch r := ForKind(gvk); {
	case ForObject(obj) != nil || r != nil && !r.Stored:
		return nil, fmt.Errorf("cannot store a %T: it is a request", obj)
	case gvk.Kind == "" || gvk.Version == "":
		return nil, fmt.Errorf("cannot store a %T that has no apiVersion and kind: set them, or pass its scheme to sim.WithScheme", obj)
	case r != nil:
		imported, gvk = r.New(), schema.GroupVersionKind{}
	}
	data, err := json.Marshal(obj)
	if err == nil {
		_, err = Unmarshal(data, imported)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot store %q: %w", obj.(Object).GetName(), err)
	}
	imported.GetObjectKind().SetGroupVersionKind(gvk)
	return imported, nil
}

// Export copies a stored object into an empty one of the caller's, which is
// unstructured or has a registered Go type of the object's kind.
func Export(obj Object, into runtime.Object) error {
	if u, ok := into.(runtime.Unstructured); ok {
		fields, err := FieldsOf(obj)
		u.SetUnstructuredContent(fields)
		return err
	}
	data, err := json.Marshal(obj)
	if err == nil {
		_, err = Unmarshal(data, into)
	}
	into.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{}) // typed clients never see it
	if err != nil {
		return fmt.Errorf("%s does not fit a %T: %w", ForObject(obj).Describe(obj.GetNamespace(), obj.GetName()), into, err)
	}
	return nil
}

// As returns a copy of a stored object as a T, which is its own type or one that Export takes.
func As[T Object](obj Object) (T, error) {
	if _, same := obj.(T); same {
		return obj.DeepCopyObject().(T), nil
	}
	into := reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T)
	return into, Export(obj, into)
}
