package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fakecluster/fakecluster/sim"
)

// reportFlags say where the timeline's page goes, if anywhere.
type reportFlags struct{ path string }

func (f *reportFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.path, "report", "", "write the timeline to `FILE.html`, as one self-contained page")
	_ = cmd.MarkFlagFilename("report", "html") // the flag exists
}

// check finds out before the work whether its page could be written. The extension keeps it from replacing a manifest.
func (f *reportFlags) check() error {
	if f.path == "" {
		return nil
	}
	if !slices.Contains([]string{".html", ".htm"}, strings.ToLower(filepath.Ext(f.path))) {
		return fmt.Errorf("--report must end in .html, as %q does not", f.path)
	}
	if info, err := os.Stat(f.path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("--report %s is not a file", f.path)
	}
	draft, err := f.draft(nil)
	if err != nil {
		return err
	}
	return os.Remove(draft)
}

// record starts a timeline if one is wanted, and returns what renders its page.
func (f *reportFlags) record(c *sim.Cluster, title string) (render func() ([]byte, error)) {
	if f.path == "" {
		return func() ([]byte, error) { return nil, nil }
	}
	timeline := c.Record()
	return func() ([]byte, error) {
		var html bytes.Buffer
		err := timeline.WriteHTML(&html, title)
		return html.Bytes(), err
	}
}

// write replaces an earlier report in one step, and only if the command was not interrupted.
func (f *reportFlags) write(cmd *cobra.Command, html []byte) error {
	if err := cmd.Context().Err(); err != nil || f.path == "" {
		return err
	}
	draft, err := f.draft(html)
	if err != nil {
		return err
	}
	if err := os.Rename(draft, f.path); err != nil {
		return errors.Join(err, os.Remove(draft))
	}
	_, _ = fmt.Fprintln(cmd.ErrOrStderr(), "The timeline is in", printable(f.path))
	return nil
}

// draft writes a new file beside the report.
func (f *reportFlags) draft(html []byte) (string, error) {
	path := fmt.Sprintf("%s.%d.tmp", f.path, os.Getpid())
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return "", fmt.Errorf("--report %s cannot be written: %w", f.path, cmp.Or(errors.Unwrap(err), err))
	}
	_, err = file.Write(html)
	if err = errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(path))
	}
	return path, nil
}
