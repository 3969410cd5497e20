package apiserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/mergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
)

func (s *server) patch(req *engine.Request) (kinds.Object, error) {
	if req.PatchType == types.ApplyPatchType {
		return nil, errApply()
	}
	entry, err := s.entry(req)
	if err != nil {
		return nil, err
	}
	obj := req.Resource.New()
	if err := applyPatch(req, entry.Object, obj); err != nil {
		return nil, err
	}
	if err := placeInNamespace(req, obj); err != nil {
		return nil, err
	}
	return s.replace(req, entry, obj)
}

// applyPatch decodes into result what the request's patch makes of current.
func applyPatch(req *engine.Request, current, result kinds.Object) (err error) {
	defer func() { // the patch libraries panic on some malformed input
		if cause := recover(); cause != nil {
			err = apierrors.NewBadRequest(fmt.Sprintf("cannot apply the patch: %v", cause))
		}
	}()
	document, err := json.Marshal(current)
	if err != nil {
		return apierrors.NewInternalError(err)
	}
	switch req.PatchType {
	case types.JSONPatchType:
		document, err = jsonPatch(document, req.Patch)
	case types.MergePatchType:
		if document, err = jsonpatch.MergePatch(document, req.Patch); err != nil {
			err = apierrors.NewBadRequest("error decoding patch: " + err.Error())
		}
	case types.StrategicMergePatchType:
		document, err = strategicPatch(document, req.Patch, result)
	default:
		err = statusError(http.StatusUnsupportedMediaType, metav1.StatusReasonUnsupportedMediaType, fmt.Sprintf(
			"the body of the request was in an unknown format - accepted media types include: %s, %s, %s, %s",
			types.JSONPatchType, types.MergePatchType, types.ApplyPatchType, types.StrategicMergePatchType))
	}
	if err != nil {
		return err
	}
	if err := utiljson.Unmarshal(document, result); err != nil {
		return apierrors.NewInvalid(schema.GroupKind{}, "", field.ErrorList{field.Invalid(field.NewPath("patch"), string(req.Patch), err.Error())})
	}
	return nil
}

func jsonPatch(document, patch []byte) ([]byte, error) {
	operations, err := jsonpatch.DecodePatch(patch)
	if err != nil {
		return nil, apierrors.NewBadRequest("error decoding patch: " + err.Error())
	}
	if document, err = operations.Apply(document); err != nil {
		// The real server hides the cause from the message; the details still give it.
		refusal := statusError(http.StatusUnprocessableEntity, metav1.StatusReasonInvalid, "the server rejected our request due to an error in our request")
		refusal.ErrStatus.Details = &metav1.StatusDetails{Causes: []metav1.StatusCause{{Message: err.Error()}}}
		return nil, refusal
	}
	return document, nil
}

func strategicPatch(document, patch []byte, schema kinds.Object) ([]byte, error) {
	document, err := strategicpatch.StrategicMergePatch(document, patch, schema)
	if err == nil {
		return document, nil
	}
	for _, malformed := range []error{
		mergepatch.ErrBadJSONDoc, mergepatch.ErrBadPatchFormatForPrimitiveList, mergepatch.ErrBadPatchFormatForRetainKeys,
		mergepatch.ErrBadPatchFormatForSetElementOrderList, mergepatch.ErrUnsupportedStrategicMergePatchFormat,
	} {
		if errors.Is(err, malformed) {
			return nil, apierrors.NewBadRequest(err.Error())
		}
	}
	return nil, unclassified(err.Error())
}
