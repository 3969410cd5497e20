package manifest

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	yamlnode "go.yaml.in/yaml/v3"
)

// A source is the text of one YAML document or JSON value.
type source struct {
	file string
	line int // of its first byte
	text []byte
}

// contentLine returns the number of the first line that is neither blank nor a comment.
func (s *source) contentLine() int {
	number := s.line
	for line := range bytes.Lines(s.text) {
		if line = bytes.TrimSpace(line); len(line) > 0 && line[0] != '#' {
			break
		}
		number++
	}
	return number
}

// A Place is where an object was read.
type Place struct {
	source *source
	path   string // within the source, such as "items[2]"
}

func (p Place) child(step string) Place { return Place{p.source, p.path + step} }

// File returns the name of the file.
func (p Place) File() string { return p.source.file }

// Of returns "file:line" for a field such as "spec.containers[0].image" or, if that is
// not there, for as much of it as is. It parses the document again.
func (p Place) Of(field string) string { return p.locator()(field) }

// locator is Of for several fields.
func (p Place) locator() func(field string) string {
	var root yamlnode.Node
	return func(field string) string {
		line := p.source.contentLine()
		if path := p.path + "." + field; path != "." && (len(root.Content) > 0 || yamlnode.Unmarshal(p.source.text, &root) == nil && len(root.Content) > 0) {
			line = p.source.line + lineOf(root.Content[0], path) - 1
		}
		return fmt.Sprintf("%s:%d", p.source.file, line)
	}
}

// Errorf returns an error that starts with the place of a field.
func (p Place) Errorf(field, format string, args ...any) error {
	return fmt.Errorf("%s: %w", p.Of(field), fmt.Errorf(format, args...))
}

func lineOf(node *yamlnode.Node, path string) int {
	for line := node.Line; ; {
		var step string
		if step, path = firstStep(path); step == "" {
			return line
		}
		if node.Alias != nil {
			node = node.Alias
		}
		label, child := childOf(node, step)
		if child == nil {
			return line
		}
		line, node = label.Line, child
	}
}

// firstStep cuts a name, or what is between brackets, off a path.
func firstStep(path string) (step, rest string) {
	path = strings.TrimLeft(path, ".")
	if inner, ok := strings.CutPrefix(path, "["); ok {
		step, rest, _ = strings.Cut(inner, "]")
		return step, rest
	}
	if i := strings.IndexAny(path, ".["); i >= 0 {
		return path[:i], path[i:]
	}
	return path, ""
}

// childOf returns a key and its value, or an item twice.
func childOf(node *yamlnode.Node, step string) (label, child *yamlnode.Node) {
	if i, err := strconv.Atoi(step); node.Kind == yamlnode.SequenceNode && err == nil && i >= 0 && i < len(node.Content) {
		return node.Content[i], node.Content[i]
	}
	for i := len(node.Content) - 2; node.Kind == yamlnode.MappingNode && i >= 0; i -= 2 {
		if node.Content[i].Value == step {
			return node.Content[i], node.Content[i+1]
		}
	}
	return nil, nil
}
