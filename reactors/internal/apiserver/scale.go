package apiserver

import (
	"cmp"
	"fmt"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/reactors/internal/scale"
)

func (s *server) scale(req *engine.Request) (kinds.Object, error) {
	if _, ok := scale.Replicas(req.Resource.New()); !ok {
		return nil, notSimulated("the scale of "+req.Resource.GroupVersion().String(), "use apps/v1")
	}
	entry, err := s.entry(req)
	if err != nil {
		return nil, err
	}
	wanted, ok := req.Object.(*autoscalingv1.Scale)
	switch {
	case req.Verb == trace.Get:
		return scale.Of(entry.Object), nil
	case req.Verb == trace.Patch && req.PatchType == types.ApplyPatchType:
		return nil, errApply()
	case req.Verb == trace.Patch:
		wanted = &autoscalingv1.Scale{}
		if err := applyPatch(req, scale.Of(entry.Object), wanted); err != nil {
			return nil, err
		}
	case !ok || wanted == nil:
		return nil, apierrors.NewBadRequest(fmt.Sprintf("the request body must be a Scale, not %T", req.Object))
	}
	if errs := apivalidation.ValidateNonnegativeField(int64(wanted.Spec.Replicas), field.NewPath("spec", "replicas")); len(errs) > 0 {
		return nil, apierrors.NewInvalid(autoscalingv1.SchemeGroupVersion.WithKind("Scale").GroupKind(), req.Name, errs)
	}
	if err := cmp.Or(placeInNamespace(req, wanted), checkUID(req, wanted.UID, entry.Object)); err != nil {
		return nil, err
	}
	obj := entry.Object.DeepCopyObject().(kinds.Object)
	obj.SetName(cmp.Or(wanted.Name, req.Name))
	obj.SetResourceVersion(wanted.ResourceVersion)
	scale.Set(obj, wanted.Spec.Replicas)
	if obj, err = s.replace(req, entry, obj); err != nil {
		return nil, err
	}
	return scale.Of(obj), nil
}
