package limits

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/fakecluster/fakecluster/sim"
)

const table = "application/json;as=Table;g=meta.k8s.io;v=v1"

type request struct {
	method, url, contentType, accept string
	header                           string // one more, as "Name: value"
	body                             []byte
}

type reply struct {
	code        int
	contentType string
	body        []byte // nil for a stream
}

func send(t testing.TB, c *sim.Cluster, r request) reply {
	target, err := url.Parse(r.url)
	if err != nil {
		t.Skip("a client could not send it")
	}
	req := &http.Request{Method: r.method, URL: target, Body: io.NopCloser(bytes.NewReader(r.body)), Header: http.Header{"Content-Type": {r.contentType}, "Accept": {r.accept}}}
	if name, value, ok := strings.Cut(r.header, ": "); ok {
		req.Header.Set(name, value)
	}
	resp, err := c.RESTConfig().Transport.RoundTrip(req.WithContext(t.Context()))
	require.NoError(t, err)
	defer func() { require.NoError(t, resp.Body.Close()) }()
	answer := reply{code: resp.StatusCode, contentType: resp.Header.Get("Content-Type")}
	if resp.ContentLength >= 0 {
		answer.body, err = io.ReadAll(resp.Body)
	} else { // a stream ends with the cluster
		require.NoError(t, c.Advance(2*time.Minute))
		c.Close()
		_, _ = io.Copy(io.Discard, resp.Body)
	}
	require.NoError(t, err)
	return answer
}

// status decodes a refusal.
func (r reply) status(t testing.TB) *metav1.Status {
	if strings.HasPrefix(r.contentType, "text/plain") {
		return &metav1.Status{Code: int32(r.code), Message: string(r.body)}
	}
	obj, _, err := scheme.Codecs.UniversalDeserializer().Decode(r.body, nil, nil)
	require.NoError(t, err)
	require.IsType(t, &metav1.Status{}, obj)
	return obj.(*metav1.Status)
}

var (
	methods    = []string{"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"}
	mediaTypes = []string{
		runtime.ContentTypeJSON, runtime.ContentTypeYAML, runtime.ContentTypeProtobuf, "application/json-patch+json", "application/merge-patch+json",
		"application/strategic-merge-patch+json", "application/apply-patch+yaml", table, "application/vnd.kubernetes.protobuf;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,*/*",
		"application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1", "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList", "application/cbor", "",
	}
	// The options that the bits of a number choose.
	options = []string{
		"fieldManager=m", "dryRun=All", "fieldValidation=Strict", "force=true", "watch=1", "limit=1", "resourceVersion=1", "resourceVersionMatch=NotOlderThan",
		"sendInitialEvents=true", "allowWatchBookmarks=true", "timeoutSeconds=9223372036854775807", "labelSelector=app+in+(a)", "fieldSelector=metadata.name!=b",
		"includeObject=Object", "gracePeriodSeconds=-9223372036854775808", "propagationPolicy=Foreground",
	}
)

// FuzzHTTP holds that no request stops the cluster or gets a 500 that a real server does not give, and that
// a refusal is a Status and changes nothing. In the URL, "@" is the subject's path and "^" its collection's.
// An empty body stands for the subject as it is, in the request's encoding.
func FuzzHTTP(f *testing.F) {
	all := subjects()
	for i, s := range all {
		f.Add(uint8(i), uint8(i%5), "@", uint16(1), uint8(i%7), uint8(i), "", []byte(nil))
		if s.subresource == "" && s.object != nil && i%2 == 0 {
			f.Add(uint8(i), uint8(1), "^", uint16(0), uint8(i%3), uint8(i%3), "User-Agent: a/b", encode(f, s.object, mediaTypes[i%3]))
		}
	}
	for i, target := range []string{
		"@/eviction", "@/binding", "/api/v1/namespaces/default/serviceaccounts/default/token", "/apis/authentication.k8s.io/v1/tokenreviews", "/api/v1/namespaces/default/finalize",
	} {
		f.Add(uint8(0), uint8(1+i/4), target, uint16(0), uint8(0), uint8(i), "Impersonate-User: b", []byte(`{"metadata":{"name":"a"},"target":{"name":"a"},"spec":{"token":"a.b.c"}}`))
	}
	for i, target := range []string{"@/log?follow=1&tailLines=1&sinceSeconds=9", "^?watch=1&resourceVersion=0", "^?continue=e30", "/apis//v1/a", "/apis", "/apis/metrics.k8s.io/v1beta1/pods"} {
		f.Add(uint8(0), uint8(0), target, uint16(0), uint8(0), uint8(7*i), "Authorization: Basic a.b.c", []byte(nil))
	}
	f.Add(uint8(22), uint8(3), "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/gadgets.example.com", uint16(0), uint8(4), uint8(0), "", []byte(`{"spec":{"versions":[null]}}`))
	f.Add(uint8(0), uint8(4), "^", uint16(0), uint8(0), uint8(0), "", []byte(`{"gracePeriodSeconds":1,"preconditions":{"uid":"a"}}`))

	f.Fuzz(func(t *testing.T, subject, method uint8, target string, chosen uint16, contentType, accept uint8, header string, body []byte) {
		s := all[int(subject)%len(all)]
		c := s.cluster(t)
		r := request{
			method: methods[int(method)%len(methods)], url: withOptions(strings.NewReplacer("@", s.path(), "^", s.collection()).Replace(target), chosen),
			contentType: mediaTypes[int(contentType)%len(mediaTypes)], accept: mediaTypes[int(accept)%len(mediaTypes)], header: header, body: body,
		}
		if len(body) == 0 && r.method != "DELETE" {
			r.body = send(t, c, request{method: "GET", url: s.path(), accept: r.contentType + ",application/json"}).body
		}
		t.Logf("%s %s, %s, for %s: %.1000q", r.method, r.url, r.contentType, r.accept, r.body)
		before := revision(t, c)
		answer := send(t, c, r)
		if answer.body == nil {
			return
		}
		if answer.code >= 400 {
			status := answer.status(t)
			require.EqualValues(t, answer.code, status.Code)
			// Unreadable options of a deletion, and most faults of a strategic merge patch, are 500s on a real server too.
			if answer.code == 500 && r.method != "DELETE" && !strings.Contains(r.contentType+header, "strategic") {
				require.Regexp(t, realFailures, status.Message)
			}
			if r.method != "DELETE" || strings.HasPrefix(target, "@") { // a collection may go in part
				require.Equal(t, before, revision(t, c))
			}
		} else if answer.contentType == runtime.ContentTypeJSON {
			require.True(t, json.Valid(answer.body))
		}
		s.requireUnharmed(t, c)
	})
}

func withOptions(target string, chosen uint16) string {
	path, query, _ := strings.Cut(target, "?")
	for i, option := range options {
		if chosen>>i&1 == 1 {
			query += "&" + option
		}
	}
	return path + "?" + query
}

func encode(t testing.TB, obj runtime.Object, mediaType string) []byte {
	info, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), mediaType)
	kinds, _, kindErr := scheme.Scheme.ObjectKinds(obj)
	data, err := runtime.Encode(scheme.Codecs.EncoderForVersion(info.Serializer, kinds[0].GroupVersion()), obj)
	require.NoError(t, cmp.Or(kindErr, err))
	return data
}
