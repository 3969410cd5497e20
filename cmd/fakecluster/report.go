package main

import (
	"bytes"
	"fmt"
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
func (f *reportFlags) check(inputs []string) error {
	if f.path == "" {
		return nil
	}
	if !slices.Contains([]string{".html", ".htm"}, strings.ToLower(filepath.Ext(f.path))) {
		return fmt.Errorf("--report must end in .html, as %q does not", f.path)
	}
	return f.file().check(inputs...)
}

func (f *reportFlags) file() outFile { return outFile{"--report", f.path, 0o666} }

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
	if err := f.file().write(html); err != nil {
		return err
	}
	_, _ = fmt.Fprintln(cmd.ErrOrStderr(), "The timeline is in", printable(f.path))
	return nil
}
