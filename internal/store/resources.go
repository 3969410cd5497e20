package store

import (
	"cmp"
	"slices"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

// Resources returns those that have a table, by name.
func (s *Store) Resources() []*kinds.Resource {
	return slices.SortedFunc(slices.Values(s.order), func(a, b *kinds.Resource) int { return cmp.Compare(a.String(), b.String()) })
}
