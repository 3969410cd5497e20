package store

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/plain"
)

// Selectors answers the reverse of a label query: which budgets, or which
// workloads, select this object? It tries only the selectors filed under one of
// the object's labels, and those that require no label.
type Selectors struct {
	byKey   map[Key]*filed
	byLabel map[label][]*filed
}

type filed struct {
	key      Key
	source   *metav1.LabelSelector
	selector labels.Selector
	under    label
}

// NewSelectors returns an index for its owner to fill, with File.
func NewSelectors() *Selectors { return &Selectors{} }

// File replaces the selector under key. Nil removes it.
func (s *Selectors) File(key Key, selector labels.Selector) {
	if s.set(key, nil); selector != nil {
		s.add(key, nil, selector)
	}
}

// IndexSelectors keeps an index of the selectors of the objects in v, which must be empty.
func IndexSelectors[T kinds.Object](v View[T], selectorOf func(T) *metav1.LabelSelector) *Selectors {
	s := NewSelectors()
	v.Subscribe(func(c Change) {
		var source *metav1.LabelSelector
		if c.New != nil {
			source = selectorOf(c.New.(T))
		}
		s.set(KeyOf(c.Object()), source)
	})
	return s
}

func (s *Selectors) set(key Key, source *metav1.LabelSelector) {
	if old := s.byKey[key]; old != nil {
		if source != nil && (source == old.source || kinds.Equal(source, old.source)) {
			old.source = source
			return
		}
		delete(s.byKey, key)
		if s.byLabel[old.under] = slices.DeleteFunc(s.byLabel[old.under], func(f *filed) bool { return f == old }); len(s.byLabel[old.under]) == 0 {
			delete(s.byLabel, old.under)
		}
	}
	if selector, err := plain.Selector(source); source != nil && err == nil {
		s.add(key, source, selector)
	}
}

func (s *Selectors) add(key Key, source *metav1.LabelSelector, selector labels.Selector) {
	f := &filed{key: key, source: source, selector: selector, under: label{namespace: key.Namespace}}
	for i, l := range requiredLabels(key.Namespace, selector) {
		if i == 0 || len(s.byLabel[l]) < len(s.byLabel[f.under]) {
			f.under = l
		}
	}
	if s.byKey == nil {
		s.byKey, s.byLabel = map[Key]*filed{}, map[label][]*filed{}
	}
	s.byKey[key] = f
	s.byLabel[f.under] = append(s.byLabel[f.under], f)
}

// Of returns the selector of the object under key, or nil if it has none that
// parses. The result is the same pointer for as long as the selector is unchanged.
func (s *Selectors) Of(key Key) *labels.Selector {
	if f := s.byKey[key]; f != nil {
		return &f.selector
	}
	return nil
}

// Selecting returns, by name, the objects in the namespace that select the labels.
func (s *Selectors) Selecting(namespace string, set labels.Set) []Key {
	if len(s.byKey) == 0 {
		return nil
	}
	var keys []Key
	try := func(under label) {
		for _, f := range s.byLabel[under] {
			if f.selector.Matches(set) {
				keys = append(keys, f.key)
			}
		}
	}
	try(label{namespace: namespace})
	for key, value := range set {
		try(label{namespace, key, value})
	}
	slices.SortFunc(keys, func(a, b Key) int { return cmp.Compare(a.Name, b.Name) })
	return slices.Compact(keys)
}

// ParseSelector parses the selector of a stored object. Only a fixture's can be invalid, and then it matches nothing.
func ParseSelector(source *metav1.LabelSelector) labels.Selector {
	if selector, err := plain.Selector(source); err == nil {
		return selector
	}
	return labels.Nothing()
}
