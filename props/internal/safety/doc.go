// Package safety holds the invariants of props, one to a file. Each judges a write by what its
// writer could have known, since the components of a real cluster act on views that are a moment old.
package safety
