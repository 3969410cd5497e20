// Package manifest reads Kubernetes objects from YAML and JSON as people have them.
package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	strictjson "sigs.k8s.io/json"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

// A Document is one object, and where it was read: "file:line".
type Document struct {
	Object kinds.Object
	Place  string
}

// A Note says what was passed over.
type Note struct{ Object, Field, Message string }

// Contents is what has been read so far.
type Contents struct {
	Documents []Document
	Notes     []Note
}

// Read adds the objects in r, which name stands for in messages.
func (c *Contents) Read(name string, r io.Reader) error {
	text, err := readText(r)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	for _, chunk := range split(text) {
		place := fmt.Sprintf("%s:%d", name, chunk.contentLine())
		values, duplicates, err := chunk.toJSON()
		if duplicates != "" {
			c.Notes = append(c.Notes, Note{Object: place, Message: "the last of the repeated keys is used: " + duplicates})
		}
		for i := 0; err == nil && i < len(values); i++ {
			err = c.add(place, values[i], metav1.TypeMeta{})
		}
		if err != nil {
			return fmt.Errorf("%s: %w", place, err)
		}
	}
	return nil
}

type header struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Items []json.RawMessage `json:"items"`
}

// add decodes one value. The items of a typed list may leave their type to it.
func (c *Contents) add(place string, value json.RawMessage, implied metav1.TypeMeta) error {
	if string(value) == "null" {
		return nil
	}
	if value[0] != '{' {
		return fmt.Errorf("expected a Kubernetes object, found %.40s", value)
	}
	h := header{TypeMeta: implied}
	if err := strictjson.UnmarshalCaseSensitivePreserveInts(value, &h); err != nil {
		return err
	}
	if itemKind, isList := strings.CutSuffix(h.Kind, "List"); isList && h.Metadata.Name == "" {
		for i, item := range h.Items {
			if err := c.add(place, item, metav1.TypeMeta{APIVersion: h.APIVersion, Kind: itemKind}); err != nil {
				return fmt.Errorf("items[%d]: %w", i, err)
			}
		}
		return nil
	}
	resource, err := resourceOf(h.TypeMeta)
	if err != nil {
		return err
	}
	if resource == nil {
		custom := &kinds.Custom{}
		if _, err := kinds.Unmarshal(value, custom); err != nil {
			return fmt.Errorf("%s %s: %w", h.Kind, h.Metadata.Name, err)
		}
		custom.TypeMeta = h.TypeMeta
		c.Documents = append(c.Documents, Document{custom, place})
		return nil
	}
	obj := resource.New()
	unknown, err := strictjson.UnmarshalStrict(value, obj, strictjson.DisallowUnknownFields)
	if err != nil {
		return fmt.Errorf("%s %s: %w", h.Kind, h.Metadata.Name, err)
	}
	for _, problem := range unknown {
		note := Note{Object: resource.Describe(obj.GetNamespace(), obj.GetName()), Message: "is an unknown field: it is ignored"}
		if field, ok := problem.(strictjson.FieldError); ok { //nolint:errorlint // the library returns them bare
			note.Field = field.FieldPath()
		}
		c.Notes = append(c.Notes, note)
	}
	obj.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	c.Documents = append(c.Documents, Document{obj, place})
	return nil
}

// resourceOf returns nil for a kind of a group that client-go does not have, such as a custom one.
func resourceOf(t metav1.TypeMeta) (*kinds.Resource, error) {
	if t.Kind == "" || t.APIVersion == "" {
		return nil, errors.New("the object needs both apiVersion and kind")
	}
	gv, err := schema.ParseGroupVersion(t.APIVersion)
	if err != nil {
		return nil, fmt.Errorf("apiVersion: %w", err)
	}
	resource := kinds.ForKind(gv.WithKind(t.Kind))
	switch {
	case resource != nil && !resource.Stored:
		return nil, fmt.Errorf("a %s is a request, not an object that can be stored", t.Kind)
	case resource != nil && (resource.Stable() || resource.Successor() == nil):
		return resource, nil
	case resource != nil:
		return nil, fmt.Errorf("%s %s is no longer served: use %s", gv, t.Kind, resource.Successor().GroupVersion())
	case strings.Contains(gv.Group, ".") && !scheme.Scheme.IsGroupRegistered(gv.Group) && gv.Group != kinds.For[*kinds.CRD]().Group:
		return nil, nil
	}
	err = fmt.Errorf("there is no kind %q in %s", t.Kind, gv)
	if similar := kinds.Named(t.Kind); similar != nil {
		err = fmt.Errorf("%w: use %s %s", err, similar.GroupVersion(), similar.Kind)
	}
	return nil, err
}
