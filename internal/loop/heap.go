package loop

import "cmp"

// A timerHeap has four children to a parent, and the keys in its own array, since a large
// cluster's timers are too many for the processor's cache.
type timerHeap []slot

const arity = 4

type slot struct {
	at  int64
	seq uint64
	*timer
}

func compare(a, b slot) int {
	if a.at != b.at {
		return cmp.Compare(a.at, b.at)
	}
	return cmp.Compare(a.seq, b.seq)
}

func (s slot) before(other slot) bool {
	return s.at < other.at || s.at == other.at && s.seq < other.seq
}

func (h *timerHeap) push(s slot) {
	*h = append(*h, s)
	h.raise(s, len(*h)-1)
}

func (h *timerHeap) remove(i int) {
	end := len(*h) - 1
	last := (*h)[end]
	if (*h)[end], *h = (slot{}), (*h)[:end]; i < end {
		h.raise(last, h.lower(last, i))
	}
}

// raise fills the gap at i with s, or with its parents if s belongs further up.
func (h timerHeap) raise(s slot, i int) {
	for i > 0 && s.before(h[(i-1)/arity]) {
		h.put(h[(i-1)/arity], i)
		i = (i - 1) / arity
	}
	h.put(s, i)
}

// lower moves the gap at i down until no child comes before s, and returns where it then is.
func (h timerHeap) lower(s slot, i int) int {
	for first := arity*i + 1; first < len(h); first = arity*i + 1 {
		least := first
		for child := first + 1; child < min(first+arity, len(h)); child++ {
			if h[child].before(h[least]) {
				least = child
			}
		}
		if !h[least].before(s) {
			break
		}
		h.put(h[least], i)
		i = least
	}
	return i
}

func (h timerHeap) put(s slot, i int) { h[i], s.index = s, i }
