package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	maxChains = 100
	// moment is about how long a component takes to react.
	moment = time.Second
	// longestWait keeps sums of waits from overflowing.
	longestWait = 100 * 365 * 24 * time.Hour
)

// A Step is one fact about one object.
type Step struct {
	Object  string
	Alike   []string
	Reason  string
	Message string
}

// An Outlook says whether a cause ends by itself.
type Outlook struct {
	Helps  bool
	Wait   time.Duration // zero if it is not known
	Remedy string
}

func in(d time.Duration) Outlook { return Outlook{Helps: true, Wait: min(max(d, moment), longestWait)} }

func unless(remedy string) Outlook { return Outlook{Remedy: remedy} }

// A Chain leads to one root cause.
type Chain struct {
	Steps   []Step
	Outlook Outlook
	Repeats bool // it ends where it meets an earlier one
}

// An Answer is the chains that lead from one object.
type Answer struct {
	Object, Summary string
	Chains          []Chain
	Omitted         int
	Outlook         Outlook
}

// A fact is a step before it is worded. Facts that differ only in their object and subject can be folded.
type fact struct {
	object  string
	subject string // empty if the text says "it"
	family  string // only objects of one family are alike
	reason  string
	text    string
}

func (f fact) sentence(alike int) string {
	if f.subject != "" && alike > 0 {
		return fmt.Sprintf("%s (and %d like it) %s", f.subject, alike, f.text)
	}
	return strings.TrimPrefix(f.subject+" "+f.text, " ")
}

// A cause is a fact and what is behind it. A nil cause means that all is well. Causes
// are shared, and so never changed once their maker has returned them.
type cause struct {
	fact
	alike   []string
	because []*cause
	outlook Outlook
	delay   time.Duration // from the end of what is behind it to its own
	hint    string        // another way out, for every chain through it
	form    string
	chains  int
}

func (f fact) root(o Outlook) *cause {
	return &cause{fact: f, outlook: o, form: fmt.Sprint(f.family, f.reason, f.text, o.Helps), chains: 1}
}

// dueTo makes a cause that ends when all of some others have. It is nil if they all are.
func (x *Explainer) dueTo(f fact, causes ...*cause) *cause {
	return x.dueToSome(f, len(causes), causes)
}

// dueToSome makes a cause that ends when enough of some others have.
func (x *Explainer) dueToSome(f fact, enough int, causes []*cause) *cause {
	causes = slices.DeleteFunc(slices.Clone(causes), func(c *cause) bool { return c == nil })
	if len(causes) == 0 {
		return nil
	}
	slices.SortStableFunc(causes, soonerFirst)
	enough = min(max(enough, 1), len(causes))
	c := &cause{fact: f, outlook: causes[enough-1].outlook}
	// Beside enough that end, the others do not stand in the way. Beside one that lasts, the briefest are noise.
	c.because = fold(slices.DeleteFunc(causes, func(b *cause) bool {
		if c.outlook.Helps {
			return !b.outlook.Helps
		}
		return b.outlook.Wait > 0 && b.outlook.Wait < 5*moment
	}))
	behind := fmt.Append(nil, c.outlook.Helps)
	for _, b := range c.because {
		behind, c.chains = fmt.Append(behind, b.sentence(len(b.alike)), b.form), min(c.chains+b.chains, 1<<30)
	}
	if x.forms[string(behind)] == 0 {
		x.forms[string(behind)] = len(x.forms) + 1
	}
	c.form = fmt.Sprint(f.family, f.reason, f.text, x.forms[string(behind)])
	return c
}

func soonerFirst(a, b *cause) int {
	wait := func(c *cause) time.Duration {
		if !c.outlook.Helps {
			return 2 * longestWait
		}
		return cmp.Or(c.outlook.Wait, longestWait)
	}
	return cmp.Compare(wait(a), wait(b))
}

// plus has a new cause outlast what is behind it.
func (c *cause) plus(d time.Duration) *cause {
	if c != nil {
		c.delay = min(d, longestWait)
		c.outlook = c.outlook.after(c.delay)
	}
	return c
}

func (o Outlook) after(d time.Duration) Outlook {
	if o.Helps && o.Wait > 0 {
		return in(o.Wait + d)
	}
	return o
}

// fold makes one cause of each set of alike ones, and puts those that do not end first.
func fold(causes []*cause) (folded []*cause) {
	first, seen := map[string]*cause{}, map[fact]bool{}
	for _, c := range flatten(causes) {
		switch leader := first[c.form]; {
		case seen[c.fact]:
		case leader == nil:
			own := *c
			own.alike = slices.Clone(c.alike)
			first[c.form], folded = &own, append(folded, &own)
		default:
			leader.alike = append(append(leader.alike, c.object), c.alike...)
			if soonerFirst(leader, c) < 0 {
				leader.delay, leader.outlook = leader.delay+max(0, c.outlook.Wait-leader.outlook.Wait), c.outlook
			}
		}
		seen[c.fact] = true
	}
	slices.SortStableFunc(folded, func(a, b *cause) int { return soonerFirst(b, a) })
	return folded
}

// flatten puts in place of each cause that only gathers others those others.
func flatten(causes []*cause) (flat []*cause) {
	for _, c := range causes {
		if c.text == "" {
			flat = append(flat, c.because...)
		} else {
			flat = append(flat, c)
		}
	}
	return flat
}

// A walk turns causes into chains.
type walk struct {
	chains []Chain
	// told, if it is not nil, is the facts whose causes have been given already.
	told map[fact]bool
}

func (w *walk) follow(c *cause, steps []Step, delay time.Duration, hints []string) {
	if len(w.chains) == maxChains {
		return
	}
	if c.text != "" { // or it only gathers others
		steps = append(slices.Clip(steps), Step{Object: c.object, Alike: slices.Clone(c.alike), Reason: c.reason, Message: c.sentence(len(c.alike))})
	}
	if c.hint != "" {
		hints = append(slices.Clip(hints), c.hint)
	}
	repeated := c.subject != "" && w.told[fact{object: c.object, reason: c.reason}]
	if w.told != nil && c.subject != "" {
		for _, object := range append([]string{c.object}, c.alike...) {
			w.told[fact{object: object, reason: c.reason}] = true
		}
	}
	switch {
	case repeated && len(steps) == 1:
		return
	case repeated && len(c.because) > 0:
		steps[len(steps)-1].Message += " (see above)"
	case len(c.because) > 0:
		for _, b := range c.because {
			w.follow(b, steps, min(delay+c.delay, longestWait), hints)
		}
		return
	}
	outlook := c.outlook.after(delay)
	if !outlook.Helps {
		outlook.Remedy = strings.Join(append([]string{outlook.Remedy}, hints...), "; or ")
	}
	w.chains = append(w.chains, Chain{Steps: slices.Clone(steps), Outlook: outlook, Repeats: repeated})
}

// answer gives the chains of c or, if it is nil, says what is so instead.
func answer(object string, c *cause, well string) Answer {
	if c == nil {
		return Answer{Object: object, Summary: well}
	}
	var w walk
	w.follow(c, nil, 0, nil)
	a := Answer{Object: object, Summary: c.sentence(0), Chains: w.chains, Omitted: c.chains - len(w.chains), Outlook: c.outlook}
	if c.text == "" {
		a.Summary = w.chains[0].Steps[0].Message
	}
	if !a.Outlook.Helps {
		a.Outlook.Remedy = cmp.Or(w.chains[0].Outlook.Remedy, a.Outlook.Remedy)
	}
	return a
}
