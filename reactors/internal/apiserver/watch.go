package apiserver

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/store"
)

func (s *Server) watch(req *engine.Request) (watch.Interface, error) {
	f, err := newFilter(req)
	if err != nil {
		return nil, err
	}
	opts, table := req.List, s.table(req)
	from, err := parseVersion(opts.ResourceVersion)
	if err != nil {
		return nil, err
	}
	initial, now := ptr.Deref(opts.SendInitialEvents, from == 0), s.engine.Store.Revision()
	if initial {
		if err := s.checkReached(from); err != nil {
			return nil, err
		}
	}
	w := s.watches.open(req)
	w.from = cmp.Or(from, now)
	deliver := func(c store.Change) {
		if e := eventFor(f, c); c.Revision > from && e.kind != "" {
			w.seen = c.Revision
			w.send(e)
		}
	}

	switch {
	case initial:
		state := s.revisionFor(req)
		for _, obj := range f.at(table, state) {
			w.send(event{watch.Added, obj, 0})
		}
		if opts.SendInitialEvents != nil && opts.AllowWatchBookmarks {
			bookmark := req.Resource.New()
			bookmark.SetAnnotations(map[string]string{metav1.InitialEventsAnnotationKey: "true"})
			w.send(event{watch.Bookmark, bookmark, state})
		}
		for _, c := range table.Since(state) {
			deliver(c)
		}
	case from == 0:
	case from < table.Compacted():
		w.send(tooOld(from, table.Compacted()))
		s.watches.end(w)
		return w, nil
	case req.Expired: // the fault ends it
	default:
		for _, c := range table.Since(from) {
			deliver(c)
		}
	}
	w.seen, w.unfollow = max(from, now), table.Follow(deliver)
	if seconds := ptr.Deref(opts.TimeoutSeconds, 0); seconds > 0 && seconds < 1<<32 {
		s.watches.timeouts.AddDeadline(w, s.engine.AfterForCaller(time.Duration(seconds)*time.Second))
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
