package limits

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/rest"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/sim"
)

// oddValues are those that rules branch on, or that trip them.
var oddValues = strings.Fields(`null 0 1 2 -1 2147483647 -2147483648 9223372036854775807 1.5 true false "" "a" "web" "/" "100%" "0%" "9999999999%" "9E" "-1m" "1e999999999"
	"True" "False" "None" "Never" "Failed" "Succeeded" "Ready" "NoExecute" "NodePort" "LoadBalancer" "ExternalName" "Recreate" "OnDelete" "Parallel" "Indexed" "Replace"
	"10.96.0.9" "::/0" "10.0.0.0/8" "0-3,2" "0001-01-01T00:00:01Z" "9999-12-31T23:59:59Z" {} [] [null] [{}] [[]] ["a","a"] [{"name":"a","image":"a"}] [{"type":"Ready"},{"type":"Ready"}]
	{"$patch":"delete"} {"$patch":"replace"} [{"$patch":"replace"}] {"$retainKeys":[]} {"$setElementOrder/containers":[{}]} {"a":null}`)

// An edit puts a value in a field. Bytes that are drawn at random would hardly ever name one, so
// each byte of the route chooses among the fields that there are.
type edit struct {
	route []byte
	value json.RawMessage
}

func fieldsOf(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for _, f := range reflect.VisibleFields(t) {
		switch name, _, _ := strings.Cut(f.Tag.Get("json"), ","); {
		case len(f.Index) > 1:
		case name != "":
			fields[name] = f.Type
		case f.Anonymous && f.Type.Kind() == reflect.Struct:
			maps.Copy(fields, fieldsOf(f.Type))
		}
	}
	return fields
}

// follow returns the steps to the field. A list's step is "0".
func (e edit) follow(t reflect.Type) (steps []string) {
	for _, choice := range e.route {
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		switch {
		case t.Kind() == reflect.Slice:
			steps, t = append(steps, "0"), t.Elem()
		case t.Kind() == reflect.Map:
			keys := []string{"app", "cpu", "memory", "pods", "storage", "deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation"}
			steps, t = append(steps, keys[int(choice)%len(keys)]), t.Elem()
		case t.Kind() == reflect.Struct && len(fieldsOf(t)) > 0:
			fields := fieldsOf(t)
			name := slices.Sorted(maps.Keys(fields))[int(choice)%len(fields)]
			steps, t = append(steps, name), fields[name]
		}
	}
	return steps
}

// branch returns the part of a document that leads to the field. An item of a list stays whole, and so has its key.
func (e edit) branch(document any, steps []string, whole bool) any {
	if len(steps) == 0 {
		return e.value
	}
	if steps[0] == "0" {
		items, _ := document.([]any)
		return []any{e.branch(append(items, nil)[0], steps[1:], true)}
	}
	fields, _ := document.(map[string]any)
	part := map[string]any{}
	if whole {
		maps.Copy(part, fields)
	}
	part[steps[0]] = e.branch(fields[steps[0]], steps[1:], whole)
	return part
}

// operation acts at the first step that the document lacks, or else at the last.
func (e edit) operation(document any, steps []string) map[string]any {
	path := ""
	for document != nil && len(steps) > 0 {
		fields, _ := document.(map[string]any)
		items, _ := document.([]any)
		document = cmp.Or(fields[steps[0]], append(items, nil)[0])
		path, steps = path+"/"+strings.ReplaceAll(steps[0], "/", "~1"), steps[1:]
	}
	ops := []string{"add", "replace", "add", "remove", "copy", "move", "test"}
	return map[string]any{"op": ops[int(e.route[len(e.route)-1])/8%len(ops)], "path": path, "from": "/metadata/labels", "value": e.branch(nil, steps, true)}
}

// patch returns the value itself if there is no route.
func (e edit) patch(kind types.PatchType, shape any, current *unstructured.Unstructured) []byte {
	steps := e.follow(reflect.TypeOf(shape))
	if len(steps) == 0 || !json.Valid(e.value) {
		return e.value
	}
	body := e.branch(current.Object, steps, false)
	switch kind {
	case types.JSONPatchType:
		body = []any{e.operation(current.Object, steps)}
	case types.ApplyPatchType:
		head := map[string]any{"apiVersion": current.GetAPIVersion(), "kind": current.GetKind(), "metadata": map[string]any{"name": "a"}}
		body = e.branch(head, steps, true)
		if steps[0] != "metadata" {
			maps.Copy(body.(map[string]any), e.branch(current.Object, steps, false).(map[string]any))
		}
	}
	patch, _ := json.Marshal(body) // one that is too deep is sent empty
	return patch
}

func dynamicClient(t testing.TB, c *sim.Cluster, s subject) dynamic.ResourceInterface {
	config := c.RESTConfig()
	config.WarningHandler = rest.NoWarnings{}
	client, err := dynamic.NewForConfig(config)
	require.NoError(t, err)
	return client.Resource(s.resource).Namespace(s.namespace())
}

func statusOf(t testing.TB, err error) metav1.Status {
	if err == nil {
		return metav1.Status{}
	}
	var refusal apierrors.APIStatus
	require.ErrorAs(t, err, &refusal)
	return refusal.Status()
}

// checkPatch sends a patch through each door, to two clusters that are alike.
func checkPatch(t *testing.T, s subject, kind types.PatchType, e edit) (status metav1.Status) {
	c, twin := s.cluster(t), s.cluster(t)
	client, fake := dynamicClient(t, c, s), dynamicfake.NewSimpleDynamicClient(runtime.NewScheme())
	require.NoError(t, twin.Attach(fake))
	current, err := client.Get(t.Context(), "a", metav1.GetOptions{}, strings.Fields(s.subresource)...)
	require.NoError(t, err)
	patch, opts, before := e.patch(kind, s.shape, current), metav1.PatchOptions{FieldManager: "m"}, revision(t, c)
	if kind == types.ApplyPatchType {
		opts.Force = ptr.To(true)
	}
	t.Logf("%s %s: %.1000s", kind, s.path(), patch)

	_, err = client.Patch(t.Context(), "a", kind, patch, opts, strings.Fields(s.subresource)...)
	_, fakeErr := fake.Invokes(clienttesting.NewPatchSubresourceActionWithOptions(s.resource, s.namespace(), "a", kind, patch, opts, s.subresource), nil)
	status = statusOf(t, err)
	require.Equal(t, status.Code, statusOf(t, fakeErr).Code, "over HTTP: %v\nthrough the fake: %v", err, fakeErr)
	if status.Code >= http.StatusInternalServerError && kind != types.StrategicMergePatchType { // most of whose faults are 500s
		require.Regexp(t, realFailures, status.Message)
	}
	if err != nil {
		require.Equal(t, before, revision(t, c))
		require.Equal(t, before, revision(t, twin))
		return status
	}
	stored, err := client.Get(t.Context(), "a", metav1.GetOptions{})
	require.NoError(t, err)
	storedByFake, err := dynamicClient(t, twin, s).Get(t.Context(), "a", metav1.GetOptions{})
	require.NoError(t, err)
	require.Equal(t, stored, storedByFake)
	requireValid(t, s, twin, stored)
	s.requireUnharmed(t, c)
	return status
}

// requireValid writes an object back, and its status, with a change that has each validated.
func requireValid(t *testing.T, s subject, c *sim.Cluster, obj *unstructured.Unstructured) {
	obj.SetAnnotations(map[string]string{"checked": "yes"})
	opts := metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: metav1.FieldValidationStrict}
	_, err := dynamicClient(t, c, s).Update(t.Context(), obj, opts)
	require.NoError(t, err)
	_, err = dynamicClient(t, c, s).UpdateStatus(t.Context(), obj, opts)
	require.NoError(t, err)
}

func fuzzPatch(f *testing.F, kind types.PatchType, whole ...string) {
	all := subjects()
	for i, patch := range whole {
		f.Add(uint8(7*i), []byte(nil), uint8(255), []byte(patch))
	}
	for i := len(kind) % 4; i < len(all); i += 4 {
		f.Add(uint8(i), []byte{3, byte(i), byte(3 * i), 1}, uint8(i), []byte("2"))
	}
	f.Fuzz(func(t *testing.T, subject uint8, route []byte, odd uint8, value []byte) {
		if int(odd) < 3*len(oddValues) {
			value = []byte(oddValues[int(odd)%len(oddValues)])
		}
		checkPatch(t, all[int(subject)%len(all)], kind, edit{route, value})
	})
}

func FuzzJSONPatch(f *testing.F) {
	fuzzPatch(f, types.JSONPatchType, `[{"op":"test","path":"/spec","value":[null]}]`, `[{"op":"copy","from":"/spec","path":"/status"},{"op":"move","from":"","path":"/a/-1"}]`,
		`[{"op":"replace","path":"","value":null}]`)
}

func FuzzMergePatch(f *testing.F) {
	fuzzPatch(f, types.MergePatchType, `{"spec":null,"status":3}`, `{"metadata":{"finalizers":["a/b"]},"spec":{"replicas":2,"containers":[null]}}`)
}

func FuzzStrategicMergePatch(f *testing.F) {
	fuzzPatch(f, types.StrategicMergePatchType, `{"spec":{"$setElementOrder/containers":[{"name":"main"}],"containers":[{"name":"main","$patch":"delete"}]}}`,
		`{"metadata":{"$deleteFromPrimitiveList/finalizers":["a"]},"spec":{"strategy":{"$retainKeys":["type"],"type":"Recreate"}}}`)
}

func FuzzApply(f *testing.F) {
	fuzzPatch(f, types.ApplyPatchType, "apiVersion: v1\nkind: Pod\nmetadata: {name: a, labels: &l {a: b}, annotations: {<<: *l}}",
		"apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: a}\nspec: {replicas: .inf, 1: !!binary YQ==}")
}
