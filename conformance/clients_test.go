package conformance

import (
	"encoding/json"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	strictjson "sigs.k8s.io/json"
)

// An objectClient makes the calls of one kind, with objects as JSON.
type objectClient interface {
	create(object json.RawMessage, opts metav1.PatchOptions) (json.RawMessage, error)
	get(name string) (json.RawMessage, error)
	update(object json.RawMessage, subresource string, opts metav1.PatchOptions) (json.RawMessage, error)
	patch(name string, kind types.PatchType, patch []byte, subresource string, opts metav1.PatchOptions) (json.RawMessage, error)
	delete(name string, opts metav1.DeleteOptions) error
}

func (s *session) objectClient(gvk schema.GroupVersionKind, untyped bool) objectClient {
	if untyped || !scheme.Scheme.Recognizes(gvk) {
		return s.dynamicClient(gvk)
	}
	return typedObjects{s, typedClientFor(s, gvk), gvk}
}

type typedObjects struct {
	*session
	client typedClient
	gvk    schema.GroupVersionKind
}

func (c typedObjects) decode(object json.RawMessage) runtime.Object {
	obj := must(scheme.Scheme.New(c.gvk))
	if unknown := must(strictjson.UnmarshalStrict(object, obj)); len(unknown) > 0 {
		panic(unknown[0])
	}
	return obj
}

func (c typedObjects) call(method string, args ...any) (json.RawMessage, error) {
	obj, err := c.client.call(method, append([]any{c.ctx}, args...))
	if err != nil {
		return nil, err
	}
	return must(json.Marshal(obj)), nil
}

func (c typedObjects) create(object json.RawMessage, opts metav1.PatchOptions) (json.RawMessage, error) {
	return c.call("Create", c.decode(object), metav1.CreateOptions(updateOptions(opts)))
}

func (c typedObjects) get(name string) (json.RawMessage, error) { return c.call("Get", name, getOpts) }

func (c typedObjects) update(object json.RawMessage, subresource string, given metav1.PatchOptions) (json.RawMessage, error) {
	opts := updateOptions(given)
	if subresource == "ephemeralcontainers" {
		return c.call("UpdateEphemeralContainers", headOf(object).Name, c.decode(object), opts)
	}
	return c.call(map[string]string{"": "Update", "status": "UpdateStatus", "finalize": "Finalize"}[subresource], c.decode(object), opts)
}

func (c typedObjects) patch(name string, kind types.PatchType, patch []byte, subresource string, opts metav1.PatchOptions) (json.RawMessage, error) {
	if subresource == "" {
		return c.call("Patch", name, kind, patch, opts)
	}
	return c.call("Patch", name, kind, patch, opts, subresource)
}

func (c typedObjects) delete(name string, opts metav1.DeleteOptions) error {
	return errOf(c.call("Delete", name, opts))
}

// A typedClient is the generated client of one kind, called by reflection.
type typedClient struct{ value reflect.Value }

func typedClientFor(s *session, gvk schema.GroupVersionKind) typedClient {
	method := func(v reflect.Value, name string) reflect.Value {
		for i := range v.NumMethod() {
			if strings.EqualFold(v.Type().Method(i).Name, name) {
				return v.Method(i)
			}
		}
		panic("no method " + name)
	}
	group, _, _ := strings.Cut(gvk.Group, ".")
	if group == "" {
		group = "core"
	}
	plural, _ := meta.UnsafeGuessKindToResource(gvk)
	getter := method(method(reflect.ValueOf(s.client), group+gvk.Version).Call(nil)[0], plural.Resource)
	return typedClient{getter.Call([]reflect.Value{reflect.ValueOf(s.ns)}[:getter.Type().NumIn()])[0]}
}

func (c typedClient) call(method string, args []any) (metav1.Object, error) {
	var in []reflect.Value
	for _, arg := range args {
		in = append(in, reflect.ValueOf(arg))
	}
	out := c.value.MethodByName(method).Call(in)
	obj, _ := out[0].Interface().(metav1.Object)
	err, _ := out[len(out)-1].Interface().(error)
	return obj, err
}
