// Package ownership keeps managed fields, and merges for server-side apply.
//
// Working them out costs many times what the rest of a write does, so an object has
// none until it is first applied. Until then it keeps a few drafts, from which
// they are made at that point.
package ownership

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/scale"
)

// A Tracker serves one cluster, under its lock.
type Tracker struct {
	engine     *engine.Engine
	edition    *kinds.Edition
	converters map[*kinds.Resource]managedfields.TypeConverter // of the edition's custom kinds, by storage
}

// New returns the tracker of e.
func New(e *engine.Engine) *Tracker { return &Tracker{engine: e} }

// Update sets the managed fields of the next version of an object, if either version has any. For a create, old is nil.
func (t *Tracker) Update(req *engine.Request, obj, old kinds.Object) {
	var before []metav1.ManagedFieldsEntry
	if old != nil {
		before = old.GetManagedFields()
	}
	if len(before) == 0 && len(obj.GetManagedFields()) == 0 {
		return
	}
	entries, err := t.updated(store.Draft{
		Manager: managerOf(req.Cause), Subresource: req.Subresource, Resource: req.Resource, Old: old, New: obj, Time: t.engine.Loop.Now(),
	}, before)
	if err != nil { // the object does not fit its schema, which validation will say
		entries = before
	}
	obj.SetManagedFields(entries)
}

// updated returns the managed fields after a write that is no apply.
func (t *Tracker) updated(d store.Draft, before []metav1.ManagedFieldsEntry) (entries []metav1.ManagedFieldsEntry, err error) {
	defer recovered(&err)
	if d.Subresource == "scale" && !owned(before, scale.Path(d.Resource)) { // the Scale then has no managers, and an update makes none
		return before, nil
	}
	manager, err := t.fieldManager(d.Resource, d.Subresource)
	if err != nil {
		return nil, err
	}
	live, err := toUnstructured(d.Resource, d.Old, before)
	if err != nil {
		return nil, err
	}
	next, err := toUnstructured(d.Resource, d.New, d.New.GetManagedFields())
	if err != nil {
		return nil, err
	}
	asDecoded(d, live, next)
	result, err := manager.Update(live, next, d.Manager)
	if err != nil {
		return nil, err
	}
	return dated(result.(metav1.Object).GetManagedFields(), slices.Concat(before, d.New.GetManagedFields()), metav1.Unix(d.Time.Unix(), 0)), nil
}

// owned reports whether any manager owns the field.
func owned(entries []metav1.ManagedFieldsEntry, path []string) bool {
	var field fieldpath.Path
	for i := range path {
		field = append(field, fieldpath.PathElement{FieldName: &path[i]})
	}
	return slices.ContainsFunc(entries, func(entry metav1.ManagedFieldsEntry) bool {
		var set fieldpath.Set
		data, err := json.Marshal(entry.FieldsV1)
		return err == nil && set.FromJSON(bytes.NewReader(data)) == nil && set.Has(field)
	})
}

// asDecoded has the two sides of a write show what the real server's decoding adds or drops.
func asDecoded(d store.Draft, live, next *unstructured.Unstructured) {
	if _, ok := d.New.(*appsv1.DaemonSet); ok {
		next.SetAnnotations(labels.Merge(labels.Set{appsv1.DeprecatedTemplateGeneration: "0"}, next.GetAnnotations()))
	}
	if d.Subresource != "scale" {
		return
	}
	for _, obj := range []*unstructured.Unstructured{live, next} { // a Scale leaves out replicas of zero
		if replicas, _, _ := unstructured.NestedInt64(obj.Object, scale.Path(d.Resource)...); replicas == 0 {
			unstructured.RemoveNestedField(obj.Object, scale.Path(d.Resource)...)
		}
	}
}

// Apply returns old, whose [Tracker.Entries] are before, with config merged into it. For a new object, both are nil.
func (t *Tracker) Apply(req *engine.Request, old kinds.Object, before []metav1.ManagedFieldsEntry, config kinds.Fields) (merged kinds.Fields, err error) {
	defer recovered(&err)
	manager, err := t.fieldManager(req.Resource, req.Subresource)
	if err != nil {
		return nil, err
	}
	live, err := toUnstructured(req.Resource, old, before)
	if err != nil {
		return nil, err
	}
	result, err := manager.Apply(live, &unstructured.Unstructured{Object: config}, req.Write.FieldManager, ptr.Deref(req.Write.Force, false))
	if conflict := (*apierrors.StatusError)(nil); errors.As(err, &conflict) && conflict.ErrStatus.Details != nil {
		// They come in the order of a map.
		slices.SortStableFunc(conflict.ErrStatus.Details.Causes, func(a, b metav1.StatusCause) int { return cmp.Compare(a.Message, b.Message) })
	}
	if err != nil {
		return nil, err
	}
	obj := result.(*unstructured.Unstructured)
	obj.SetManagedFields(dated(obj.GetManagedFields(), before, t.engine.Timestamp()))
	return obj.Object, nil
}

// recovered makes an error of a panic in the merging library, which trusts its input more than a server can.
func recovered(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("cannot merge the fields: %v", cause)
	}
}

// toUnstructured returns obj, or an empty object if it is nil, in r's version and with these managed fields.
func toUnstructured(r *kinds.Resource, obj kinds.Object, entries []metav1.ManagedFieldsEntry) (*unstructured.Unstructured, error) {
	if obj == nil {
		obj = r.New()
	}
	obj = kinds.Clone(r.View(obj))
	obj.SetManagedFields(entries)
	fields, err := kinds.FieldsOf(obj)
	return &unstructured.Unstructured{Object: fields}, err
}

func sameOwner(a, b metav1.ManagedFieldsEntry) bool {
	return a.Manager == b.Manager && a.Operation == b.Operation && a.Subresource == b.Subresource && a.APIVersion == b.APIVersion
}

// dated puts virtual time where the library has just put the wall clock's, and restores the order.
func dated(entries, before []metav1.ManagedFieldsEntry, now metav1.Time) []metav1.ManagedFieldsEntry {
	for i, entry := range entries {
		if entry.Time != nil && !slices.ContainsFunc(before, func(old metav1.ManagedFieldsEntry) bool { return sameOwner(old, entry) && entry.Time.Equal(old.Time) }) {
			entries[i].Time = &now
		}
	}
	seconds := func(e metav1.ManagedFieldsEntry) int64 { return ptr.Deref(e.Time, metav1.Time{}).Unix() }
	slices.SortFunc(entries, func(a, b metav1.ManagedFieldsEntry) int {
		return cmp.Or(cmp.Compare(a.Operation, b.Operation), cmp.Compare(seconds(a), seconds(b)),
			cmp.Compare(a.Manager, b.Manager), cmp.Compare(a.APIVersion, b.APIVersion), cmp.Compare(a.Subresource, b.Subresource))
	})
	if len(entries) == 0 {
		return nil
	}
	return entries
}

// Unchanged reports whether a write changes nothing, or only the times of managed fields.
func Unchanged(obj, old kinds.Object) bool {
	entries, before := obj.GetManagedFields(), old.GetManagedFields()
	if len(entries) != len(before) || slices.ContainsFunc(entries, func(entry metav1.ManagedFieldsEntry) bool {
		return !slices.ContainsFunc(before, func(old metav1.ManagedFieldsEntry) bool {
			return sameOwner(old, entry) && kinds.Equal(old.FieldsV1, entry.FieldsV1)
		})
	}) {
		return false
	}
	if len(entries) > 0 {
		obj = kinds.Clone(obj)
		obj.SetManagedFields(before)
	}
	return kinds.Same(obj, old)
}
