package props

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/ring"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/sim"
)

// A timeline shows so many lines of the state at the start, of the first things that happened, and of the last.
const stateLines, firstLines, lastLines = 8, 6, 14

// A timeline keeps what the code and other users did, the removal of what they wrote, and what became of pods, budgets and nodes.
type timeline struct {
	start   time.Time
	atFirst []kinds.Object

	mu      sync.Mutex
	moments ring.Ring[moment]
	evicted string // the pod whose eviction is being written
}

// A moment is an entry of the trace, or a note at its time.
type moment struct {
	trace.Entry
	note   string
	byUser bool
}

// record starts the timeline.
func (l *timeline) record(st *stage) {
	followed := []*kinds.Resource{kinds.For[*corev1.Node](), kinds.For[*corev1.Pod](), kinds.For[*policyv1.PodDisruptionBudget]()}
	written := map[types.UID]bool{}
	st.read(func() {
		l.start, l.moments = time.Now(), ring.New[moment](trace.Kept)
		for _, resource := range followed {
			l.atFirst = append(l.atFirst, store.Sort(st.engine.Store.Table(resource).Select(store.Query{}))...)
		}
		st.engine.Trace.Subscribe(func(e *trace.Entry) {
			if e.Verb == trace.Event {
				return
			}
			l.mu.Lock()
			defer l.mu.Unlock()
			byUser := !e.Simulated && e.Resource.Kind != "Event" && e.Resource.Kind != "Lease"
			if e.Verb == trace.Evict && e.Err == nil {
				l.evicted = e.Name
			} else if byUser && e.Revision != 0 && (e.Name == l.evicted || e.Resource == followed[2] && e.Subresource == "status") {
				byUser = false
			} else {
				l.evicted = ""
			}
			if e.Revision != 0 && !slices.Contains(followed, e.Resource) {
				if uid := cmp.Or(e.New, e.Old).GetUID(); e.New == nil {
					byUser = byUser || written[uid] // whoever removes it
					delete(written, uid)
				} else if byUser {
					written[uid] = true
				}
			}
			if byUser || e.Revision != 0 && slices.Contains(followed, e.Resource) {
				l.moments.Push(moment{Entry: *e, byUser: byUser})
			}
		})
	})
}

func (l *timeline) note(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.start.IsZero() {
		l.moments.Push(moment{Entry: trace.Entry{Time: time.Now()}, note: fmt.Sprintf(format, args...)})
	}
}

// lines tells the story until then.
func (l *timeline) lines(until time.Time) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	var first, later []string
	states := map[string]string{}
	for _, obj := range l.atFirst {
		_, object, state := describe(trace.Entry{Resource: kinds.ForObject(obj), Namespace: obj.GetNamespace(), Name: obj.GetName(), Revision: 1, New: obj})
		if states[object] = state; state != ": Ready" { // a node
			first = append(first, fmt.Sprintf("%8s  %s%s", "at first", object, state))
		}
	}
	type refusal struct{ line, times int }
	refusals := map[string]refusal{}
	for m := range l.moments.All() {
		if m.Time.After(until) {
			break
		}
		text := m.note
		if text == "" {
			call, object, state := describe(m.Entry)
			if text = object + state; m.byUser {
				text = call + text
			} else if state == states[object] {
				continue
			}
			if m.Revision != 0 {
				states[object] = state
			}
		}
		if r, repeated := refusals[text]; repeated {
			refusals[text] = refusal{r.line, r.times + 1}
			continue
		} else if m.Err != nil {
			refusals[text] = refusal{len(later), 1}
		}
		later = append(later, fmt.Sprintf("%7.3fs  %s", max(0, m.Time.Sub(l.start).Seconds()), text))
	}
	for _, r := range refusals {
		if r.times > 1 {
			later[r.line] += fmt.Sprintf(" (%d times)", r.times)
		}
	}
	return append(abridge(first, stateLines, 0), abridge(later, firstLines, lastLines)...)
}

// describe returns an entry's line in three parts, such as "drain patch ", "Node node-1" and ": Ready, cordoned".
func describe(e trace.Entry) (call, object, state string) {
	entry := sim.TraceEntry{Actor: e.Actor, Verb: string(e.Verb), Kind: e.Resource.Kind, Subresource: e.Subresource, Namespace: e.Namespace, Name: e.Name, Err: e.Err}
	if e.Revision != 0 {
		entry.Object, entry.Removed = cmp.Or(e.New, e.Old), e.New == nil
	} else if e.Verb == trace.Fault {
		entry.Event = e.Reason + ": " + e.Message
	}
	_, line, _ := strings.Cut(entry.String(), " ")
	object = strings.TrimSpace(e.Resource.Kind + " " + strings.TrimPrefix(e.Namespace+"/"+e.Name, "/"))
	call, state, _ = strings.Cut(line, object)
	return call, object, state
}

func abridge(lines []string, first, last int) []string {
	if len(lines) <= first+last+1 {
		return lines
	}
	return slices.Concat(lines[:first], []string{fmt.Sprintf("%8s  %d more", "…", len(lines)-first-last)}, lines[len(lines)-last:])
}
