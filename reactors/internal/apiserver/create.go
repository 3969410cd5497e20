package apiserver

import (
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/defaults"
	"github.com/fakecluster/fakecluster/reactors/internal/validation"
)

func (s *server) create(req *engine.Request) (kinds.Object, error) {
	obj, err := body(req)
	if err != nil {
		return nil, err
	}
	resource, table := req.Resource, s.table(req)
	if resource.Namespaced && req.Namespace == "" {
		return nil, apierrors.NewBadRequest("an empty namespace may not be set during creation")
	}
	defaults.Apply(obj)
	if err := s.admission.Create(resource, obj); err != nil {
		return nil, err
	}

	s.generateName(table, obj)
	obj.SetUID(types.UID(s.rand.UUID()))
	obj.SetCreationTimestamp(s.engine.Timestamp())
	obj.SetDeletionTimestamp(nil)
	obj.SetDeletionGracePeriodSeconds(nil)
	if strategyOf(resource).has(startsAtGenerationOne) {
		obj.SetGeneration(1)
	}
	dropEmptyMetadata(obj)
	defaults.OnCreate(obj, s.engine.Timestamp())
	if svc, ok := obj.(*corev1.Service); ok {
		if err := s.services.Allocate(svc, nil, len(req.DryRun) > 0); err != nil {
			return nil, err
		}
	}

	errs := metadataErrors(resource, obj)
	if errs = append(errs, validation.Create(obj)...); len(errs) > 0 {
		return nil, apierrors.NewInvalid(resource.GroupKind(), obj.GetName(), errs)
	}
	if err := s.admission.Validate(resource, obj, nil); err != nil {
		return nil, err
	}
	if obj.GetResourceVersion() != "" && obj.GetResourceVersion() != "0" {
		return nil, unclassified("resourceVersion should not be set on objects to be created")
	}
	if existing := table.Entry(store.KeyOf(obj)); existing != nil {
		err := apierrors.NewAlreadyExists(resource.GroupResource(), obj.GetName())
		if existing.Object.GetDeletionTimestamp() != nil {
			err.ErrStatus.Message = "object is being deleted: " + err.ErrStatus.Message
		}
		return nil, err
	}
	if len(req.DryRun) == 0 {
		table.Put(obj, req.Cause)
	}
	return obj, nil
}

// generateName names an object that has only a prefix, within 63 characters.
func (s *server) generateName(table *store.Table, obj kinds.Object) {
	const longestPrefix, attempts = 58, 8
	prefix := obj.GetGenerateName()
	if obj.GetName() != "" || prefix == "" {
		return
	}
	for range attempts {
		obj.SetName(prefix[:min(len(prefix), longestPrefix)] + s.rand.Suffix())
		if table.Entry(store.KeyOf(obj)) == nil {
			return
		}
	}
}
