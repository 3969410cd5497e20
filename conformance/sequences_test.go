package conformance

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"
)

// A palette is what the random calls about one kind are made of.
type palette struct {
	Object json.RawMessage              `json:"object"`
	Values map[string][]json.RawMessage `json:"values"`
	Status bool                         `json:"status"`
}

const metadataValues = `
metadata.labels.a: [x, "y", "not valid", null]
metadata.annotations.a: [x, null]
metadata.finalizers: [[example.com/a], [example.com/a, example.com/b], null]
metadata.ownerReferences: [[{apiVersion: v1, kind: Node, name: node, uid: "1"}], null]
`

func palettes() (all []palette) {
	check(yaml.UnmarshalStrict(must(os.ReadFile("testdata/differential.yaml")), &all))
	for _, p := range all {
		check(yaml.Unmarshal([]byte(metadataValues), &p.Values))
	}
	return all
}

// A sequence is random calls about two objects of one kind.
type sequence struct {
	kind  palette
	calls []randomCall
}

// A randomCall is a step of a script, or one of the calls that scripts lack.
type randomCall struct {
	step
	Stale bool                `json:"stale"` // update the object as it was before the latest change that an answer showed
	List  *metav1.ListOptions `json:"list"`  // with Delete, delete the collection
}

func (q sequence) GoString() string {
	var lines []string
	for _, call := range q.calls {
		lines = append(lines, call.Name)
	}
	return headOf(q.kind.Object).Kind + ":\n" + strings.Join(lines, "\n")
}

func sequences(all []palette) *rapid.Generator[sequence] {
	return rapid.Custom(func(t *rapid.T) sequence {
		// rapid favours small numbers, and every kind deserves its share.
		p := all[rapid.Uint32().Draw(t, "kind")*2654435761>>16%uint32(len(all))]
		first := rapid.Custom(func(t *rapid.T) randomCall { return p.call(t, "create", "a") }).Draw(t, "first")
		verbs := []string{"apply", "patch", "update", "delete", "create", "apply", "patch", "stale", "get", "list", "deletecollection", "scale"}
		call := rapid.Custom(func(t *rapid.T) randomCall {
			return p.call(t, rapid.SampledFrom(verbs).Draw(t, "verb"), rapid.SampledFrom([]string{"a", "a", "a", "b"}).Draw(t, "name"))
		})
		// Runs of runs come out longer than one would, and still shrink to nothing.
		return sequence{p, append([]randomCall{first}, slices.Concat(rapid.SliceOfN(rapid.SliceOfN(call, 1, 6), 1, 8).Draw(t, "calls")...)...)}
	})
}

func (p palette) edits(t *rapid.T) edits {
	changes := edits{}
	for _, path := range rapid.SliceOfN(rapid.SampledFrom(slices.Sorted(maps.Keys(p.Values))), 0, 3).Draw(t, "paths") {
		if value := rapid.SampledFrom(p.Values[path]).Draw(t, "value"); !slices.ContainsFunc(slices.Collect(maps.Keys(changes)), func(other string) bool {
			return strings.HasPrefix(other, path) || strings.HasPrefix(path, other)
		}) {
			changes[path] = value
		}
	}
	return changes
}

func rarely(t *rapid.T, label string) bool { return rapid.IntRange(0, 4).Draw(t, label) == 3 }

func (p palette) call(t *rapid.T, verb, name string) (c randomCall) {
	c.Target, c.DryRun, c.Manager = name, rarely(t, "dry run"), rapid.SampledFrom([]string{"one", "two"}).Draw(t, "manager")
	changes := p.edits(t)
	if p.Status && slices.Contains([]string{"update", "patch", "apply"}, verb) && rarely(t, "status") {
		c.Subresource = "status"
	}
	switch verb {
	case "create":
		c.Create = changes
	case "update", "stale":
		c.Update, c.Stale = changes, verb == "stale"
	case "apply":
		c.Apply, c.Force, c.Owners = changes, rapid.Bool().Draw(t, "force"), true
	case "patch":
		c.Type = rapid.SampledFrom([]string{"merge", "strategic", "json"}).Draw(t, "type")
		c.Patch = patchFor(c.Type, changes)
	case "delete", "deletecollection":
		c.Delete = deleteOptions(t, c.DryRun)
	case "scale":
		c.Subresource, c.Patch = "scale", fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, rapid.IntRange(-1, 2).Draw(t, "replicas"))
	default:
		c.Get = true
	}
	if verb == "list" || verb == "deletecollection" {
		c.List = &metav1.ListOptions{
			LabelSelector: rapid.SampledFrom([]string{"", "a=x", "!a"}).Draw(t, "labels"),
			FieldSelector: rapid.SampledFrom([]string{"", "metadata.name=a", "metadata.name!=a"}).Draw(t, "fields"),
		}
	}
	var fields edits
	check(json.Unmarshal(must(json.Marshal(c)), &fields))
	maps.DeleteFunc(fields, func(_ string, value json.RawMessage) bool {
		return slices.Contains([]string{"null", "false", `""`}, string(value))
	})
	c.Name = string(must(json.Marshal(fields)))
	return c
}

func deleteOptions(t *rapid.T, dry bool) *metav1.DeleteOptions {
	opts := &metav1.DeleteOptions{
		GracePeriodSeconds: rapid.SampledFrom([]*int64{nil, ptr.To[int64](0), ptr.To[int64](20), ptr.To[int64](90)}).Draw(t, "grace"),
		PropagationPolicy: rapid.SampledFrom([]*metav1.DeletionPropagation{
			nil, ptr.To(metav1.DeletePropagationBackground), ptr.To(metav1.DeletePropagationForeground), ptr.To(metav1.DeletePropagationOrphan),
		}).Draw(t, "policy"),
	}
	if dry {
		opts.DryRun = dryRun
	}
	if rarely(t, "precondition") {
		opts.Preconditions = &metav1.Preconditions{UID: ptr.To(otherUID)}
	}
	return opts
}

// patchFor returns a patch of that type which makes the edits.
func patchFor(kind string, changes edits) json.RawMessage {
	const placeholder = `"a null"` // edited would remove it
	operations, merged := []string{}, edits{}
	for _, path := range slices.Sorted(maps.Keys(changes)) {
		pointer, value := "/"+strings.ReplaceAll(path, ".", "/"), string(changes[path])
		if merged[path] = changes[path]; value == "null" {
			operations, merged[path] = append(operations, `{"op":"remove","path":"`+pointer+`"}`), []byte(placeholder)
		} else {
			operations = append(operations, `{"op":"add","path":"`+pointer+`","value":`+value+`}`)
		}
	}
	if kind == "json" {
		return []byte("[" + strings.Join(operations, ",") + "]")
	}
	return []byte(strings.ReplaceAll(string(edited([]byte("{}"), merged)), placeholder, "null"))
}
