package kinds

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
)

type registry struct {
	all        []*Resource
	byResource map[schema.GroupVersionResource]*Resource
	byKind     map[schema.GroupVersionKind]*Resource
	byType     map[reflect.Type]*Resource
}

var builtin = sync.OnceValue(func() *registry {
	reg := &registry{
		byResource: map[schema.GroupVersionResource]*Resource{},
		byKind:     map[schema.GroupVersionKind]*Resource{},
		byType:     map[reflect.Type]*Resource{},
	}
	clientset := reflect.TypeFor[kubernetes.Interface]()
	for i := range clientset.NumMethod() {
		group := clientset.Method(i).Type.Out(0)
		for j := range group.NumMethod() {
			if r := describe(group.Method(j)); r != nil {
				reg.all = append(reg.all, r)
				reg.byResource[r.GroupVersionResource] = r
				reg.byKind[r.GroupVersionKind()] = r
				reg.byType[reflect.PointerTo(r.structType)] = r
			}
		}
	}
	return reg
})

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
		status:     -1,
	}
	gvks, _, err := scheme.Scheme.ObjectKinds(r.New())
	if err != nil {
		panic(fmt.Sprintf("client-go has a client but no kind for %s: %v", r.structType, err))
	}
	r.Kind = gvks[0].Kind
	r.GroupVersionResource = gvks[0].GroupVersion().WithResource(strings.ToLower(getter.Name))
	for i := range r.structType.NumField() {
		switch r.structType.Field(i).Name {
		case "TypeMeta", "ObjectMeta":
		case "Status":
			r.status = i
		default:
			r.content = append(r.content, i)
		}
	}
	return r
}

// All returns every resource, by group, version and name.
func All() []*Resource { return builtin().all }

// ForResource returns the resource with that name, or nil.
func ForResource(gvr schema.GroupVersionResource) *Resource { return builtin().byResource[gvr] }

// ForKind returns the resource of that kind, or nil.
func ForKind(gvk schema.GroupVersionKind) *Resource { return builtin().byKind[gvk] }

// ForObject returns the resource of obj's Go type, or nil.
func ForObject(obj runtime.Object) *Resource { return builtin().byType[reflect.TypeOf(obj)] }

// ForOwner returns the resource that a reference names, or nil.
func ForOwner(ref *metav1.OwnerReference) *Resource {
	if ref.APIVersion == "" {
		return Named(ref.Kind)
	}
	return ForKind(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind))
}

// For returns the resource of the type T.
func For[T Object]() *Resource { return builtin().byType[reflect.TypeFor[T]()] }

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
