package httpdoor

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/reactors/internal/apiserver"
	"github.com/fakecluster/fakecluster/reactors/internal/caller"
)

// answer returns an error only if the cluster cannot be reached.
func (d *Door) answer(r *http.Request) (*reply, error) {
	path := strings.Split(strings.Trim(r.URL.Path, "/"), "/")
	switch {
	case path[0] == "api" && len(path) > 2:
		return d.resource(r, schema.GroupVersion{Version: path[1]}, path[2:])
	case path[0] == "apis" && len(path) > 3 && path[1] != "":
		return d.resource(r, schema.GroupVersion{Group: path[1], Version: path[2]}, path[3:])
	}
	if err := d.engine.Do(func() error { return nil }); err != nil {
		return nil, err
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		return refusal(plainJSON, apiserver.NoSuchMethod()), nil
	}
	switch path[0] {
	case "api", "apis":
		return d.discovery(r, path), nil
	case "openapi":
		return d.openAPI(r, path[1:]), nil
	case "version":
		return document(apiserver.Version()), nil
	case "healthz", "livez", "readyz":
		return newReply(http.StatusOK, "text/plain; charset=utf-8", []byte("ok")), nil
	}
	return noSuchPage(), nil
}

func noSuchPage() *reply {
	return newReply(http.StatusNotFound, "text/plain; charset=utf-8", []byte("404 page not found\n"))
}

func (d *Door) resource(r *http.Request, gv schema.GroupVersion, path []string) (*reply, error) {
	req, err := d.locate(r, gv, path)
	if err != nil {
		return refusal(plainJSON, err), nil
	}
	format, err := negotiate(r, req)
	if err == nil {
		err = readRequest(r, req)
	}
	var answer *reply
	if err == nil {
		answer, err = d.call(r, req, format)
	}
	if status := apierrors.APIStatus(nil); errors.As(err, &status) {
		answer = refusal(format.encoding, err)
	} else if err != nil {
		return nil, err
	}
	warn(answer, req.Warnings)
	return answer, nil
}

func (d *Door) call(r *http.Request, req *engine.Request, format format) (*reply, error) {
	req.Export = func(obj kinds.Object) (runtime.Object, error) { return obj, nil } // a stream copies as it encodes
	req.Manager = cmp.Or(req.Write.FieldManager, caller.Manager(r.UserAgent()))
	resp, err := d.caller.Call(r.Context(), req)
	if err != nil {
		return nil, err
	}
	if review, ok := resp.Object.(*authenticationv1.SelfSubjectReview); ok && d.user != nil && req.Actor == d.actor {
		review.Status.UserInfo = *d.user
	}
	if req.Log != nil {
		return d.logReply(r.Context(), resp.Log), nil
	}
	if resp.Watch != nil {
		return format.stream(r.Context(), req, resp.Watch, d.engine.Now), nil
	}
	body, err := format.encode(format.shape(req, resp, d.engine.Now()))
	if err != nil {
		return nil, apierrors.NewInternalError(err)
	}
	if resp.Created {
		return newReply(http.StatusCreated, format.mediaType, body), nil
	}
	return newReply(http.StatusOK, format.mediaType, body), nil
}

// locate reads the path that follows the group and version, and the verb.
func (d *Door) locate(r *http.Request, gv schema.GroupVersion, path []string) (*engine.Request, error) {
	req := &engine.Request{Cause: trace.Cause{Actor: cmp.Or(r.Header.Get("Impersonate-User"), d.actor)}}
	watching := path[0] == "watch" && len(path) > 1
	if watching {
		path = path[1:]
	}
	if len(path) > 2 && path[0] == "namespaces" && (gv.Group != "" || path[2] != "status" && path[2] != "finalize") {
		req.Namespace, path = path[1], path[2:]
	}
	if len(path) > 1 {
		req.Name = path[1]
	}
	if len(path) > 2 {
		req.Subresource = path[2]
	}
	resource := d.engine.Kinds.ForResource(gv.WithResource(path[0]))
	if resource == nil || !apiserver.Served(resource) || len(path) > 3 && req.Subresource != "proxy" ||
		!resource.Namespaced && req.Namespace != "" || resource.Namespaced && req.Namespace == "" && req.Name != "" {
		return nil, apiserver.NoSuchResource()
	}
	if values := r.URL.Query()["watch"]; len(values) > 0 && req.Name == "" {
		watching = watching || values[0] != "0" && !strings.EqualFold(values[0], "false")
	}
	req.Resource = resource
	req.Verb = verbOf(r.Method, req, watching)
	return req, apiserver.CheckVerb(req)
}

// verbOf returns "" for a method that the path does not take.
func verbOf(method string, req *engine.Request, watching bool) trace.Verb {
	switch named := req.Name != ""; {
	case method == http.MethodGet && watching:
		return trace.Watch
	case method == http.MethodGet && named:
		return trace.Get
	case method == http.MethodGet:
		return trace.List
	case method == http.MethodPost && named == (req.Subresource != "") && req.Resource.Namespaced == (req.Namespace != ""):
		return trace.Create
	case method == http.MethodPut && named:
		return trace.Update
	case method == http.MethodPatch && named:
		return trace.Patch
	case method == http.MethodDelete && named:
		return trace.Delete
	case method == http.MethodDelete:
		return trace.DeleteCollection
	}
	return ""
}

func unavailable(err error) error { return apierrors.NewServiceUnavailable(err.Error()) }

func refusal(e encoding, err error) *reply {
	var cause apierrors.APIStatus = apierrors.NewInternalError(err)
	errors.As(err, &cause)
	status := cause.Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	body, _ := e.encode(&status) // a Status can always be encoded
	answer := newReply(int(status.Code), e.mediaType, body)
	if text, ok := apierrors.StatusCause(err, metav1.CauseTypeUnexpectedServerResponse); ok { // what a client makes of plain text
		answer = newReply(int(status.Code), "text/plain; charset=utf-8", []byte(text.Message+"\n"))
	}
	if status.Details != nil && status.Details.RetryAfterSeconds > 0 {
		answer.header.Set("Retry-After", strconv.Itoa(int(status.Details.RetryAfterSeconds)))
	}
	return answer
}

// warn adds each distinct warning as a header. Like the real server, it keeps them within bounds.
func warn(answer *reply, warnings []string) {
	const longest, most = 4096, 100
	seen := map[string]bool{}
	for _, text := range warnings {
		header, err := utilnet.NewWarningHeader(299, "", strings.ToValidUTF8(strings.ReplaceAll(text[:min(len(text), longest)], "\n", ""), ""))
		if err == nil && !seen[text] && len(seen) < most {
			seen[text] = true
			answer.header.Add("Warning", header)
		}
	}
}
