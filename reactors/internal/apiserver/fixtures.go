package apiserver

import (
	"cmp"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
)

// retiredNamesKept bounds the memory of a cluster through which fixtures keep passing.
const retiredNamesKept = 100_000

// AddFixture implements engine.Server.
func (s *Server) AddFixture(actor string, obj kinds.Object) error {
	resource, err := s.engine.Kinds.Bind(obj)
	if err != nil {
		return err
	}
	table := s.engine.Store.Table(resource)
	s.engine.AvoidUIDs(obj)
	if err := s.completeFixture(resource, obj); err != nil {
		return err
	}
	if old := table.Entry(store.KeyOf(obj)); old != nil {
		if !old.Simulated || len(old.Object.GetOwnerReferences()) > 0 {
			return apierrors.NewAlreadyExists(resource.GroupResource(), obj.GetName())
		}
		table.Remove(old, trace.Cause{Actor: actor, Verb: trace.Delete})
	}
	if err := s.define(obj); err != nil {
		return err
	}
	table.PutFixture(kinds.ToStorage(obj, nil), trace.Cause{Actor: actor, Verb: trace.Add})
	return nil
}

// Overwrite implements engine.Server.
func (s *Server) Overwrite(actor string, obj kinds.Object) error {
	resource, err := s.engine.Kinds.Bind(obj)
	if err != nil {
		return err
	}
	table := s.engine.Store.Table(resource)
	entry := table.Entry(store.KeyOf(obj))
	if entry == nil {
		return apierrors.NewNotFound(resource.GroupResource(), obj.GetName())
	}
	if obj.GetUID() != entry.Object.GetUID() {
		s.engine.AvoidUIDs(obj)
	}
	obj.SetUID(cmp.Or(obj.GetUID(), entry.Object.GetUID()))
	if created := obj.GetCreationTimestamp(); created.IsZero() {
		obj.SetCreationTimestamp(entry.Object.GetCreationTimestamp())
	}
	if err := s.completeFixture(resource, obj); err != nil {
		return err
	}
	if err := s.define(obj); err != nil {
		return err
	}
	if obj = kinds.ToStorage(obj, entry.Object); obj.GetUID() != entry.Object.GetUID() {
		table.Remove(entry, trace.Cause{Actor: actor, Verb: trace.Delete})
		table.PutFixture(obj, trace.Cause{Actor: actor, Verb: trace.Add})
		return nil
	}
	entry.Fixture = true // it may no longer be valid
	table.Put(obj, trace.Cause{Actor: actor, Verb: trace.Update})
	return nil
}

func (s *Server) completeFixture(resource *kinds.Resource, obj kinds.Object) error {
	if !resource.Namespaced {
		obj.SetNamespace("")
	}
	s.generateName(s.engine.Store.Table(resource), obj)
	if err := s.shiftTimes(obj); err != nil {
		return err
	}
	if created := obj.GetCreationTimestamp(); created.IsZero() {
		obj.SetCreationTimestamp(s.engine.Timestamp())
	}
	if obj.GetUID() == "" {
		obj.SetUID(s.lineage.uidOf(identity{resource.Kind, store.KeyOf(obj)}))
	}
	s.ResolveOwners(obj)
	return nil
}

// shiftTimes moves an object that says when it was taken to the cluster's present.
func (s *Server) shiftTimes(obj kinds.Object) error {
	annotations := obj.GetAnnotations()
	text, ok := annotations[kinds.AsOfAnnotation]
	if !ok {
		return nil
	}
	asOf, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return fmt.Errorf("annotation %s: %w", kinds.AsOfAnnotation, err)
	}
	if delete(annotations, kinds.AsOfAnnotation); len(annotations) == 0 {
		obj.SetAnnotations(nil)
	}
	shift, created := s.engine.Timestamp().Unix()-asOf.Unix(), obj.GetCreationTimestamp()
	kinds.EachTime(obj, func(t *metav1.Time) { *t = metav1.Unix(t.Unix()+shift, 0) })
	if asOf.Equal(kinds.Epoch()) && created.After(asOf) { // no builder gives that, so the user has set it by the clock
		obj.SetCreationTimestamp(created)
	}
	return nil
}

// ResolveOwners implements engine.Server.
func (s *Server) ResolveOwners(obj kinds.Object) {
	s.lineage.sweep(s.engine.Store)
	refs := obj.GetOwnerReferences()
	for i := range refs {
		ref := &refs[i]
		if ref.UID != "" {
			continue
		}
		if owner, _ := s.engine.Store.Owner(obj, ref); owner != nil {
			ref.UID = owner.Object.GetUID()
			continue
		}
		key := store.Key{Namespace: obj.GetNamespace(), Name: ref.Name}
		if resource := s.engine.Kinds.ForOwner(ref); resource != nil && !resource.Namespaced {
			key.Namespace = ""
		}
		ref.UID = s.lineage.promise(identity{ref.Kind, key})
	}
}

func (s *Server) retireFixture(c store.Change) {
	if c.New != nil || !c.Entry.Fixture {
		return
	}
	key := store.KeyOf(c.Old)
	s.lineage.retire(identity{c.Entry.Resource().Kind, key}, c.Old.GetUID())
	if c.Old.GetGenerateName() != "" && !s.retiredNames[key] {
		s.retiredNames[key] = true
		if oldest, full := s.retiredOrder.Push(key); full {
			delete(s.retiredNames, oldest)
		}
	}
}
