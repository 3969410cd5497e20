package apiserver

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
)

// bookmarkPeriod is how long after a write the watchers that did not see it hear that it is past.
const bookmarkPeriod = time.Minute

// watches are the watchers whose channels are open, and their timers. Bookmarks
// follow writes, so that an idle cluster has no timer for them.
type watches struct {
	engine    *engine.Engine
	all       []*watcher
	timeouts  *loop.Queue[*watcher]
	lags      *loop.Queue[*watcher]
	bookmarks *loop.Queue[string]
	wanted    bool // a watcher takes bookmarks, and their timer is not set
}

func newWatches(e *engine.Engine) *watches {
	ws := &watches{engine: e}
	ws.timeouts = loop.NewQueue(e.Loop, "watch timeout", 0, func(w *watcher) {
		ws.bookmark(w)
		ws.end(w)
	})
	ws.lags = loop.NewQueue(e.Loop, "watch lag", 0, ws.release)
	ws.bookmarks = loop.NewQueue(e.Loop, "watch", 0, func(string) {
		for _, w := range ws.all {
			ws.bookmark(w)
			ws.wanted = ws.wanted || w.bookmarks
		}
	})
	e.Store.Subscribe(func(store.Change) {
		if ws.wanted {
			ws.wanted = false
			ws.bookmarks.AddDeadline("bookmarks", e.AfterForCaller(bookmarkPeriod))
		}
	})
	return ws
}

func (ws *watches) open(req *engine.Request) *watcher {
	w := newWatcher(ws.engine, req)
	ws.all, ws.wanted = append(ws.all, w), ws.wanted || w.bookmarks
	return w
}

func (ws *watches) bookmark(w *watcher) {
	if now := ws.engine.Store.Revision(); w.bookmarks && w.unfollow != nil && w.seen < now {
		w.seen = now
		w.send(event{watch.Bookmark, w.resource.New(), now})
	}
}

// end sends w nothing more. Its channel closes after the events already sent.
func (ws *watches) end(w *watcher) {
	if w.unfollow != nil {
		w.unfollow()
		w.unfollow = nil
	}
	ws.timeouts.Forget(w)
	if w.ending = true; len(w.late) > 0 {
		return
	}
	if ws.lags.Forget(w); w.finish() {
		ws.forget(w)
	}
}

func (ws *watches) stop(w *watcher) {
	w.Drop()
	w.abort()
	ws.forget(w)
}

func (ws *watches) forget(w *watcher) {
	if i := slices.Index(ws.all, w); i >= 0 {
		ws.all = slices.Delete(ws.all, i, i+1)
	}
}

// endOutdated ends the watches of custom resources whose CRD has changed or gone.
func (ws *watches) endOutdated() {
	for _, w := range slices.Clone(ws.all) {
		if ws.engine.Kinds.ForResource(w.resource.GroupVersionResource) != w.resource {
			ws.end(w)
		}
	}
}

func (ws *watches) abortAll() {
	for _, w := range ws.all {
		w.abort()
	}
}
