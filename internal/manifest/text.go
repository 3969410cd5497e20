package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"sigs.k8s.io/yaml"
)

// readText returns UTF-8, from UTF-8 or from UTF-16 with a byte-order mark.
func readText(r io.Reader) ([]byte, error) {
	var text bytes.Buffer
	if _, err := text.ReadFrom(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxBytes+1)); err != nil {
		return nil, err
	}
	switch all := text.Bytes(); {
	case len(all) > maxBytes:
		return nil, errTooLarge
	case !bytes.Contains(all, []byte("\n")):
		return bytes.ReplaceAll(all, []byte("\r"), []byte("\n")), nil
	default:
		return all, nil
	}
}

// split cuts at the lines that start or end a document, which is also how kubectl does it.
// It leaves out the logs that kubectl cluster-info dump puts among its objects. The documents take the place of text.
func split(file string, text []byte) ([]*source, error) {
	var documents []*source
	number, inLog, last := 0, false, &source{file: file, line: 1, text: text[:0]}
	cut := func(line int) {
		if len(bytes.TrimSpace(last.text)) > 0 {
			documents = append(documents, last)
		}
		next := &source{file: file, line: line, text: last.text[len(last.text):]}
		last.text, last = slices.Clip(last.text), next
	}
	for line := range bytes.Lines(text) {
		number++
		line = bytes.TrimPrefix(line, []byte("\ufeff")) // files that were joined keep their marks
		switch marker := string(line[:min(3, len(line))]); {
		case inLog || bytes.HasPrefix(line, []byte("==== START logs for ")):
			inLog = !bytes.Contains(line, []byte("==== END logs for "))
			cut(number + 1)
			continue
		case !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0:
			return nil, fmt.Errorf("%s:%d: the text is neither UTF-8 nor UTF-16 with a byte-order mark: save it as UTF-8", file, number)
		case (marker == "---" || marker == "...") && (len(line) == 3 || line[3] <= ' ' || line[3] == '#'):
			cut(number)
			line = bytes.TrimLeft(line[3:], " \t")
		case bytes.HasPrefix(line, []byte("%YAML")):
			line = []byte("\n")
		}
		last.text = append(last.text, line...)
	}
	cut(0)
	return documents, nil
}

// A value is JSON, and where it was read.
type value struct {
	json  json.RawMessage
	place Place
}

// values returns the values of a document: one, unless it is a stream of JSON objects.
func (c *Contents) values(s *source) ([]value, error) {
	if values, err := jsonStream(s); len(values) > 0 {
		return values, err
	}
	place := Place{source: s}
	if err := checkAliases(s.text); err != nil {
		return nil, place.Errorf("", "%w", err)
	}
	data, strictErr := yaml.YAMLToJSONStrict(s.text)
	if strictErr == nil {
		return []value{{data, place}}, nil
	}
	data, err := yaml.YAMLToJSON(s.text)
	if err != nil {
		return nil, s.syntaxError(err)
	}
	repeated := strings.Join(strings.Fields(strings.TrimPrefix(strictErr.Error(), "yaml: unmarshal errors:")), " ")
	if strings.Contains(repeated, `key "kind" already`) && strings.Contains(repeated, `key "metadata" already`) {
		return nil, place.Errorf("", `two objects run together: put a line "---" between them`)
	}
	if !bytes.Contains(s.text, []byte("<<:")) { // overriding a merged key is no mistake
		repeated = lineNumber.ReplaceAllStringFunc(repeated, func(words string) string { return fmt.Sprintf("line %d: ", s.lineIn(words)) })
		c.Notes = append(c.Notes, Note{Object: place.Of(""), Message: "the last of the repeated keys is used: " + repeated})
	}
	return []value{{data, place}}, nil
}

var lineNumber = regexp.MustCompile(`line (\d+): `)

// lineIn returns the line of the file that a message of the YAML parser is about.
func (s *source) lineIn(message string) int {
	match := lineNumber.FindStringSubmatch(message)
	if match == nil {
		return s.contentLine()
	}
	n, _ := strconv.Atoi(match[1])
	return s.line + n - 1
}

func (s *source) syntaxError(err error) error {
	problem := errors.New(lineNumber.ReplaceAllString(err.Error(), ""))
	if strings.Contains(err.Error(), "exceeded max depth") {
		problem = errTooDeep
	} else if hint := syntaxHint(s.text); hint != "" {
		problem = fmt.Errorf("%w; %s", problem, hint)
	}
	return fmt.Errorf("%s:%d: %w", s.file, s.lineIn(err.Error()), problem)
}

// syntaxHint names a common cause of bad syntax that the text has, or returns "".
func syntaxHint(text []byte) string {
	for _, cause := range []struct{ pattern, hint string }{
		{"(?m)^```", "remove the Markdown fence"},
		{`\{\{`, "if this is a template, " + renderChart},
		{`(?m)^\s*//`, "JSON has no comments"},
		{`\x{a0}`, "replace the no-break spaces with plain ones"},
		{`(?m)^ *\t`, "YAML is indented with spaces, not tabs"},
	} {
		if regexp.MustCompile(cause.pattern).Match(text) {
			return cause.hint
		}
	}
	return ""
}

// jsonStream returns nothing if the text does not start with a JSON object.
func jsonStream(s *source) (values []value, err error) {
	text, line := s.text, s.line
	advance := func(n int) { line, text = line+bytes.Count(text[:n], []byte("\n")), text[n:] }
	for {
		switch advance(len(text) - len(bytes.TrimLeft(text, " \t\r\n"))); {
		case len(text) == 0:
			return values, nil
		case text[0] == '#':
			comment, _, _ := bytes.Cut(text, []byte("\n"))
			advance(len(comment))
			continue
		case text[0] != '{':
			return values, fmt.Errorf("%s:%d: unexpected text after a JSON object: %.40q", s.file, line, text)
		}
		end, _ := extent(text)
		if !json.Valid(text[:end]) {
			err := json.NewDecoder(bytes.NewReader(text)).Decode(new(json.RawMessage))
			if syntax := new(json.SyntaxError); errors.As(err, &syntax) {
				advance(min(int(syntax.Offset), len(text)))
			}
			return values, fmt.Errorf("%s:%d: JSON object %d: %w", s.file, line, len(values)+1, err)
		}
		values = append(values, value{text[:end], Place{source: &source{file: s.file, line: line, text: text[:end]}}})
		advance(end)
	}
}
