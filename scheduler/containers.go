package scheduler

// shared keeps one value for each key, for as long as somebody uses it.
type shared[K comparable, V any] map[K]*held[V]

type held[V any] struct {
	value V
	users int
}

func (s shared[K, V]) take(key K, build func() V) V {
	h := s[key]
	if h == nil {
		h = &held[V]{value: build()}
		s[key] = h
	}
	h.users++
	return h.value
}

// drop undoes one take, and reports whether it was the last.
func (s shared[K, V]) drop(key K) (last bool) {
	h := s[key]
	if h.users--; h.users == 0 {
		delete(s, key)
	}
	return h.users == 0
}

// A label is a place in a labelIndex. Without a key it stands for a whole namespace,
// and its zero value for all namespaces.
type label struct{ namespace, key, value string }

type labelIndex[T comparable] map[label]map[T]bool

func (ix labelIndex[T]) add(l label, item T) {
	if ix[l] == nil {
		ix[l] = map[T]bool{}
	}
	ix[l][item] = true
}

func (ix labelIndex[T]) remove(l label, item T) {
	if delete(ix[l], item); len(ix[l]) == 0 {
		delete(ix, l)
	}
}

// A rankable knows its place in a heap.
type rankable[T any] interface {
	before(T) bool
	moveTo(index int)
}

var (
	_ rankable[*seat]  = (*seat)(nil)
	_ rankable[*group] = (*group)(nil)
)

// ranked is a heap.Interface.
type ranked[T rankable[T]] []T

func (r ranked[T]) Len() int           { return len(r) }
func (r ranked[T]) Less(i, j int) bool { return r[i].before(r[j]) }

func (r ranked[T]) Swap(i, j int) {
	r[i], r[j] = r[j], r[i]
	r[i].moveTo(i)
	r[j].moveTo(j)
}

func (r *ranked[T]) Push(x any) {
	x.(T).moveTo(len(*r))
	*r = append(*r, x.(T))
}

func (r *ranked[T]) Pop() any {
	last := len(*r) - 1
	item := (*r)[last]
	item.moveTo(-1)
	clear((*r)[last:])
	*r = (*r)[:last]
	return item
}

// without removes one occurrence of item from list, whose order it does not keep.
func without[T comparable](list []T, item T) []T {
	for i := len(list) - 1; i >= 0; i-- {
		if last := len(list) - 1; list[i] == item {
			list[i] = list[last]
			clear(list[last:])
			return list[:last]
		}
	}
	return list
}
