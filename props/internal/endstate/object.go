package endstate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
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
		// Several keys may have one stand-in.
		values := map[string][]any{}
		for key, field := range value {
			switch at := strings.TrimPrefix(path+"."+n.Plain(key), "."); {
			case key == "observedGeneration" && field == any(generation):
				into[at] = "up to date"
			case key == "observedGeneration":
				into[at] = "out of date"
			case !incidental(key):
				values[at] = append(values[at], field)
			}
		}
		for at, fields := range values {
			if len(fields) == 1 {
				n.flatten(into, at, fields[0], generation)
			} else {
				n.flattenList(into, at, fields, generation)
			}
		}
	case []any:
		n.flattenList(into, path, value, generation)
	case string:
		into[path] = strconv.Quote(n.anyNode(n.Plain(value)))
	default:
		into[path] = fmt.Sprint(value)
	}
}

// flattenList ignores the order of most lists, which tells only what came first. An item goes by its name if it alone has that.
func (n *Names) flattenList(into Object, path string, list []any, generation int64) {
	items, named := make([]Object, len(list)), map[string]int{}
	for i, item := range list {
		items[i] = Object{}
		n.flatten(items[i], "item", item, generation)
		named[items[i].name()]++
	}
	ordered := slices.Contains([]string{"args", "command", "initContainers"}, path[strings.LastIndex(path, ".")+1:])
	if !ordered {
		slices.SortFunc(items, compare)
	}
	for i, item := range items {
		index := item.name()
		if ordered || index == "" || named[index] > 1 {
			index = strconv.Itoa(i)
		}
		for at, text := range item {
			into[path+"["+index+"]"+strings.TrimPrefix(at, "item")] = text
		}
	}
}

// name returns what tells an item of a list from the others, in quotes, or nothing.
func (o Object) name() string { return cmp.Or(o["item.name"], o["item.type"], o["item.key"]) }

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

// compare gives any fixed order.
func compare(a, b Object) int { return strings.Compare(a.name()+fmt.Sprint(a), b.name()+fmt.Sprint(b)) }
