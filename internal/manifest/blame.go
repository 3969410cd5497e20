package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// blame explains why decode fails on data. The decoder names no index, and for a quantity or
// a time no field at all, so this looks for the innermost value that fails on its own.
func blame(data json.RawMessage, decode func([]byte) error) (field string, problem error) {
	var before, after string
	try := func(opening string, inner []byte, closing string) error {
		return decode(slices.Concat([]byte(before+opening), inner, []byte(closing+after)))
	}
	for problem = decode(data); ; {
		children, empty := childrenOf(data)
		if len(children) == 0 || try("", []byte(empty), "") != nil {
			return strings.TrimPrefix(field, "."), explain(problem, data)
		}
		i := slices.IndexFunc(children, func(c child) bool { return try(c.opening, c.data, empty[1:]) != nil })
		if i < 0 {
			return strings.TrimPrefix(field, "."), problem
		}
		field, data, before, after = field+children[i].step, children[i].data, before+children[i].opening, empty[1:]+after
		problem = try("", data, "")
	}
}

// A child is a member of an object or a list. opening is the JSON that precedes it when it is the only one.
type child struct {
	step, opening string
	data          json.RawMessage
}

func childrenOf(data json.RawMessage) (children []child, empty string) {
	var items []json.RawMessage
	if json.Unmarshal(data, &items) == nil {
		for i, item := range items {
			children = append(children, child{fmt.Sprintf("[%d]", i), "[", item})
		}
		return children, "[]"
	}
	var members map[string]json.RawMessage
	_ = json.Unmarshal(data, &members) // anything else has no children
	for _, key := range slices.Sorted(maps.Keys(members)) {
		quoted, _ := json.Marshal(key)
		step := "." + key
		if strings.ContainsAny(key, "./") {
			step = "[" + key + "]"
		}
		children = append(children, child{step, "{" + string(quoted) + ":", members[key]})
	}
	return children, "{}"
}

func explain(err error, found json.RawMessage) error {
	var mismatch *json.UnmarshalTypeError
	if !errors.As(err, &mismatch) {
		return fmt.Errorf("%w, found %s", err, describe(found))
	}
	expected, hint := "a number", ""
	switch mismatch.Type.Kind() {
	case reflect.String:
		if expected = "a string"; found[0] != '{' && found[0] != '[' {
			hint = ": put it in quotes"
		}
	case reflect.Bool:
		expected = "true or false"
	case reflect.Int32, reflect.Int64:
		expected = fmt.Sprintf("a whole number (%s)", mismatch.Type.Kind())
	case reflect.Slice:
		if expected = "a list"; mismatch.Type.Elem().Kind() == reflect.Uint8 {
			expected = "a string in base64"
		}
	case reflect.Map, reflect.Struct:
		expected = "a map"
	}
	return fmt.Errorf("expected %s, found %s%s", expected, describe(found), hint)
}

func describe(data json.RawMessage) string {
	switch data[0] {
	case '{':
		return "a map"
	case '[':
		return "a list"
	}
	return fmt.Sprintf("%.40s", data)
}
