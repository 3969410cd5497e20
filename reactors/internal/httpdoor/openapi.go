package httpdoor

import (
	"net/http"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kube-openapi/pkg/handler3"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/reactors/internal/apiserver"
	"github.com/fakecluster/fakecluster/reactors/internal/openapi"
)

const protobufV2 = "application/com.github.proto-openapi.spec.v2.v1.0+protobuf"

// specs keeps the OpenAPI documents of the latest edition that was asked for.
type specs struct {
	mu        sync.Mutex
	edition   *kinds.Edition
	documents map[string][]byte
}

func (s *specs) reply(edition *kinds.Edition, name, contentType string, write func() ([]byte, error)) *reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.edition != edition {
		s.edition, s.documents = edition, map[string][]byte{}
	}
	if s.documents[name] == nil {
		body, err := write()
		if err != nil {
			return refusal(plainJSON, err)
		}
		s.documents[name] = body
	}
	return newReply(http.StatusOK, contentType, s.documents[name])
}

// openAPI answers the paths under /openapi.
func (d *Door) openAPI(r *http.Request, path []string) *reply {
	edition, name := d.engine.Kinds.Edition(), strings.Join(path, "/")
	versions := apiserver.ServedResources(edition)
	if name == "v2" {
		contentType := runtime.ContentTypeJSON
		if strings.Contains(r.Header.Get("Accept"), "protobuf") {
			contentType = protobufV2
		}
		return d.specs.reply(edition, contentType, contentType, func() ([]byte, error) {
			return openapi.V2(described(slices.Concat(versions...)), contentType == protobufV2)
		})
	}
	index := handler3.OpenAPIV3Discovery{Paths: map[string]handler3.OpenAPIV3DiscoveryGroupVersion{}}
	for _, resources := range versions {
		root := "apis/" + resources[0].GroupVersion().String()
		if resources[0].Group == "" {
			root = "api/v1"
		}
		if name == "v3/"+root {
			return d.specs.reply(edition, name, runtime.ContentTypeJSON, func() ([]byte, error) { return openapi.V3(described(resources)) })
		}
		index.Paths[root] = handler3.OpenAPIV3DiscoveryGroupVersion{ServerRelativeURL: "/openapi/v3/" + root}
	}
	if name == "v3" {
		return document(index)
	}
	return noSuchPage()
}

func described(resources []*kinds.Resource) (all []openapi.Kind) {
	for _, r := range resources {
		if !r.Stored {
			continue
		}
		kind := openapi.Kind{GVK: r.GroupVersionKind(), Resource: r.Resource, Namespaced: r.Namespaced, Type: r.GoType(), Schema: r.OpenAPISchema()}
		for _, sub := range apiserver.Describe(r)[1:] {
			if _, name, _ := strings.Cut(sub.Name, "/"); name == "status" || name == "scale" {
				kind.Subresources = append(kind.Subresources, name)
			}
		}
		all = append(all, kind)
	}
	return all
}
