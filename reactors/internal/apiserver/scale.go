package apiserver

import (
	"cmp"
	"fmt"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/reactors/internal/scale"
)

func (s *Server) scale(req *engine.Request) (kinds.Object, error) {
	if _, ok := scale.Replicas(req.Resource.New()); !ok {
		return nil, notSimulated("the scale of "+req.Resource.GroupVersion().String(), "use apps/v1")
	}
	entry, err := s.entry(req)
	if err != nil {
		return nil, err
	}
	current := req.Resource.View(entry.Object)
	if replicas, _ := scale.Replicas(current); replicas == nil && req.Verb == trace.Get && req.Resource.Definition != nil {
		return nil, scale.Unset(req.Resource)
	}
	var w *write
	switch {
	case req.Verb == trace.Get:
		return scale.Of(current), nil
	case req.PatchType == types.ApplyPatchType:
		w, err = s.applyScale(req, entry)
	default:
		w, err = updateScale(req, current)
	}
	if err != nil {
		return nil, err
	}
	if errs := apivalidation.ValidateNonnegativeField(int64(scale.Of(w.obj).Spec.Replicas), field.NewPath("spec", "replicas")); len(errs) > 0 && req.Resource.Definition == nil {
		return nil, apierrors.NewInvalid(BodyKind(req).GroupKind(), req.Name, errs)
	}
	obj, err := s.replace(w, entry)
	if err != nil {
		return nil, err
	}
	return scale.Of(obj), nil
}

// updateScale returns the write of the object that an update or patch of its Scale comes to.
func updateScale(req *engine.Request, current kinds.Object) (*write, error) {
	wanted, _ := req.Object.(*autoscalingv1.Scale)
	if req.Verb == trace.Patch {
		wanted = &autoscalingv1.Scale{}
		if err := applyPatch(req, scale.Of(current), wanted); err != nil {
			return nil, err
		}
	} else if wanted == nil {
		return nil, wrongBody(req, "Scale")
	}
	if err := checkUnread(req); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	if err := cmp.Or(placeInNamespace(req, wanted), checkName(req, wanted), checkUID(req, wanted.UID, current)); err != nil {
		return nil, err
	}
	obj := current.DeepCopyObject().(kinds.Object)
	obj.SetResourceVersion(wanted.ResourceVersion)
	if err := scale.Set(obj, wanted.Spec.Replicas); err != nil {
		return nil, apierrors.NewInternalError(err)
	}
	return &write{Request: req, obj: obj}, nil
}

// applyScale applies the replicas of a Scale as that one field of the object.
func (s *Server) applyScale(req *engine.Request, entry *store.Entry) (*write, error) {
	given, err := configuration(req)
	if err != nil {
		return nil, err
	}
	applied, config := &unstructured.Unstructured{Object: given}, &unstructured.Unstructured{}
	if kind := applied.GroupVersionKind(); kind != BodyKind(req) {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("invalid object type: %v", kind))
	}
	config.SetGroupVersionKind(req.Resource.GroupVersionKind())
	config.SetName(applied.GetName())
	config.SetResourceVersion(applied.GetResourceVersion())
	if replicas, found, _ := unstructured.NestedFieldNoCopy(given, "spec", "replicas"); found {
		if err := unstructured.SetNestedField(config.Object, replicas, scale.Path(req.Resource)...); err != nil {
			return nil, apierrors.NewInternalError(err)
		}
	}
	return s.merge(req, entry, config.Object)
}
