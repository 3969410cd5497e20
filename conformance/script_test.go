package conformance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"
)

// A step is one entry of a script: a scenario that is a YAML list of calls, in which
// $NS stands for the namespace. A step makes at most one call, about the latest object
// that a step gave. The edits of try, create, update and apply are explained at edited.
type step struct {
	Name    string          `json:"name"`
	Object  json.RawMessage `json:"object"`  // with apiVersion, kind and name
	Untyped bool            `json:"untyped"` // with object: use the dynamic client, even for a built-in kind

	Try    edits                 `json:"try"`    // create the object with these edits, as a dry run
	Create edits                 `json:"create"` // create it with these edits; the calls below are then about it
	Update edits                 `json:"update"` // get it, make these edits, and update it
	Apply  edits                 `json:"apply"`  // apply the object with these edits
	Patch  json.RawMessage       `json:"patch"`  // a string is sent as it is
	Get    bool                  `json:"get"`
	Delete *metav1.DeleteOptions `json:"delete"`
	Settle bool                  `json:"settle"` // before the call

	Target      string `json:"target"`      // the name to call, from here on
	Type        string `json:"type"`        // of a patch: merge (the default), json or strategic
	Subresource string `json:"subresource"` // of an update, patch or apply
	DryRun      bool   `json:"dryRun"`
	Manager     string `json:"manager"`
	Validation  string `json:"validation"` // of fields
	Force       bool   `json:"force"`

	Show   []string `json:"show"`   // paths in the answer to note; "." is all of it
	Owners bool     `json:"owners"` // note the managed fields, but for the controllers'
	Brief  bool     `json:"brief"`  // note no messages, as they quote the server's internal types
}

func scripts() (all []scenario) {
	for _, path := range must(filepath.Glob("testdata/scripts/*.yaml")) {
		all = append(all, scenario{strings.TrimSuffix(filepath.Base(path), ".yaml"), func(s *session) {
			var steps []step
			check(yaml.UnmarshalStrict([]byte(strings.ReplaceAll(string(must(os.ReadFile(path))), "$NS", s.ns)), &steps))
			r := scriptRun{session: s}
			for _, st := range steps {
				r.take(st)
			}
		}})
	}
	return all
}

type scriptRun struct {
	*session
	object json.RawMessage
	client objectClient
	target string
}

func (r *scriptRun) take(st step) {
	if st.Object != nil {
		head := headOf(st.Object)
		r.object, r.client, r.target = st.Object, r.objectClient(head.GroupVersionKind(), st.Untyped), head.Name
	}
	r.target = cmp.Or(st.Target, r.target)
	if st.Settle {
		r.settle()
	}
	answer, called, err := r.call(st)
	if !called {
		return
	}
	r.outcome(st.Name, err, st.Brief)
	for i := 0; err == nil && i < len(st.Show); i++ {
		show(r.session, "  "+st.Show[i], valueAt(answer, st.Show[i]))
	}
	if err == nil && st.Owners {
		r.lines = append(r.lines, owners(headOf(answer).ManagedFields)...)
	}
}

func (r *scriptRun) call(st step) (answer json.RawMessage, called bool, err error) {
	opts := metav1.PatchOptions{FieldManager: cmp.Or(st.Manager, "conformance"), FieldValidation: st.Validation}
	if st.DryRun || st.Try != nil {
		opts.DryRun = dryRun
	}
	if st.Force {
		opts.Force = &st.Force
	}
	switch {
	case st.Try != nil:
		answer, err = r.client.create(edited(r.object, st.Try), opts)
	case st.Create != nil:
		if answer, err = r.client.create(edited(r.object, st.Create), opts); err == nil && !st.DryRun {
			r.target = headOf(answer).Name
			r.removeLater(r.client, answer)
		}
	case st.Update != nil:
		edit := func() (json.RawMessage, error) {
			return r.client.update(edited(must(r.client.get(r.target)), st.Update), st.Subresource, opts)
		}
		// A controller may write between the get and the update.
		answer, err = edit()
		for i := 0; i < 5 && err != nil && strings.Contains(err.Error(), "has been modified"); i++ {
			answer, err = edit()
		}
	case st.Apply != nil:
		if answer, err = r.client.patch(r.target, types.ApplyPatchType, edited(r.object, st.Apply), st.Subresource, opts); err == nil && st.Subresource == "" {
			r.removeLater(r.client, answer)
		}
	case st.Patch != nil:
		var text string
		if json.Unmarshal(st.Patch, &text) == nil {
			st.Patch = []byte(text)
		}
		kind := map[string]types.PatchType{"json": types.JSONPatchType, "strategic": types.StrategicMergePatchType, "apply": types.ApplyPatchType}[st.Type]
		answer, err = r.client.patch(r.target, cmp.Or(kind, types.MergePatchType), st.Patch, st.Subresource, opts)
	case st.Get:
		answer, err = r.client.get(r.target)
	case st.Delete != nil:
		err = r.client.delete(r.target, *st.Delete)
	default:
		return nil, false, nil
	}
	return answer, true, err
}

func owners(entries []metav1.ManagedFieldsEntry) (lines []string) {
	for _, e := range entries {
		if !strings.HasPrefix(e.Manager, "kube-") {
			lines = append(lines, fmt.Sprintf("  %s %s %s %q owns %s", e.Manager, e.Operation, e.APIVersion, e.Subresource, must(json.Marshal(e.FieldsV1))))
		}
	}
	slices.Sort(lines) // their own order is by time
	return lines
}

// removeLater deletes a cluster-scoped object when the scenario ends.
func (s *session) removeLater(client objectClient, object json.RawMessage) {
	if head := headOf(object); head.Namespace == "" {
		s.t.Cleanup(func() {
			if head = headOf(object); !slices.Contains([]string{"Namespace", "CustomResourceDefinition"}, head.Kind) {
				_, _ = client.patch(head.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), "", patchOpts)
			}
			_ = client.delete(head.Name, deleteOpts)
		})
	}
}

func headOf(object json.RawMessage) (head metav1.PartialObjectMetadata) {
	check(json.Unmarshal(object, &head))
	return head
}
