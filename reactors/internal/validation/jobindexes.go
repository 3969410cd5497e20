package validation

import (
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// indexRanges are indexes of a Job, in increasing order.
type indexRanges []indexRange

type indexRange struct{ first, last int }

// jobIndexes reads a list such as "1,3-5", which is at a child of parent.
func jobIndexes(text string, completions int32, parent *field.Path, child string) (indexRanges, field.ErrorList) {
	ranges, err := parseIndexRanges(text, int(completions))
	if err != nil {
		return nil, field.ErrorList{field.Invalid(parent.Child(child), text, fmt.Sprintf("error parsing %s: %v", child, err))}
	}
	return ranges, nil
}

func parseIndexRanges(text string, completions int) (ranges indexRanges, _ error) {
	if text == "" {
		return nil, nil
	}
	previous := -1
	for fragment := range strings.SplitSeq(text, ",") {
		if strings.Count(fragment, "-") > 1 {
			return nil, fmt.Errorf("the fragment %q violates the requirement that an index interval can have at most two parts separated by '-'", fragment)
		}
		var ends []int
		for end := range strings.SplitSeq(fragment, "-") {
			index, err := strconv.Atoi(end)
			switch {
			case err != nil:
				return nil, fmt.Errorf("cannot convert string to integer for index: %q", end)
			case index >= completions:
				return nil, fmt.Errorf("too large index: %q", end)
			case index <= previous:
				return nil, fmt.Errorf("non-increasing order, previous: %d, current: %d", previous, index)
			}
			previous, ends = index, append(ends, index)
		}
		ranges = append(ranges, indexRange{ends[0], previous})
	}
	return ranges, nil
}

func (a indexRanges) size() (n int) {
	for _, r := range a {
		n += r.last - r.first + 1
	}
	return n
}

// overlap returns the lowest index that is in both.
func (a indexRanges) overlap(b indexRanges) (index int, ok bool) {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].last < b[0].first:
			a = a[1:]
		case b[0].last < a[0].first:
			b = b[1:]
		default:
			return max(a[0].first, b[0].first), true
		}
	}
	return 0, false
}
