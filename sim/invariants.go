package sim

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/invariant"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/reactors"
)

const violationsKept = 100 // of each invariant

// An Invariant is something that must hold after every write. Package props has those that hold
// of any cluster, and [Always] makes your own. One value can serve many clusters.
type Invariant invariant.Rule

// Name returns the name under which the invariant's violations are reported.
func (i Invariant) Name() string { return invariant.Rule(i).Name() }

// A Write is one change to an object, which an invariant of [Always] judges.
type Write[T Object] struct {
	Time        time.Time
	Actor       string // a client's name, or a component such as "kubelet"
	Verb        string // an API verb, or "add" for a fixture
	Subresource string
	// Old and New are copies. Old is nil for a creation, and New for a removal.
	Old, New T
	// Handle reads the cluster as the write left it. All of one [Cluster.Add] or [Cluster.Load] is there at once.
	Handle reactors.Handle
}

// Always returns an invariant that calls check after every write to an object of type T or, for
// *unstructured.Unstructured, of any kind. An error is a violation; the write stands.
//
// check runs under the cluster's lock, so it reads through the write's Handle. A panic, or a
// call of the cluster or a client, is a violation too. The events that components record are not writes.
func Always[T Object](name string, check func(Write[T]) error) Invariant {
	return Invariant(invariant.New(name, func(c invariant.Cluster, report func(invariant.Breach)) error {
		e := c.Engine
		_, anyKind := runtime.Object(*new(T)).(*unstructured.Unstructured)
		if check == nil {
			return errors.New("its function is nil")
		} else if !anyKind && e.Kinds.ForType(*new(T)) == nil {
			return fmt.Errorf("%s is neither one of client-go's kinds nor one that sim.WithScheme gave", reflect.TypeFor[T]())
		}
		checking := false // reading a Lease renews it, which must not start another check
		e.Store.Subscribe(func(change store.Change) {
			version := change.Entry.Resource()
			if !anyKind {
				version = e.Kinds.ForType(*new(T))
			}
			if checking || version == nil || version.Storage() != change.Entry.Resource() {
				return
			}
			obj := change.Object()
			entry := trace.Entry{
				Cause: change.Cause, Time: e.Loop.Now(), Resource: change.Entry.Resource(), Namespace: obj.GetNamespace(), Name: obj.GetName(),
				Revision: change.Revision, Old: change.Old, New: change.New,
			}
			checking = true
			err := judge(e, name, version, &entry, check)
			if checking = false; err != nil {
				report(invariant.Breach{Write: entry, Object: obj, Message: err.Error()})
			}
		})
		return nil
	}))
}

func judge[T Object](e *engine.Engine, name string, version *kinds.Resource, entry *trace.Entry, check func(Write[T]) error) (err error) {
	write := Write[T]{Time: entry.Time, Actor: entry.Actor, Verb: string(entry.Verb), Subresource: entry.Subresource}
	if entry.Old != nil {
		write.Old, err = kinds.As[T](version.View(entry.Old))
	}
	if entry.New != nil && err == nil {
		write.New, err = kinds.As[T](version.View(entry.New))
	}
	if err != nil {
		return err
	}
	loan := e.Lend()
	defer loan.End()
	write.Handle = reactors.Handle(loan)
	misuse := e.RunHook(name, func() {
		if refusal := check(write); refusal != nil {
			err = errors.New(refusal.Error()) // its Error method is the user's code too
		}
	})
	return cmp.Or(misuse, err)
}

// Enforce checks invariants after every later write. [WithInvariants] does so from the start.
// The state that the cluster is already in is taken as given.
func (c *Cluster) Enforce(invariants ...Invariant) error {
	if err := c.engine.Do(func() error { return c.enforce(invariants) }); err != nil {
		return fmt.Errorf("sim: Enforce: %w", err)
	}
	return nil
}

func (c *Cluster) enforce(invariants []Invariant) error {
	if slices.ContainsFunc(invariants, func(i Invariant) bool { return i.Name() == "" }) {
		return errors.New("an invariant has no name: make one with sim.Always, or take one from package props")
	}
	subject := invariant.Cluster{Engine: c.engine}
	if c.kubelets != nil {
		subject.Lingers = c.kubelets.Lingers
	}
	for _, i := range invariants {
		kept := 0
		err := invariant.Rule(i).Start(subject, func(b invariant.Breach) {
			if kept < violationsKept {
				kept++
				c.violations = append(c.violations, newViolation(i.Name(), b, c.engine.Trace))
			}
		})
		if err != nil {
			return fmt.Errorf("invariant %q: %w", i.Name(), err)
		}
	}
	return nil
}

// A Violation is a write after which an invariant did not hold.
type Violation struct {
	Invariant string    // its name
	Time      time.Time // when it was found
	Object    string    // what it is about, such as "Pod default/web"
	Message   string
	// Write is the one to blame. It is mostly the latest, but can be an earlier one whose harm showed only now.
	Write TraceEntry
	// History has the last dozen writes to the objects involved, oldest first.
	History []TraceEntry
}

func newViolation(name string, b invariant.Breach, t *trace.Trace) Violation {
	v := Violation{
		Invariant: name, Time: b.Write.Time, Message: b.Message, Write: newTraceEntry(b.Write),
		Object: kinds.ForObject(b.Object).Kind + " " + store.KeyOf(b.Object).String(),
	}
	involved := map[string]bool{}
	for _, obj := range append(b.Involved, b.Object, cmp.Or(b.Write.New, b.Write.Old)) {
		involved[string(obj.GetUID())] = true
	}
	for entry := range t.Latest() {
		v.Time = entry.Time
		if obj := cmp.Or(entry.New, entry.Old); (entry.Revision != 0 || entry.Verb == trace.Evict) && obj != nil && involved[string(obj.GetUID())] {
			v.History = append(v.History, newTraceEntry(entry))
		}
	}
	v.History = slices.Clone(v.History[max(0, len(v.History)-linesPerSection):])
	return v
}

// String returns the violation as one line, without its history.
func (v Violation) String() string {
	return fmt.Sprintf("%s %s: %s: %s", v.Time.Format("15:04:05.000"), v.Invariant, v.Object, v.Message)
}

// Violations returns the first hundred of each invariant, oldest first. [Test] fails if there are any.
// They can be read after Close.
func (c *Cluster) Violations() (violations []Violation) {
	c.engine.Read(func() { violations = slices.Clone(c.violations) })
	for i := range violations {
		v := &violations[i]
		v.Write, v.History = v.Write.unshared(), slices.Clone(v.History)
		for j, entry := range v.History {
			v.History[j] = entry.unshared()
		}
	}
	return violations
}

func (e TraceEntry) unshared() TraceEntry {
	if e.Object != nil {
		e.Object = e.Object.DeepCopyObject()
	}
	return e
}

// violated tells the story of each invariant's first violation, or returns nil.
func (c *Cluster) violated() error {
	violations, counts := c.Violations(), map[string]int{}
	for _, v := range violations {
		counts[v.Invariant]++
	}
	var stories []error
	for _, v := range violations {
		count := counts[v.Invariant]
		if delete(counts, v.Invariant); count == 0 {
			continue
		}
		var story strings.Builder
		fmt.Fprintf(&story, "fakecluster: an invariant was violated at %s\nby:\n  %s", v, v.Write)
		writeSection(&story, "writes that led to it", lastLines(v.History))
		if count > 1 {
			fmt.Fprintf(&story, "\nViolations has %d more of %s", count-1, v.Invariant)
		}
		stories = append(stories, errors.New(story.String()))
	}
	return errors.Join(stories...)
}
