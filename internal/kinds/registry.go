package kinds

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
)

type registry struct {
	all        []*Resource
	byResource map[schema.GroupVersionResource]*Resource
	byKind     map[schema.GroupVersionKind]*Resource
	byType     map[uintptr]*Resource
}

var builtin = sync.OnceValue(func() *registry {
	reg := &registry{
		byResource: map[schema.GroupVersionResource]*Resource{},
		byKind:     map[schema.GroupVersionKind]*Resource{},
		byType:     map[uintptr]*Resource{},
	}
	clientset := reflect.TypeFor[kubernetes.Interface]()
	for i := range clientset.NumMethod() {
		group := clientset.Method(i).Type.Out(0)
		for j := range group.NumMethod() {
			if r := describe(group.Method(j)); r != nil {
				reg.add(r)
			}
		}
	}
	reg.add(&Resource{
		GroupVersionResource: apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions"),
		Kind:                 "CustomResourceDefinition", Stored: true, HasStatus: true, structType: reflect.TypeFor[CRD](),
	})
	reg.byType[typeID(reflect.TypeFor[*eventsv1.Event]())].storage = reg.byType[typeID(reflect.TypeFor[*corev1.Event]())]
	reg.byType[typeID(reflect.TypeFor[*autoscalingv1.HorizontalPodAutoscaler]())].storage = reg.byType[typeID(reflect.TypeFor[*autoscalingv2.HorizontalPodAutoscaler]())]
	return reg
})

// typeID is a key that hashes several times as fast as a reflect.Type. Every write looks up many.
func typeID(t reflect.Type) uintptr {
	if t == nil {
		return 0
	}
	return reflect.ValueOf(t).Pointer()
}

func (reg *registry) add(r *Resource) {
	r.status = -1
	for i := range r.structType.NumField() {
		switch r.structType.Field(i).Name {
		case "TypeMeta", "ObjectMeta":
		case "Status":
			r.status = i
		default:
			r.content = append(r.content, i)
		}
	}
	reg.all = append(reg.all, r)
	reg.byResource[r.GroupVersionResource] = r
	reg.byKind[r.GroupVersionKind()] = r
	reg.byType[typeID(reflect.PointerTo(r.structType))] = r
}

// describe reads a resource off a getter such as Pods(namespace) PodInterface.
// It returns nil for any other method.
func describe(getter reflect.Method) *Resource {
	if getter.Type.NumOut() != 1 || getter.Type.Out(0).Kind() != reflect.Interface {
		return nil
	}
	client := getter.Type.Out(0)
	create, ok := client.MethodByName("Create")
	if !ok {
		return nil
	}
	has := func(method string) bool { _, ok := client.MethodByName(method); return ok }
	r := &Resource{
		Namespaced: getter.Type.NumIn() == 1,
		Stored:     has("Watch"),
		HasStatus:  has("UpdateStatus"),
		HasScale:   has("GetScale"),
		structType: create.Type.Out(0).Elem(),
	}
	gvks, _, err := scheme.Scheme.ObjectKinds(r.New())
	if err != nil {
		panic(fmt.Sprintf("client-go has a client but no kind for %s: %v", r.structType, err))
	}
	r.Kind = gvks[0].Kind
	r.GroupVersionResource = gvks[0].GroupVersion().WithResource(strings.ToLower(getter.Name))
	return r
}

// All returns every built-in resource, by group, version and name.
func All() []*Resource { return builtin().all }

// ForKind returns the built-in resource of that kind, or nil.
func ForKind(gvk schema.GroupVersionKind) *Resource { return builtin().byKind[gvk] }

// ForObject returns the resource of obj's Go type, or the one that a Custom is bound to, or nil.
func ForObject(obj runtime.Object) *Resource {
	if custom, ok := obj.(*Custom); ok {
		return custom.resource
	}
	return builtin().byType[typeID(reflect.TypeOf(obj))]
}

// For returns the resource of the type T.
func For[T Object]() *Resource { return builtin().byType[typeID(reflect.TypeFor[T]())] }

// Successor returns the stable version of an alpha or beta resource, or nil.
func (r *Resource) Successor() *Resource {
	var found *Resource
	for _, other := range All() {
		if other.Stable() && other.Kind == r.Kind && (other.Group == r.Group || r.Group == "extensions") {
			found = other
		}
	}
	return found
}

// Named returns the stable resource that kubectl would take name for: a plural,
// a singular or a short name. It returns nil if there is none.
func Named(name string) *Resource {
	name = strings.ToLower(name)
	for _, r := range All() {
		if r.Stable() && (name == r.Resource || name == r.Singular() || slices.Contains(r.ShortNames(), name)) {
			return r
		}
	}
	return nil
}
