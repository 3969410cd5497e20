package props

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v2"

	"github.com/fakecluster/fakecluster/internal/atomicfile"
	"github.com/fakecluster/fakecluster/internal/manifest"
)

const (
	fileKind = "Scenario"
	// fileVersion is the newest format. Every earlier one must stay readable.
	fileVersion  = 1
	maxFileBytes = 64 << 20
)

// ScenarioFiles replaces each folder among the paths by the .yaml, .yml and .json files directly in it. One that has none is an error.
func ScenarioFiles(paths ...string) ([]string, error) { return manifest.Files(paths) }

// ReadScenario reads a file that [Scenario.Save] wrote, with this or any earlier release. Objects
// of custom kinds come back unstructured. A field that it does not know is an error.
func ReadScenario(path string) (Scenario, error) {
	file, err := os.Open(path)
	if err != nil {
		return Scenario{}, fmt.Errorf("props: read a scenario: %w", err)
	}
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	var s Scenario
	if err = errors.Join(err, file.Close()); err == nil {
		s, err = parseScenario(data)
	}
	if err != nil {
		return Scenario{}, fmt.Errorf("props: %s: %w", path, err)
	}
	return s, nil
}

func parseScenario(data []byte) (Scenario, error) {
	if len(data) > maxFileBytes {
		return Scenario{}, fmt.Errorf("it is larger than the limit of %d MiB", maxFileBytes>>20)
	}
	// The version comes first, since a newer file may differ in any other way.
	var header fileHeader
	switch err := yaml.Unmarshal(data, &header); {
	case err != nil:
		return Scenario{}, fmt.Errorf("it is not a scenario file: %w", plainYAMLError(err))
	case header.Kind != fileKind:
		return Scenario{}, fmt.Errorf(`it is not a scenario file: it needs the line "kind: %s"`, fileKind)
	case header.Version > fileVersion:
		return Scenario{}, fmt.Errorf("its format has version %d, and this release reads up to %d: upgrade fakecluster", header.Version, fileVersion)
	case header.Version < 1:
		return Scenario{}, fmt.Errorf(`it needs a version, such as "version: %d"`, fileVersion)
	}
	var file scenarioV1
	var more yaml.MapSlice
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.SetStrict(true)
	if err := decoder.Decode(&file); err != nil {
		return Scenario{}, plainYAMLError(err)
	}
	for err := error(nil); !errors.Is(err, io.EOF); {
		if err = decoder.Decode(&more); len(more) > 0 || err != nil && !errors.Is(err, io.EOF) {
			return Scenario{}, errors.New("it has a second YAML document, and a file holds one scenario")
		}
	}
	s, err := file.scenario()
	if err != nil {
		return Scenario{}, err
	}
	return s, s.validate()
}

var goTypes = regexp.MustCompile(` (in type|into) (\[\]|\*)*((props|yaml)\.\w+|map\[string\]interface \{\})`)

// plainYAMLError leaves out the names of Go types, which mean nothing to the file's author.
func plainYAMLError(err error) error {
	var mismatch *yaml.TypeError
	if !errors.As(err, &mismatch) {
		return err
	}
	text := goTypes.ReplaceAllString(strings.Join(mismatch.Errors, "; "), "")
	return errors.New(strings.NewReplacer(" not found", " is unknown", "cannot unmarshal", "unexpected").Replace(text))
}

// Save writes the scenario as YAML, and makes the folder if need be. If it fails, a file that was there is untouched.
func (s Scenario) Save(path string) error {
	data, err := s.marshal()
	if err == nil {
		_, err = parseScenario(data)
	}
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o755)
	}
	if err == nil {
		err = atomicfile.Write(path, data, 0o644)
	}
	if err != nil {
		return fmt.Errorf("props: save a scenario: %w", err)
	}
	return nil
}

// String returns what [Scenario.Save] writes.
func (s Scenario) String() string {
	data, err := s.marshal()
	if err != nil {
		return "# the scenario cannot be written: " + err.Error()
	}
	return string(data)
}

func (s Scenario) marshal() ([]byte, error) {
	file, err := newScenarioV1(s)
	if err != nil {
		return nil, err
	}
	return yaml.Marshal(file)
}

func (s Scenario) digest() string {
	sum := sha256.Sum256([]byte(s.String()))
	return hex.EncodeToString(sum[:])
}
