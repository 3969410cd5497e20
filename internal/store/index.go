package store

import (
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

// A bucket is a set of entries with constant-time insertion and removal. Each
// entry remembers its position, in a slot.
type bucket struct{ entries []*Entry }

type slot struct {
	bucket   *bucket
	position int
}

type index[K comparable] map[K]*bucket

type label struct{ namespace, key, value string }

func (b *bucket) list() []*Entry {
	if b == nil {
		return nil
	}
	return b.entries
}

func (ix index[K]) add(key K, e *Entry) {
	b := ix[key]
	if b == nil {
		b = &bucket{}
		ix[key] = b
	} else if e.slotIn(b) >= 0 {
		return // an owner named twice
	}
	e.slots = append(e.slots, slot{b, len(b.entries)})
	b.entries = append(b.entries, e)
}

func (ix index[K]) remove(key K, e *Entry) {
	b := ix[key]
	i := e.slotIn(b)
	if i < 0 {
		return
	}
	position, last := e.slots[i].position, len(b.entries)-1
	moved := b.entries[last]
	b.entries[position] = moved
	moved.slots[moved.slotIn(b)].position = position
	b.entries[last] = nil
	b.entries = b.entries[:last]
	e.slots = slices.Delete(e.slots, i, i+1)
	if last == 0 {
		delete(ix, key)
	}
}

func (e *Entry) slotIn(b *bucket) int {
	return slices.IndexFunc(e.slots, func(s slot) bool { return s.bucket == b })
}

// indexed is what the indexes read of an object.
type indexed struct {
	namespace, node string
	labels          map[string]string
	owners          []metav1.OwnerReference
}

func indexedOf(obj kinds.Object) (ix indexed) {
	if obj == nil {
		return ix
	}
	if pod, ok := obj.(*corev1.Pod); ok {
		ix.node = pod.Spec.NodeName
	}
	ix.namespace, ix.labels, ix.owners = obj.GetNamespace(), obj.GetLabels(), obj.GetOwnerReferences()
	return ix
}

func (t *Table) reindex(e *Entry, from, to kinds.Object) {
	old, now := indexedOf(from), indexedOf(to)
	switch {
	case from == nil:
		e.slots = make([]slot, 0, 2+len(now.labels)+len(now.owners))
		t.byNamespace.add(now.namespace, e)
	case to == nil:
		t.byNamespace.remove(old.namespace, e)
	}
	if old.node != now.node {
		t.byNode.remove(old.node, e)
		if now.node != "" {
			t.byNode.add(now.node, e)
		}
	}
	if !SameLabels(old.labels, now.labels) {
		for key, value := range old.labels {
			t.byLabel.remove(label{old.namespace, key, value}, e)
		}
		for key, value := range now.labels {
			t.byLabel.add(label{now.namespace, key, value}, e)
		}
	}
	if !slices.EqualFunc(old.owners, now.owners, func(a, b metav1.OwnerReference) bool { return a.UID == b.UID }) {
		for _, owner := range old.owners {
			t.store.owned.remove(owner.UID, e)
		}
		for _, owner := range now.owners {
			t.store.owned.add(owner.UID, e)
		}
	}
}

// SameLabels compares two maps, at once when they are one and the same.
func SameLabels(a, b map[string]string) bool {
	return reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer() || maps.Equal(a, b)
}
