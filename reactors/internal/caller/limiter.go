package caller

import (
	"strings"
	"time"

	"github.com/fakecluster/fakecluster/internal/bubble"
	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/trace"
)

// Calls take no virtual time, so a loop that never sleeps would stop the clock.
// A caller is taken to be in one when, within one instant, one goroutine repeats a
// call idleRepeats times while nothing changes, or any repeat it anyRepeats times.
// Telling goroutines apart is slow, so it starts halfway and takes samples.
const (
	idleRepeats = 100
	sampleEvery = 10
	anyRepeats  = 20_000
	slowDown    = 200 * time.Millisecond // client-go's default of five calls a second
)

// A call is what repeats have in common.
type call struct {
	verb                         trace.Verb
	resource                     *kinds.Resource
	subresource, namespace, name string
	labels, fields               string
}

func callOf(req *engine.Request) call {
	c := call{verb: req.Verb, resource: req.Resource, subresource: req.Subresource, namespace: req.Namespace, name: req.Name}
	if req.List != nil {
		c.labels, c.fields = req.List.LabelSelector, req.List.FieldSelector
	}
	return c
}

func (c call) String() string {
	return strings.TrimSuffix(string(c.verb)+" "+c.resource.Resource+"/"+c.subresource, "/")
}

type repeats struct {
	idle, all   int
	revision    uint64
	byGoroutine map[string]int // idle repeats, from halfway
	looping     bool
}

type limiter struct {
	instant time.Time
	repeats map[call]repeats
	// slowed has, for each call in a loop, when it last returned. It stays slowed
	// for as long as it is repeated at once.
	slowed map[call]time.Time
}

// spinning reports whether the call must wait before it is made.
func (l *limiter) spinning(c call, now time.Time) bool {
	if last, ok := l.slowed[c]; ok {
		if !now.After(last) {
			return true
		}
		delete(l.slowed, c)
	}
	if r := l.repeats[c]; !now.Equal(l.instant) || r.all < anyRepeats && !r.looping {
		return false
	}
	if l.slowed == nil {
		l.slowed = map[call]time.Time{}
	}
	l.slowed[c] = now
	return true
}

// count notes a call that has returned, and the store's revision after it.
func (l *limiter) count(c call, now time.Time, revision uint64, failed bool) {
	if _, ok := l.slowed[c]; ok {
		l.slowed[c] = now
		return
	}
	if l.repeats == nil || !now.Equal(l.instant) {
		l.begin(now)
	}
	r := l.repeats[c]
	if r.revision != revision {
		r.idle, r.byGoroutine, r.looping = 0, nil, false
	}
	if c.verb != trace.Create || c.subresource != "" || failed { // each create that succeeds makes a new object
		r.all++
	}
	if r.idle, r.revision = r.idle+1, revision; r.idle == idleRepeats/2 {
		r.byGoroutine = map[string]int{}
	} else if r.byGoroutine != nil && r.idle%sampleEvery == 0 {
		id := bubble.GoroutineID()
		r.byGoroutine[id] += sampleEvery
		r.looping = r.byGoroutine[id] >= idleRepeats/2
	}
	l.repeats[c] = r
}

// begin starts the counts of a new instant. A poller's small map is used again; one that a burst has grown is let go.
func (l *limiter) begin(now time.Time) {
	const small = 8
	if l.instant = now; l.repeats == nil || len(l.repeats) > small {
		l.repeats = map[call]repeats{}
	}
	clear(l.repeats)
}
