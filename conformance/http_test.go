package conformance

import (
	"cmp"
	"encoding/json"
	"io"
	"mime"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"
)

// An exchange is one raw request. In its path, ~ stands for the namespace's path in the core group.
type exchange struct {
	method, path, body  string
	contentType, accept string
	brief               bool     // note no message, as it quotes the server's insides
	show                []string // paths in the answer
}

func (s *session) send(e exchange) (*http.Response, []byte) {
	path := strings.NewReplacer("~", "/api/v1/namespaces/"+s.ns, "$NS", s.ns).Replace(e.path)
	req := must(http.NewRequestWithContext(s.ctx, e.method, s.host+path, strings.NewReader(strings.ReplaceAll(e.body, "$NS", s.ns))))
	req.Header.Set("Content-Type", cmp.Or(e.contentType, "application/json"))
	req.Header.Set("Accept", cmp.Or(e.accept, "application/json"))
	resp := must(s.http.Do(req))
	defer func() { check(resp.Body.Close()) }()
	return resp, must(io.ReadAll(resp.Body))
}

func (s *session) exchange(exchanges ...exchange) {
	for _, e := range exchanges {
		resp, body := s.send(e)
		mediaType, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
		s.notef("%s %s %s %q: %d", e.method, e.path, strings.TrimSpace(e.contentType+" "+e.accept), e.body, resp.StatusCode)
		if strings.HasSuffix(mediaType, "protobuf") {
			obj, kind, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil)
			check(err)
			obj.GetObjectKind().SetGroupVersionKind(*kind)
			body = must(json.Marshal(obj))
		}
		var status metav1.Status
		if body, _ = yaml.YAMLToJSON(body); resp.StatusCode < 300 {
			s.notef("  %s: %s of %s", mediaType, valueAt(body, "kind"), valueAt(body, "apiVersion"))
		} else if json.Unmarshal(body, &status) == nil && !e.brief {
			s.notef("  %s: %s", status.Reason, status.Message)
		}
		for _, path := range e.show {
			show(s, "  "+path, valueAt(body, path))
		}
		for _, warning := range resp.Header.Values("Warning") {
			if !strings.Contains(warning, `"fakecluster: `) {
				s.notef("  Warning: %s", warning)
			}
		}
	}
}

const (
	yamlType     = "application/yaml"
	protobufType = "application/vnd.kubernetes.protobuf"
	mergeType    = "application/merge-patch+json"
	secretA      = `{"metadata":{"name":"a"}}`
)

func httpPaths(s *session) {
	s.addSecrets("a")
	for _, line := range []string{
		"GET /absent", "GET /api/v1/absent", "GET /api/v2", "GET /apis/apps/v2", "GET /apis/apps/v1/absent", "GET /apis/apps/v1beta1/deployments",
		"GET ~/secrets/a/absent", "GET ~/secrets/a/status", "GET /api/v1/secrets/a", "GET ~/nodes", "GET ~/secrets/", "GET ~/status", "GET ~/finalize",
		"POST /api/v1/secrets", "POST ~/secrets/a", "PUT ~/secrets", "DELETE /api/v1/namespaces?labelSelector=app=$NS", "DELETE ~/status",
		"GET ~/pods/p/eviction", "GET /apis/authentication.k8s.io/v1/tokenreviews", "GET /api/v1/namespaces/absent/secrets",
		"GET ~/secrets?limit=x", "GET ~/secrets?labelSelector=a+b", "GET ~/secrets?fieldSelector=a", "GET ~/secrets?watch=false", "GET ~/secrets/a?resourceVersion=x",
		"GET /readyz", "GET /livez", "GET /healthz", "GET /api", "GET /apis", "GET /apis/apps", "GET /apis/apps/v1",
	} {
		method, path, _ := strings.Cut(line, " ")
		s.exchange(exchange{method: method, path: path})
	}
	s.exchange(exchange{method: "GET", path: "/version", show: []string{"major", "minor", "gitVersion"}},
		exchange{method: "GET", path: "/apis/autoscaling", show: []string{"."}},
		exchange{method: "GET", path: "/api/v1/watch/namespaces/$NS/secrets/a?timeoutSeconds=1", show: []string{"type", "object.metadata.name"}})
}

func httpBadBodies(s *session) {
	post := func(body string, brief bool) exchange {
		return exchange{method: "POST", path: "~/secrets", body: body, brief: brief}
	}
	s.exchange(
		post(`{`, false), post(``, false), post(`null`, false), post(`[]`, false), post(`{"metadata":{"name":"a-name-that-is-long-enough-to-be-cut"`, false),
		post(`{"apiVersion":"v1","kind":"Pod"}`, false), post(`{"apiVersion":"v1","kind":"Absent"}`, true), post(`{"apiVersion":"apps/v1","kind":"Secret"}`, true),
		post(`{"metadata":{"name":"a"},"data":{"a":"not base64"}}`, false), post(`{"metadata":[]}`, false),
		exchange{method: "POST", path: "~/secrets", body: secretA, contentType: "text/plain"},
		exchange{method: "POST", path: "~/secrets", body: "a: [", contentType: yamlType},
		exchange{method: "POST", path: "~/secrets", body: "a: [", contentType: protobufType},
		exchange{method: "POST", path: "~/secrets", body: "k8s\x00\xff", contentType: protobufType, brief: true},
		exchange{method: "GET", path: "~/secrets", show: []string{"items"}},
		post(secretA, false),
		exchange{method: "PUT", path: "~/secrets/b", body: secretA}, exchange{method: "PUT", path: "~/secrets/a", body: `{}`},
		exchange{method: "PUT", path: "~/secrets/a", body: `{"metadata":{"name":"a","namespace":"default"}}`},
		exchange{method: "PATCH", path: "~/secrets/a", body: `{}`, brief: true},
		exchange{method: "DELETE", path: "~/secrets/a", body: `{`}, exchange{method: "DELETE", path: "~/secrets/a", body: `{"apiVersion":"v1","kind":"Pod"}`, brief: true},
		exchange{method: "DELETE", path: "~/secrets/a?gracePeriodSeconds=x"},
		exchange{method: "POST", path: "~/pods/p/eviction", body: `{"apiVersion":"policy/v1","kind":"Eviction","metadata":{"name":"q"}}`},
		exchange{method: "POST", path: "~/pods/p/binding", body: `{"metadata":{"name":"q"},"target":{"name":"n"}}`},
	)
	for _, body := range []string{`{`, ``, `[]`, `null`, `3`} {
		for _, kind := range []string{"application/json-patch+json", mergeType, "application/strategic-merge-patch+json"} {
			s.exchange(exchange{method: "PATCH", path: "~/secrets/a", body: body, contentType: kind, brief: body == "3"})
		}
	}
}

func httpEncodings(s *session) {
	metadata := func(kind string) string { return "application/json;as=" + kind + ";g=meta.k8s.io;v=v1" }
	s.exchange(
		exchange{method: "POST", path: "~/secrets", body: "metadata:\n  name: a\nstringData: {a: b}\nother: 1\n", contentType: yamlType, accept: yamlType, show: []string{"data"}},
		exchange{method: "POST", path: "~/secrets", body: `{"metadata":{"name":"b","name":"c"}}`, contentType: "application/json; charset=utf-8", accept: protobufType, show: []string{"metadata.name"}},
		exchange{method: "GET", path: "~/secrets", accept: protobufType, show: []string{"items.0.data"}},
		exchange{method: "GET", path: "~/secrets", accept: "*/*", show: []string{"items.0.kind"}},
		exchange{method: "GET", path: "~/secrets/absent", accept: protobufType, show: []string{"details"}},
		exchange{method: "GET", path: "~/secrets/a", accept: "text/plain", brief: true},
		exchange{method: "GET", path: "~/secrets/a", accept: "text/plain, application/yaml;q=0.5, application/json;q=0.1"},
		exchange{method: "GET", path: "~/secrets/a", accept: metadata("PartialObjectMetadata"), show: []string{"metadata.name", "data"}},
		exchange{method: "GET", path: "~/secrets", accept: metadata("PartialObjectMetadataList"), show: []string{"items.0.kind", "items.0.metadata.name"}},
		exchange{method: "GET", path: "~/secrets", accept: metadata("PartialObjectMetadata"), brief: true},
		exchange{method: "GET", path: "~/secrets/a", accept: metadata("Other") + ",application/json"},
		exchange{method: "GET", path: "~/secrets?limit=1", accept: metadata("Table"), show: []string{"rows.0.object.kind", "metadata.remainingItemCount"}},
		exchange{method: "GET", path: "~/secrets/a?includeObject=Object", accept: metadata("Table"), show: []string{"rows.0.object.kind"}},
		exchange{method: "GET", path: "~/secrets/a?includeObject=None", accept: metadata("Table"), show: []string{"rows.0.object"}},
		exchange{method: "GET", path: "~/secrets/a?includeObject=Some", accept: metadata("Table")},
	)
}

// httpAnswers notes the codes and bodies that typed clients drop.
func httpAnswers(s *session) {
	pod := string(must(json.Marshal(newPod("p", "a", s.absentNode()))))
	s.exchange(
		exchange{method: "POST", path: "~/secrets", body: secretA},
		exchange{method: "DELETE", path: "~/secrets/a?dryRun=All", show: []string{"."}},
		exchange{method: "DELETE", path: "~/secrets?labelSelector=!a", show: []string{"items.0.metadata.name"}},
		exchange{method: "PATCH", path: "~/secrets/a?fieldManager=m", body: `{"apiVersion":"v1","kind":"Secret","metadata":{"name":"a","finalizers":["example.com/a"]}}`, contentType: "application/apply-patch+yaml"},
		exchange{method: "PATCH", path: "~/secrets/a", body: `{}`, contentType: "application/apply-patch+yaml"},
		exchange{method: "DELETE", path: "~/secrets/a", show: []string{"metadata.deletionTimestamp"}},
		exchange{method: "PATCH", path: "~/secrets/a", body: string(release), contentType: mergeType},
		exchange{method: "PUT", path: "~/endpoints/e", body: `{"metadata":{"name":"e"}}`},
		exchange{method: "POST", path: "~/pods", body: pod},
		exchange{method: "POST", path: "~/pods/p/eviction?dryRun=All", body: `{"metadata":{"name":"p"}}`, show: []string{"."}},
		exchange{method: "DELETE", path: "~/pods/p?dryRun=All", show: []string{"metadata.deletionGracePeriodSeconds"}},
		exchange{method: "DELETE", path: "~/pods/p?gracePeriodSeconds=0", show: []string{"metadata.deletionGracePeriodSeconds"}},
	)
}

func httpCustom(s *session) {
	s.defineWidgets(nil)
	const path = "/apis/$NS.example.com/v1/namespaces/$NS/widgets"
	widget := `{"apiVersion":"$NS.example.com/v1","kind":"Widget","metadata":{"name":"a"},"spec":{"color":"red"}}`
	s.exchange(
		exchange{method: "GET", path: path, show: []string{"items"}},
		exchange{method: "POST", path: path, body: secretA},
		exchange{method: "POST", path: path, body: "k8s\x00", contentType: "text/plain"},
		exchange{method: "POST", path: path, body: widget, contentType: yamlType, accept: protobufType + ",application/json"},
		exchange{method: "GET", path: path + "/a", accept: "application/json;as=Table;g=meta.k8s.io;v=v1", show: []string{"rows.0.cells"}},
		exchange{method: "GET", path: path + "/a/scale"},
		exchange{method: "PUT", path: path + "/a/scale", body: `{"apiVersion":"autoscaling/v1","kind":"Scale","metadata":{"name":"a"},"spec":{"replicas":2}}`, show: []string{"spec"}},
		exchange{method: "DELETE", path: path + "/a", show: []string{"."}},
	)
}

// httpDeletions notes, for every kind, what a deletion is answered with.
func httpDeletions(s *session) {
	for _, c := range everyKindCases() {
		head := headOf(c.Object)
		if head.Kind == "ServiceCIDR" {
			continue // a controller of the real server's races to give it a finalizer
		}
		gvk, name := head.GroupVersionKind(), cmp.Or(head.Name, s.ns+"-a")
		created := headOf(must(s.objectClient(gvk, false).create(edited(c.Object, edits{"metadata.name": must(json.Marshal(name))}), patchOpts)))
		gvr, _ := meta.UnsafeGuessKindToResource(gvk)
		path := "/apis/" + gvk.GroupVersion().String()
		if gvk.Group == "" {
			path = "/api/v1"
		}
		if created.Namespace != "" {
			path += "/namespaces/" + s.ns
		}
		resp, body := s.send(exchange{method: "DELETE", path: path + "/" + gvr.Resource + "/" + name + "?propagationPolicy=Background"})
		s.notef("%s: %d %s", gvk.Kind, resp.StatusCode, valueAt(body, "kind"))
	}
}
