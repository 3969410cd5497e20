package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"sigs.k8s.io/yaml"
)

const maxBytes = 512 << 20

// readText returns UTF-8, from UTF-8 or from UTF-16 with a byte-order mark.
func readText(r io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if len(text) > maxBytes {
		return nil, fmt.Errorf("larger than the limit of %d MiB", maxBytes>>20)
	}
	if !bytes.Contains(text, []byte("\n")) {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	return text, err
}

// A chunk is the text of one YAML document.
type chunk struct {
	text []byte
	line int // of its first byte
}

// split cuts at the lines that start or end a document, which is also how kubectl does it.
func split(text []byte) []chunk {
	chunks := []chunk{{line: 1}}
	number := 0
	for line := range bytes.Lines(text) {
		number++
		line = bytes.TrimPrefix(line, []byte("\ufeff")) // files that were joined keep their marks
		if marker := string(line[:min(3, len(line))]); (marker == "---" || marker == "...") && (len(line) == 3 || line[3] <= ' ' || line[3] == '#') {
			chunks, line = append(chunks, chunk{line: number}), bytes.TrimLeft(line[3:], " \t")
		} else if bytes.HasPrefix(line, []byte("%YAML")) {
			line = []byte("\n")
		}
		last := &chunks[len(chunks)-1]
		last.text = append(last.text, line...)
	}
	return chunks
}

// contentLine returns the number of the first line that is neither blank nor a comment.
func (c chunk) contentLine() int {
	number := c.line
	for line := range bytes.Lines(c.text) {
		if line = bytes.TrimSpace(line); len(line) > 0 && line[0] != '#' {
			break
		}
		number++
	}
	return number
}

// toJSON returns the chunk's values: one, unless it is a stream of JSON objects.
// duplicates describes any repeated YAML keys.
func (c chunk) toJSON() (values []json.RawMessage, duplicates string, err error) {
	if values, err := jsonStream(c.text); len(values) > 0 {
		return values, "", err
	}
	value, err := yaml.YAMLToJSONStrict(c.text)
	if err == nil {
		return []json.RawMessage{value}, "", nil
	}
	// Read it again in its place in the file, so that messages have the file's line numbers.
	inPlace := append(bytes.Repeat([]byte("\n"), c.line-1), c.text...)
	if value, err = yaml.YAMLToJSON(inPlace); err != nil {
		return nil, "", err
	}
	_, err = yaml.YAMLToJSONStrict(inPlace)
	duplicates = strings.Join(strings.Fields(strings.TrimPrefix(fmt.Sprint(err), "yaml: unmarshal errors:")), " ")
	if strings.Contains(duplicates, `key "kind" already`) && strings.Contains(duplicates, `key "metadata" already`) {
		return nil, "", errors.New(`two objects run together: put a line "---" between them`)
	}
	return []json.RawMessage{value}, duplicates, nil
}

// jsonStream returns nothing if text does not start with a JSON object.
func jsonStream(text []byte) (values []json.RawMessage, err error) {
	for text = bytes.TrimSpace(text); len(text) > 0; text = bytes.TrimSpace(text) {
		if text[0] == '#' {
			_, text, _ = bytes.Cut(text, []byte("\n"))
			continue
		}
		if text[0] != '{' {
			return values, fmt.Errorf("unexpected text after a JSON object: %.40q", text)
		}
		var value json.RawMessage
		decoder := json.NewDecoder(bytes.NewReader(text))
		if err := decoder.Decode(&value); err != nil {
			return values, fmt.Errorf("JSON object %d: %w", len(values)+1, err)
		}
		values, text = append(values, value), text[decoder.InputOffset():]
	}
	return values, nil
}
