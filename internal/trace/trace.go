// Package trace is the one stream of what happened in a cluster: every write,
// every event and every refused call.
package trace

import (
	"iter"
	"time"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/ring"
)

// Kept is how many of the latest entries a Trace keeps. Subscribers see them all.
const Kept = 4096

// A Verb says what a call asked for.
type Verb string

// The verbs of the API, and those that only the trace has.
const (
	Get              Verb = "get"
	List             Verb = "list"
	Watch            Verb = "watch"
	Create           Verb = "create"
	Update           Verb = "update"
	Patch            Verb = "patch"
	Delete           Verb = "delete"
	DeleteCollection Verb = "deletecollection"

	Add   Verb = "add"   // a fixture was stored
	Evict Verb = "evict" // an eviction was accepted or refused; its writes have their own entries
	Event Verb = "event" // a simulated component recorded an Event about the object
	Fault Verb = "fault" // an injected fault did something other than refuse a call
)

// A Cause says who did what.
type Cause struct {
	Actor       string
	Verb        Verb
	Subresource string
	Manager     string // the field manager of a caller's write
	Simulated   bool   // the actor is a simulated component
}

// An Entry is one thing that happened. Its objects are shared and must not be changed.
type Entry struct {
	Cause
	Time      time.Time
	Resource  *kinds.Resource
	Namespace string
	Name      string

	Revision uint64       // set for a write
	Old, New kinds.Object // Old is nil for a creation, New for a removal
	Err      error        // set for a refusal

	Reason, Message string // of an Event or a Fault
}

// A Trace passes entries to its subscribers and keeps the latest.
type Trace struct {
	entries     ring.Ring[Entry]
	subscribers []func(*Entry)
}

// New returns an empty trace.
func New() *Trace { return &Trace{entries: ring.New[Entry](Kept)} }

// Subscribe has f called with each later entry. f must not keep the pointer, or write.
func (t *Trace) Subscribe(f func(*Entry)) { t.subscribers = append(t.subscribers, f) }

// Append adds an entry.
func (t *Trace) Append(e Entry) {
	t.entries.Push(e)
	stored := t.entries.At(t.entries.Len() - 1)
	for _, f := range t.subscribers {
		f(stored)
	}
}

// Latest yields the entries kept, oldest first.
func (t *Trace) Latest() iter.Seq[Entry] { return t.entries.All() }
