package runners

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

// watchPatience is how long a watch may withhold a change that a list has shown. It bounds a read
// and is not a sleep, so it is not on the Clock: a stepped cluster must stand still meanwhile.
const watchPatience = time.Second

// minStalls is how many polls a silent watch is kept for.
const minStalls = 8

var (
	errWatchEnded   = errors.New("the watch ended")
	errWatchStalled = errors.New("the watch fell behind")
)

type listWatcher[L runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// A trail passes on every version of some objects, from the goroutine that polls it. A watch brings
// the versions. A list at each poll says how far to read it, and stands in for it while it is broken.
type trail[T metav1.Object, L runtime.Object] struct {
	source   listWatcher[L]
	selected metav1.ListOptions
	// see, if set, is told of each change once known has it. The object before is nil for one that
	// is new, and that after for one that is gone. After a broken watch it may be told twice.
	see func(before, after T)

	known   map[string]T // nil until the first list
	version string       // where a new watch starts
	doubted string       // the last version that was said to have expired
	watch   watch.Interface
	cancel  context.CancelFunc
	stalls  int  // polls in a row at which the watch was behind and silent
	gap     bool // versions were lost, because the server no longer had them
}

func trailKey(obj metav1.Object) string { return obj.GetName() + "/" + string(obj.GetUID()) }

func (t *trail[T, L]) stop() {
	if t.watch != nil {
		t.watch.Stop()
		t.cancel()
		t.watch = nil
	}
}

// caveat is what a timeout should add.
func (t *trail[T, L]) caveat() string {
	if t.gap {
		return "; a watch expired, so a change that was undone just then was not seen"
	}
	return ""
}

// catchUp passes on all that has happened until now.
func (t *trail[T, L]) catchUp(ctx context.Context) error {
	listed, version, err := t.list(ctx)
	if err != nil {
		if t.watch != nil {
			_ = t.read(ctx, nil) // the next poll meets the same fault, if it lasts
		}
		return err
	}
	if t.known == nil {
		t.known, t.version = maps.Clone(listed), version
	}
	owed := t.differences(listed)
	err = t.read(ctx, owed)
	// Even a version that has expired is tried once more, since another server may have it.
	if errors.Is(err, errWatchEnded) || expired(err) && t.doubted != t.version {
		if expired(err) {
			t.doubted = t.version
		}
		err = t.read(ctx, owed)
	}
	switch {
	case expired(err):
		return t.skipAhead(ctx)
	case errors.Is(err, errWatchEnded) && len(owed) == 0:
		return nil
	}
	t.tell(t.known, owed)
	return err
}

func expired(err error) bool { return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) }

// begin leaves the trail at the present, with a watch open.
func (t *trail[T, L]) begin(ctx context.Context) error {
	afresh := func() error {
		t.stop()
		t.known = nil
		return t.catchUp(ctx)
	}
	// Catching up passes over what happened while the watch was being opened.
	if err := afresh(); err != nil || t.catchUp(ctx) == nil {
		return err
	}
	return afresh()
}

// skipAhead goes on from a new list.
func (t *trail[T, L]) skipAhead(ctx context.Context) error {
	listed, version, err := t.list(ctx)
	if err != nil {
		return err
	}
	before, changed := t.known, t.differences(listed)
	t.known, t.version, t.gap = listed, version, true
	t.tell(before, changed)
	if err = t.read(ctx, nil); expired(err) || errors.Is(err, errWatchEnded) {
		return nil // the next poll opens another
	}
	return err
}

func (t *trail[T, L]) tell(before, after map[string]T) {
	for _, key := range slices.Sorted(maps.Keys(after)) {
		if t.see != nil {
			t.see(before[key], after[key])
		}
	}
}

func (t *trail[T, L]) list(ctx context.Context) (map[string]T, string, error) {
	list, err := t.source.List(ctx, t.selected)
	if err != nil {
		return nil, "", err
	}
	header, err := meta.ListAccessor(list)
	if err != nil {
		return nil, "", err
	}
	listed := map[string]T{}
	return listed, header.GetResourceVersion(), meta.EachListItemWithAlloc(list, func(item runtime.Object) error {
		if obj, ok := item.(T); ok {
			listed[trailKey(obj)] = obj
		}
		return nil
	})
}

// differences returns the listed objects that are not yet known so, and nil for each that is gone.
func (t *trail[T, L]) differences(listed map[string]T) map[string]T {
	changed := map[string]T{}
	for key, obj := range listed {
		if known, ok := t.known[key]; !ok || known.GetResourceVersion() != obj.GetResourceVersion() {
			changed[key] = obj
		}
	}
	for key := range t.known {
		if _, ok := listed[key]; !ok {
			changed[key] = *new(T)
		}
	}
	return changed
}

// open starts a watch that outlives ctx, which is only one poll's.
func (t *trail[T, L]) open(ctx context.Context) error {
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, cancel)()
	options := t.selected
	options.ResourceVersion, options.AllowWatchBookmarks = t.version, true
	opened, err := t.source.Watch(lasting, options)
	if err != nil {
		cancel()
		return cmp.Or(ctx.Err(), err)
	}
	t.watch, t.cancel = opened, cancel
	return nil
}

// read takes events until none of owed is left, and then those that are at hand.
func (t *trail[T, L]) read(ctx context.Context, owed map[string]T) error {
	if t.watch == nil {
		if err := t.open(ctx); err != nil {
			return err
		}
	}
	for {
		event, err := t.next(ctx, len(owed) > 0)
		if errors.Is(err, errWatchStalled) {
			// A slow watch may yet deliver, and a dead one never will: replace it, ever more rarely.
			if t.stalls++; t.stalls >= minStalls && t.stalls&(t.stalls-1) == 0 {
				t.stop()
			}
		} else if err != nil {
			t.stop()
		}
		if event == nil {
			return err
		}
		t.stalls = 0
		t.take(event, owed)
	}
}

// next returns nil at once if there is no event, unless one is due.
func (t *trail[T, L]) next(ctx context.Context, due bool) (*watch.Event, error) {
	var event watch.Event
	var open bool
	select {
	case event, open = <-t.watch.ResultChan():
	default:
		if !due {
			return nil, nil
		}
		select {
		case event, open = <-t.watch.ResultChan():
		case <-time.After(watchPatience):
			return nil, errWatchStalled
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	switch {
	case !open:
		return nil, errWatchEnded
	case event.Type == watch.Error:
		return nil, apierrors.FromObject(event.Object)
	}
	return &event, nil
}

func (t *trail[T, L]) take(event *watch.Event, owed map[string]T) {
	after, ok := event.Object.(T)
	if !ok {
		return
	}
	key := trailKey(after)
	before := t.known[key]
	switch t.version = after.GetResourceVersion(); event.Type {
	case watch.Bookmark:
		return
	case watch.Deleted:
		delete(t.known, key)
		delete(owed, key)
		after = *new(T)
	default:
		t.known[key] = after
		if listed, ok := owed[key]; ok && any(listed) != any(*new(T)) && listed.GetResourceVersion() == t.version {
			delete(owed, key)
		}
	}
	if t.see != nil {
		t.see(before, after)
	}
}
