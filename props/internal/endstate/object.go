package endstate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

// An Object has a value for the path of each of its fields.
type Object map[string]string

// Flatten returns the fields that should be the same in any run.
func (n *Names) Flatten(fields kinds.Fields, generation int64) Object {
	flat := Object{}
	n.flatten(flat, "", fields, generation)
	return flat
}

func (n *Names) flatten(into Object, path string, value any, generation int64) {
	switch value := value.(type) {
	case nil:
	case kinds.Fields:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			at := strings.TrimPrefix(path+"."+n.Plain(key), ".")
			switch {
			case key == "observedGeneration" && value[key] == any(generation):
				into[at] = "up to date"
			case key == "observedGeneration":
				into[at] = "out of date"
			case !incidental(key):
				n.flatten(into, at, value[key], generation)
			}
		}
	case []any:
		items := make([]Object, len(value))
		for i, item := range value {
			items[i] = Object{}
			n.flatten(items[i], "item", item, generation)
		}
		if field := path[strings.LastIndex(path, ".")+1:]; field == "conditions" || field == "finalizers" || field == "ownerReferences" {
			slices.SortFunc(items, compare)
		}
		for i, item := range items {
			for at, text := range item {
				into[fmt.Sprintf("%s[%d]%s", path, i, strings.TrimPrefix(at, "item"))] = text
			}
		}
	case string:
		into[path] = fmt.Sprintf("%q", n.Plain(value))
	default:
		into[path] = fmt.Sprint(value)
	}
}

// incidental reports whether a field tells of placement, or of the way by which the state was reached.
func incidental(key string) bool {
	switch key {
	case "managedFields", "nodeName", "nodePort", "healthCheckNodePort", "restartCount", "containerID", "lastState",
		"deployment.kubernetes.io/revision", "volume.kubernetes.io/selected-node":
		return true
	}
	key = strings.ToLower(strings.ReplaceAll(key, "-", ""))
	return strings.HasSuffix(key, "generation") || strings.HasSuffix(key, "resourceversion")
}

// compare puts conditions in the order of their types, and the rest in any fixed order.
func compare(a, b Object) int {
	return strings.Compare(a["item.type"]+fmt.Sprint(a), b["item.type"]+fmt.Sprint(b))
}
