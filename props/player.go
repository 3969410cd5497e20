package props

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/sim"
)

// offBeat delays what the player does by less than the cluster's clock shows. Timers
// of one instant fire in random order, and the code's own fall on round times.
const offBeat = 100 * time.Nanosecond

// A player makes a scenario's changes and faults happen, each at its moment.
type player struct {
	*stage

	mu        sync.Mutex // never held during a call of the cluster
	timers    []*time.Timer
	vacancies []vacancy
	last      time.Time // of the latest timer
	calm      bool      // no fault begins any more
	stopped   bool      // nor any change
	begun     []*begunFault
	versions  map[objectID]version
}

// A vacancy is something to do once no pod with a label is on the node.
type vacancy struct {
	label string
	then  func()
}

func newPlayer(st *stage) *player { return &player{stage: st} }

// check finds what is wrong with a fault or a change even if its moment never comes.
func (p *player) check() error {
	for i, f := range p.scenario.Faults {
		if err := cmp.Or(p.checkFault(f), p.checkCalls(f.When.Before, sim.Before(func(sim.Call) {}))); err != nil {
			return fmt.Errorf("faults[%d]: %w", i, err)
		}
	}
	for i, c := range p.scenario.Changes {
		_, err := p.imported(c.Object)
		if err = cmp.Or(err, p.checkCalls(c.When.Before, sim.Before(func(sim.Call) {}))); err != nil {
			return fmt.Errorf("changes[%d]: %w", i, err)
		}
	}
	return nil
}

func (p *player) checkCalls(calls *sim.Calls, fault sim.Fault) error {
	if calls == nil {
		return nil
	}
	injection, err := p.inject(*calls, fault)
	if err == nil {
		injection.Stop()
	}
	return err
}

func (p *player) inject(calls sim.Calls, fault sim.Fault) (*sim.Injection, error) {
	calls.Caller = p.name
	return p.cluster.Inject(calls, fault)
}

// play does what is due at the start, and arranges the rest.
func (p *player) play() {
	p.follow(func(e *trace.Entry) {
		if pod, ok := e.Old.(*corev1.Pod); ok && e.Revision != 0 && e.New == nil && pod.Spec.NodeName == p.node {
			p.noteVacancies()
		}
	})
	for _, c := range p.scenario.Changes {
		p.at(c.When, func() { p.change(c) })
	}
	for _, f := range p.scenario.Faults {
		p.at(f.When, func() { p.begin(f) })
	}
}

// at runs f once, when each of the moment's conditions has held in turn.
func (p *player) at(w When, f func()) {
	switch {
	case w.After > 0:
		p.after(w.After, func() { p.at(When{Vacated: w.Vacated, Before: w.Before}, f) })
	case w.Vacated != "":
		p.mu.Lock()
		p.vacancies = append(p.vacancies, vacancy{w.Vacated, func() { p.at(When{Before: w.Before}, f) }})
		p.mu.Unlock()
		p.read(p.noteVacancies)
	case w.Before != nil:
		calls := *w.Before
		calls.Times = 1
		_, _ = p.inject(calls, sim.Before(func(sim.Call) { f() })) // check has tried it
	default:
		f()
	}
}

func (p *player) after(d time.Duration, f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return
	}
	d += offBeat + time.Duration(len(p.timers))
	if p.timers = append(p.timers, time.AfterFunc(d, f)); time.Now().Add(d).After(p.last) {
		p.last = time.Now().Add(d)
	}
}

// noteVacancies needs the cluster's lock.
func (p *player) noteVacancies() {
	p.mu.Lock()
	waiting := p.vacancies
	p.vacancies = nil
	p.mu.Unlock()
	for _, v := range waiting {
		key, value, _ := strings.Cut(v.label, "=")
		if !slices.ContainsFunc(p.podsOnNode(), func(pod *corev1.Pod) bool { return pod.Labels[key] == value }) {
			p.after(0, v.then)
			continue
		}
		p.mu.Lock()
		p.vacancies = append(p.vacancies, v)
		p.mu.Unlock()
	}
}

// horizon returns when the last thing happens that is set for a time, as far as is known by now.
func (p *player) horizon() time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.last
}

// endFaults ends every fault that was to end, and lets no more begin. Changes go on.
func (p *player) endFaults() {
	p.mu.Lock()
	begun := slices.Clone(p.begun)
	p.calm = true
	p.mu.Unlock()
	for _, f := range begun {
		if f.For != Never || hitsCalls(f.Kind) {
			f.end()
		}
	}
}

// stop cancels all that has not happened yet.
func (p *player) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.calm, p.stopped = true, true
	for _, timer := range p.timers {
		timer.Stop()
	}
}
