package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/spf13/cobra"

	"github.com/fakecluster/fakecluster/sim"
)

// formatVersion changes if a field of the JSON goes or changes its meaning, and not if one is added.
const formatVersion = 1

// A choice is a flag that has one of a few values.
type choice struct {
	value   string
	allowed []string
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return "string" }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("want one of %s", strings.Join(c.allowed, ", "))
	}
	c.value = value
	return nil
}

// addTo adds the flag, whose default is the first value.
func (c *choice) addTo(cmd *cobra.Command, name, short, usage string, allowed ...string) {
	c.value, c.allowed = allowed[0], allowed
	cmd.Flags().VarP(c, name, short, usage+": "+strings.Join(allowed, ", "))
	completeWith(cmd, name, allowed...)
}

type outputFlags struct{ format choice }

func (f *outputFlags) addTo(cmd *cobra.Command) {
	f.format.addTo(cmd, "output", "o", "the `FORMAT`, where wide is text with no list cut short", "text", "wide", "json")
}

// A header starts every JSON document.
type header struct {
	FormatVersion int       `json:"formatVersion"`
	Command       string    `json:"command"`
	Warnings      []warning `json:"warnings"`
}

type warning struct {
	Object  string `json:"object,omitempty"`
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
}

// newHeader also prints the warnings, to standard error.
func newHeader(cmd *cobra.Command, warnings []sim.Warning) header {
	h := header{FormatVersion: formatVersion, Command: cmd.Name(), Warnings: []warning{}}
	for _, w := range warnings {
		h.Warnings = append(h.Warnings, warning{w.Object, w.Field, forOperators(w.Message)})
	}
	_, _ = io.WriteString(cmd.ErrOrStderr(), describeWarnings(warnings))
	return h
}

// print writes the document as JSON, or else the page that describe fills.
func (f *outputFlags) print(cmd *cobra.Command, document any, describe func(*page)) error {
	out := cmd.OutOrStdout()
	if err := cmd.Context().Err(); err != nil {
		return err
	}
	if f.format.value != "json" {
		p := &page{wide: f.format.value == "wide", colour: isTerminal(out) && os.Getenv("NO_COLOR") == ""}
		describe(p)
		_, err := io.WriteString(out, p.text.String())
		return err
	}
	text, err := json.MarshalIndent(document, "", "  ")
	if err == nil {
		_, err = fmt.Fprintln(out, printableLines(string(text)))
	}
	return err
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

// printable escapes, as JSON does, whatever a terminal might obey.
func printable(text string) string { return strings.ReplaceAll(printableLines(text), "\n", `\n`) }

func printableLines(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for _, r := range text {
		if r == '\n' || unicode.IsGraphic(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}
