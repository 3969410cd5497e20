package validation

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

// internalJSON renders a value as the real server's messages do. They show its internal
// types, which have no JSON tags, so each field appears under its Go name.
func internalJSON[T any](value T) json.RawMessage { return untaggedJSON(reflect.ValueOf(value)) }

func untaggedJSON(v reflect.Value) json.RawMessage {
	var parts [][]byte
	switch {
	case v.Kind() == reflect.Pointer && !v.IsNil():
		return untaggedJSON(v.Elem())
	case v.Kind() == reflect.Slice && !v.IsNil():
		for i := range v.Len() {
			parts = append(parts, untaggedJSON(v.Index(i)))
		}
		return fmt.Appendf(nil, "[%s]", bytes.Join(parts, []byte(",")))
	case v.Kind() == reflect.Struct && strings.HasPrefix(v.Type().PkgPath(), "k8s.io/api/"):
		for i := range v.NumField() {
			parts = append(parts, fmt.Appendf(nil, "%q:%s", v.Type().Field(i).Name, untaggedJSON(v.Field(i))))
		}
		return fmt.Appendf(nil, "{%s}", bytes.Join(parts, []byte(",")))
	}
	text, err := json.Marshal(v.Interface())
	if err != nil {
		return json.RawMessage("null")
	}
	return text
}

// immutableStruct refuses any change to a value that messages show in its internal form.
func immutableStruct[T any](value, old T, path *field.Path, detail string) field.ErrorList {
	if kinds.Equal(value, old) {
		return nil
	}
	return field.ErrorList{field.Invalid(path, internalJSON(value), detail)}
}
