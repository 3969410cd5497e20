package apiserver

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
)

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
		obj.SetUID(s.fixtureUID(resource.Kind, store.KeyOf(obj)))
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
	shift := s.engine.Timestamp().Unix() - asOf.Unix()
	kinds.EachTime(obj, func(t *metav1.Time) { *t = metav1.Unix(t.Unix()+shift, 0) })
	return nil
}

// ResolveOwners implements engine.Server.
func (s *Server) ResolveOwners(obj kinds.Object) {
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
		ref.UID = s.fixtureUID(ref.Kind, key)
	}
}

// fixtureUID is a function of the name, so that an owner and its dependents agree
// on it in whatever order they come. A name that is used again gets a new UID.
func (s *Server) fixtureUID(kind string, key store.Key) types.UID {
	for incarnation := 0; ; incarnation++ {
		sum := sha256.Sum256(fmt.Append(nil, kind, "\x00", key, "\x00", incarnation))
		uid := types.UID(fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16]))
		if !s.retired[uid] {
			return uid
		}
	}
}

func (s *Server) retireFixture(c store.Change) {
	if c.New == nil && c.Entry.Fixture {
		s.retired[c.Old.GetUID()] = true
		if c.Old.GetGenerateName() != "" {
			s.retiredNames[store.KeyOf(c.Old)] = true
		}
	}
}
