package store

import "github.com/fakecluster/fakecluster/internal/kinds"

// Claims counts the objects of a table that hold each value, such as an address.
// Unlike a subscriber's count, it is exact within Atomically, and undone with it.
type Claims[K comparable] struct{ holders map[K]int }

// CountClaims returns the claims that held gives for each object of v, which must be empty.
func CountClaims[T kinds.Object, K comparable](v View[T], held func(T) []K) *Claims[K] {
	c := &Claims[K]{holders: map[K]int{}}
	v.counters = append(v.counters, func(obj kinds.Object, delta int) {
		for _, value := range held(obj.(T)) {
			if c.holders[value] += delta; c.holders[value] == 0 {
				delete(c.holders, value)
			}
		}
	})
	return c
}

// Taken reports whether any object holds the value.
func (c *Claims[K]) Taken(value K) bool { return c.holders[value] > 0 }
