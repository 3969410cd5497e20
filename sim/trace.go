package sim

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fakecluster/fakecluster/internal/trace"
)

// A TraceEntry is a write, a refused call, a fault, or an Event that a component recorded.
type TraceEntry struct {
	Time  time.Time
	Actor string // a client's name, or a component such as "kubelet"
	// Verb is an API verb, or "add" for a fixture, "evict" for an eviction (whose
	// writes follow it), "event", or "fault" for a fault that is no refusal.
	Verb        string
	Kind        string
	Subresource string
	Namespace   string
	Name        string

	Object  runtime.Object // as the write left it, or as it was when removed; nil if nothing was written
	Removed bool
	Err     error  // why the call was refused
	Event   string // "reason: message", of an event or a fault
}

// Trace returns the latest 4,096 entries of the trace, oldest first.
func (c *Cluster) Trace() []TraceEntry {
	var entries []TraceEntry
	c.read(func() {
		for entry := range c.engine.Trace.Latest() {
			entries = append(entries, newTraceEntry(entry))
		}
	})
	for i, entry := range entries {
		entries[i] = entry.unshared()
	}
	return entries
}

// newTraceEntry shares the stored object.
func newTraceEntry(e trace.Entry) TraceEntry {
	entry := TraceEntry{
		Time: e.Time, Actor: e.Actor, Verb: string(e.Verb), Kind: e.Resource.Kind, Subresource: e.Subresource,
		Namespace: e.Namespace, Name: e.Name, Err: e.Err,
	}
	if e.Revision != 0 {
		entry.Object, entry.Removed = cmp.Or(e.New, e.Old), e.New == nil
	} else if e.Verb == trace.Event || e.Verb == trace.Fault {
		entry.Event = e.Reason + ": " + e.Message
	}
	return entry
}

// String returns the entry as one line, such as
// "00:00:01.020 kubelet update/status Pod default/web: Ready on node-1".
func (e TraceEntry) String() string { return e.Time.Format("15:04:05.000 ") + e.describe() }

func (e TraceEntry) describe() string {
	line := fmt.Sprintf("%s %s %s %s", e.Actor, strings.TrimSuffix(e.Verb+"/"+e.Subresource, "/"), e.Kind, strings.TrimPrefix(e.Namespace+"/"+e.Name, "/"))
	outcome := e.Event
	switch {
	case e.Err != nil:
		outcome = "refused: " + describeError(e.Err)
	case e.Removed:
		outcome = "gone"
	case e.Object != nil:
		outcome = summarise(e.Object)
	}
	return strings.TrimSuffix(strings.TrimSpace(line)+": "+outcome, ": ")
}
