package store

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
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
	key, err := s.keyNamed(resource, name)
	if err != nil {
		return obj, err
	}
	s.Demand(resource, key.Namespace)
	if entry := s.Table(resource).Entry(key); entry != nil {
		return kinds.As[T](resource.View(entry.Object))
	}
	return obj, nil
}

// keyNamed reads [namespace/][kind/]name. A word that could be either is a namespace if there is such a one.
func (s *Store) keyNamed(resource *kinds.Resource, text string) (Key, error) {
	isKind := func(word string) bool {
		word = strings.ToLower(word)
		return word == resource.Resource || word == resource.Singular() || slices.Contains(resource.ShortNames(), word)
	}
	parts := strings.Split(text, "/")
	key, before := Key{Name: parts[len(parts)-1]}, parts[:len(parts)-1]
	if n := len(before); n > 0 && isKind(before[n-1]) {
		meant := Key{Namespace: before[0], Name: key.Name}
		if n > 1 || !resource.Namespaced || s.Table(resource).Entry(meant) == nil && ViewOf[*corev1.Namespace](s).Get(Key{Name: before[0]}) == nil {
			before = before[:n-1]
		}
	}
	switch {
	case len(before) == 1 && resource.Namespaced:
		key.Namespace = before[0]
	case len(before) == 1 && before[0] == "": // as a types.NamespacedName has it
	case len(before) > 0:
		return key, fmt.Errorf("%q cannot name a %s", text, resource.Kind)
	case resource.Namespaced:
		key.Namespace = metav1.NamespaceDefault
	}
	return key, nil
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
	return nil, fmt.Errorf("%s is neither one of client-go's kinds nor one that sim.WithScheme gave; for a kind that has no Go type, use dynamic.NewForConfig(c.RESTConfig())", reflect.TypeFor[T]())
}
