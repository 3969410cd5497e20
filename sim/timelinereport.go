package sim

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// reportsVariable names a folder for the timelines of tests that fail.
const reportsVariable = "FAKECLUSTER_REPORTS"

// report writes a test's page to path, or else into folder if the test failed. It
// leaves the engine alone, whose bubble has ended or is stuck.
func (t *Timeline) report(test *testing.T, path, folder string, seed uint64) {
	test.Helper()
	if t == nil || t.err != nil || path == "" && !test.Failed() {
		return
	}
	if path != "" {
		folder = filepath.Dir(path)
	}
	written, err := t.writeNew(folder, fileName(test.Name()), fmt.Sprintf("%s, seed %d", test.Name(), seed))
	if err == nil && path != "" {
		// Tests that share a path then leave one whole page.
		if err = os.Rename(written, path); err != nil {
			_ = os.Remove(written)
		}
		written = path
	}
	if err != nil {
		test.Errorf("fakecluster: cannot write the timeline: %v", err)
		return
	}
	if absolute, err := filepath.Abs(written); err == nil {
		written = absolute
	}
	test.Logf("fakecluster: timeline in %s", written)
}

// writeNew writes the page under a name that nothing else in folder has.
func (t *Timeline) writeNew(folder, prefix, title string) (string, error) {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(folder, prefix+"-*.html")
	if err != nil {
		return "", err
	}
	_ = file.Chmod(0o644) // not every file system has modes
	if err := errors.Join(t.recorder.WriteHTML(file, title), file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return "", err
	}
	return file.Name(), nil
}

func fileName(test string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, test[:min(len(test), 150)])
}
