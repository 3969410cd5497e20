package apiserver

import (
	"fmt"
	"maps"
	"path"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/defaults"
	"github.com/fakecluster/fakecluster/reactors/internal/ownership"
	"github.com/fakecluster/fakecluster/reactors/internal/validation"
)

func (s *Server) update(req *engine.Request) (resp engine.Response, err error) {
	w, err := body(req)
	if err != nil {
		return resp, err
	}
	if err := checkName(req, w.obj); err != nil {
		return resp, err
	}
	entry, err := s.entry(req)
	if apierrors.IsNotFound(err) && req.Subresource == "" && strategyOf(req.Resource).has(createsOnUpdate) {
		if err := checkUID(req, w.obj.GetUID(), req.Resource.New()); err != nil {
			return resp, err
		}
		w.obj.SetResourceVersion("")
		return created(s.insert(w))
	}
	if err != nil {
		return resp, err
	}
	if err := checkUID(req, w.obj.GetUID(), entry.Object); err != nil {
		return resp, err
	}
	resp.Object, err = s.replace(w, entry)
	return resp, err
}

// checkUID refuses a write that was meant for an earlier object of the same name.
func checkUID(req *engine.Request, uid types.UID, old kinds.Object) error {
	if uid == "" || uid == old.GetUID() {
		return nil
	}
	return apierrors.NewConflict(req.Resource.GroupResource(), req.Name, fmt.Errorf(
		"StorageError: invalid object, Code: 4, Key: %s, ResourceVersion: 0, AdditionalErrorMsg: Precondition failed: UID in precondition: %s, UID in object meta: %s",
		storageKey(req), uid, old.GetUID()))
}

// storageKey returns the object's key in a real server's etcd.
func storageKey(req *engine.Request) string {
	prefix := req.Resource.Resource
	if renamed, ok := storagePrefixes[prefix]; req.Resource.Definition != nil || only[*kinds.CRD](req.Resource) {
		prefix = req.Resource.Group + "/" + prefix
	} else if ok {
		prefix = renamed
	}
	return path.Join("/registry", prefix, req.Namespace, req.Name)
}

var storagePrefixes = map[string]string{
	"services": "services/specs", "endpoints": "services/endpoints", "nodes": "minions", "replicationcontrollers": "controllers", "ingresses": "ingress",
}

// replace is the end of every update and patch: it makes the write the next version of entry.
func (s *Server) replace(w *write, entry *store.Entry) (kinds.Object, error) {
	old := entry.Object
	if w.Resource.Definition != nil {
		old = w.Resource.View(old)
	}
	if len(old.GetManagedFields()) == 0 && (w.applied || len(w.obj.GetManagedFields()) > 0) {
		if !w.applied {
			w.oldManagers = s.ownership.Entries(entry)
		}
		old = kinds.Clone(old) // that they now show is no change
		old.SetManagedFields(w.oldManagers)
	}
	w.obj, w.fixture = kinds.ToStorage(w.obj, old), entry.Fixture
	if err := checkVersion(w, entry); err != nil {
		return nil, err
	}
	errs, err := s.prepareNext(w, entry, old)
	if err != nil {
		return nil, err
	}
	obj := w.obj
	if !w.Simulated || w.Subresource == "scale" || len(s.hooks) > 0 && w.Subresource == "" { // components write only valid metadata
		errs = append(newErrors(entry, obj, old, metadataUpdateErrors), errs...)
		errs = append(errs, s.versionErrors(w, old)...)
	}
	if len(errs) > 0 {
		return nil, apierrors.NewInvalid(kinds.ForObject(obj).GroupKind(), w.Name, errs)
	}
	if err := s.approve(w, old); err != nil {
		return nil, err
	}
	switch {
	case w.DryRun():
	// Components write only real changes, but a hook may undo one.
	case (!w.Simulated || len(s.hooks) > 0 && w.Subresource == "") && ownership.Unchanged(obj, old) && !storedIncomplete(entry):
		if w.Subresource == "status" && !w.applied { // its writer may own metadata that was put back
			s.ownership.Stored(w.Request, entry, old, w.sent)
		}
		return old, nil
	case released(obj) && !released(old): // a fixture may be stored as deleted
		s.table(w.Request).Remove(entry, w.Cause)
	default:
		return obj, s.put(w, old)
	}
	return obj, nil
}

// storedIncomplete is true of a new object that a real server stores without a default
// that it shows, so that its first update is a write even if it seems to change nothing:
// a claim's phase, and the labels that a Job takes from its template.
func storedIncomplete(entry *store.Entry) bool {
	job, isJob := entry.Object.(*batchv1.Job)
	return !entry.Rewritten && !entry.Fixture && (only[*corev1.PersistentVolumeClaim](entry.Resource()) ||
		isJob && job.Labels[batchv1.ControllerUidLabel] == string(job.UID))
}

func checkVersion(w *write, entry *store.Entry) error {
	switch version := w.obj.GetResourceVersion(); {
	case version == entry.Object.GetResourceVersion():
	case version == "" && strategyOf(w.Resource).has(needsVersion) && !entry.Fixture && w.Subresource != "scale":
		return apierrors.NewInvalid(schema.GroupKind{Group: w.Resource.Group, Kind: w.Resource.Resource}, w.Name,
			field.ErrorList{field.Invalid(metadataPath.Child("resourceVersion"), 0, "must be specified for an update")})
	case version != "" && version != entry.GivenVersion:
		return apierrors.NewConflict(w.Resource.GroupResource(), w.Name, engine.ErrModified)
	}
	return nil
}

// prepareNext keeps of the write what its subresource may change, and validates that.
// A fixture stays without defaults.
func (s *Server) prepareNext(w *write, entry *store.Entry, old kinds.Object) (errs field.ErrorList, err error) {
	keepSystemFields(w.obj, old)
	tidyMetadata(w)
	if !entry.Fixture && (!w.Simulated || w.Subresource == "") {
		defaults.Apply(w.obj)
	}
	switch w.Subresource {
	case "status":
		s.noteOwnership(w, entry, old) // a writer comes to own even the metadata that is then put back
		kinds.ForObject(old).CopyContent(w.obj, old)
		defaults.OnStatusUpdate(w.obj, old, s.engine.Timestamp())
		if !w.Simulated {
			errs = newErrors(entry, w.obj, old, validation.Status)
		}
		return errs, nil
	case "finalize":
		kinds.ForObject(old).CopyStatus(w.obj, old)
		errs = validation.Finalize(w.obj.(*corev1.Namespace))
	case "ephemeralcontainers":
		errs = keepEphemeralContainers(w, entry)
	default:
		return s.prepareContent(w, entry, old)
	}
	s.noteOwnership(w, entry, old)
	return errs, nil
}

func (s *Server) noteOwnership(w *write, entry *store.Entry, old kinds.Object) {
	if !w.applied && (!w.Simulated || !entry.Fixture) {
		s.ownership.Update(w.Request, w.obj, old)
	}
}

func keepEphemeralContainers(w *write, entry *store.Entry) field.ErrorList {
	given, old := w.obj.(*corev1.Pod), entry.Object.(*corev1.Pod)
	pod := kinds.Clone(old).(*corev1.Pod)
	pod.Spec.EphemeralContainers, pod.ManagedFields, w.obj = given.Spec.EphemeralContainers, given.ManagedFields, pod
	if !kinds.Equal(pod.Spec.EphemeralContainers, old.Spec.EphemeralContainers) {
		pod.Generation++
	}
	return newErrors(entry, pod, old, func(obj, old kinds.Object) field.ErrorList {
		return validation.EphemeralContainers(obj.(*corev1.Pod), old.(*corev1.Pod))
	})
}

// prepareContent admits and validates an update of the main resource, and sets its generation.
func (s *Server) prepareContent(w *write, entry *store.Entry, old kinds.Object) (errs field.ErrorList, err error) {
	resource := kinds.ForObject(old)
	resource.CopyStatus(w.obj, old)
	s.noteOwnership(w, entry, old)
	if err := s.admission.Update(resource, w.obj, old); err != nil {
		return nil, err
	}
	if changed, err := s.mutate(w, old); err != nil {
		return nil, err
	} else if changed {
		keepSystemFields(w.obj, old)
		resource.CopyStatus(w.obj, old)
	}
	obj := w.obj
	if svc, ok := obj.(*corev1.Service); ok && !entry.Fixture {
		if err := s.services.Allocate(svc, old.(*corev1.Service), w.DryRun()); err != nil {
			return nil, err
		}
	}
	defaults.OnUpdate(obj, old)
	changed := !resource.SameContent(obj, old)
	if changed || !w.Simulated {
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
	return errs, nil
}

// released reports whether nothing holds a deleted object any more.
func released(obj kinds.Object) bool {
	if obj.GetDeletionTimestamp() == nil || len(obj.GetFinalizers()) > 0 || ptr.Deref(obj.GetDeletionGracePeriodSeconds(), 0) != 0 {
		return false
	}
	ns, isNamespace := obj.(*corev1.Namespace)
	return !isNamespace || len(ns.Spec.Finalizers) == 0
}
