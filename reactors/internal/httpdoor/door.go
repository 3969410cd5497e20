// Package httpdoor puts the API server behind HTTP, as a handler and as a transport that needs no socket.
package httpdoor

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime/debug"
	"strconv"

	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/reactors/internal/caller"
)

// A Door answers the requests of one caller.
type Door struct {
	engine *engine.Engine
	caller *caller.Caller
	actor  string
	specs  *specs
	token  string                     // that the caller must bear; empty in memory
	user   *authenticationv1.UserInfo // what a service account's token says of it
}

// New returns a door whose requests are made under the name actor, unless they bear a
// service account's token or impersonate another.
func New(e *engine.Engine, c *caller.Caller, actor string) *Door {
	return &Door{engine: e, caller: c, actor: actor, specs: &specs{}}
}

// A reply has a body, or else a stream.
type reply struct {
	code   int
	header http.Header
	body   []byte
	stream io.ReadCloser
}

func newReply(code int, contentType string, body []byte) *reply {
	return &reply{code: code, body: body, header: http.Header{"Content-Type": {contentType}, "Cache-Control": {"no-cache, private"}}}
}

// RoundTrip implements http.RoundTripper. It starts no goroutine: a watch is encoded as its body is read.
// A cluster that is closed fails as a connection would, with an error and no response.
func (d *Door) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		defer func() { _ = r.Body.Close() }()
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	if err := d.caller.Alive(); err != nil {
		return nil, err
	}
	reply, err := d.admit(r)
	if err != nil {
		return nil, err
	}
	resp := &http.Response{
		StatusCode: reply.code, Status: fmt.Sprintf("%d %s", reply.code, http.StatusText(reply.code)),
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Header: reply.header, Request: r, Body: reply.stream, ContentLength: -1,
	}
	if reply.stream == nil {
		resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(reply.body)), int64(len(reply.body))
	}
	return resp, nil
}

// ServeHTTP implements http.Handler.
func (d *Door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer func() {
		if cause := recover(); cause != nil { // of a fault's action, say; net/http would only drop the connection
			refusal(plainJSON, fmt.Errorf("fakecluster: the call panicked: %v\n%s", cause, debug.Stack())).write(w)
		}
	}()
	reply, err := d.admit(r)
	if err != nil {
		reply = refusal(plainJSON, unavailable(err))
	}
	reply.write(w)
}

func (r *reply) write(w http.ResponseWriter) {
	for name, values := range r.header {
		w.Header()[name] = values
	}
	if r.stream == nil {
		w.Header().Set("Content-Length", strconv.Itoa(len(r.body)))
		w.WriteHeader(r.code)
		_, _ = w.Write(r.body) // the client has gone
		return
	}
	defer func() { _ = r.stream.Close() }()
	w.WriteHeader(r.code)
	buffer, controller := make([]byte, 32<<10), http.NewResponseController(w)
	for err := controller.Flush(); err == nil; {
		n, readErr := r.stream.Read(buffer)
		_, writeErr := w.Write(buffer[:n])
		err = errors.Join(readErr, writeErr, controller.Flush())
	}
}
