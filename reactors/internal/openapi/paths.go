package openapi

import (
	"reflect"
	"slices"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

type pathItem struct {
	Get        *operation  `json:"get,omitempty"`
	Put        *operation  `json:"put,omitempty"`
	Post       *operation  `json:"post,omitempty"`
	Delete     *operation  `json:"delete,omitempty"`
	Patch      *operation  `json:"patch,omitempty"`
	Parameters []parameter `json:"parameters,omitempty"`
}

type operation struct {
	ID          string                  `json:"operationId"`
	Consumes    []string                `json:"consumes,omitempty"` // v2
	Produces    []string                `json:"produces,omitempty"` // v2
	Parameters  []parameter             `json:"parameters,omitempty"`
	RequestBody *body                   `json:"requestBody,omitempty"` // v3
	Responses   map[string]body         `json:"responses"`
	Action      string                  `json:"x-kubernetes-action"`
	GVK         metav1.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
}

type parameter struct {
	Name     string       `json:"name"`
	In       string       `json:"in"`
	Required bool         `json:"required,omitempty"`
	Type     string       `json:"type,omitempty"` // v2
	Schema   *spec.Schema `json:"schema,omitempty"`
}

// A body is that of a request or a response, or its form in one media type.
type body struct {
	Description string          `json:"description,omitempty"`
	Schema      *spec.Schema    `json:"schema,omitempty"`
	Content     map[string]body `json:"content,omitempty"` // v3
}

// The query parameters of each sort of call.
const (
	selectQuery = "continue fieldSelector labelSelector limit resourceVersion resourceVersionMatch sendInitialEvents timeoutSeconds"
	listQuery   = "allowWatchBookmarks " + selectQuery + " watch"
	writeQuery  = "dryRun fieldManager fieldValidation"
	deleteQuery = "dryRun gracePeriodSeconds orphanDependents propagationPolicy"
)

// routes writes the paths of one kind.
type routes struct {
	defs definitions
	kind Kind
}

// addTo adds the paths of the kind, whose definition is named object.
func (r routes) addTo(paths map[string]pathItem, object string) {
	gvk, name := r.kind.GVK, r.kind.GVK.Kind
	list := r.defs.addList(object, gvk)
	status, options := r.defs.addType(reflect.TypeFor[metav1.Status]()), r.defs.addType(reflect.TypeFor[metav1.DeleteOptions]())
	path, inPath := "/apis/"+gvk.GroupVersion().String(), ""
	if gvk.Group == "" {
		path = "/api/" + gvk.Version
	}
	if r.kind.Namespaced {
		paths[path+"/"+r.kind.Resource] = pathItem{Get: r.operation("list", name+"ForAllNamespaces", listQuery, "", list)}
		path, inPath, name = path+"/namespaces/{namespace}", "namespace", "Namespaced"+name
	}
	path += "/" + r.kind.Resource
	paths[path] = pathItem{
		Get:        r.operation("list", name, listQuery, "", list),
		Post:       r.operation("post", name, writeQuery, object, object),
		Delete:     r.operation("deletecollection", "Collection"+name, selectQuery+" "+deleteQuery, options, status),
		Parameters: r.parameters("path", inPath),
	}
	path, inPath = path+"/{name}", "name "+inPath
	item := r.item(name, inPath, object)
	item.Delete = r.operation("delete", name, deleteQuery, options, status)
	paths[path] = item
	if slices.Contains(r.kind.Subresources, "status") {
		paths[path+"/status"] = r.item(name+"Status", inPath, object)
	}
	if slices.Contains(r.kind.Subresources, "scale") {
		scale := autoscalingv1.SchemeGroupVersion.WithKind("Scale")
		item = r.item(name+"Scale", inPath, r.defs.markKind(r.defs.addType(reflect.TypeFor[autoscalingv1.Scale]()), scale))
		for _, op := range []*operation{item.Get, item.Put, item.Patch} {
			op.GVK = metav1.GroupVersionKind(scale)
		}
		paths[path+"/scale"] = item
	}
}

// item returns the operations that read and change one object.
func (r routes) item(name, inPath, object string) pathItem {
	return pathItem{
		Get:        r.operation("get", name, "", "", object),
		Put:        r.operation("put", name, writeQuery, object, object),
		Patch:      r.operation("patch", name, writeQuery+" force", r.defs.addType(reflect.TypeFor[metav1.Patch]()), object),
		Parameters: r.parameters("path", inPath),
	}
}

// operation takes the names of the definitions of the request, if it has a body, and of the response.
func (r routes) operation(action, name, query, request, response string) *operation {
	op := &operation{ID: operationID(action, r.kind, name), Action: action, GVK: metav1.GroupVersionKind(r.kind.GVK), Parameters: r.parameters("query", query)}
	consumes, produces := r.mediaTypes(action)
	if r.defs.dialect == v2 {
		op.Consumes, op.Produces = consumes, produces
		op.Responses = map[string]body{"200": {Description: "OK", Schema: r.defs.ref(response)}}
		if request != "" {
			op.Parameters = append(op.Parameters, parameter{Name: "body", In: "body", Schema: r.defs.ref(request)})
		}
		return op
	}
	op.Responses = map[string]body{"200": {Description: "OK", Content: r.content(produces, response)}}
	if request != "" {
		op.RequestBody = &body{Content: r.content(consumes, request)}
	}
	return op
}

func (r routes) mediaTypes(action string) (consumes, produces []string) {
	patches := []string{string(types.JSONPatchType), string(types.MergePatchType), string(types.ApplyPatchType)}
	produces = []string{runtime.ContentTypeJSON, runtime.ContentTypeYAML}
	if r.kind.Type != nil {
		patches, produces = append(patches, string(types.StrategicMergePatchType)), append(produces, runtime.ContentTypeProtobuf)
	}
	if action == "patch" {
		return patches, produces
	}
	return []string{"*/*"}, produces
}

func (r routes) content(mediaTypes []string, definition string) map[string]body {
	content := map[string]body{}
	for _, mediaType := range mediaTypes {
		content[mediaType] = body{Schema: r.defs.ref(definition)}
	}
	return content
}

func (r routes) parameters(in, names string) (all []parameter) {
	for name := range strings.FieldsSeq(names) {
		p := parameter{Name: name, In: in, Required: in == "path", Type: "string"}
		switch name {
		case "allowWatchBookmarks", "force", "orphanDependents", "sendInitialEvents", "watch":
			p.Type = "boolean"
		case "gracePeriodSeconds", "limit", "timeoutSeconds":
			p.Type = "integer"
		}
		if r.defs.dialect != v2 {
			p.Type, p.Schema = "", new(spec.Schema).Typed(p.Type, "")
		}
		all = append(all, p)
	}
	return all
}

// operationID gives names such as readAppsV1NamespacedDeployment.
func operationID(action string, kind Kind, name string) string {
	id, renamed := map[string]string{"get": "read", "put": "replace", "post": "create", "deletecollection": "delete"}[action]
	if !renamed {
		id = action
	}
	group := strings.TrimSuffix(kind.GVK.Group, ".k8s.io")
	if group == "" {
		group = "core"
	}
	for word := range strings.FieldsFuncSeq(group+"."+kind.GVK.Version, func(r rune) bool { return r == '.' || r == '-' }) {
		id += strings.ToUpper(word[:1]) + word[1:]
	}
	return id + name
}
