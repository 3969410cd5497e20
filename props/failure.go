package props

import (
	"fmt"
	"strings"
)

// A Failure is a scenario that violates a property.
type Failure struct {
	// Property is the first that was violated.
	Property Property
	Message  string
	Scenario Scenario
	// Nodes and Pods count those of the cluster when the code started, and those that changes added.
	Nodes, Pods int
	// Timeline has the few things that led to the failure, one to a line.
	Timeline []string
	// Seed makes [Check.Find] try first the scenario that this one was shrunk from.
	Seed uint64
	// Flaky is true if the scenario also passed once. The order of the code's own goroutines is outside the seed.
	Flaky bool
}

// String returns the failure for a person. The YAML in it is a scenario file.
func (f *Failure) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s: %s\n\nThe scenario has %s and %s:\n\n%s\n", f.Property, f.Message, count(f.Nodes, "node"), count(f.Pods, "pod"), indent(f.Scenario.String()))
	if len(f.Timeline) > 0 {
		fmt.Fprintf(&out, "\nWhat happened:\n%s\n", indent(strings.Join(f.Timeline, "\n")))
	}
	if f.Flaky {
		out.WriteString("\nIt does not fail every time: the code depends on something outside the seed, such as the order of its goroutines.\n")
	}
	return out.String()
}

func indent(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n  ")
}
