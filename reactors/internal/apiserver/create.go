package apiserver

import (
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/defaults"
	"github.com/fakecluster/fakecluster/reactors/internal/validation"
)

func (s *Server) create(req *engine.Request) (engine.Response, error) {
	w, err := body(req)
	if err != nil {
		return engine.Response{}, err
	}
	return created(s.insert(w))
}

// insert is the end of every write that makes an object.
func (s *Server) insert(w *write) (kinds.Object, error) {
	if w.Resource.Namespaced && w.Namespace == "" {
		return nil, apierrors.NewBadRequest("an empty namespace may not be set during creation")
	}
	if err := s.checkDefinitionStays(w); err != nil {
		return nil, err
	}
	if w.Admitted {
		s.identify(w)
	} else if err := s.completeNew(w); err != nil {
		return nil, err
	}
	obj := w.obj
	if err := s.approve(w, nil); err != nil {
		return nil, err
	}
	if obj.GetResourceVersion() != "" && obj.GetResourceVersion() != "0" && !w.DryRun() {
		return nil, unclassified("resourceVersion should not be set on objects to be created")
	}
	if existing := s.table(w.Request).Entry(store.KeyOf(obj)); existing != nil {
		err := apierrors.NewAlreadyExists(w.Resource.GroupResource(), obj.GetName())
		if existing.Object.GetDeletionTimestamp() != nil {
			err.ErrStatus.Message = "object is being deleted: " + err.ErrStatus.Message
		}
		return nil, err
	}
	if w.DryRun() {
		return obj, nil
	}
	return obj, s.put(w, nil)
}

// completeNew admits, prepares and validates a new object.
func (s *Server) completeNew(w *write) error {
	w.obj = kinds.ToStorage(w.obj, nil)
	if err := s.admitNew(w); err != nil {
		return err
	}
	if err := s.prepareNew(w); err != nil {
		return err
	}
	errs := append(metadataErrors(w.Resource, w.obj), validation.Create(w.obj)...)
	if errs = append(errs, s.versionErrors(w, nil)...); len(errs) > 0 {
		return apierrors.NewInvalid(kinds.ForObject(w.obj).GroupKind(), w.obj.GetName(), errs)
	}
	return nil
}

// admitNew lets the built-in rules, and then the user's hooks, change a new object.
func (s *Server) admitNew(w *write) error {
	resource := kinds.ForObject(w.obj)
	w.obj.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{}) // typed clients never see it
	w.obj.SetUID("")
	defaults.Apply(w.obj)
	if !w.applied {
		s.ownership.Update(w.Request, w.obj, nil)
	}
	if err := s.admission.Create(resource, w.obj); err != nil {
		return err
	}
	if changed, err := s.mutate(w, nil); err != nil || !changed {
		return err
	}
	return s.admission.Create(resource, w.obj) // a container that a hook adds gets its token too
}

// prepareNew sets the fields that belong to the server.
func (s *Server) prepareNew(w *write) error {
	obj := w.obj
	s.identify(w)
	obj.SetDeletionTimestamp(nil)
	obj.SetDeletionGracePeriodSeconds(nil)
	obj.SetSelfLink("")
	if strategyOf(w.Resource).has(startsAtGenerationOne) {
		obj.SetGeneration(1)
	}
	tidyMetadata(w)
	defaults.OnCreate(obj, s.engine.Timestamp())
	if svc, ok := obj.(*corev1.Service); ok {
		return s.services.Allocate(svc, nil, w.DryRun())
	}
	return nil
}

// identify gives a new object what no other has.
func (s *Server) identify(w *write) {
	s.generateName(s.table(w.Request), w.obj)
	w.obj.SetUID(types.UID(s.rand.UUID()))
	w.obj.SetCreationTimestamp(s.engine.Timestamp())
}

// approve is the last word on a valid object: the warnings, the built-in rules, the user's hooks and the quotas.
func (s *Server) approve(w *write, old kinds.Object) error {
	resource := kinds.ForObject(w.obj)
	if !w.Simulated && !w.fixture && (w.Subresource == "" || w.Subresource == "status" && isPods(resource)) {
		w.Warnings = append(w.Warnings, validation.Warnings(w.obj, old)...)
	}
	if w.Subresource != "" {
		return nil
	}
	if err := s.admission.Validate(resource, w.obj, old); err != nil {
		return err
	}
	err := s.validate(w.Request, w.obj, old)
	if err == nil {
		w.charged, err = s.admission.Charge(resource, w.obj, old, s.engine.Loop.Now())
	}
	return err
}

// generateName names an object that has only a prefix, within 63 characters.
func (s *Server) generateName(table *store.Table, obj kinds.Object) {
	const longestPrefix, attempts = 58, 8
	prefix := obj.GetGenerateName()
	if obj.GetName() != "" || prefix == "" {
		return
	}
	for range attempts {
		obj.SetName(prefix[:min(len(prefix), longestPrefix)] + s.rand.Suffix())
		if key := store.KeyOf(obj); table.Entry(key) == nil && !s.retiredNames[key] {
			return
		}
	}
}
