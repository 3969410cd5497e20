package httpdoor

import (
	"cmp"
	"io"
	"mime"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	jsonserializer "k8s.io/apimachinery/pkg/runtime/serializer/json"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/reactors/internal/apiserver"
)

// readRequest completes a request from its query and body.
func readRequest(r *http.Request, req *engine.Request) error {
	if err := readQuery(r, req); err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	if req.Verb == trace.Get || req.Verb == trace.List || req.Verb == trace.Watch {
		return nil
	}
	var data []byte
	if r.Body != nil {
		var err error
		if data, err = io.ReadAll(io.LimitReader(r.Body, apiserver.MaxBody+1)); err != nil {
			return apierrors.NewBadRequest("cannot read the body: " + err.Error())
		}
	}
	if len(data) > apiserver.MaxBody {
		return apiserver.TooLarge()
	}
	mediaType, _, _ := mime.ParseMediaType(cmp.Or(r.Header.Get("Content-Type"), runtime.ContentTypeJSON))
	switch {
	case req.Verb == trace.Patch:
		req.PatchType, req.Patch = types.PatchType(mediaType), data
		return nil
	case req.Delete != nil:
		return readDeleteOptions(req, mediaType, data)
	case mediaType == runtime.ContentTypeJSON:
		return apiserver.DecodeJSON(req, data)
	case mediaType == runtime.ContentTypeYAML:
		return apiserver.DecodeYAML(req, data)
	case mediaType == runtime.ContentTypeProtobuf && hasProtobuf(req):
		return apiserver.DecodeProtobuf(req, data)
	}
	return apiserver.UnsupportedMediaType(mediaTypes...)
}

func readQuery(r *http.Request, req *engine.Request) (err error) {
	query := r.URL.Query()
	switch req.Verb {
	case trace.Get:
		req.List = &metav1.ListOptions{ResourceVersion: query.Get("resourceVersion")}
		if req.Subresource == "log" {
			req.Log, err = readLogOptions(query)
		}
	case trace.List, trace.Watch, trace.DeleteCollection:
		req.List = &metav1.ListOptions{}
		err = metav1.Convert_url_Values_To_v1_ListOptions(&query, req.List, nil)
		if req.Name != "" { // the old path for watching one object
			req.List.FieldSelector, req.Name = fields.OneTermEqualSelector(metav1.ObjectNameField, req.Name).String(), ""
		}
	case trace.Patch:
		err = metav1.Convert_url_Values_To_v1_PatchOptions(&query, &req.Write, nil)
	case trace.Create, trace.Update:
		req.Write = metav1.PatchOptions{DryRun: query["dryRun"], FieldManager: query.Get("fieldManager"), FieldValidation: query.Get("fieldValidation")}
	}
	if err == nil && (req.Verb == trace.Delete || req.Verb == trace.DeleteCollection) {
		req.Delete = &metav1.DeleteOptions{}
		err = metav1.Convert_url_Values_To_v1_DeleteOptions(&query, req.Delete, nil)
		req.Write.DryRun = req.Delete.DryRun
	}
	return err
}

// readDeleteOptions has the options in a body, if there is one, replace those of the query.
func readDeleteOptions(req *engine.Request, mediaType string, data []byte) (err error) {
	if len(data) == 0 {
		return nil
	}
	opts := &metav1.DeleteOptions{}
	switch mediaType {
	case runtime.ContentTypeProtobuf:
		var envelope *runtime.Unknown
		if envelope, err = apiserver.Unwrap(data); err == nil {
			err = opts.Unmarshal(envelope.Raw)
		}
	case runtime.ContentTypeYAML:
		err = yaml.Unmarshal(data, opts)
	case runtime.ContentTypeJSON:
		if _, err = jsonserializer.DefaultMetaFactory.Interpret(data); err == nil {
			err = utiljson.Unmarshal(data, opts)
		}
	default:
		return apiserver.UnsupportedMediaType(mediaTypes...)
	}
	if err == nil && opts.Kind != "" && opts.Kind != "DeleteOptions" {
		err = runtime.NewNotRegisteredErrForKind("DeleteOptions", opts.GroupVersionKind())
	}
	if err != nil {
		return apiserver.Failure(http.StatusInternalServerError, metav1.StatusReasonUnknown, err.Error())
	}
	req.Delete, req.Write.DryRun = opts, opts.DryRun
	return nil
}

// hasProtobuf is false where the body is a custom object.
func hasProtobuf(req *engine.Request) bool {
	return req.Resource.Definition == nil || req.Subresource == "scale"
}

// mediaTypes are those that errors list, even for a custom kind.
var mediaTypes = []string{runtime.ContentTypeJSON, runtime.ContentTypeYAML, runtime.ContentTypeProtobuf}
