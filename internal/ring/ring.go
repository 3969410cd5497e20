// Package ring is a first-in, first-out buffer that drops its oldest item when full.
package ring

import "iter"

const blockSize = 16

// A Ring takes memory a block at a time, so that an empty one costs nothing and
// a growing one never copies its items.
type Ring[T any] struct {
	blocks      []*[blockSize]T
	spare       *[blockSize]T
	head, count int // head is within the first block
	limit       int
}

// New returns an empty ring that holds at most limit items.
func New[T any](limit int) Ring[T] { return Ring[T]{limit: limit} }

// Len returns the number of items held.
func (r *Ring[T]) Len() int { return r.count }

// At returns the i-th oldest item.
func (r *Ring[T]) At(i int) *T { return &r.blocks[(r.head+i)/blockSize][(r.head+i)%blockSize] }

// Push adds item, and returns the one that it pushed out, if any.
func (r *Ring[T]) Push(item T) (dropped T, full bool) {
	if full = r.count == r.limit; full {
		dropped = r.Pop()
	}
	if r.head+r.count == len(r.blocks)*blockSize {
		if r.spare == nil {
			r.spare = new([blockSize]T)
		}
		r.blocks, r.spare = append(r.blocks, r.spare), nil
	}
	*r.At(r.count) = item
	r.count++
	return dropped, full
}

// Pop removes the oldest item. The ring must not be empty.
func (r *Ring[T]) Pop() T {
	var item T
	item, *r.At(0) = *r.At(0), item
	r.count--
	if r.head++; r.head == blockSize {
		r.spare, r.blocks[0] = r.blocks[0], nil
		r.blocks, r.head = r.blocks[1:], 0
	}
	return item
}

// All yields the items, oldest first.
func (r *Ring[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		for i := range r.count {
			if !yield(*r.At(i)) {
				return
			}
		}
	}
}
