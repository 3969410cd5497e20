package apiserver

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
)

// apply is server-side apply, which creates the object if there is none.
func (s *Server) apply(req *engine.Request) (resp engine.Response, err error) {
	entry, err := s.entry(req)
	if err != nil && (req.Subresource != "" || !apierrors.IsNotFound(err)) {
		return resp, err
	}
	config, err := configuration(req)
	if err != nil {
		return resp, err
	}
	w, err := s.merge(req, entry, config)
	switch {
	case err != nil:
	case entry != nil:
		resp.Object, err = s.replace(w, entry)
	case w.obj.GetUID() != "":
		err = apierrors.NewConflict(req.Resource.GroupResource(), req.Name,
			fmt.Errorf("uid mismatch: the provided object specified uid %s, and no existing object was found", w.obj.GetUID()))
	default:
		w.obj.SetResourceVersion("")
		return created(s.insert(w))
	}
	return resp, err
}

// configuration returns the fields that a request applies.
func configuration(req *engine.Request) (config kinds.Fields, err error) {
	data, err := yamlToJSON(req, req.Patch)
	if err == nil {
		err = utiljson.Unmarshal(data, &config)
	}
	if err != nil {
		return nil, apierrors.NewBadRequest("error decoding YAML: " + err.Error())
	}
	if len(req.Unread) > 0 && req.Write.FieldValidation == metav1.FieldValidationStrict {
		return nil, apierrors.NewBadRequest("error strict decoding YAML: " + req.Unread[0].Error())
	}
	return config, nil
}

// merge returns the write that applies config to an entry, which is nil for a new object.
func (s *Server) merge(req *engine.Request, entry *store.Entry, config kinds.Fields) (*write, error) {
	w := &write{Request: req, obj: req.Resource.New(), applied: true}
	var old kinds.Object
	if entry != nil {
		old, w.oldManagers = entry.Object, s.ownership.Entries(entry)
	}
	merged, err := s.ownership.Apply(req, old, w.oldManagers, config)
	if status := apierrors.APIStatus(nil); errors.As(err, &status) {
		return nil, err
	} else if err != nil {
		return nil, unclassified(err.Error())
	}
	data, err := json.Marshal(merged)
	if err == nil {
		_, err = kinds.Unmarshal(data, w.obj)
	}
	var mistyped *json.UnmarshalTypeError
	switch {
	case errors.Is(err, kinds.ErrExponent):
		return nil, apierrors.NewBadRequest(err.Error())
	case errors.As(err, &mistyped) && req.Resource.Definition == nil:
		w.obj, err = convertLoosely(data, req.Resource.New())
	}
	if err != nil {
		return nil, unclassified("failed to convert new object to proper version: " + err.Error())
	}
	if err := w.receive(); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return w, cmp.Or(placeInNamespace(req, w.obj), checkName(req, w.obj))
}

// convertLoosely decodes as a real server does after an apply: a number that is too large for its field wraps around.
func convertLoosely(data []byte, into kinds.Object) (kinds.Object, error) {
	var fields kinds.Fields
	if err := utiljson.Unmarshal(data, &fields); err != nil {
		return nil, err
	}
	return into, runtime.DefaultUnstructuredConverter.FromUnstructured(fields, into)
}
