package apiserver

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/mergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"
	strictjson "sigs.k8s.io/json"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
)

// maxOperations is how many a JSON patch may have.
const maxOperations = 10_000

// checkPatchType refuses a type of patch that the resource does not take.
func checkPatchType(req *engine.Request) error {
	accepted := []string{string(types.JSONPatchType), string(types.MergePatchType), string(types.ApplyPatchType)}
	if req.Resource.Definition == nil {
		accepted = append(accepted, string(types.StrategicMergePatchType))
	}
	if !slices.Contains(accepted, string(req.PatchType)) {
		return UnsupportedMediaType(accepted...)
	}
	return nil
}

// UnsupportedMediaType is the answer to a body that is none of these.
func UnsupportedMediaType(accepted ...string) error {
	return Failure(http.StatusUnsupportedMediaType, metav1.StatusReasonUnsupportedMediaType,
		"the body of the request was in an unknown format - accepted media types include: "+strings.Join(accepted, ", "))
}

func (s *Server) patch(req *engine.Request) (kinds.Object, error) {
	entry, err := s.entry(req)
	if err != nil {
		return nil, err
	}
	current := req.Resource.View(entry.Object)
	if req.Resource.Definition == nil {
		current = kinds.Clone(current)
		current.GetObjectKind().SetGroupVersionKind(req.Resource.GroupVersionKind())
		if ignoresStatus(req) {
			req.Resource.ClearStatus(current) // much of the JSON, and replace puts it back
		}
	}
	w := &write{Request: req, obj: req.Resource.New()}
	if err := applyPatch(req, current, w.obj); err != nil {
		return nil, err
	}
	if err := w.receive(); err != nil {
		return nil, invalidPatch(req, err)
	}
	if err := cmp.Or(placeInNamespace(req, w.obj), checkName(req, w.obj)); err != nil {
		return nil, err
	}
	return s.replace(w, entry)
}

// ignoresStatus reports whether a patch can neither change the status nor fail on it.
func ignoresStatus(req *engine.Request) bool {
	return req.Subresource == "" && req.Resource.HasStatus && req.Resource.Storage() == req.Resource &&
		req.PatchType != types.JSONPatchType && !bytes.Contains(req.Patch, []byte("status"))
}

func invalidPatch(req *engine.Request, err error) error {
	quoted := string(req.Patch)
	if fields := (kinds.Fields{}); req.PatchType == types.StrategicMergePatchType && strictjson.UnmarshalCaseSensitivePreserveInts(req.Patch, &fields) == nil {
		quoted = fmt.Sprint(fields)
	}
	return apierrors.NewInvalid(schema.GroupKind{}, "", field.ErrorList{field.Invalid(field.NewPath("patch"), quoted, err.Error())})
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
		if err := readObjectPatch(req); err != nil {
			return apierrors.NewBadRequest("error decoding patch: " + err.Error())
		}
		if document, err = jsonpatch.MergePatch(document, req.Patch); err != nil {
			return apierrors.NewBadRequest(err.Error())
		}
	default:
		if err := readObjectPatch(req); err != nil {
			return apierrors.NewBadRequest(err.Error())
		}
		document, err = strategicPatch(document, req.Patch, result)
	}
	if err != nil {
		return err
	}
	unread, err := kinds.Unmarshal(document, result)
	given, wanted := result.GetObjectKind().GroupVersionKind(), BodyKind(req)
	if err == nil && completeKind(given, wanted) != wanted && req.PatchType != types.StrategicMergePatchType {
		err = fmt.Errorf("the patch turns the %s into a %s of %s", wanted.Kind, given.Kind, given.GroupVersion())
	}
	if err != nil {
		return invalidPatch(req, err)
	}
	req.Unread = append(req.Unread, unread...)
	return nil
}

// readObjectPatch checks that a patch is a JSON object, and notes its repeated fields.
func readObjectPatch(req *engine.Request) error {
	repeated, err := strictjson.UnmarshalStrict(req.Patch, new(kinds.Fields))
	req.Unread = append(req.Unread, repeated...)
	return err
}

func jsonPatch(document, patch []byte) ([]byte, error) {
	operations, err := jsonpatch.DecodePatch(patch)
	if err != nil {
		return nil, apierrors.NewBadRequest("error decoding patch: " + err.Error())
	}
	if len(operations) > maxOperations {
		return nil, apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("The allowed maximum operations in a JSON patch is %d, got %d", maxOperations, len(operations)))
	}
	for room := MaxBody; len(operations) > 0 && err == nil; {
		n, copied := weighCopies(document, operations, room)
		if room -= copied; room < 0 {
			err = fmt.Errorf("its copies add more than %d bytes", MaxBody)
			break
		}
		document, err = operations[:n].Apply(document)
		operations = operations[n:]
	}
	if err != nil {
		// The real server hides the cause from the message; the details still give it.
		refusal := Failure(http.StatusUnprocessableEntity, metav1.StatusReasonInvalid, "the server rejected our request due to an error in our request")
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
