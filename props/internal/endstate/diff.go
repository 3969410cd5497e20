package endstate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const differencesShown = 10

// A State has objects by kind and name. Those with one generated name share a key.
type State map[string][]Object

// A Difference is a field with two values, or, if Path is empty, an object of which there are two numbers.
type Difference struct{ Object, Path, Want, Got string }

// Diff returns how the named objects differ, in order.
func Diff(want, got State, names []string) (diffs []Difference) {
	for _, name := range names {
		if a, b := len(want[name]), len(got[name]); a != b {
			diffs = append(diffs, Difference{Object: name, Want: fmt.Sprint(a), Got: fmt.Sprint(b)})
			continue
		}
		wanted, found := unmatched(want[name], got[name]), unmatched(got[name], want[name])
		for i, a := range wanted {
			both := maps.Clone(a)
			maps.Copy(both, found[i])
			for _, path := range slices.Sorted(maps.Keys(both)) {
				if a[path] != found[i][path] {
					diffs = append(diffs, Difference{name, path, cmp.Or(a[path], "not set"), cmp.Or(found[i][path], "not set")})
				}
			}
		}
	}
	return diffs
}

// unmatched returns the objects that are left when each of the others has taken one equal.
func unmatched(objects, others []Object) []Object {
	objects = slices.Clone(objects)
	for _, other := range others {
		if i := slices.IndexFunc(objects, func(o Object) bool { return maps.Equal(o, other) }); i >= 0 {
			objects = slices.Delete(objects, i, i+1)
		}
	}
	slices.SortFunc(objects, compare)
	return objects
}

// Without returns the differences that are not at the place of one of the others.
func Without(diffs, others []Difference) []Difference {
	return slices.DeleteFunc(slices.Clone(diffs), func(d Difference) bool {
		return slices.ContainsFunc(others, func(o Difference) bool { return o.Object == d.Object && o.Path == d.Path })
	})
}

// Format returns the first few differences, each on a new line.
func Format(diffs []Difference) string {
	var out strings.Builder
	for _, d := range diffs[:min(len(diffs), differencesShown)] {
		if d.Path == "" {
			fmt.Fprintf(&out, "\n  %s: %s without faults, %s with them", d.Object, d.Want, d.Got)
		} else {
			fmt.Fprintf(&out, "\n  %s: %s is %.100s without faults, %.100s with them", d.Object, d.Path, d.Want, d.Got)
		}
	}
	if len(diffs) > differencesShown {
		fmt.Fprintf(&out, "\n  and %d more", len(diffs)-differencesShown)
	}
	return out.String()
}
