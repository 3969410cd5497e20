package props

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Coverage says what a run of a check met, so that a pass which tested little shows.
type Coverage struct {
	Scenarios int
	// Situations counts the scenarios in which each arose. Those that the check looked for in vain are there with zero.
	Situations map[string]int
}

func newCoverage(situations []string) Coverage {
	c := Coverage{Situations: map[string]int{}}
	for _, situation := range situations {
		c.Situations[situation] = 0
	}
	return c
}

func (c *Coverage) add(situations []string) {
	c.Scenarios++
	for _, situation := range situations {
		c.Situations[situation]++
	}
}

// String returns a table, the commonest situation first.
func (c Coverage) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s:", count(c.Scenarios, "scenario"))
	for _, situation := range slices.SortedFunc(maps.Keys(c.Situations), func(a, b string) int {
		return cmp.Or(c.Situations[b]-c.Situations[a], cmp.Compare(a, b))
	}) {
		if n := c.Situations[situation]; n == 0 {
			fmt.Fprintf(&out, "\n%7s  %s", "never", situation)
		} else {
			fmt.Fprintf(&out, "\n%7d  %s", n, situation)
		}
	}
	return out.String()
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
