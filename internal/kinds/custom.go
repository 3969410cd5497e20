package kinds

import (
	"encoding/json"
	"fmt"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	strictjson "sigs.k8s.io/json"
)

// Fields are the contents of a JSON object, as apimachinery's unstructured has them.
type Fields = map[string]any

// A Custom is an object of a kind that has no Go type here. Its metadata has one,
// so that the store and the controllers read it as cheaply as any other.
type Custom struct {
	metav1.TypeMeta // only matters until the object is bound to a resource
	metav1.ObjectMeta
	Fields Fields // all but apiVersion, kind and metadata

	resource *Resource // the version that the object is in; see Catalog.Bind
}

// DeepCopyObject implements runtime.Object.
func (c *Custom) DeepCopyObject() runtime.Object {
	return &Custom{TypeMeta: c.TypeMeta, ObjectMeta: *c.DeepCopy(), Fields: runtime.DeepCopyJSON(c.Fields), resource: c.resource}
}

// Whole returns all of the object's fields. Only the top level and the metadata are copies.
func (c *Custom) Whole() Fields {
	whole := make(Fields, len(c.Fields)+3)
	maps.Copy(whole, c.Fields)
	whole["apiVersion"], whole["kind"] = c.APIVersion, c.Kind
	if c.resource != nil {
		whole["apiVersion"], whole["kind"] = c.resource.GroupVersion().String(), c.resource.Kind
	}
	metadata, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&c.ObjectMeta)
	if err != nil {
		panic(fmt.Sprintf("the metadata of %s cannot be encoded: %v", c.Name, err))
	}
	whole["metadata"] = metadata
	return whole
}

// MarshalJSON implements json.Marshaler.
func (c *Custom) MarshalJSON() ([]byte, error) { return json.Marshal(c.Whole()) }

// Unmarshal decodes JSON into an empty object, and returns the fields that were unknown or repeated.
func Unmarshal(data []byte, into runtime.Object) (problems []error, err error) {
	c, ok := into.(*Custom)
	if !ok {
		if err := checkExponents[any](data, into, json.Unmarshal); err != nil {
			return nil, err
		}
		return strictjson.UnmarshalStrict(data, into)
	}
	if problems, err = strictjson.UnmarshalStrict(data, &c.Fields); err != nil {
		return nil, err
	}
	head := Fields{}
	for _, name := range [...]string{"apiVersion", "kind", "metadata"} {
		head[name] = c.Fields[name]
		delete(c.Fields, name)
	}
	if data, err = json.Marshal(head); err != nil {
		return nil, err
	}
	var partial metav1.PartialObjectMetadata
	unknown, err := strictjson.UnmarshalStrict(data, &partial)
	if c.TypeMeta, c.ObjectMeta = partial.TypeMeta, partial.ObjectMeta; c.Fields == nil {
		c.Fields = Fields{}
	}
	return append(problems, unknown...), err
}

// FieldsOf returns an object as JSON has it, sharing nothing with it.
func FieldsOf(obj runtime.Object) (Fields, error) {
	if c, ok := obj.(*Custom); ok {
		return c.DeepCopyObject().(*Custom).Whole(), nil
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if r := ForObject(obj); r != nil && err == nil {
		fields["apiVersion"], fields["kind"] = r.GroupVersion().String(), r.Kind
	}
	return fields, err
}

// withField returns a shallow copy of fields that has the named one as from has it.
func withField(fields Fields, name string, from Fields) Fields {
	result := make(Fields, len(fields)+1)
	maps.Copy(result, fields)
	if value, ok := from[name]; ok {
		result[name] = value
	} else {
		delete(result, name)
	}
	return result
}
