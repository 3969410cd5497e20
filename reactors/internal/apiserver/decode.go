package apiserver

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	jsonserializer "k8s.io/apimachinery/pkg/runtime/serializer/json"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
)

// DecodeJSON makes data the request's object. It needs no lock; nor do the other decoders.
func DecodeJSON(req *engine.Request, data []byte) error {
	given, err := jsonserializer.DefaultMetaFactory.Interpret(data)
	if err != nil {
		return unrecognized(req, data, err)
	}
	if req.Resource.Definition != nil && req.Subresource != "scale" && given.Kind == "" {
		return unrecognized(req, data, runtime.NewMissingKindErr(string(data)))
	}
	obj, err := newBody(req, *given)
	if err != nil {
		return err
	}
	unread, err := kinds.Unmarshal(data, obj)
	if err != nil {
		return cannotHandle(req, *given, err)
	}
	req.Object, req.Unread = obj, append(req.Unread, unread...)
	return nil
}

// DecodeYAML is DecodeJSON for YAML.
func DecodeYAML(req *engine.Request, data []byte) error {
	converted, err := yamlToJSON(req, data)
	if err != nil {
		return unrecognized(req, data, err)
	}
	return DecodeJSON(req, converted)
}

func yamlToJSON(req *engine.Request, data []byte) ([]byte, error) {
	converted, repeated := yaml.YAMLToJSONStrict(data)
	if repeated == nil {
		return converted, nil
	}
	req.Unread = append(req.Unread, repeated)
	return yaml.YAMLToJSON(data)
}

// DecodeProtobuf is DecodeJSON for the protobuf of built-in kinds.
func DecodeProtobuf(req *engine.Request, data []byte) error {
	envelope, err := Unwrap(data)
	if err != nil {
		return unrecognized(req, data, err)
	}
	obj, err := newBody(req, envelope.GroupVersionKind())
	if err != nil {
		return err
	}
	if err := kinds.Decode(envelope.Raw, obj.(kinds.Object)); err != nil {
		return cannotHandle(req, envelope.GroupVersionKind(), err)
	}
	req.Object, req.Encoded = obj, envelope.Raw
	return nil
}

// Unwrap opens the envelope of an object in protobuf.
func Unwrap(data []byte) (*runtime.Unknown, error) {
	magic := []byte("k8s\x00")
	rest, ok := bytes.CutPrefix(data, magic)
	if !ok {
		return nil, fmt.Errorf("provided data does not appear to be a protobuf message, expected prefix %v", magic)
	}
	envelope := &runtime.Unknown{}
	return envelope, envelope.Unmarshal(rest)
}

// newBody returns an empty object for a body that says it is of the given kind, or leaves that unsaid.
func newBody(req *engine.Request, given schema.GroupVersionKind) (runtime.Object, error) {
	wanted := BodyKind(req)
	given = completeKind(given, wanted)
	switch custom := req.Resource.Definition != nil && wanted == req.Resource.GroupVersionKind(); {
	case custom && given.GroupVersion() != wanted.GroupVersion():
		return nil, apierrors.NewBadRequest(fmt.Sprintf("the API version in the data (%s) does not match the expected API version (%s)", given.GroupVersion(), wanted.GroupVersion()))
	case custom, given == req.Resource.GroupVersionKind() && given == wanted:
		return req.Resource.New(), nil
	case given == wanted, req.Subresource == "eviction" && given == wanted.GroupKind().WithVersion("v1beta1"):
		return scheme.Scheme.New(given)
	case scheme.Scheme.Recognizes(given):
		return nil, cannotHandle(req, given, fmt.Errorf("converting (%s.%s) to (%s.%s): unknown conversion", given.Version, given.Kind, cmp.Or(wanted.Group, "core"), wanted.Kind))
	}
	return nil, cannotHandle(req, given, fmt.Errorf("no kind %q is registered for version %q", given.Kind, given.GroupVersion()))
}

func completeKind(given, wanted schema.GroupVersionKind) schema.GroupVersionKind {
	if given.Version == "" {
		given.Group, given.Version = wanted.Group, wanted.Version
	}
	given.Kind = cmp.Or(given.Kind, wanted.Kind)
	return given
}

func cannotHandle(req *engine.Request, given schema.GroupVersionKind, err error) error {
	wanted := BodyKind(req)
	given = completeKind(given, wanted)
	return apierrors.NewBadRequest(fmt.Sprintf("%s in version %q cannot be handled as a %s: %v", given.Kind, given.Version, wanted.Kind, err))
}

func unrecognized(req *engine.Request, data []byte, err error) error {
	const shown = 30
	start := data[:min(len(data), shown)]
	summary := hex.EncodeToString(start)
	switch {
	case len(data) == 0:
		summary = "<empty>"
	case data[0] == '{':
		summary = string(start)
	}
	if len(data) > shown {
		summary += " ..."
	}
	return apierrors.NewBadRequest(fmt.Sprintf("the object provided is unrecognized (must be of type %s): %v (%s)", BodyKind(req).Kind, err, summary))
}
