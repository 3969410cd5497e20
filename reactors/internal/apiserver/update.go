package apiserver

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/defaults"
	"github.com/fakecluster/fakecluster/reactors/internal/validation"
)

var errModified = errors.New("the object has been modified; please apply your changes to the latest version and try again")

func (s *server) update(req *engine.Request) (kinds.Object, error) {
	obj, err := body(req)
	if err != nil {
		return nil, err
	}
	entry, err := s.entry(req)
	strategy := strategyOf(req.Resource)
	switch {
	case apierrors.IsNotFound(err) && req.Subresource == "" && strategy.has(createsOnUpdate) && obj.GetUID() == "":
		obj.SetResourceVersion("")
		return s.create(req)
	case err != nil:
		return nil, err
	case obj.GetResourceVersion() == "" && strategy.has(needsVersion) && !entry.Fixture:
		return nil, apierrors.NewInvalid(schema.GroupKind{Group: req.Resource.Group, Kind: req.Resource.Resource}, req.Name,
			field.ErrorList{field.Invalid(metadataPath.Child("resourceVersion"), 0, "must be specified for an update")})
	}
	if err := checkUID(req, obj.GetUID(), entry.Object); err != nil {
		return nil, err
	}
	return s.replace(req, entry, obj)
}

// checkUID refuses a write that was meant for an earlier object of the same name.
func checkUID(req *engine.Request, uid types.UID, old kinds.Object) error {
	if uid == "" || uid == old.GetUID() {
		return nil
	}
	return apierrors.NewConflict(req.Resource.GroupResource(), req.Name, fmt.Errorf(
		"StorageError: invalid object, Code: 4, Key: %s, ResourceVersion: 0, AdditionalErrorMsg: Precondition failed: UID in precondition: %s, UID in object meta: %s",
		path.Join("/registry", req.Resource.Resource, req.Namespace, req.Name), uid, old.GetUID()))
}

// replace is the end of every update and patch: it makes obj the next version of entry.
func (s *server) replace(req *engine.Request, entry *store.Entry, obj kinds.Object) (kinds.Object, error) {
	resource, old := req.Resource, entry.Object
	if obj.GetName() != req.Name {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("the name of the object (%s) does not match the name on the URL (%s)", obj.GetName(), req.Name))
	}
	if version := obj.GetResourceVersion(); version != "" && version != old.GetResourceVersion() && version != entry.GivenVersion {
		return nil, apierrors.NewConflict(resource.GroupResource(), req.Name, errModified)
	}
	keepSystemFields(obj, old)
	dropEmptyMetadata(obj)

	var errs field.ErrorList
	if req.Subresource == "status" {
		if !req.Simulated && !entry.Fixture {
			defaults.Apply(obj)
		}
		resource.CopyContent(obj, old)
		defaults.OnStatusUpdate(obj, old, s.engine.Timestamp())
		if !req.Simulated {
			errs = newErrors(entry, obj, old, validation.Status)
		}
	} else {
		if !entry.Fixture {
			defaults.Apply(obj)
		}
		if err := s.admission.Update(resource, obj, old); err != nil {
			return nil, err
		}
		if svc, ok := obj.(*corev1.Service); ok && !entry.Fixture {
			if err := s.services.Allocate(svc, old.(*corev1.Service), len(req.DryRun) > 0); err != nil {
				return nil, err
			}
		}
		errs = updateContent(req, entry, obj)
	}
	if !req.Simulated { // components write only valid, real changes
		errs = append(newErrors(entry, obj, old, metadataUpdateErrors), errs...)
	}
	if len(errs) > 0 {
		return nil, apierrors.NewInvalid(resource.GroupKind(), req.Name, errs)
	}

	if req.Subresource != "status" {
		if err := s.admission.Validate(resource, obj, old); err != nil {
			return nil, err
		}
	}
	switch {
	case len(req.DryRun) > 0:
	case !req.Simulated && kinds.Equal(obj, old):
		return old, nil
	case released(obj) && !released(old): // a fixture may be stored as deleted
		s.table(req).Remove(entry, req.Cause)
	default:
		s.table(req).Put(obj, req.Cause)
	}
	return obj, nil
}

// updateContent validates an update of the main resource, if it changes more than
// metadata, and sets its generation. A fixture stays without defaults.
func updateContent(req *engine.Request, entry *store.Entry, obj kinds.Object) (errs field.ErrorList) {
	resource, old := req.Resource, entry.Object
	resource.CopyStatus(obj, old)
	defaults.OnUpdate(obj, old)
	changed := !resource.SameContent(obj, old)
	if changed || !req.Simulated {
		errs = newErrors(entry, obj, old, validation.Update)
	}
	if !changed {
		resource.CopyContent(obj, old)
	}
	strategy := strategyOf(resource)
	if changed && strategy.has(countsChanges) ||
		strategy.has(countsLabels) && !maps.Equal(obj.GetLabels(), old.GetLabels()) ||
		strategy.has(countsAnnotations) && !maps.Equal(obj.GetAnnotations(), old.GetAnnotations()) {
		obj.SetGeneration(old.GetGeneration() + 1)
	}
	return errs
}

// newErrors validates obj, but does not hold against it what was already wrong with a fixture.
func newErrors(entry *store.Entry, obj, old kinds.Object, validate func(obj, old kinds.Object) field.ErrorList) field.ErrorList {
	if entry.Fixture {
		obj, old = completed(obj, old)
	}
	errs := validate(obj, old)
	if len(errs) == 0 || !entry.Fixture {
		return errs
	}
	before := validate(old, old)
	return slices.DeleteFunc(errs, func(err *field.Error) bool {
		return slices.ContainsFunc(before, func(other *field.Error) bool { return other.Field == err.Field && other.Type == err.Type })
	})
}

// completed returns two versions of a fixture with their defaults, for validation. A
// pull policy that both leave out does not differ for following the image.
func completed(obj, old kinds.Object) (kinds.Object, kinds.Object) {
	next, last := defaults.Copy(obj), defaults.Copy(old)
	if _, ok := obj.(*corev1.Pod); ok {
		containers := func(obj kinds.Object) []*corev1.Container {
			return slices.Collect(podstate.Containers(&obj.(*corev1.Pod).Spec))
		}
		given, stored, nextOnes, lastOnes := containers(obj), containers(old), containers(next), containers(last)
		for i := range min(len(given), len(stored)) {
			if given[i].ImagePullPolicy == stored[i].ImagePullPolicy {
				nextOnes[i].ImagePullPolicy = lastOnes[i].ImagePullPolicy
			}
		}
	}
	return next, last
}

// released reports whether nothing holds a deleted object any more.
func released(obj kinds.Object) bool {
	if obj.GetDeletionTimestamp() == nil || len(obj.GetFinalizers()) > 0 || ptr.Deref(obj.GetDeletionGracePeriodSeconds(), 0) != 0 {
		return false
	}
	ns, isNamespace := obj.(*corev1.Namespace)
	return !isNamespace || len(ns.Spec.Finalizers) == 0
}
