package conformance

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// edits are values by path.
type edits map[string]json.RawMessage

// edited returns the document with each value set at its path, such as
// spec.containers.0.image. An index one past the end appends, and null removes.
func edited(document json.RawMessage, changes edits) json.RawMessage {
	for _, path := range slices.Sorted(maps.Keys(changes)) {
		document = withValue(document, strings.Split(path, "."), changes[path])
	}
	return document
}

func withValue(document json.RawMessage, path []string, value json.RawMessage) json.RawMessage {
	if len(path) == 0 {
		return value
	}
	if document == nil {
		document = null
	}
	remove := len(path) == 1 && bytes.Equal(value, null)
	if i, err := strconv.Atoi(path[0]); err == nil {
		var items []json.RawMessage
		check(json.Unmarshal(document, &items))
		if i == len(items) {
			items = append(items, nil)
		}
		if items[i] = withValue(items[i], path[1:], value); remove {
			items = slices.Delete(items, i, i+1)
		}
		return must(json.Marshal(items))
	}
	var fields edits
	if check(json.Unmarshal(document, &fields)); fields == nil {
		fields = edits{}
	}
	if fields[path[0]] = withValue(fields[path[0]], path[1:], value); remove {
		delete(fields, path[0])
	}
	return must(json.Marshal(fields))
}

var null = json.RawMessage("null")

// valueAt returns what is at a path, or null.
func valueAt(document json.RawMessage, path string) json.RawMessage {
	for part := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		var items []json.RawMessage
		var fields edits
		if i, err := strconv.Atoi(part); err == nil && json.Unmarshal(document, &items) == nil && i < len(items) {
			document = items[i]
		} else if json.Unmarshal(document, &fields) == nil && fields[part] != nil {
			document = fields[part]
		} else {
			return null
		}
	}
	return document
}
