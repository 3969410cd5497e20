package main

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/fakecluster/fakecluster/sim"
)

// A page is text for a person. Whatever is put on it is made printable.
type page struct {
	text         strings.Builder
	wide, colour bool
}

// A tone is the terminal's code for a colour.
type tone int

const (
	bad tone = iota + 31
	good
	doubtful
)

func (p *page) line(format string, args ...any) {
	p.text.WriteString(printable(fmt.Sprintf(format, args...)) + "\n")
}

func (p *page) headline(t tone, text string) {
	if text = printable(text); p.colour {
		text = fmt.Sprintf("\x1b[1;%dm%s\x1b[0m", t, text)
	}
	p.text.WriteString(text + "\n")
}

func (p *page) section(title string) { p.text.WriteString("\n" + title + "\n") }

// some shows the first few items, and says how many are left.
func some[T any](p *page, items []T, few int, indent string, show func([]T)) {
	if p.wide || len(items) <= few+1 {
		show(items)
		return
	}
	show(items[:few])
	p.line("%sand %d more (-o wide shows all)", indent, len(items)-few)
}

func (p *page) table(columns string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	some(p, rows, 10, "", func(rows [][]string) {
		var aligned strings.Builder
		w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
		_, _ = fmt.Fprintln(w, columns+"\t") // a Builder does not fail
		for _, row := range rows {
			for _, cell := range row {
				_, _ = fmt.Fprint(w, printable(cell), "\t")
			}
			_, _ = fmt.Fprintln(w)
		}
		_ = w.Flush()
		p.text.WriteString("\n")
		for line := range strings.Lines(aligned.String()) {
			p.text.WriteString(strings.TrimRight(line, " \n") + "\n")
		}
	})
}

func (p *page) chains(indent string, chains []sim.Chain) {
	some(p, chains, 3, indent, func(chains []sim.Chain) {
		for _, chain := range chains {
			p.line("%s%s", indent, chain)
			p.line("%s  %s", indent, forOperators(chain.Outlook.String()))
		}
	})
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// span writes seconds as a duration, to a tenth where they are few.
func span(seconds float64) string {
	d := time.Duration(seconds * float64(time.Second))
	if d < 10*time.Second {
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}
