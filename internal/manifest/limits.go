package manifest

import (
	"fmt"
	"regexp"

	yamlnode "go.yaml.in/yaml/v3"
)

const (
	maxBytes = 512 << 20
	maxDepth = 200
	// maxAliased bounds the text that the aliases of one document stand for.
	maxAliased = 4 << 20
)

var (
	errTooLarge   = fmt.Errorf("larger than the limit of %d MiB", maxBytes>>20)
	errTooDeep    = fmt.Errorf("nested deeper than the limit of %d levels", maxDepth)
	errTooAliased = fmt.Errorf("its YAML aliases expand beyond the limit of %d MiB", maxAliased>>20)
)

// checkDepth takes valid JSON.
func checkDepth(data []byte) error {
	if _, depth := extent(data); depth > maxDepth {
		return errTooDeep
	}
	return nil
}

var anchor, alias = regexp.MustCompile(`&[\w-]+[\s\[{]`), regexp.MustCompile(`\*[\w-]`)

// checkAliases measures what the aliases stand for, without expanding them. It leaves bad syntax to the decoder.
func checkAliases(text []byte) error {
	var root yamlnode.Node
	if !anchor.Match(text) || !alias.Match(text) || yamlnode.Unmarshal(text, &root) != nil {
		return nil
	}
	aliased, sizes := 0, map[*yamlnode.Node]int{}
	var measure func(*yamlnode.Node) int
	measure = func(node *yamlnode.Node) int {
		if node.Alias != nil { // its anchor came earlier
			aliased += sizes[node.Alias]
			return sizes[node.Alias]
		}
		size := len(node.Value) + len(`"",`)
		for i := 0; i < len(node.Content) && aliased <= maxAliased; i++ {
			size += measure(node.Content[i])
		}
		if node.Anchor != "" {
			sizes[node] = size
		}
		return size
	}
	if measure(&root); aliased > maxAliased {
		return errTooAliased
	}
	return nil
}
