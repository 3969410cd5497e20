package volumestate

import (
	"maps"
	"slices"

	"github.com/fakecluster/fakecluster/internal/store"
)

// An Index files the keys of objects under something that they have in common. Its zero value is empty.
type Index[K comparable] struct{ sets map[K]map[store.Key]struct{} }

// Set files key under k, or takes it out.
func (ix *Index[K]) Set(k K, key store.Key, filed bool) {
	if !filed {
		if delete(ix.sets[k], key); len(ix.sets[k]) == 0 {
			delete(ix.sets, k)
		}
		return
	}
	if ix.sets == nil {
		ix.sets = map[K]map[store.Key]struct{}{}
	}
	if ix.sets[k] == nil {
		ix.sets[k] = map[store.Key]struct{}{}
	}
	ix.sets[k][key] = struct{}{}
}

// Has reports whether anything is filed under k.
func (ix *Index[K]) Has(k K) bool { return len(ix.sets[k]) > 0 }

// Get returns what is filed under k, in order.
func (ix *Index[K]) Get(k K) []store.Key {
	if !ix.Has(k) {
		return nil
	}
	return slices.SortedFunc(maps.Keys(ix.sets[k]), store.Key.Compare)
}
