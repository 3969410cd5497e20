// Package ring is a first-in, first-out buffer that drops its oldest item when full.
package ring

import "iter"

// A Ring grows on demand up to its limit.
type Ring[T any] struct {
	items       []T
	head, count int
	limit       int
}

// New returns an empty ring that holds at most limit items.
func New[T any](limit int) Ring[T] { return Ring[T]{limit: limit} }

// Len returns the number of items held.
func (r *Ring[T]) Len() int { return r.count }

// At returns the i-th oldest item.
func (r *Ring[T]) At(i int) *T { return &r.items[(r.head+i)%len(r.items)] }

// Push adds item, and returns the one that it pushed out, if any.
func (r *Ring[T]) Push(item T) (dropped T, full bool) {
	if full = r.count == r.limit; full {
		dropped = r.Pop()
	} else if r.count == len(r.items) {
		grown := make([]T, min(max(8, 2*r.count), r.limit))
		n := copy(grown, r.items[r.head:])
		copy(grown[n:], r.items[:r.head])
		r.items, r.head = grown, 0
	}
	*r.At(r.count) = item
	r.count++
	return dropped, full
}

// Pop removes the oldest item. The ring must not be empty.
func (r *Ring[T]) Pop() T {
	var item T
	item, r.items[r.head] = r.items[r.head], item
	r.head = (r.head + 1) % len(r.items)
	r.count--
	return item
}

// All yields the items, oldest first.
func (r *Ring[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		for i := 0; i < r.count && yield(*r.At(i)); i++ {
		}
	}
}
