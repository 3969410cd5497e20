package store

import (
	"sort"
	"time"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

// A moment is an instant at which there were writes.
type moment struct {
	nanos  int64
	before uint64 // the revision until then
}

func (s *Store) noteMoment() {
	if now, n := s.now().UnixNano(), s.moments.Len(); n == 0 || s.moments.At(n-1).nanos != now {
		s.moments.Push(moment{now, s.revision})
	}
}

// BeginTime has RevisionAt take the present state for that of all earlier times.
func (s *Store) BeginTime() {
	for s.moments.Len() > 0 {
		s.moments.Pop()
	}
}

// RevisionAt returns the revision at the end of the instant t, or the earliest whose time is still known.
func (s *Store) RevisionAt(t time.Time) uint64 {
	i := sort.Search(s.moments.Len(), func(i int) bool { return time.Unix(0, s.moments.At(i).nanos).After(t) })
	if i == s.moments.Len() {
		return s.revision
	}
	return s.moments.At(i).before
}

// At returns the object that was under key at a revision which is not compacted, or nil.
func (t *Table) At(key Key, revision uint64) kinds.Object {
	for _, c := range t.Since(revision) {
		if KeyOf(c.Object()) == key {
			return c.Old
		}
	}
	if e := t.entries[key]; e != nil {
		return e.Object
	}
	return nil
}
