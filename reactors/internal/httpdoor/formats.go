package httpdoor

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/munnerz/goautoneg"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"sigs.k8s.io/yaml"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/reactors/internal/apiserver"
)

// An encoding is JSON, YAML or protobuf.
type encoding struct{ mediaType string }

var plainJSON = encoding{runtime.ContentTypeJSON}

// encode may write to obj, which must have its apiVersion and kind set.
func (e encoding) encode(obj runtime.Object) ([]byte, error) {
	switch e.mediaType {
	case runtime.ContentTypeProtobuf:
		var out bytes.Buffer
		err := protobuf.NewSerializer(nil, nil).Encode(obj, &out)
		return out.Bytes(), err
	case runtime.ContentTypeYAML:
		return yaml.Marshal(obj)
	}
	data, err := json.Marshal(obj)
	return append(data, '\n'), err
}

// What a client can ask to have objects as.
const (
	asTable        = "Table"
	asMetadata     = "PartialObjectMetadata"
	asMetadataList = "PartialObjectMetadataList"
)

// A format is how a client wants its answer.
type format struct {
	encoding
	as            string // empty for the objects themselves
	metaVersion   string // of meta.k8s.io, for as
	includeObject metav1.IncludeObjectPolicy
}

// negotiate returns the first format that the client accepts and the request can have, or plain JSON and an error.
func negotiate(r *http.Request, req *engine.Request) (format, error) {
	for _, clause := range goautoneg.ParseAccept(cmp.Or(r.Header.Get("Accept"), "*/*")) {
		f := format{encoding: encoding{clause.Type + "/" + clause.SubType}, as: clause.Params["as"], metaVersion: clause.Params["v"]}
		if f.mediaType == "*/*" || f.mediaType == "application/*" {
			f.encoding = plainJSON
		}
		if f.as != "" && (clause.Params["g"] != metav1.GroupName || f.metaVersion != "v1" && f.metaVersion != "v1beta1") || !f.suits(req) {
			continue
		}
		return f, f.complete(r, req)
	}
	return format{encoding: plainJSON}, notAcceptable("only the following media types are accepted: " + strings.Join(mediaTypes, ", "))
}

func (f format) suits(req *engine.Request) bool {
	switch f.mediaType {
	case runtime.ContentTypeProtobuf:
		return f.as == "" && hasProtobuf(req) || f.as == asMetadata || f.as == asMetadataList
	case runtime.ContentTypeJSON, runtime.ContentTypeYAML:
		return (f.as == "" || f.as == asTable || f.as == asMetadata || f.as == asMetadataList) && (f.encoding == plainJSON || req.Verb != trace.Watch)
	}
	return false
}

func (f *format) complete(r *http.Request, req *engine.Request) error {
	f.includeObject = metav1.IncludeObjectPolicy(cmp.Or(r.URL.Query().Get("includeObject"), string(metav1.IncludeMetadata)))
	switch isList := req.Verb == trace.List || req.Verb == trace.DeleteCollection; {
	case f.as == asMetadata && isList:
		return notAcceptable("you requested PartialObjectMetadata, but the requested object is a list")
	case f.as == asMetadataList && !isList:
		return notAcceptable("you requested PartialObjectMetadataList, but the requested object is not a list")
	case f.as == asTable && f.includeObject != metav1.IncludeMetadata && f.includeObject != metav1.IncludeObject && f.includeObject != metav1.IncludeNone:
		return apierrors.NewBadRequest(fmt.Sprintf("Unable to convert to Table as requested: includeObject: Invalid value: %q: must be 'Metadata', 'Object', 'None', or empty", f.includeObject))
	}
	return nil
}

func notAcceptable(message string) error {
	return apiserver.Failure(http.StatusNotAcceptable, metav1.StatusReasonNotAcceptable, message)
}

// document is the reply of a page that is always JSON.
func document[T any](value T) *reply {
	body, err := json.Marshal(value)
	if err != nil {
		return refusal(plainJSON, err)
	}
	return newReply(http.StatusOK, runtime.ContentTypeJSON, body)
}
