package apiserver

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
)

// weighCopies returns how many of a JSON patch's operations can be applied at once, at least one, and the bytes that
// they copy. It stops once those exceed the limit. The library has only a limit for the whole process,
// so this plays the operations on a copy of the document, as far as it can follow them.
func weighCopies(document []byte, operations jsonpatch.Patch, limit int) (n, copied int) {
	var root any
	if !slices.ContainsFunc(operations, func(op jsonpatch.Operation) bool { return op.Kind() == "copy" }) || json.Unmarshal(document, &root) != nil {
		return len(operations), 0
	}
	for i, op := range operations {
		path, _ := op.Path()
		from, _ := op.From()
		value, _ := op.ValueInterface()
		ok := true
		switch op.Kind() {
		case "remove", "replace":
			_, ok = atPointer(&root, path, removeItem)
		case "move":
			value, ok = atPointer(&root, from, removeItem)
		case "copy":
			if value, ok = atPointer(&root, from, readItem); !ok {
				return i + 1, copied
			}
			data, _ := json.Marshal(value) // it was JSON
			if copied, value = copied+len(data), nil; copied > limit || json.Unmarshal(data, &value) != nil {
				return i + 1, copied
			}
		}
		if ok && op.Kind() != "remove" && op.Kind() != "test" {
			_, ok = atPointer(&root, path, func(parent *any, key string) (any, bool) { return nil, insertItem(parent, key, value) })
		}
		if !ok {
			return i + 1, copied
		}
	}
	return len(operations), copied
}

// atPointer calls f with the last step of a JSON pointer, and the object or array that it is taken in.
func atPointer(node *any, pointer string, f func(parent *any, key string) (any, bool)) (any, bool) {
	_, pointer, _ = strings.Cut(pointer, "/")
	key, _, deeper := strings.Cut(pointer, "/")
	key = strings.ReplaceAll(strings.ReplaceAll(key, "~1", "/"), "~0", "~")
	if !deeper {
		return f(node, key)
	}
	switch parent := (*node).(type) {
	case map[string]any:
		child := parent[key]
		defer func() { parent[key] = child }()
		return atPointer(&child, pointer, f)
	case []any:
		if i, ok := indexBelow(key, len(parent)); ok {
			return atPointer(&parent[i], pointer, f)
		}
	}
	return nil, false
}

// indexBelow reads an index below n. A negative one counts from the end.
func indexBelow(key string, n int) (int, bool) {
	i, err := strconv.Atoi(key)
	if i < 0 {
		i += n
	}
	return i, err == nil && 0 <= i && i < n
}

func readItem(parent *any, key string) (any, bool) {
	if fields, ok := (*parent).(map[string]any); ok {
		return fields[key], true
	}
	items, _ := (*parent).([]any)
	if i, ok := indexBelow(key, len(items)); ok {
		return items[i], true
	}
	return nil, false
}

func removeItem(parent *any, key string) (any, bool) {
	value, ok := readItem(parent, key)
	if fields, isObject := (*parent).(map[string]any); isObject {
		delete(fields, key)
	} else if ok {
		items := (*parent).([]any)
		i, _ := indexBelow(key, len(items))
		*parent = slices.Delete(items, i, i+1)
	}
	return value, ok
}

func insertItem(parent *any, key string, value any) bool {
	if fields, ok := (*parent).(map[string]any); ok {
		fields[key] = value
		return true
	}
	items, isArray := (*parent).([]any)
	if key == "-" {
		key = "-1"
	}
	i, ok := indexBelow(key, len(items)+1)
	if ok && isArray {
		*parent = slices.Insert(items, i, value)
	}
	return ok && isArray
}
