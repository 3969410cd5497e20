package job

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
)

const noIndex = -1

func indexOf(pod *corev1.Pod) int {
	return numberIn(pod, batchv1.JobCompletionIndexAnnotation, noIndex)
}

// numberIn reads an annotation that should be a count.
func numberIn(pod *corev1.Pod, annotation string, otherwise int) int {
	if text, ok := pod.Annotations[annotation]; ok {
		if n, err := strconv.ParseInt(text, 10, 32); err == nil && n >= 0 {
			return int(n)
		}
	}
	return otherwise
}

// An indexSet is spans in increasing order, with gaps between them.
type indexSet []span

type span struct{ first, last int }

// parseIndexes reads a list such as "1,3-5". It leaves out what is malformed, or not below limit.
func parseIndexes(text string, limit int) indexSet {
	var spans []span
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
		from, to, _ := strings.Cut(part, "-")
		first, firstErr := strconv.Atoi(from)
		last, lastErr := strconv.Atoi(cmp.Or(to, from))
		if last = min(last, limit-1); firstErr == nil && lastErr == nil && first <= last {
			spans = append(spans, span{first, last})
		}
	}
	return indexSet(nil).with(spans)
}

// with returns the union of s and any spans.
func (s indexSet) with(spans []span) (union indexSet) {
	if len(spans) == 0 {
		return s
	}
	all := slices.Concat(s, spans)
	slices.SortFunc(all, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	for _, next := range all {
		if end := len(union) - 1; end >= 0 && next.first <= union[end].last+1 {
			union[end].last = max(union[end].last, next.last)
		} else {
			union = append(union, next)
		}
	}
	return union
}

func (s indexSet) size() (n int) {
	for _, part := range s {
		n += part.last - part.first + 1
	}
	return n
}

func (s indexSet) has(index int) bool {
	i, _ := slices.BinarySearchFunc(s, index, func(part span, index int) int { return cmp.Compare(part.last, index) })
	return i < len(s) && s[i].first <= index
}

// missing yields in order the indexes below limit that are not in s.
func (s indexSet) missing(limit int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for index, rest := 0, s; index < limit; index++ {
			if len(rest) > 0 && rest[0].first == index {
				index, rest = rest[0].last, rest[1:]
			} else if !yield(index) {
				return
			}
		}
	}
}

// String writes the set as a Job's status has it, in which two neighbours are not a range.
func (s indexSet) String() string {
	var text []byte
	for i, part := range s {
		if i > 0 {
			text = append(text, ',')
		}
		text = strconv.AppendInt(text, int64(part.first), 10)
		switch part.last - part.first {
		case 0:
		case 1:
			text = strconv.AppendInt(append(text, ','), int64(part.last), 10)
		default:
			text = strconv.AppendInt(append(text, '-'), int64(part.last), 10)
		}
	}
	return string(text)
}
