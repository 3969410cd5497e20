package props_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fakecluster/fakecluster/props"
)

var zooSeeds = flag.Int("zoo.seeds", 1, "the number of seeds on which each wrong program of the zoo is checked")

// An animal is a program with one subtle fault.
type animal struct {
	name string
	// check returns its check with default settings, plus the options.
	check func(...props.Option) *props.Check
	// want has the properties that the fault may break first.
	want []props.Property
}

// runZoo checks that each animal is caught on 19 seeds in 20, and logs a row of the table in docs/zoo.md for each.
func runZoo(t *testing.T, animals []animal) {
	for _, a := range animals {
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			var scenarios, nodes, pods []int
			var found []string
			for seed := range *zooSeeds {
				result := a.check(props.WithSeed(uint64(seed + 1))).Find(t)
				if f := result.Failure; f != nil {
					require.Contains(t, a.want, f.Property, "%s", f)
					scenarios, nodes, pods = append(scenarios, result.Coverage.Scenarios), append(nodes, f.Nodes), append(pods, f.Pods)
					found = append(found, fmt.Sprintf("`%s`", f.Property))
				}
			}
			require.GreaterOrEqual(t, 20*len(found), 19**zooSeeds, "it was caught on %d of %d seeds", len(found), *zooSeeds)
			caught := len(found)
			slices.Sort(found)
			t.Logf("| %s | %s | %d of %d | %d | %d | %d |", a.name, strings.Join(slices.Compact(found), ", "), caught, *zooSeeds, median(scenarios), median(nodes), median(pods))
			require.LessOrEqual(t, median(nodes), 2)
			require.LessOrEqual(t, median(pods), 4)
		})
	}
}

// median takes the upper one of an even number.
func median(values []int) int { return slices.Sorted(slices.Values(values))[len(values)/2] }
