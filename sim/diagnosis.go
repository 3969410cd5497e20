package sim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
)

const linesPerSection = 12

// Diagnosis describes the cluster for a person: its violations, unhealthy objects and warnings,
// and the last faults, refusals and writes. [Test] logs it when a test fails; with [New],
// log it yourself. The wording may change.
func (c *Cluster) Diagnosis() string {
	var violations, unhealthy, warnings []string
	var faults, refusals, writes []TraceEntry
	var elapsed time.Duration
	c.engine.Read(func() {}) // catches up, where that is possible
	err := c.engine.Peek(func() {
		unhealthy, elapsed = c.unhealthy(), c.engine.Loop.Now().Sub(c.start)
		for entry := range c.engine.Trace.Latest() {
			if entry.Err != nil {
				refusals = append(refusals, newTraceEntry(entry))
			} else if entry.Verb == trace.Fault {
				faults = append(faults, newTraceEntry(entry))
			} else if cameWith := entry.Simulated && entry.Time.Equal(c.start); entry.Revision != 0 && !cameWith {
				writes = append(writes, newTraceEntry(entry))
			}
		}
		for _, v := range c.violations {
			violations = append(violations, v.String())
		}
		for _, w := range c.engine.Warnings() {
			warnings = append(warnings, Warning(w).String())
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
	writeSection(&out, "last writes", lastLines(writes))
	return out.String()
}

// unhealthy lists pods last, since there may be many.
func (c *Cluster) unhealthy() []string {
	var others, pods []string
	for _, resource := range kinds.All() {
		if resource.Kind == "Event" || resource.Storage() != resource {
			continue
		}
		for _, obj := range store.Sort(c.engine.Store.Table(resource).Select(store.Query{})) {
			summary, healthy := summarise(obj)
			if healthy {
				continue
			}
			line := strings.TrimSuffix(resource.Describe(obj.GetNamespace(), obj.GetName())+": "+summary+": "+complaint(obj), ": ")
			if resource.Kind == "Pod" {
				pods = append(pods, line)
			} else {
				others = append(others, line)
			}
		}
	}
	if len(pods) > 0 && len(others) > linesPerSection/2 {
		return slices.Concat(others[:linesPerSection/2], pods, others[linesPerSection/2:])
	}
	return append(others, pods...)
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
		line := entry.String()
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
