// Package store holds a cluster's objects, with indexes by namespace, label, node
// and owner. It applies no API rules and is not safe for concurrent use.
//
// Stored objects are immutable and shared: a write stores a new version, which
// may share whatever did not change. Every order of iteration is a function of
// the writes made, never of Go's map order.
package store

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/ring"
	"github.com/fakecluster/fakecluster/internal/trace"
)

// A Key names an object within its resource.
type Key struct{ Namespace, Name string }

// KeyOf returns the key of obj.
func KeyOf(obj kinds.Object) Key { return Key{obj.GetNamespace(), obj.GetName()} }

// Compare orders keys by namespace, then name.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Namespace, other.Namespace), cmp.Compare(k.Name, other.Name))
}

func (k Key) String() string {
	if k.Namespace == "" {
		return k.Name
	}
	return k.Namespace + "/" + k.Name
}

// An Entry is the place of one object in the store.
type Entry struct {
	Object kinds.Object
	// Fixture is true for an object that came in past the API's rules.
	Fixture bool
	// Dumped is true for a fixture that came from another cluster, or stands in for something that did not.
	Dumped bool
	// Held is true for a fixture pod that the scheduler and kubelets leave alone.
	Held bool
	// Simulated is true for an object that a simulated component created.
	Simulated bool
	// GivenVersion is the resourceVersion that a fixture came with, until it is written.
	GivenVersion string
	// Rewritten is true for an object that has been written since its creation.
	Rewritten bool
	// Writer is the actor that made the latest write.
	Writer string
	// Drafts is for the API server to tell, if it is ever asked, who wrote which fields.
	Drafts []Draft

	table *Table
	slots []slot
}

// A Draft is a write, or a run of them, by one field manager.
type Draft struct {
	Manager, Subresource string
	Resource             *kinds.Resource // the version that was asked for
	Old, New             kinds.Object
	Sent                 []byte // what New was before the server added to it, if a caller sent it
	Time                 time.Time
}

// Resource returns the resource that the entry belongs to.
func (e *Entry) Resource() *kinds.Resource { return e.table.resource }

// Removed reports whether the entry's object has left the store.
func (e *Entry) Removed() bool { return e.table.entries[KeyOf(e.Object)] != e }

func (e *Entry) String() string {
	return e.table.resource.Describe(e.Object.GetNamespace(), e.Object.GetName())
}

// A Store is a set of tables that share one revision counter.
type Store struct {
	// Kinds has the resources that there can be tables of.
	Kinds *kinds.Catalog

	now       func() time.Time
	trace     *trace.Trace
	revision  uint64
	compacted uint64
	size      int
	tables    map[*kinds.Resource]*Table
	order     []*kinds.Resource // of the tables
	owned     index[types.UID]
	fixtures  map[string]bool // namespaces that have had a fixture
	handlers  []func(Change)
	moments   ring.Ring[moment]

	atomic      bool
	dumping     bool
	uncommitted []Change
}

// New returns an empty store that reports its writes to tr.
func New(catalog *kinds.Catalog, now func() time.Time, tr *trace.Trace) *Store {
	return &Store{
		Kinds: catalog, now: now, trace: tr, tables: map[*kinds.Resource]*Table{}, owned: index[types.UID]{}, fixtures: map[string]bool{},
		moments: ring.New[moment](HistoryKept),
	}
}

// Table returns the objects of one resource, once any deferred ones are in.
func (s *Store) Table(r *kinds.Resource) *Table {
	r = r.Storage()
	t := s.tables[r]
	if t == nil {
		t = newTable(s, r)
		s.tables[r], s.order = t, append(s.order, r)
	}
	if t.fill != nil && !s.atomic {
		t.fill()
	}
	return t
}

// Demand says that a user is about to use a resource in a namespace or, for "", in all. See Table.OnDemand.
func (s *Store) Demand(r *kinds.Resource, namespace string) {
	if t := s.tables[r]; t != nil && t.demanded != nil && !s.atomic {
		t.demanded(namespace)
	}
}

// InNamespace returns the entries of every kind in a namespace.
func (s *Store) InNamespace(namespace string) (entries []*Entry) {
	for _, r := range s.Resources() {
		if r.Namespaced {
			entries = append(entries, s.Table(r).byNamespace[namespace].list()...)
		}
	}
	return entries
}

// Compact has every table forget the changes so far, and refuse to go back before the present revision.
func (s *Store) Compact() {
	s.compacted = s.revision
	for _, t := range s.tables {
		for t.history.Len() > 0 {
			t.history.Pop()
		}
	}
}

// Revision returns the resourceVersion of the latest write.
func (s *Store) Revision() uint64 { return s.revision }

// Len returns the number of objects.
func (s *Store) Len() int { return s.size }

// LenOf returns the number of objects of one resource, without those that are deferred.
func (s *Store) LenOf(r *kinds.Resource) int {
	if t := s.tables[r]; t != nil {
		return t.Len()
	}
	return 0
}

// Dependents returns the objects of any kind that name the owner.
func (s *Store) Dependents(owner types.UID) []*Entry { return slices.Clone(s.owned[owner].list()) }

// HasDependents reports whether any object names the owner.
func (s *Store) HasDependents(owner types.UID) bool { return s.owned[owner] != nil }

// HasFixtures reports whether a fixture, other than of a dump, was ever stored in the namespace,
// unless that has been deleted since.
func (s *Store) HasFixtures(namespace string) bool { return s.fixtures[namespace] }

// Subscribe has f called after each write to any table. See Table.Subscribe.
func (s *Store) Subscribe(f func(Change)) { s.handlers = append(s.handlers, f) }

// Atomically runs f and, if it fails, undoes its writes. Nobody hears of a write
// before f has succeeded. Deferred writes wait meanwhile, so ask for the tables
// that f will write beforehand.
func (s *Store) Atomically(f func() error) error {
	revision, fixtures := s.revision, maps.Clone(s.fixtures)
	undoKinds := s.Kinds.Checkpoint()
	s.atomic = true
	err := f()
	writes := s.uncommitted
	s.atomic, s.uncommitted = false, nil
	if err != nil {
		for _, w := range slices.Backward(writes) {
			w.Entry.table.replace(w.Entry, w.New, w.Old)
			w.Entry.Drafts = slices.DeleteFunc(w.Entry.Drafts, func(d Draft) bool { return d.New == w.New })
		}
		s.revision, s.fixtures = revision, fixtures
		undoKinds()
		return err
	}
	for _, w := range writes {
		s.announce(w)
	}
	return nil
}

// NextRevision takes a revision for a write that Table.Backfill will make later.
func (s *Store) NextRevision() uint64 {
	s.noteMoment()
	s.revision++
	return s.revision
}

func (s *Store) write(e *Entry, obj kinds.Object, cause trace.Cause) {
	change := e.table.apply(e, obj, s.NextRevision())
	if change.Cause, e.Writer = cause, cause.Actor; change.Old != nil {
		e.GivenVersion, e.Rewritten = "", true
	}
	if s.atomic {
		s.uncommitted = append(s.uncommitted, change)
		return
	}
	s.announce(change)
}

func (s *Store) announce(c Change) {
	t, obj := c.Entry.table, c.Object()
	s.trace.Append(trace.Entry{
		Cause: c.Cause, Time: s.now(), Resource: t.resource, Namespace: obj.GetNamespace(), Name: obj.GetName(),
		Revision: c.Revision, Old: c.Old, New: c.New,
	})
	if ns, ok := obj.(*corev1.Namespace); ok && c.New == nil && ns.DeletionTimestamp != nil {
		delete(s.fixtures, ns.Name)
	}
	t.publish(c)
	for _, f := range t.handlers {
		f(c)
	}
	for _, f := range s.handlers {
		f(c)
	}
}

// FormatRevision returns a revision as a resourceVersion.
func FormatRevision(revision uint64) string { return strconv.FormatUint(revision, 10) }
