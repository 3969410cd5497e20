package conformance

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"
)

// discovery notes the stored resources that client-go has types for, and the
// subresources that the simulator serves.
func discovery(s *session) {
	_, lists, err := s.client.Discovery().ServerGroupsAndResources()
	check(err)
	var lines []string
	for _, list := range lists {
		gv := must(schema.ParseGroupVersion(list.GroupVersion))
		if !scheme.Scheme.IsVersionRegistered(gv) {
			continue
		}
		for _, r := range must(s.client.Discovery().ServerResourcesForGroupVersion(list.GroupVersion)).APIResources {
			_, sub, _ := strings.Cut(r.Name, "/")
			if slices.Contains(r.Verbs, "watch") || slices.Contains([]string{"status", "scale", "eviction", "binding", "ephemeralcontainers", "token", "finalize"}, sub) {
				lines = append(lines, fmt.Sprintf("%s %s %q kind=%s/%s/%s namespaced=%t %v %v %v", gv, r.Name, r.SingularName,
					r.Group, r.Version, r.Kind, r.Namespaced, slices.Sorted(slices.Values(r.Verbs)), r.ShortNames, r.Categories))
			}
		}
	}
	slices.Sort(lines)
	s.lines = append(s.lines, lines...)
}

type kindCase struct {
	Object json.RawMessage `json:"object"`
	Patch  json.RawMessage `json:"patch"` // changes something besides metadata and status
}

func everyKindCases() (cases []kindCase) {
	check(yaml.UnmarshalStrict(must(os.ReadFile("testdata/kinds.yaml")), &cases))
	return cases
}

// everyKind takes one minimal object of each stored kind through its life.
func everyKind(s *session) {
	for _, c := range everyKindCases() {
		obj, gvk, err := scheme.Codecs.UniversalDeserializer().Decode(c.Object, nil, nil)
		check(err)
		s.notef("%s %s", gvk.GroupVersion(), gvk.Kind)
		kindLife(s, typedClientFor(s, *gvk), obj, c.Patch)
	}
}

func kindLife(s *session, client typedClient, obj runtime.Object, patch []byte) {
	name := must(meta.Accessor(obj)).GetName()
	if name == "" {
		name = s.ns + "-a"
	}
	call := func(method string, args ...any) (metav1.Object, error) {
		return client.call(method, append([]any{s.ctx}, args...))
	}
	renamed := func(name string) runtime.Object {
		copied := obj.DeepCopyObject()
		must(meta.Accessor(copied)).SetName(name)
		return copied
	}
	generation := func(patch string) int64 {
		return must(call("Patch", name, types.MergePatchType, []byte(patch), patchOpts)).GetGeneration()
	}

	created := must(call("Create", renamed(name), createOpts))
	generations := []int64{created.GetGeneration(), generation(`{"metadata":{"labels":{"a":"b"}}}`), generation(`{"metadata":{"annotations":{"a":"b"}}}`)}
	if patch != nil {
		generations = append(generations, generation(string(patch)))
	}
	s.notef("  generation when created, labelled, annotated, changed: %v", generations)

	_, err := call("Patch", name, types.MergePatchType, []byte(`{"metadata":{"finalizers":["bare"]}}`), metav1.PatchOptions{DryRun: dryRun})
	s.notef("  add a bare finalizer: %q", apierrors.ReasonForError(err))
	current := must(call("Get", name, getOpts))
	current.SetResourceVersion("")
	_, err = call("Update", current, updateOpts)
	s.answer("  update without a resourceVersion", err)
	s.answer("  delete", errOf(call("Delete", name, deleteOpts)))

	if name != s.ns+"-a" {
		return // the kind's names must say what the object holds
	}
	_, err = call("Update", renamed("absent"), metav1.UpdateOptions{DryRun: dryRun})
	s.notef("  update of an absent object: %q", apierrors.ReasonForError(err))
	var accepted []string
	for _, odd := range []string{"a.b", "1a", "A", "a:b"} {
		if _, err := call("Create", renamed(odd), metav1.CreateOptions{DryRun: dryRun}); err == nil {
			accepted = append(accepted, odd)
		}
	}
	s.notef("  odd names accepted: %v", accepted)
	held := renamed("held")
	must(meta.Accessor(held)).SetFinalizers([]string{"bare"})
	s.notef("  create with a bare finalizer: %q", apierrors.ReasonForError(errOf(call("Create", held, metav1.CreateOptions{DryRun: dryRun}))))
}
