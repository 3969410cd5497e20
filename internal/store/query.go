package store

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

// A Query selects objects. Its zero value selects them all.
type Query struct {
	Namespace string          // empty for all
	Node      string          // pods only; empty for all
	Labels    labels.Selector // nil for all
}

// Select returns the matching objects, reading the smallest index that covers them.
func (t *Table) Select(q Query) []kinds.Object {
	return appendSelected[kinds.Object](nil, t, q)
}

func appendSelected[T kinds.Object](found []T, t *Table, q Query) []T {
	take := func(entries []*Entry) {
		for _, e := range entries {
			if (q.Namespace == "" || q.Namespace == e.Object.GetNamespace()) &&
				(q.Labels == nil || q.Labels.Matches(labels.Set(e.Object.GetLabels()))) {
				found = append(found, e.Object.(T))
			}
		}
	}
	switch {
	case q.Node != "":
		take(t.byNode[q.Node].list())
	case q.Namespace != "":
		take(t.candidates(q.Namespace, q.Labels))
	case t.Len() > 0:
		namespaces := make([]string, 0, 8) // on the stack, unless there are many
		for namespace := range t.byNamespace {
			namespaces = append(namespaces, namespace)
		}
		slices.Sort(namespaces)
		for _, namespace := range namespaces {
			take(t.candidates(namespace, q.Labels))
		}
	}
	return found
}

func (t *Table) candidates(namespace string, selector labels.Selector) []*Entry {
	smallest := t.byNamespace[namespace].list()
	if len(smallest) <= 1 {
		return smallest
	}
	for _, l := range requiredLabels(namespace, selector) {
		if entries := t.byLabel[l].list(); len(entries) < len(smallest) {
			smallest = entries
		}
	}
	return smallest
}

// requiredLabels returns the labels that every match of the selector has.
func requiredLabels(namespace string, selector labels.Selector) []label {
	if selector == nil {
		return nil
	}
	var required []label
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		switch values := r.ValuesUnsorted(); r.Operator() {
		case selection.Equals, selection.DoubleEquals, selection.In:
			if len(values) == 1 {
				required = append(required, label{namespace, r.Key(), values[0]})
			}
		}
	}
	return required
}

// Sort orders objects as the API lists them: by "namespace/name" as one string.
func Sort[T kinds.Object](objects []T) []T {
	slices.SortFunc(objects, func(a, b T) int {
		if a.GetNamespace() != b.GetNamespace() {
			return cmp.Compare(a.GetNamespace()+"/", b.GetNamespace()+"/")
		}
		return cmp.Compare(a.GetName(), b.GetName())
	})
	return objects
}

// A View is a table with the type of its objects.
type View[T kinds.Object] struct{ *Table }

// ViewOf returns the table of T.
func ViewOf[T kinds.Object](s *Store) View[T] { return View[T]{s.Table(kinds.For[T]())} }

// Get returns the object under key, or nil.
func (v View[T]) Get(key Key) (obj T) {
	if e := v.entries[key]; e != nil {
		return e.Object.(T)
	}
	return obj
}

// List returns the objects that match.
func (v View[T]) List(q Query) []T { return appendSelected([]T{}, v.Table, q) }

// ControlledBy returns the objects in the owner's namespace whose controller it is.
func (v View[T]) ControlledBy(owner kinds.Object) []T {
	var found []T
	kind := kinds.ForObject(owner).Kind
	for _, e := range v.store.owned[owner.GetUID()].list() {
		obj, ok := e.Object.(T)
		if !ok || obj.GetNamespace() != owner.GetNamespace() {
			continue
		}
		// Controllers hear of a change by the reference's kind and name, so those must agree too.
		if ref := metav1.GetControllerOfNoCopy(obj); ref != nil && ref.UID == owner.GetUID() && ref.Name == owner.GetName() && ref.Kind == kind {
			found = append(found, obj)
		}
	}
	return found
}

// OnChange is Subscribe with types: old is nil for a creation, now for a removal.
func (v View[T]) OnChange(f func(old, now T, e *Entry)) {
	v.Subscribe(func(c Change) {
		old, _ := c.Old.(T)
		now, _ := c.New.(T)
		f(old, now, c.Entry)
	})
}

// Owner returns the entry that a reference of obj names, or nil. known is false
// if the store cannot hold the kind, or if obj is cluster-scoped and the kind is
// not. A fixture's reference may leave out the API version.
func (s *Store) Owner(obj kinds.Object, ref *metav1.OwnerReference) (owner *Entry, known bool) {
	resource := s.Kinds.ForOwner(ref)
	if resource == nil || resource.Namespaced && obj.GetNamespace() == "" && !kinds.ForObject(obj).Namespaced {
		return nil, false
	}
	key := Key{Name: ref.Name}
	if resource.Namespaced {
		key.Namespace = obj.GetNamespace()
	}
	if owner = s.Table(resource).Entry(key); owner != nil && ref.UID != "" && owner.Object.GetUID() != ref.UID {
		return nil, true
	}
	return owner, true
}

// ControllerUID returns the UID of obj's controller, or "".
func ControllerUID(obj metav1.Object) types.UID {
	if ref := metav1.GetControllerOfNoCopy(obj); ref != nil {
		return ref.UID
	}
	return ""
}
