package timeline

import (
	"strings"
	"time"

	"github.com/fakecluster/fakecluster/internal/ring"
)

const (
	changesKept = 200_000
	longestText = 1000 // bytes
)

type kind int

const (
	nodeKind kind = iota
	podKind
	budgetKind
)

// A subject is one node, pod or budget, from its creation to its removal.
type subject struct {
	serial          int // its place in the order of appearance
	kind            kind
	namespace, name string
	workload        string
	status          status // the latest
}

// A status is what the page shows of a subject over a stretch of time.
type status struct {
	state, node, note string // of a pod; a node has only a state
	healthy, needed   int    // of a budget
	gone              bool
}

// A mark is an eviction, or a run of equal refusals.
type mark struct {
	actor   string
	refusal string // empty if the eviction was accepted
	count   int
	last    time.Time
	dropped bool
}

// A change is a mark, or else a new status.
type change struct {
	time    time.Time
	subject *subject
	status  status
	mark    *mark
}

// A log keeps the latest changes, and the state of the cluster before them.
type log struct {
	start   time.Time
	before  map[*subject]status
	changes ring.Ring[change]
	dropped int
}

func (l *log) setStatus(now time.Time, s *subject, to status) {
	if s.status != to {
		s.status = to
		l.push(change{time: now, subject: s, status: to})
	}
}

func (l *log) push(c change) {
	old, full := l.changes.Push(c)
	if !full {
		return
	}
	l.start = old.time
	l.dropped++
	switch {
	case old.mark != nil:
		old.mark.dropped = true
	case old.status.gone:
		delete(l.before, old.subject)
	default:
		l.before[old.subject] = old.status
	}
}

func clip(text string) string {
	if len(text) <= longestText {
		return text
	}
	return strings.ToValidUTF8(text[:longestText], "") + "…"
}
