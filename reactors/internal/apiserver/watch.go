package apiserver

import (
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/store"
)

func (s *server) watch(req *engine.Request) (watch.Interface, error) {
	f, err := newFilter(req)
	if err != nil {
		return nil, err
	}
	opts, table := req.List, s.table(req)
	from, err := parseVersion(opts.ResourceVersion)
	if err != nil {
		return nil, err
	}
	w := newWatcher(func(w *watcher) {
		_ = s.engine.Do(func() error { s.endWatch(w); w.abort(); delete(s.watchers, w); return nil })
	})
	s.watchers[w] = true
	deliver := func(c store.Change) {
		if c.Revision > from {
			w.send(eventFor(f, c))
		}
	}

	switch {
	case ptr.Deref(opts.SendInitialEvents, from == 0):
		for _, obj := range f.from(table) {
			w.send(event{watch.Added, obj, 0})
		}
		if opts.SendInitialEvents != nil && opts.AllowWatchBookmarks {
			bookmark := req.Resource.New()
			bookmark.SetAnnotations(map[string]string{metav1.InitialEventsAnnotationKey: "true"})
			w.send(event{watch.Bookmark, bookmark, s.engine.Store.Revision()})
		}
	case from == 0:
	case from < table.Compacted():
		expired := apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d (%d)", from, table.Compacted()))
		w.send(event{watch.Error, &expired.ErrStatus, 0})
		s.endWatch(w)
		return w, nil
	default:
		for _, c := range table.Since(from) {
			deliver(c)
		}
	}
	w.unfollow = table.Follow(deliver)
	if seconds := ptr.Deref(opts.TimeoutSeconds, 0); seconds > 0 && seconds < 1<<32 {
		s.timeouts.AddDeadline(w, s.engine.Loop.Now().Add(time.Duration(seconds)*time.Second))
	}
	return w, nil
}

// eventFor returns what a watcher sees of a change: an object that starts or
// stops matching is added or deleted. The zero event stands for nothing.
func eventFor(f filter, c store.Change) event {
	switch before, after := f.matches(c.Old), f.matches(c.New); {
	case before && after:
		return event{watch.Modified, c.New, 0}
	case after:
		return event{watch.Added, c.New, 0}
	case before:
		return event{watch.Deleted, c.Old, c.Revision}
	}
	return event{}
}

// endWatch sends w nothing more. Its channel closes after the events already sent.
func (s *server) endWatch(w *watcher) {
	if w.unfollow != nil {
		w.unfollow()
		w.unfollow = nil
	}
	s.timeouts.Forget(w)
	if w.finish() {
		delete(s.watchers, w)
	}
}
