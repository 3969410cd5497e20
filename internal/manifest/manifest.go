// Package manifest reads Kubernetes objects from YAML and JSON as people have them.
package manifest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	strictjson "sigs.k8s.io/json"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

// A snapshot is a list with these for its type. Its version is that of the format.
const (
	snapshotKind    = "Snapshot"
	snapshotGroup   = "fakecluster/"
	snapshotVersion = snapshotGroup + "v1"
)

var (
	errNoObject = errors.New("expected a Kubernetes object")
	errUntyped  = errors.New("the object needs both apiVersion and kind")
)

// isForeign reports whether err is about a document that does not even look like an object.
func isForeign(err error) bool { return errors.Is(err, errNoObject) || errors.Is(err, errUntyped) }

// A Document is one object, and where it was read.
type Document struct {
	Object kinds.Object
	Place  Place
}

// A Note says what was passed over.
type Note struct{ Object, Field, Message string }

// Contents is what has been read so far. After an error it may have part of the input.
type Contents struct {
	Documents []Document
	Notes     []Note
	// TakenAt is when the latest of the snapshots was taken, or zero.
	TakenAt time.Time

	unknown map[string]bool // the fields of dumped kinds that have a note
}

// Append adds what other has.
func (c *Contents) Append(other *Contents) {
	c.Documents, c.Notes = append(c.Documents, other.Documents...), append(c.Notes, other.Notes...)
	if other.TakenAt.After(c.TakenAt) {
		c.TakenAt = other.TakenAt
	}
}

// Read adds the objects in r, which name stands for in messages.
func (c *Contents) Read(name string, r io.Reader) error {
	text, err := readText(r)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	sources, err := split(name, text)
	if err != nil {
		return err
	}
	var foreign error // it waits, so that a file of nothing else can be told from a manifest with a mistake
	for _, s := range sources {
		values, err := c.values(s)
		for i := 0; err == nil && i < len(values); i++ {
			if err = checkDepth(values[i].json); err != nil {
				return values[i].place.Errorf("", "%w", err)
			}
			err = c.add(values[i], metav1.TypeMeta{})
		}
		if err != nil && !isForeign(err) {
			return err
		}
		foreign = cmp.Or(foreign, err)
	}
	return foreign
}

type header struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Items  json.RawMessage `json:"items"`
	Pulled json.RawMessage `json:"Pulled"` // Helm says so above a chart from a registry
}

// decode fills in a T, or says which field is wrong.
func decode[T any](v value) (*T, error) {
	var into T
	unmarshal := func(data []byte) error { return strictjson.UnmarshalCaseSensitivePreserveInts(data, &into) }
	if unmarshal(v.json) != nil {
		field, problem := blame(v.json, unmarshal)
		return nil, v.place.Errorf(field, "%s: %w", field, problem)
	}
	return &into, nil
}

// add decodes one value. The items of a typed list may leave their type to it.
func (c *Contents) add(v value, implied metav1.TypeMeta) error {
	switch {
	case string(v.json) == "null":
		return nil
	case v.json[0] == '[' && v.place.path == "":
		return c.addItems(v, implied)
	case v.json[0] != '{':
		return v.place.Errorf("", "%w, found %s", errNoObject, describe(v.json))
	}
	short, items := outline(v.json)
	h, err := decode[header](value{short, v.place})
	if err != nil {
		return err
	}
	if items != nil {
		h.Items = items
	}
	h.APIVersion, h.Kind = cmp.Or(h.APIVersion, implied.APIVersion), cmp.Or(h.Kind, implied.Kind)
	itemKind, isList := strings.CutSuffix(h.Kind, "List")
	switch {
	case h.Kind == "" && h.Pulled != nil:
		return nil
	case (h.Kind == "" || h.APIVersion == "") && !isList && h.Metadata.Name == "" && h.Items == nil:
		return v.place.Errorf("", "%w", errUntyped)
	case h.Kind == snapshotKind && strings.HasPrefix(h.APIVersion, snapshotGroup):
		return c.addSnapshot(v, h)
	case isList && h.Metadata.Name == "":
		return c.addItems(value{h.Items, v.place.child(".items")}, metav1.TypeMeta{APIVersion: h.APIVersion, Kind: itemKind})
	case h.Kind == "" || h.APIVersion == "":
		return v.place.Errorf("", "%s", errUntyped.Error()) // but it is not foreign
	}
	return c.addObject(v, h)
}

func (c *Contents) addItems(list value, implied metav1.TypeMeta) error {
	if list.json == nil || string(list.json) == "null" {
		return nil
	}
	if list.json[0] != '[' {
		return list.place.Errorf("", "items: expected a list, found %s", describe(list.json))
	}
	for i, item := range slices.Collect(parts(list.json)) {
		if err := c.add(value{item, list.place.child(fmt.Sprintf("[%d]", i))}, implied); err != nil {
			return err
		}
	}
	return nil
}

func (c *Contents) addSnapshot(v value, h *header) error {
	if h.APIVersion != snapshotVersion {
		return v.place.Errorf("apiVersion", "apiVersion: the snapshot has the format %s, and this release reads only %s: use a newer fakecluster", h.APIVersion, snapshotVersion)
	}
	snapshot, err := decode[struct {
		TakenAt metav1.Time `json:"takenAt"`
		Omitted []string    `json:"omitted"`
	}](v)
	if err != nil {
		return err
	}
	c.Append(&Contents{TakenAt: snapshot.TakenAt.Time})
	if len(snapshot.Omitted) > 0 {
		c.Notes = append(c.Notes, Note{Object: v.place.File(), Message: "the snapshot could not read " + strings.Join(snapshot.Omitted, ", ")})
	}
	return c.addItems(value{h.Items, v.place.child(".items")}, metav1.TypeMeta{})
}

func (c *Contents) addObject(v value, h *header) error {
	resource, err := resourceOf(h.TypeMeta)
	if err != nil {
		return v.place.Errorf("apiVersion", "%w", err)
	}
	var obj kinds.Object
	var unknown []error
	unmarshal := func(data []byte) (err error) {
		if resource == nil {
			obj = &kinds.Custom{}
			unknown, err = kinds.Unmarshal(data, obj)
		} else {
			obj = resource.New()
			unknown, err = strictjson.UnmarshalStrict(data, obj, strictjson.DisallowUnknownFields)
		}
		return err
	}
	if unmarshal(v.json) != nil && unmarshal(asKubectlSends(v.json)) != nil {
		field, problem := blame(asKubectlSends(v.json), unmarshal)
		return v.place.Errorf(field, "%s: %s: %w", strings.TrimSpace(h.Kind+" "+h.Metadata.Name), field, problem)
	}
	name := h.Kind + " " + strings.TrimPrefix(obj.GetNamespace()+"/"+obj.GetName(), "/")
	if hook := obj.GetAnnotations()["helm.sh/hook"]; hook != "" && !strings.Contains(hook, "install") && obj.GetUID() == "" {
		c.skip(name, "it is a Helm hook that installing does not run")
		return nil
	}
	c.noteUnknown(Document{obj, v.place}, h.Kind, name, unknown)
	if custom, ok := obj.(*kinds.Custom); ok {
		custom.TypeMeta = h.TypeMeta
	} else {
		obj.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	}
	c.Documents = append(c.Documents, Document{obj, v.place})
	return nil
}

// asKubectlSends decodes and encodes an object, which turns 3.0 into 3.
func asKubectlSends(data json.RawMessage) json.RawMessage {
	var fields kinds.Fields
	if strictjson.UnmarshalCaseSensitivePreserveInts(data, &fields) == nil {
		if again, err := json.Marshal(fields); err == nil {
			return again
		}
	}
	return data
}

var index = regexp.MustCompile(`\[\d+\]`)

// noteUnknown gives lines only for an object that has a document to itself, since a list may be huge.
// A newer cluster's dump has the same fields in every object, so there the first stands for all.
func (c *Contents) noteUnknown(doc Document, kind, name string, problems []error) {
	locate := doc.Place.locator()
	for _, problem := range problems {
		field, ok := problem.(strictjson.FieldError) //nolint:errorlint // the library returns them bare
		if !ok || !strings.HasPrefix(problem.Error(), "unknown") {
			continue
		}
		note := Note{Object: name, Field: field.FieldPath(), Message: "is an unknown field: it is ignored"}
		switch pattern := kind + " " + index.ReplaceAllString(note.Field, ""); {
		case doc.Object.GetUID() == "" && doc.Place.path == "":
			note.Message += " (" + locate(note.Field) + ")"
		case doc.Object.GetUID() == "":
		case c.unknown[pattern]:
			continue
		case c.unknown == nil:
			c.unknown = map[string]bool{pattern: true}
		default:
			c.unknown[pattern] = true
		}
		c.Notes = append(c.Notes, note)
	}
}
