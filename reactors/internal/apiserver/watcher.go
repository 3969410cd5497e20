package apiserver

import (
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
)

// An event is a watch event whose object is still the stored one.
type event struct {
	kind     watch.EventType
	object   runtime.Object
	revision uint64 // replaces the object's resourceVersion, unless zero
}

// copy returns the event as the watcher's reader gets it.
func (w *watcher) copy(e event) watch.Event {
	obj, ok := e.object.(kinds.Object)
	if !ok {
		return watch.Event{Type: e.kind, Object: e.object}
	}
	if obj = w.resource.View(obj); e.revision != 0 {
		obj = kinds.Clone(obj)
		obj.SetResourceVersion(store.FormatRevision(e.revision))
	}
	if w.export == nil {
		return watch.Event{Type: e.kind, Object: obj.DeepCopyObject()}
	}
	exported, err := w.export(obj)
	if err != nil {
		return watch.Event{Type: watch.Error, Object: &apierrors.NewInternalError(err).ErrStatus}
	}
	return watch.Event{Type: e.kind, Object: exported}
}

// A watcher never blocks its sender and never drops an event. While its reader
// keeps up it has no goroutine, so an event can be received as soon as the write
// returns; one goroutine feeds the channel for as long as there is a backlog.
type watcher struct {
	result   chan watch.Event
	aborted  chan struct{}
	engine   *engine.Engine // a watcher that outlives the cluster must hold nothing else of it
	resource *kinds.Resource
	export   func(kinds.Object) (runtime.Object, error)

	// These are guarded by the engine's lock.
	unfollow  func()
	bookmarks bool
	seen      uint64 // the latest revision that its reader knows to be past
	from      uint64 // the revision that it began at
	lag       time.Duration
	late      []lateEvent
	ending    bool // it is sent nothing more

	mu       sync.Mutex
	backlog  []event
	feeding  bool
	finished bool
}

func newWatcher(e *engine.Engine, req *engine.Request) *watcher {
	return &watcher{
		resource: req.Resource, export: req.Export, bookmarks: req.List.AllowWatchBookmarks,
		result: make(chan watch.Event, 128), aborted: make(chan struct{}), engine: e, lag: req.Lag,
	}
}

// ResultChan implements watch.Interface.
func (w *watcher) ResultChan() <-chan watch.Event { return w.result }

// Stop implements watch.Interface.
func (w *watcher) Stop() {
	_ = w.engine.Do(func() error { // closing the cluster has stopped it
		w.watches().stop(w)
		return nil
	})
}

func (w *watcher) String() string { return "a watch" }

func (w *watcher) deliver(e event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.feeding && len(w.result) < cap(w.result) {
		w.result <- w.copy(e)
		return
	}
	w.backlog = append(w.backlog, e)
	if !w.feeding {
		w.feeding = true
		go w.feed()
	}
}

func (w *watcher) feed() {
	for e, ok := w.next(); ok; e, ok = w.next() {
		select {
		case w.result <- w.copy(e):
		case <-w.aborted:
		}
	}
}

func (w *watcher) next() (e event, ok bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.backlog) == 0 {
		w.backlog, w.feeding = nil, false
		if w.finished {
			close(w.result)
		}
		return e, false
	}
	e, w.backlog[0], w.backlog = w.backlog[0], event{}, w.backlog[1:]
	return e, true
}

// finish closes the channel once the backlog is delivered, and reports whether it is.
func (w *watcher) finish() (closed bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.finished && !w.feeding {
		close(w.result)
	}
	w.finished = true
	return !w.feeding
}

// abort drops the backlog and closes the channel. The caller holds the engine's lock.
func (w *watcher) abort() {
	w.mu.Lock()
	w.backlog = nil
	w.mu.Unlock()
	w.finish()
	w.unfollow, w.late = nil, nil
	select {
	case <-w.aborted:
	default:
		close(w.aborted)
	}
}
