package sim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fakecluster/fakecluster/internal/trace"
)

const (
	linesPerSection = 12
	chainsShown     = 8
	eventsShown     = 6
)

// routineEvents come with every start of a container, and would crowd the others out.
var routineEvents = []string{"Pulling", "Pulled", "Created", "Started"}

// Diagnosis describes the cluster for a person: its violations, why objects are unhealthy (see [Cluster.Explain]),
// its warnings, and the last faults, refusals, events and writes. [Test] logs it when a test fails; with [New],
// log it yourself. The wording may change.
func (c *Cluster) Diagnosis() string {
	var violations, unhealthy, warnings []string
	var faults, refusals, events, writes []TraceEntry
	var elapsed time.Duration
	c.engine.Read(func() {}) // catches up, where that is possible
	err := c.engine.Peek(func() {
		unhealthy, elapsed = c.unhealthy(), c.engine.Loop.Now().Sub(c.start)
		for entry := range c.engine.Trace.Latest() {
			if entry.Err != nil {
				refusals = append(refusals, newTraceEntry(entry))
			} else if entry.Verb == trace.Fault {
				faults = append(faults, newTraceEntry(entry))
			} else if entry.Verb == trace.Event {
				if !slices.Contains(routineEvents, entry.Reason) {
					events = append(events, newTraceEntry(entry))
				}
			} else if cameWith := entry.Simulated && entry.Time.Equal(c.start); entry.Revision != 0 && !cameWith {
				writes = append(writes, newTraceEntry(entry))
			}
		}
		for _, v := range c.violations {
			violations = append(violations, v.String())
		}
		for _, w := range c.warnings() {
			warnings = append(warnings, printable(Warning(w).String()))
		}
	})
	if err != nil {
		return "no diagnosis: " + err.Error()
	}
	var out strings.Builder
	fmt.Fprintf(&out, "after %s of virtual time:", elapsed.Round(time.Millisecond))
	if len(unhealthy) == 0 {
		out.WriteString("\nnothing is unhealthy")
	}
	writeSection(&out, "violations", violations)
	writeSection(&out, "unhealthy", unhealthy)
	writeSection(&out, "warnings", warnings)
	writeSection(&out, "last faults", lastLines(faults))
	writeSection(&out, "last refusals", lastLines(refusals))
	lastEvents := lastLines(events)
	writeSection(&out, "last events", lastEvents[max(0, len(lastEvents)-eventsShown):])
	writeSection(&out, "last writes", lastLines(writes))
	return out.String()
}

// unhealthy gives each chain with its outlook, unless it ends in one that came before.
func (c *Cluster) unhealthy() (lines []string) {
	chains, more := c.explainer().Survey()
	for i, chain := range newChains(chains) {
		if i == chainsShown {
			rest := fmt.Sprintf("and %d more", len(chains)-i)
			if more {
				rest += ", at least"
			}
			return append(lines, rest)
		}
		line := chain.String()
		if !chains[i].Repeats {
			line += "\n    " + chain.Outlook.String()
		}
		lines = append(lines, line)
	}
	return lines
}

// lastLines returns the latest entries, oldest first. One that recurs stands once, at its latest time.
func lastLines(entries []TraceEntry) []string {
	var latest []TraceEntry
	counts := map[string]int{}
	for _, entry := range slices.Backward(entries) {
		text := entry.describe()
		if counts[text] == 0 {
			if len(latest) == linesPerSection {
				break
			}
			latest = append(latest, entry)
		}
		counts[text]++
	}
	var lines []string
	for _, entry := range slices.Backward(latest) {
		line := printable(entry.String())
		if n := counts[entry.describe()]; n > 1 {
			line += fmt.Sprintf(" (%d times)", n)
		}
		lines = append(lines, line)
	}
	return lines
}

func writeSection(out *strings.Builder, title string, lines []string) {
	if len(lines) == 0 {
		return
	}
	fmt.Fprintf(out, "\n%s:\n  %s", title, strings.Join(lines[:min(len(lines), linesPerSection)], "\n  "))
	if len(lines) > linesPerSection {
		fmt.Fprintf(out, "\n  and %d more", len(lines)-linesPerSection)
	}
}
