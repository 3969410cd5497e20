package store

import (
	"fmt"
	"reflect"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

// Get returns a copy of an object for a user, or nil. The name of a namespaced
// object is "namespace/name", or just "name" in the default namespace.
func Get[T kinds.Object](s *Store, name string) (obj T, err error) {
	resource, err := resourceFor[T](s)
	if err != nil {
		return obj, err
	}
	key := Key{Name: name}
	if namespace, rest, ok := strings.Cut(name, "/"); ok {
		key = Key{Namespace: namespace, Name: rest}
	} else if resource.Namespaced {
		key.Namespace = metav1.NamespaceDefault
	}
	s.Demand(resource, key.Namespace)
	if entry := s.Table(resource).Entry(key); entry != nil {
		return kinds.As[T](resource.View(entry.Object))
	}
	return obj, nil
}

// List returns copies of every object of one kind for a user, by namespace and name.
func List[T kinds.Object](s *Store) ([]T, error) {
	resource, err := resourceFor[T](s)
	if err != nil {
		return nil, err
	}
	s.Demand(resource, "")
	stored := Sort(s.Table(resource).Select(Query{}))
	objects := make([]T, len(stored))
	for i, obj := range stored {
		if objects[i], err = kinds.As[T](resource.View(obj)); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

func resourceFor[T kinds.Object](s *Store) (*kinds.Resource, error) {
	if resource := s.Kinds.ForType(*new(T)); resource != nil {
		return resource, nil
	}
	return nil, fmt.Errorf("%s is neither one of client-go's kinds nor one that sim.WithScheme gave", reflect.TypeFor[T]())
}
