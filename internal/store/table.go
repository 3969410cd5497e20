package store

import (
	"slices"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/ring"
	"github.com/fakecluster/fakecluster/internal/trace"
)

// HistoryKept is how many changes of one resource a watch can resume across.
const HistoryKept = 10_000

// A Change is one write.
type Change struct {
	Entry    *Entry
	Old, New kinds.Object // Old is nil for a creation, New for a removal
	Revision uint64
	Cause    trace.Cause // not kept in the history
}

// Object returns the latest version that the change has.
func (c Change) Object() kinds.Object {
	if c.New != nil {
		return c.New
	}
	return c.Old
}

// A Table holds the objects of one resource.
type Table struct {
	store    *Store
	resource *kinds.Resource
	entries  map[Key]*Entry

	byNamespace index[string]
	byLabel     index[label]
	byNode      index[string]

	counters  []func(obj kinds.Object, delta int)
	handlers  []func(Change)
	followers []*follower
	history   ring.Ring[pastChange]
	written   uint64 // the revision of the latest change
	compacted uint64 // the latest revision that history has lost
	fill      func()
	demanded  func(namespace string)
}

type pastChange struct {
	entry    *Entry
	old, now kinds.Object
	revision uint64
}

type follower struct{ deliver func(Change) }

func newTable(s *Store, r *kinds.Resource) *Table {
	return &Table{store: s, resource: r, history: ring.New[pastChange](HistoryKept)}
}

// Entry returns the entry under key, or nil.
func (t *Table) Entry(key Key) *Entry { return t.entries[key] }

// Len returns the number of objects.
func (t *Table) Len() int { return len(t.entries) }

// Put stores obj, which the caller gives up, and sets its resourceVersion.
func (t *Table) Put(obj kinds.Object, cause trace.Cause) *Entry {
	e := t.entries[KeyOf(obj)]
	if e == nil {
		e = &Entry{table: t, Simulated: cause.Simulated}
	}
	t.store.write(e, obj, cause)
	return e
}

// PutFixture stores obj as a fixture. There must be no object under its key.
func (t *Table) PutFixture(obj kinds.Object, cause trace.Cause) {
	if t.resource.Namespaced && !t.store.dumping {
		t.store.fixtures[obj.GetNamespace()] = true
	}
	t.store.write(&Entry{table: t, Fixture: true, Dumped: t.store.dumping, Held: true, GivenVersion: obj.GetResourceVersion()}, obj, cause)
}

// Detached returns an entry for an object that is not in the table, and never will be.
func (t *Table) Detached(obj kinds.Object) *Entry { return &Entry{table: t, Object: obj} }

// Remove deletes the entry's object.
func (t *Table) Remove(e *Entry, cause trace.Cause) { t.store.write(e, nil, cause) }

// Release clears Held. Subscribers hear of it as a change whose Old and New are
// the same; it is no write, so the trace and watches do not.
func (t *Table) Release(e *Entry) {
	if !e.Held {
		return
	}
	e.Held = false
	for _, f := range t.handlers {
		f(Change{Entry: e, Old: e.Object, New: e.Object})
	}
}

// Subscribe has f called after each write. f must not write. When it runs, the
// store may already hold later writes of the same Atomically, so f must update
// its own counts from the change alone.
func (t *Table) Subscribe(f func(Change)) { t.handlers = append(t.handlers, f) }

// Follow has deliver called with each later change, until stop is called.
func (t *Table) Follow(deliver func(Change)) (stop func()) {
	f := &follower{deliver}
	t.followers = append(t.followers, f)
	return func() { t.followers = slices.DeleteFunc(t.followers, func(other *follower) bool { return other == f }) }
}

// Followed reports whether anything follows the table.
func (t *Table) Followed() bool { return len(t.followers) > 0 }

// Compacted returns the oldest revision that Since can start from.
func (t *Table) Compacted() uint64 { return max(t.compacted, t.store.compacted) }

// ChangedSince reports whether there has been a change after revision.
func (t *Table) ChangedSince(revision uint64) bool { return t.written > revision }

// Since returns the changes after revision, as far as they are kept.
func (t *Table) Since(revision uint64) []Change {
	first := t.history.Len()
	for first > 0 && t.history.At(first-1).revision > revision {
		first--
	}
	changes := make([]Change, 0, t.history.Len()-first)
	for i := first; i < t.history.Len(); i++ {
		past := t.history.At(i)
		changes = append(changes, Change{Entry: past.entry, Old: past.old, New: past.now, Revision: past.revision})
	}
	return changes
}

// Defer has fill called whenever the table is asked for, to Backfill it.
func (t *Table) Defer(fill func()) { t.fill = fill }

// OnDemand has fill called before a user reads or writes the table in the namespace, to Backfill it.
func (t *Table) OnDemand(namespace string, fill func()) {
	t.demanded = func(asked string) {
		if asked == "" || asked == namespace {
			fill()
		}
	}
}

// Backfill makes a deferred write, of obj or, if it is nil, of key's removal.
// Only watches hear of it.
func (t *Table) Backfill(key Key, obj kinds.Object, revision uint64) {
	e := t.entries[key]
	if e == nil {
		e = &Entry{table: t}
	}
	t.publish(t.apply(e, obj, revision))
}

// Skip notes that the deferred write at revision will never be made.
func (t *Table) Skip(revision uint64) { t.compacted = max(t.compacted, revision) }

func (t *Table) apply(e *Entry, obj kinds.Object, revision uint64) Change {
	if obj != nil {
		obj.SetResourceVersion(FormatRevision(revision))
	}
	change := Change{Entry: e, Old: e.Object, New: obj, Revision: revision}
	t.replace(e, change.Old, obj)
	return change
}

// replace moves e from one version to another; either may be nil. A removed
// entry keeps its last object.
func (t *Table) replace(e *Entry, from, to kinds.Object) {
	switch {
	case from == nil:
		if t.entries == nil { // most of a cluster's tables stay empty
			t.entries, t.byNamespace, t.byLabel, t.byNode = map[Key]*Entry{}, index[string]{}, index[label]{}, index[string]{}
		}
		t.entries[KeyOf(to)] = e
		t.store.size++
	case to == nil:
		delete(t.entries, KeyOf(from))
		t.store.size--
	}
	t.reindex(e, from, to)
	for _, count := range t.counters {
		if from != nil {
			count(from, -1)
		}
		if to != nil {
			count(to, +1)
		}
	}
	if to != nil {
		e.Object = to
	}
}

func (t *Table) publish(c Change) {
	t.written = c.Revision
	if dropped, full := t.history.Push(pastChange{c.Entry, c.Old, c.New, c.Revision}); full {
		t.Skip(dropped.revision)
	}
	for _, f := range t.followers {
		f.deliver(c)
	}
}
