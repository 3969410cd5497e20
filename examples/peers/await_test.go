package peers

import (
	"context"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

type list interface {
	runtime.Object
	metav1.ListInterface
}

type collection[L list] interface {
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// await returns, by name, the objects that are good, as soon as there are exactly n.
// It watches, so neither side loses time to a poll's interval.
func await[T metav1.Object, L list](b bed, objects collection[L], n int, good func(T) bool) map[string]T {
	for {
		found := map[string]T{}
		note := func(obj runtime.Object, deleted bool) {
			if object := obj.(T); !deleted && good(object) {
				found[object.GetName()] = object
			} else {
				delete(found, object.GetName())
			}
		}
		all, err := objects.List(b.ctx, metav1.ListOptions{})
		require.NoError(b.t, err)
		require.NoError(b.t, meta.EachListItem(all, func(obj runtime.Object) error { note(obj, false); return nil }))
		if len(found) == n {
			return found
		}
		w, err := objects.Watch(b.ctx, metav1.ListOptions{ResourceVersion: all.GetResourceVersion()})
		require.NoError(b.t, err)
		for event := range w.ResultChan() {
			if event.Type == watch.Error {
				break
			}
			if note(event.Object, event.Type == watch.Deleted); len(found) == n {
				w.Stop()
				return found
			}
		}
		w.Stop()
		require.NoError(b.t, b.ctx.Err(), "waiting for %d of %T, with %d", n, *new(T), len(found))
	}
}
