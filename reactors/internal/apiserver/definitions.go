package apiserver

import (
	"errors"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
)

func (s *Server) definitions() []*kinds.CRD {
	return store.Sort(store.ViewOf[*kinds.CRD](s.engine.Store).List(store.Query{}))
}

// define serves the resources of obj, if it is a CRD that is about to be stored.
// That cannot wait for the store to announce it, since its objects may be in the same batch.
func (s *Server) define(obj kinds.Object) error {
	crd, ok := obj.(*kinds.CRD)
	if !ok {
		return nil
	}
	others := slices.DeleteFunc(s.definitions(), func(other *kinds.CRD) bool { return other.Name == crd.Name })
	return s.engine.Kinds.Define(append(others, crd))
}

func (s *Server) definitionChanged(c store.Change) {
	if c.New == nil {
		if err := s.engine.Kinds.Define(s.definitions()); err != nil { // one that waited for the names may not compile
			s.engine.Warn(engine.Warning{Message: err.Error()})
		}
	}
	s.watches.endOutdated()
}

func (s *Server) checkDefinitionStays(w *write) error {
	r := w.Resource
	if r.Definition == nil || r.Definition.CRD == nil {
		return nil
	}
	if crd := store.ViewOf[*kinds.CRD](s.engine.Store).Get(store.KeyOf(r.Definition.CRD)); crd != nil && crd.DeletionTimestamp != nil {
		return apierrors.NewForbidden(r.GroupResource(), w.obj.GetName(), errors.New("create not allowed while custom resource definition is terminating"))
	}
	return nil
}

// beginCleanUp holds a CRD that is being deleted until its objects have gone. crd is a shallow copy.
func (s *Server) beginCleanUp(crd *kinds.CRD, generation int64) {
	crd.Generation, crd.DeletionGracePeriodSeconds = generation, nil
	if !slices.Contains(crd.Finalizers, apiextensionsv1.CustomResourceCleanupFinalizer) {
		crd.Finalizers = append(slices.Clip(crd.Finalizers), apiextensionsv1.CustomResourceCleanupFinalizer)
	}
	crd.Status.Conditions = append(slices.Clip(crd.Status.Conditions), apiextensionsv1.CustomResourceDefinitionCondition{
		Type: apiextensionsv1.Terminating, Status: apiextensionsv1.ConditionTrue, LastTransitionTime: s.engine.Timestamp(),
		Reason: "InstanceDeletionPending", Message: "CustomResourceDefinition marked for deletion; CustomResource deletion will begin soon",
	})
}
