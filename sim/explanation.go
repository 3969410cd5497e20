package sim

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// An Explanation is why something is stuck, as plain data. Its sentences may change; its reasons do not.
type Explanation struct {
	// Object is what was asked about, in full: "default/pod/zk-1" or "node/node-2".
	Object string `json:"object"`
	// Summary is the answer in one sentence, such as "node-2 cannot be drained" or "zk-1 is Ready".
	Summary string `json:"summary"`
	// Chains has one chain for each cause, and none if nothing is wrong. Those that waiting will not end come first.
	Chains []Chain `json:"chains,omitempty"`
	// Omitted counts the causes that were left out, beyond the first hundred chains.
	Omitted int `json:"omitted,omitempty"`
	// Outlook is for the whole, which may need all its chains to end or only some. It is zero if there are none.
	Outlook Outlook `json:"outlook,omitzero"`
}

// A Chain leads from a symptom to one root cause.
type Chain struct {
	Steps   []Step  `json:"steps"` // each is so because of the next; there is at least one
	Outlook Outlook `json:"outlook"`
}

// A Step is one fact about one object.
type Step struct {
	Object  string   `json:"object"`          // named as Explain takes it; it may be one that is missing
	Alike   []string `json:"alike,omitempty"` // other objects of which the rest of the chain is true too
	Reason  string   `json:"reason"`          // one of those in docs/explain.md, such as "BudgetExhausted"
	Message string   `json:"message"`         // such as "zk-pdb allows 0"
}

// An Outlook says what will happen if the cluster is left to itself. It cannot foresee what
// your own code and controllers will do, such as remove a finalizer.
type Outlook struct {
	WaitingHelps bool   `json:"waitingHelps"`
	WaitSeconds  int64  `json:"waitSeconds,omitempty"` // roughly how long, if it helps and that is known
	Remedy       string `json:"remedy,omitempty"`      // what would help, if waiting will not
}

// String gives each chain on a line, with its outlook below it, or the summary if there are none.
// Like that of the other types here, it has control characters escaped.
func (e Explanation) String() string {
	if len(e.Chains) == 0 {
		return printable(e.Summary)
	}
	var lines []string
	for _, chain := range e.Chains {
		lines = append(lines, chain.String(), "  "+chain.Outlook.String())
	}
	if e.Omitted > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", e.Omitted))
	}
	if len(e.Chains) > 1 {
		lines = append(lines, "in all, "+Outlook{WaitingHelps: e.Outlook.WaitingHelps, WaitSeconds: e.Outlook.WaitSeconds}.String())
	}
	return strings.Join(lines, "\n")
}

// String joins the steps' messages with arrows.
func (c Chain) String() string {
	messages := make([]string, len(c.Steps))
	for i, step := range c.Steps {
		messages[i] = step.Message
	}
	return printable(strings.Join(messages, " → "))
}

// String gives the outlook as a sentence.
func (o Outlook) String() string {
	switch {
	case !o.WaitingHelps:
		return printable(strings.TrimSuffix("waiting will not help: "+o.Remedy, ": "))
	case o.WaitSeconds > 0:
		return "waiting will help: about " + (time.Duration(o.WaitSeconds) * time.Second).String()
	}
	return "waiting will help"
}

// printable escapes what a terminal would obey rather than show.
func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}
